"""A small learned score for each token or category and class, for what counting gets wrong."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_double
from cython.cimports.libc.math import cbrt, sqrt
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.value import Value


@cython.final
@cython.cclass
class Nudges(Likelihood):
    """`table` has a row for each token. Its blocks are the scores and their squared gradients."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.table = self.new_table(0, 2)

    @cython.cfunc
    def learn(self, value: Value, c: cython.Py_ssize_t, w: p_double) -> None:
        self.table.grow(value.known)

    @cython.cfunc
    def weigh(self, value: Value, scores: p_double) -> None:
        damping = 1.0 / cbrt(value.length or value.size or 1.0)
        for i in range(value.size):
            if value.rows[i] < self.table.rows:
                nudges = self.table.data + value.rows[i] * self.table.stride
                for c in range(self.classes.count):
                    scores[c] += damping * nudges[c]

    @cython.cfunc
    def train(self, value: Value, residual: p_double, rate: float) -> None:
        self.table.grow(value.vocabulary.size)
        rate *= 6.0 / cbrt(value.size) if value.size > 1 else 3.0
        for i in range(value.size):
            nudges = self.table.data + value.rows[i] * self.table.stride
            squares = nudges + self.table.width
            for c in range(self.classes.count):
                squares[c] = 0.999 * squares[c] + residual[c] * residual[c]
                nudges[c] += rate * residual[c] / sqrt(squares[c] + 1.0)

    def start_over(self, kept: float) -> None:
        self.table.view()[:] *= kept

    def blend(self, other: Likelihood, merger: Any, share: float) -> None:
        rows = merger.rows[: other.table.rows]
        self.table.grow(rows.max(initial=-1) + 1)
        if share:
            self.table.view()[:] *= 1 - share
            self.table.view()[rows] += share * merger.aligned(other.table.view())

    def keep(self, kept: Any) -> None:
        self.table.assign(self.table.view()[kept])

    def restore(self, state: list[Any], rows: int) -> None:
        self.table.grow(rows)
        Likelihood.restore(self, state, rows)
