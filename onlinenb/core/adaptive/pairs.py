"""Pairs of features, each counted as a category over 8 × 8 coarse cells, and chosen by their use."""

from __future__ import annotations

import itertools
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_uchar
from cython.cimports.libc.math import INFINITY, NAN, isnan, pow, sqrt
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.table import address_of

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.counts import Counts
from onlinenb.core.merger import Merger
from onlinenb.core.schema import Schema
from onlinenb.core.table import Table
from onlinenb.core.value import Value
from onlinenb.core.adaptive.tune import P

SIDE = cython.declare(Int, P.get("side", 8))
ABSENT = cython.declare(Int, 255)
HISTORY = cython.declare(Int, P.get("hist", 1024))  # recent events from which cuts and pairs are chosen
MAX_AXES = cython.declare(Int, 256)
PH = cython.declare(Int, P.get("ph", 2))
PK = cython.declare(cython.double, P.get("pk", 2.0))
LAM = cython.declare(cython.double, P.get("lam", 1.0))
RECUT = cython.declare(cython.double, P.get("recut", 2.0))


class Axis:
    """A feature cut into 8 cells: numbers at recent quantiles, categories in order of arrival."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.cuts = Table(1, 1, SIDE - 1)
        self.history = Table(1, 1, HISTORY)
        self.history.view()[:] = NAN
        self.cell = ABSENT

    def cell_of(self, x: float) -> Int:
        if isnan(x):
            return ABSENT
        cell: Int = 0
        if self.channel.vocabulary is not None:
            return cython.cast(Int, x) % SIDE if 0 <= x < 1e10 else ABSENT
        for i in range(SIDE - 1):
            cell += x > self.cuts.data[i]
        return cell

    def reading(self) -> float:
        if self.channel.vocabulary is None:
            return self.channel.number
        return self.channel.rows[0] if self.channel.size else NAN

    def cells(self, values: Any) -> Any:
        values = np.ascontiguousarray(values, np.float64)
        cells = np.empty(len(values), np.uint8)
        x, out = cython.cast(p_double, address_of(values)), cython.cast(p_uchar, address_of(cells))
        for i in range(len(values)):
            out[i] = self.cell_of(x[i])
        return cells

    def recut(self, filled: Int, always: bool) -> bool:
        """Cut at the recent quantiles, unless the cells are still about as even as they can be."""
        if self.channel.vocabulary is not None:
            return False
        values = np.sort(self.history.store[0, 0, :filled])
        x = cython.cast(p_double, address_of(values))
        while filled and isnan(x[filled - 1]):
            filled -= 1
        if not always and filled < 64:
            return False
        cuts = np.full(SIDE - 1, 1e300)
        new = cython.cast(p_double, address_of(cuts))
        distinct: Int = 1
        for i in range(1, filled):
            distinct += x[i] != x[i - 1]
        made: Int = 0
        start: Int = 0
        for i in range(1, filled):
            if x[i] != x[i - 1] and made < SIDE - 1:
                distinct -= 1
                if distinct < SIDE - made or (i - start) * (SIDE - made) >= filled - start:
                    new[made] = 0.5 * (x[i] + x[i - 1])
                    made, start = made + 1, i
        if not always and unevenness(self.cuts.data, x, filled) < RECUT * unevenness(new, x, filled):
            return False
        self.cuts.view()[0, 0] = cuts
        return True


@cython.cfunc
def unevenness(cuts: p_double, x: p_double, n: Int) -> float:
    """The sum of the cells' squared sizes, for sorted values."""
    total = 0.0
    at: Int = 0
    for cell in range(SIDE):
        start = at
        while at < n and (cell == SIDE - 1 or x[at] <= cuts[cell]):
            at += 1
        total += (at - start) * (at - start)
    return total


class Pair(Counts):
    def __init__(self, classes: Classes, first: Axis, second: Axis) -> None:
        Counts.__init__(self, classes, PH)
        self.first, self.second = first, second
        self.table.grow(SIDE * SIDE)
        self.row = -1
        self.born = classes.events

    def evidence(self, value: Value, rows: p_double) -> None:
        self.shrunk_evidence(self.table.data + self.row * self.table.stride, rows, PK)

    def usefulness(self) -> float:
        """About how much the loss would rise without it (LeCun et al. 1990)."""
        weight = squares = 0.0
        for h in range(self.horizons):
            weight += self.trust.data[2 * h]
            squares += self.trust.data[2 * h + 1]
        return max(weight, 0.0) ** 2 * squares


