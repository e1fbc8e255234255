"""What every evidence term does. A new one subclasses `Term` and is listed in `terms.py`."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_double, p_float, p_int
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.adaptive.optimiser import descend_lanes
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.sizes import LANES, MAX_PAIRS, WEIGHT_SETS
from cython.cimports.onlinenb.core.storage.table import address_of, load_floats

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.state import require
from onlinenb.core.storage.floats import Floats

DENSE_SHARE = 0.0  # tables of tokens are packed as soon as there are more than a few classes
DAMPING = cython.declare(cython.double, 1.5)
RECENT_RATE = cython.declare(cython.double, 0.8)  # of the rate, for the middle horizon
PER_ROW = cython.declare(Int, 2 * WEIGHT_SETS)  # floats in a lane: each set's weight and squares


class Query:
    """What all the terms of one model are being asked.

    To observe: the `event` and, if it is being rehearsed, the class from which it is `held_out`
    and the weight that it `held` at each horizon. To train: the `size` classes that the answer got
    `wrong`, and their `residuals`.
    """

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.event: Any = None
        self.held: p_double
        self.steady_only = False
        self.held_out = -1
        self.size = 0
        self.rate = 0.0  # for a term that shares the step with the event's other features
        self.boldness = 1.0  # scales every step
        self.residuals, self.scratch = Floats(1), Floats(1)
        self.widen(classes.width)

    def widen(self, width: Int) -> None:
        self.residuals.grow(width)
        self.scratch.grow(MAX_PAIRS * width)
        store = np.zeros(width, np.intc)
        self.wrong: p_int = cython.cast(p_int, address_of(store))
        self.class_store = store


class Term:
    """One kind of evidence, for up to `LANES` features side by side, so that it vectorises.

    `observe` fills `evidence`, which is rows × classes × lanes, with a row for each horizon. Each
    row and lane has a steady and a live weight. The steady ones use only the first `steady_rows`.

    A subclass says in `reads` which kinds of channel it takes, and for each the likelihood that
    counts for it and how many horizons that keeps.
    """

    reads: Any = {}  # noqa: RUF012

    def __init__(self, query: Query, rows: Int) -> None:
        self.query, self.classes, self.clock = query, query.classes, query.classes.clock
        self.channels: list[Channel] = []
        self.statistics: Any  # each lane's likelihood, which its channel keeps alive
        self.size = 0
        self.entries: list[int]  # where in the event each lane's value is, or -1
        self.relevance: p_float  # scales each lane's rate: less for what seems to be noise
        self.rows, self.steady_rows, self.order = rows, min(rows, 2), 0
        self.is_active = False
        self.evidence, self.weights = Floats(1), Floats(rows * PER_ROW * LANES)
        for lane in range(LANES):
            self.entries[lane], self.relevance[lane] = -1, 1.0
        self.widen(self.classes.width)

    def widen(self, width: Int) -> None:
        self.evidence.grow(self.rows * width * LANES)

    def add(self, channel: Channel, statistic: Any, order: Int, share: float) -> int:
        """Give a feature the next lane. `share` is how far one feature among so many is trusted."""
        lane = self.size
        self.channels.append(channel)
        self.statistics[lane] = cython.cast(cython.p_void, statistic)
        self.size, self.order = lane + 1, order
        self.weights_at(0, STEADY)[lane] = self.weights_at(0, LIVE)[lane] = self.first_weight(share)
        return lane

    def first_weight(self, share: float) -> float:
        return share

    def bind(self) -> None:
        """The query's event has another shape. For terms that have no channels of their own."""

    def observe(self) -> None:
        value = cython.declare(Value)
        memset(self.evidence.data, 0, 4 * self.rows * self.classes.count * LANES)
        for lane in range(self.size):
            if self.entries[lane] >= 0:
                self.query.event.value(self.entries[lane], cython.address(value))
                self.observe_lane(lane, cython.address(value))

    def observe_lane(self, lane: Int, value: cython.pointer[Value]) -> None:
        """Fill one lane of the evidence, which has been zeroed."""

    def rows_wanted(self) -> Int:
        return self.steady_rows if self.query.steady_only else self.rows

    def weights_at(self, row: Int, which: Int) -> p_float:
        """One set's weight for each lane, followed by their squared gradients."""
        return self.weights.data + (row * WEIGHT_SETS + which) * 2 * LANES

    def score(self, which: Int, sums: p_float) -> cython.void:
        """Add the weighted evidence to `sums`, which is classes × lanes."""
        Term.score_rows(self, which, 0, self.steady_rows if which == STEADY else self.rows, sums)

    def score_rows(self, which: Int, first: Int, end: Int, sums: p_float) -> cython.void:
        own = cython.declare("float[LANES]")
        step, start = self.classes.count * LANES, Term.weights_at(self, first, which)
        for c in range(self.classes.count):
            at = c * LANES
            weights, evidence = start, self.evidence.data + first * step + at
            for k in range(LANES):
                own[k] = sums[at + k]
            for _ in range(first, end):
                for k in range(LANES):
                    own[k] += weights[k] * evidence[k]
                weights, evidence = weights + 2 * WEIGHT_SETS * LANES, evidence + step
            for k in range(LANES):
                sums[at + k] = own[k]

    def rate(self, row: Int) -> float:
        return self.query.rate * (RECENT_RATE if row == 1 else 1.0)

    def train(self, which: Int) -> None:
        """Move one set of weights down the log loss of what was observed."""
        gradients = cython.declare("float[LANES]")
        sums = cython.declare("float[LANES]")  # apart, so that they can stay in registers
        size, step = self.query.size, self.classes.count * LANES
        residuals, wrong, evidence = self.query.residuals.data, self.query.wrong, self.evidence.data
        for row in range(self.steady_rows if which == STEADY else self.rows):
            for k in range(LANES):
                sums[k] = 0.0
            for i in range(size):
                residual: cython.float = residuals[i]
                its = evidence + cython.cast(Int, wrong[i]) * LANES
                for k in range(LANES):
                    sums[k] += residual * its[k]
            for k in range(LANES):
                gradients[k] = sums[k]
            weights = Term.weights_at(self, row, which)
            descend_lanes(
                weights, gradients, self.relevance, self.rate(row) * self.query.boldness, DAMPING
            )
            evidence += step

    def weight_rows(self) -> Int:
        return self.rows

    def scale(self, lane: Int, factor: float) -> None:
        for row in range(self.weight_rows()):
            for which in range(WEIGHT_SETS):
                self.weights_at(row, which)[lane] *= factor

    def shrink(self, which: Int, kept: float) -> None:
        """Keep this share of each weight, and let it learn at full speed again."""
        for row in range(self.weight_rows()):
            memset(self.weights_at(row, which) + LANES, 0, 4 * LANES)
            for lane in range(LANES):
                self.weights_at(row, which)[lane] *= kept

    def start_over(self, which: Int, kept: float) -> None:
        """The concept has changed. The long memory keeps this share of its trust, and the recent
        one takes over the rest."""
        for row in range(self.rows):
            memset(self.weights_at(row, which) + LANES, 0, 4 * LANES)
        for lane in range(LANES if self.rows > 1 else 0):
            long, recent = self.weights_at(0, which) + lane, self.weights_at(1, which) + lane
            recent[0] = max(recent[0] + (1 - kept) * long[0], 0.0)
            long[0] *= kept

    def make_part(self, c: Int, share: float) -> None:
        """The class's own weights are about to be added to others', and should average out."""

    def regroup(self, places: Any) -> None:
        """The classes are about to get these numbers. See `Table.regroup`."""

    def dump(self, lane: Int, first: Int, rows: Int) -> bytes:
        """One lane's weights in these rows."""
        stored: bytes = PyBytes_FromStringAndSize(cython.NULL, 4 * rows * PER_ROW)
        out, weights = cython.cast(p_char, stored), self.weights_at(first, 0) + lane
        for i in range(rows * PER_ROW):
            memcpy(out + 4 * i, weights + i * LANES, 4)
        return stored

    def load(self, lane: Int, first: Int, rows: Int, stored: bytes) -> None:
        values, weights = self.query.scratch.data, self.weights_at(first, 0) + lane
        load_floats(values, stored, rows * PER_ROW, -1e30, 1e30)
        for i in range(rows * PER_ROW):
            if i % 2 and values[i] < 0:
                require(False, "a squared gradient is negative")
            weights[i * LANES] = values[i]

    def aligned(self, weights: Any, merger: Any) -> Any:
        """Another model's weights for a lane, as they would stand here."""
        return weights
