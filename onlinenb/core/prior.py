"""Each class's share of the weight."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import Counts, take_logs
from cython.cimports.onlinenb.core.value import Value


@cython.cclass
class Prior(Counts):
    """A category that every event has."""

    uniform: bool
    fixed: list[float] | None

    def __init__(self, classes: Classes) -> None:
        Counts.__init__(self, classes, classes.horizons)
        self.table.grow(1)
        self.uniform = classes.settings.model == "complement" or not classes.settings.fit_prior
        self.fixed = (
            None if classes.settings.model == "complement" else classes.settings.class_prior
        )

    @cython.cfunc
    def learn(self, value: Value, c: Int, w: p_double) -> None:
        self.count_in(0, c, w)

    @cython.cfunc
    def unlearn(self, value: Value, c: Int, w: p_double) -> None:
        self.count_out(0, c, w, 1.0)

    def expect(self, classes: int) -> None:
        if self.fixed is not None and len(self.fixed) != classes:
            raise ValueError(
                f"Number of priors must match number of classes: got {len(self.fixed)} priors "
                f"for {classes} classes; name them all in partial_fit(classes=...)"
            )

    @cython.cfunc
    def prepare(self) -> None:
        classes, total = self.classes, 0.0
        if self.fixed is not None:
            self.expect(classes.visible)
        shares = self.work.data + 2 * self.work.width
        for k in range(classes.visible):
            shares[k] = 1.0 if self.uniform else max(self.totals.data[classes.order[k]], 1e-300)
            if self.fixed is not None:
                shares[k] = self.fixed[k]
            if classes.weights.data[classes.order[k]] == 0:
                shares[k] = 0.0
            total += shares[k]
        for c in range(classes.count):
            self.work.data[c] = -INFINITY
        for k in range(classes.visible):
            if shares[k] > 0:
                self.work.data[classes.order[k]] = max(log(shares[k] / total), -750.0)

    @cython.cfunc
    def score(self, value: Value, scores: p_double) -> None:
        self.ready(0)
        for c in range(self.classes.count):
            scores[c] += self.work.data[c]

    @cython.cfunc
    def evidence(self, value: Value, rows: p_double) -> None:
        count, width = self.classes.count, self.classes.width
        for h in range(self.horizons):
            scale = 1.0 / self.classes.gain[h]
            for c in range(count):
                rows[h * width + c] = self.totals.data[h * width + c] * scale + 0.5
            take_logs(rows + h * width, count)

    def merge(self, other: Any, merger: Any) -> None:
        self.table.view()[:] += merger.counts(other.table.view())
        self.totals.view()[:] = self.table.view()
        self.changed()