class Pairs:
    def __init__(self, classes: Classes, schema: Schema) -> None:
        self.classes, self.schema = classes, schema
        self.axes: list[Axis] = []
        self.pairs: list[Pair] = []
        self.outcomes = Table(HISTORY, 1, 4)  # class, weight, strongest rival, error
        self.events = self.turn = 0
        self.next_review = 16

    def locate(self) -> None:
        """Find the cells of the event at hand."""
        axis: Axis
        pair: Pair
        for axis in self.axes:
            present = axis.channel.stamp == self.schema.stamp and axis.channel.scored
            axis.cell = axis.cell_of(axis.reading()) if present else ABSENT
        for pair in self.pairs:
            present = pair.first.cell != ABSENT and pair.second.cell != ABSENT
            pair.row = pair.first.cell * SIDE + pair.second.cell if present else -1

    def weigh(self, scores: p_double) -> None:
        pair: Pair
        self.locate()
        for pair in self.pairs:
            if pair.row >= 0:
                pair.weigh(None, scores)  # type: ignore[arg-type]

    def parts(self) -> list[tuple[str, Any]]:
        pair: Pair
        parts = []
        self.locate()
        for pair in self.pairs:
            if pair.row >= 0:
                scores = Table(1, 1, self.classes.width)
                pair.weigh(None, scores.data)  # type: ignore[arg-type]
                name = f"{pair.first.channel.name} & {pair.second.channel.name}"
                parts.append((name, scores.view()[0, 0]))
        return parts

    def train(self, residual: p_double, rate: float) -> None:
        pair: Pair
        for pair in self.pairs:
            if pair.row >= 0:
                pair.train(None, residual, rate)  # type: ignore[arg-type]

    def learn(self, c: Int, w: p_double, rival: Int, error: float) -> None:
        axis: Axis
        pair: Pair
        at = self.events % HISTORY
        for pair in self.pairs:
            if pair.row >= 0:
                pair.count_in(pair.row, c, w)
        for axis in self.axes:
            axis.history.data[at] = NAN if axis.cell == ABSENT else axis.reading()
        outcome = self.outcomes.data + 4 * at
        outcome[0], outcome[1], outcome[2], outcome[3] = c, w[0], rival, error
        self.events += 1
        if self.events >= self.next_review:
            self.next_review = self.events + min(self.events, HISTORY)
            self.review()

    def unlearn(self, c: Int, w: p_double) -> None:
        pair: Pair
        self.locate()
        for pair in self.pairs:
            if pair.row >= 0:
                pair.count_out(pair.row, c, w, 1.0)

    def enlist(self, channels: list[Channel]) -> None:
        """Give new features an axis. By name, so that the order of an event's keys is nothing."""
        named = sorted([(repr(c.name), i) for i, c in enumerate(channels) if not c.is_bag])
        for _, i in named[: MAX_AXES - len(self.axes)]:
            self.axes.append(Axis(channels[i]))

    def drop_orphans(self) -> None:
        """Categories that turned out to be text have no channel any more."""
        axis: Axis
        pair: Pair
        live = set(self.schema.channels())
        self.axes = [axis for axis in self.axes if axis.channel in live and axis.channel.learned]
        self.pairs = [pair for pair in self.pairs if pair.first in self.axes and pair.second in self.axes]

    def review(self) -> None:
        """Cut the axes again where needed, and trade the least useful pairs for promising ones."""
        axis: Axis
        pair: Pair
        self.drop_orphans()
        if len(self.axes) < 2:
            return
        filled = min(self.events, HISTORY)
        young = self.events <= HISTORY
        moved = {axis for axis in self.axes if axis.recut(filled, young)}
        for pair in self.pairs:
            if pair.first in moved or pair.second in moved:
                self.replay(pair, filled)
        cells = np.array([axis.cells(axis.history.store[0, 0]) for axis in self.axes])
        budget = self.budget()
        ranked = self.candidates(cells, filled)
        trades = min(len(ranked), max(1, int(budget * P.get("trade", 0.2))))
        surplus = len(self.pairs) + trades - budget
        if surplus > 0:
            worth = [(pair.usefulness(), i) for i, pair in enumerate(self.pairs)]
            self.pairs = [self.pairs[i] for _, i in sorted(worth)[surplus:]]
        for a, b in ranked[: budget - len(self.pairs)]:
            pair = Pair(self.classes, self.axes[a], self.axes[b])
            pair.trust.data[0] = P.get("p0", 0.0) / sqrt(budget)
            self.replay(pair, filled)
            self.pairs.append(pair)

    def budget(self) -> int:
        return min(int(P.get("budget", 2) * len(self.axes)), P.get("maxp", 128))

    def candidates(self, cells: Any, filled: Int) -> list[tuple[int, int]]:
        """Pairs not in use, the most promising first."""
        pair: Pair
        data = cython.cast(p_uchar, address_of(cells))
        sums = Table(SIDE * SIDE, 2, self.classes.width)
        n = len(self.axes)
        places = {axis: i for i, axis in enumerate(self.axes)}
        used = {(places[pair.first], places[pair.second]) for pair in self.pairs}
        everything = n * (n - 1) // 2
        tried = set()
        # Every pair gets its turn. Pairs of the features that tell most on their own go each time.
        for _ in range(min(everything, P.get("cand", 128) if self.events > HISTORY else P.get("cand0", 600))):
            a, b = self.turn % n, (self.turn % n + 1 + self.turn // n % (n // 2)) % n
            tried.add((min(a, b), max(a, b)))
            self.turn += 1
        if everything > len(tried):
            telling = [(-self.telling(cells[i], filled), i) for i in range(n)]
            tried.update(itertools.combinations(sorted([i for _, i in sorted(telling)[:8]]), 2))
        ranked = []
        for a, b in tried - used:
            i: Int = a
            j: Int = b
            gain = self.promise(data + i * HISTORY, data + j * HISTORY, filled, sums)
            if gain > P.get("ming", -1e9):
                ranked.append((-gain, a, b))
        return [(a, b) for _, a, b in sorted(ranked)]

    def telling(self, cells: Any, filled: int) -> float:
        """Pearson's χ² of cells against classes, less its degrees of freedom."""
        count = self.classes.count
        labels = self.outcomes.view()[:filled, 0, 0].astype(np.int64)
        seen = np.bincount(np.minimum(cells[:filled], SIDE).astype(np.int64) * count + labels, minlength=(SIDE + 1) * count)
        seen = seen.reshape(SIDE + 1, count)[:SIDE]
        expected = np.outer(seen.sum(1), seen.sum(0)) / max(seen.sum(), 1)
        return float(((seen - expected) ** 2 / (expected + 0.5) - (expected > 0)).sum())

    def promise(self, first: p_uchar, second: p_uchar, filled: Int, sums: Table) -> float:
        """How far the recent errors bunch in the pair's cells: a boosting step's gain, less chance."""
        width = sums.width
        memset(sums.data, 0, 8 * sums.rows * sums.stride)
        for i in range(filled):
            if first[i] != ABSENT and second[i] != ABSENT:
                outcome = self.outcomes.data + 4 * i
                cell, error = sums.data + (first[i] * SIDE + second[i]) * sums.stride, outcome[3]
                c: Int = cython.cast(Int, outcome[0])
                rival: Int = cython.cast(Int, outcome[2])
                cell[c] += error
                cell[rival] -= error
                cell[width + c] += error * error
                cell[width + rival] += error * error
        gain = 0.0
        for row in range(sums.rows):
            cell = sums.data + row * sums.stride
            for c in range(self.classes.count):
                gain += (cell[c] * cell[c] - cell[width + c]) / (cell[width + c] + LAM)
        return gain

    def replay(self, pair: Pair, filled: Int) -> None:
        """Count the pair afresh from the recent events."""
        memset(pair.table.data, 0, 8 * pair.table.rows * pair.table.stride)
        memset(pair.totals.data, 0, 8 * pair.totals.stride)
        w = cython.declare(cython.double[3])
        gain = cython.declare(cython.double[3])
        for h in range(3):
            gain[h] = self.classes.gain[h]
        for age in range(filled):
            at = (self.events - 1 - age) % HISTORY
            a = pair.first.cell_of(pair.first.history.data[at])
            b = pair.second.cell_of(pair.second.history.data[at])
            outcome = self.outcomes.data + 4 * at
            for h in range(3):
                w[h] = outcome[1] * gain[h]
                gain[h] /= self.classes.growth[h]
            if a != ABSENT and b != ABSENT:
                pair.count_in(a * SIDE + b, cython.cast(Int, outcome[0]), w)

    def likelihoods(self) -> list[Any]:
        return list(self.pairs)
