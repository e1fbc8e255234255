"""Finding the pairs of features in whose cells the recent errors bunch."""

from __future__ import annotations

import itertools
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.axis import FINE, GRIDS, Axis
from cython.cimports.onlinenb.core.adaptive.pair import row_of
from cython.cimports.onlinenb.core.table import Table, address_of

TELLING = 8  # features whose pairs are tried every time


@cython.final
@cython.cclass
class Scout:
    axes: list[Axis]
    outcomes: Table
    errors: Any  # the recent events that the model did not get plainly right
    sums: Table
    count: Int
    strengths = cython.declare(list, visibility="readonly")

    def __init__(self, axes: list[Axis], outcomes: Table, classes: int) -> None:
        self.axes, self.outcomes, self.count = axes, outcomes, classes
        self.errors = np.flatnonzero(outcomes.view()[:, 0, 3] > 0.03).astype(np.int64)
        self.sums = Table(FINE * FINE, 2, classes)
        self.strengths = [self.telling(axis) for axis in axes]

    def ranked(self, used: set[tuple[int, int, int]], turn: int, tries: int) -> list[Any]:
        """(first, second, grid) for unused pairs, best first. Every pair gets its turn in time."""
        n = len(self.axes)
        tried: set[tuple[int, ...]] = set()
        for step in range(turn, turn + min(tries, n * (n // 2))):
            a, b = step % n, (step % n + 1 + step // n % (n // 2)) % n
            tried.add((min(a, b), max(a, b)))
        if len(tried) < n * (n - 1) // 2:
            telling = sorted([(-z, i) for i, z in enumerate(self.strengths) if z < INFINITY])[
                :TELLING
            ]
            tried.update(itertools.combinations(sorted([i for _, i in telling]), 2))
        ranked: list[Any] = []
        for a, b in tried:
            grids = [grid for grid in range(GRIDS) if (a, b, grid) not in used]
            grids = grids if n <= 4 else grids[:1]  # with few pairs to try, try each both ways
            scored = [(-self.promise(self.axes[a], self.axes[b], g), (a, b, g)) for g in grids]
            ranked += sorted(scored)[:1]
        return [option for _, option in sorted(ranked)]

    @cython.cfunc
    def telling(self, axis: Axis) -> float:
        """Pearson's χ² of the feature's cells against the classes, in standard deviations."""
        count, seen = self.count, self.sums.data
        totals = seen + 8 * count
        memset(seen, 0, 8 * 9 * count)
        everything = 0.0
        for i in range(self.outcomes.rows):
            if axis.cells[i] < FINE:
                c = cython.cast(Int, self.outcomes.data[4 * i])
                seen[min(axis.groups[0][axis.cells[i]], 7) * count + c] += 1
                totals[c] += 1
                everything += 1
        score = cells = classes = 0.0
        for c in range(count):
            classes += totals[c] > 0
        for cell in range(8):
            size = 0.0
            for c in range(count):
                size += seen[cell * count + c]
            cells += size > 0
            for c in range(count if size else 0):
                expected = size * totals[c] / everything
                gap = seen[cell * count + c] - expected
                score += gap * gap / (expected + 1e-9)
        freedom = (cells - 1) * (classes - 1)
        return (score - freedom) / sqrt(2 * freedom) if cells > 1 and classes > 1 else INFINITY

    @cython.cfunc
    def promise(self, first: Axis, second: Axis, grid: Int) -> float:
        """What a boosting step on the pair's cells would gain, less what chance would."""
        count = self.count
        size = first.sides[grid] * second.sides[grid] * count
        sums: p_double = self.sums.data
        squares = sums + size
        memset(sums, 0, 16 * size)
        errors = cython.cast(p_longlong, address_of(self.errors))
        for k in range(len(self.errors)):
            row = row_of(first, second, grid, first.cells[errors[k]], second.cells[errors[k]])
            if row >= 0:
                outcome = self.outcomes.data + 4 * errors[k]
                error, c = outcome[3], row * count + cython.cast(Int, outcome[0])
                rival = row * count + cython.cast(Int, outcome[2])
                sums[c] += error
                sums[rival] -= error
                squares[c] += error * error
                squares[rival] += error * error
        gain = 0.0
        for i in range(size):
            gain += (sums[i] * sums[i] - squares[i]) / (squares[i] + 1.0)
        return gain
