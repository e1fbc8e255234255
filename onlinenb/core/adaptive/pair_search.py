"""Finding the pairs of features in whose cells the recent errors bunch."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_int, p_uchar
from cython.cimports.libc.math import INFINITY, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.axis import ALONE, Axis
from cython.cimports.onlinenb.core.adaptive.sample import Sample
from cython.cimports.onlinenb.core.sizes import GRIDS
from cython.cimports.onlinenb.core.storage.table import Table, address_of

TELLING = 8  # features whose pairs are tried every time
MOST_ERRORS = cython.declare(Int, 384)  # that a search looks at
SINGLE = cython.declare(cython.double, 0.4)  # of its promise: a number alone has its curves already
SIDE = cython.declare(Int, 9)  # the most groups in a grid


@cython.final
@cython.cclass
class PairSearch:
    axes: list[Axis]
    sample: Sample
    stores: Any
    recent: p_int  # slots
    errors: p_int  # those that the model did not get plainly right
    cells: p_int  # where each fell in `sums`
    size: Int
    wrong: Int
    sums: Table
    strengths = cython.declare(list, visibility="readonly")

    def __init__(self, axes: list[Axis], sample: Sample, recent: Any) -> None:
        self.axes, self.sample, self.size = axes, sample, len(recent)
        self.stores = recent, np.empty(2 * len(recent), np.intc)
        self.recent = cython.cast(p_int, address_of(recent))
        self.errors = cython.cast(p_int, address_of(self.stores[1]))
        self.cells = self.errors + self.size
        for i in range(self.size):
            if sample.members[self.recent[i]].error > 0.03:
                self.errors[self.wrong] = self.recent[i]
                self.wrong += 1
        if self.wrong > MOST_ERRORS:  # evenly, since they go class by class
            for i in range(MOST_ERRORS):
                self.errors[i] = self.errors[i * self.wrong // MOST_ERRORS]
            self.wrong = MOST_ERRORS
        self.sums = Table(SIDE * SIDE + 1, 2, sample.classes.count)
        self.strengths = [self.telling(axis) for axis in axes]
        memset(self.sums.data, 0, 8 * self.sums.rows * self.sums.stride)

    def ranked(self, used: Any, turn: Int, tries: Int) -> list[int]:
        """The numbers of pairs that are not `used`, best first. Every pair gets its turn in time.

        A pair's number is (first × axes + second) × GRIDS + grid.
        """
        n: Int = len(self.axes)
        tried: set[int] = set()
        for step in range(turn, turn + min(tries, n * (n // 2))):
            a: Int = step % n
            b: Int = (a + 1 + step // n % (n // 2)) % n
            tried.add(min(a, b) * n + max(a, b))
        if len(tried) < n * (n - 1) // 2:
            telling = sorted([(-z, i) for i, z in enumerate(self.strengths) if z < INFINITY])
            best = [i for _, i in telling[:TELLING]]
            tried.update([i * n + j for i in best for j in best if i < j])
        ranked: list[tuple[float, int]] = []
        for both in tried:
            a, b = cython.cast(Int, both) // n, cython.cast(Int, both) % n
            most, chosen = -INFINITY, -1
            for grid in range(ALONE):
                number: Int = (a * n + b) * GRIDS + grid
                if number not in used:
                    promise = self.promise(self.axes[a], self.axes[b], grid)
                    most, chosen = max(most, promise), number if promise > most else chosen
            if chosen >= 0:
                ranked.append((-most, chosen))
        for a in range(turn, turn + min(n, tries)):
            axis: Axis = self.axes[a % n]
            number = (a % n * n + a % n) * GRIDS + ALONE
            if axis.is_numeric and number not in used:
                ranked.append((-SINGLE * self.promise(axis, axis, ALONE), number))
        ranked.sort()
        return [k for _, k in ranked]

    @cython.cfunc
    def telling(self, axis: Axis) -> float:
        """Pearson's χ² of the feature's cells against the classes, in standard deviations."""
        count, seen, members = self.sums.width, self.sums.data, self.sample.members
        totals = seen + SIDE * count
        memset(seen, 0, 8 * (SIDE + 1) * count)
        for i in range(self.size):
            group: Int = min(axis.groups[0][axis.cells[self.recent[i]]], SIDE - 1)
            seen[group * count + members[self.recent[i]].label] += 1
        score = cells = classes = everything = 0.0
        for c in range(count):
            for cell in range(SIDE - 1):  # the last has the absent values
                totals[c] += seen[cell * count + c]
            classes, everything = classes + (totals[c] > 0), everything + totals[c]
        for cell in range(SIDE - 1):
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
        """What a boosting step on the pair's cells would gain, less what chance would.

        `sums` has the errors' sum and their squares for each cell and class, and is left zero.
        """
        step, sums, cells = 2 * self.sums.width, self.sums.data, self.cells
        across: p_uchar = first.groups[grid]
        down: p_uchar = second.groups[grid]
        firsts: p_uchar = first.cells
        seconds: p_uchar = second.cells
        side: Int = 0 if grid == ALONE else SIDE
        members, errors, gain = self.sample.members, self.errors, 0.0
        for k in range(self.wrong):
            row: Int = across[firsts[errors[k]]] * side + down[seconds[errors[k]]]
            cells[k] = min(row, SIDE * SIDE) * step  # absent values share a spare row
            member, cell = members + errors[k], sums + cells[k]
            own, rival, error = cell + 2 * member.label, cell + 2 * member.rival, member.error
            own[0], own[1] = own[0] + error, own[1] + error * error
            rival[0], rival[1] = rival[0] - error, rival[1] + error * error
        memset(sums + SIDE * SIDE * step, 0, 8 * step)
        if SIDE * SIDE * step < 4 * self.wrong:
            for k in range(SIDE * SIDE * self.sums.width):
                gain += take(sums + 2 * k)
        else:
            for k in range(self.wrong):
                member, cell = members + errors[k], sums + cells[k]
                gain += take(cell + 2 * member.label) + take(cell + 2 * member.rival)
        return gain


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def take(sums: p_double) -> float:
    gain: float = (sums[0] * sums[0] - sums[1]) / (sums[1] + 1.0)
    sums[0] = sums[1] = 0.0
    return gain
