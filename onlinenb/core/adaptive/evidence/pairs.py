"""Pairs of features. The model keeps trading the least useful for better ones."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_int
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.axis import ALONE, Axis, reading
from cython.cimports.onlinenb.core.adaptive.pair import Pair
from cython.cimports.onlinenb.core.adaptive.ratios import Ratios
from cython.cimports.onlinenb.core.adaptive.term import Query
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import STRAY
from cython.cimports.onlinenb.core.likelihoods.counts import MOST_WEIGHT, subtract
from cython.cimports.onlinenb.core.sizes import GRIDS, LANES, MAX_PAIRS, WEIGHT_SETS
from cython.cimports.onlinenb.core.storage.class_table import fade
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.adaptive.pair_search import PairSearch
from onlinenb.core.adaptive.sample import Sample
from onlinenb.core.event import Event
from onlinenb.core.schema import Schema
from onlinenb.core.state import PairsState, PairState, require

MAX_AXES = 256
FIRST = cython.declare(Int, 32)  # events before the first review. The interval then doubles...
PERIOD = cython.declare(Int, 1024)  # ...up to this
HASTE = 64  # events to the next review, when a class is new
WINDOW = cython.declare(Int, 1024)  # steps of the steady weights that a review goes by
NEW_WEIGHTS = np.array([0.05, 0.0] * WEIGHT_SETS, "<f4").tobytes()


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def find_row(pair: Pair) -> cython.void:
    row = pair.first.group[pair.grid] * pair.side + pair.second.group[pair.grid]
    pair.here = pair.counts.data + row * pair.counts.width if row < pair.cells else cython.NULL


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def count_in(pair: Pair, c: Int, stored: p_double) -> cython.void:
    if pair.here:
        pair.here[c] += stored[pair.horizon]
        pair.counts.data[pair.cells * pair.counts.width + c] += stored[pair.horizon]


class Pairs(Ratios):
    """Each pair has a lane, in as many rows as that takes.

    Axes are cut, and pairs are chosen, by the events that the steady weights have lately stepped
    on. A new pair starts by counting the sample. So neither goes by the order of the labels.
    """

    def __init__(self, query: Query, schema: Schema) -> None:
        self.pairs: list[Pair] = []
        Ratios.__init__(self, query, MAX_PAIRS // LANES)
        self.schema = schema
        self.axes: list[Axis] = []
        self.axis_of: dict[Channel, Axis] = {}
        self.rows = self.steady_rows = self.events = self.turn = 0
        self.next_review = self.interval = FIRST
        self.has_cells = True  # whether the axes hold the sample's cells

    def widen(self, width: Int) -> None:
        pair: Pair
        self.evidence.grow(MAX_PAIRS * width)
        for pair in self.pairs:
            pair.counts.widen(width)

    def bind(self) -> None:
        axis: Axis
        event = self.query.event
        for axis in self.axes:
            axis.entry = -1
        for i in range(event.size if self.axes else 0):
            if event.entries[i].scored:
                axis = self.axis_of.get(self.schema.channel_of(event.entries + i))  # type: ignore[assignment]
                if axis is not None:
                    axis.entry = i

    def locate(self) -> None:
        """Find the cells of the query's event."""
        event, axes, pairs = self.query.event, self.axes, self.pairs
        for k in range(len(axes)):
            cython.cast(Axis, PyList_GET_ITEM(axes, k)).locate(event)
        for k in range(len(pairs)):
            find_row(cython.cast(Pair, PyList_GET_ITEM(pairs, k)))

    def observe(self) -> None:
        pairs = self.pairs
        self.locate()
        self.clear(self.rows)
        for k in range(len(pairs)):
            Pairs.gather_pair(self, k, cython.cast(Pair, PyList_GET_ITEM(pairs, k)))
        self.finish(self.rows)

    def gather_pair(self, k: Int, pair: Pair) -> cython.void:
        if pair.here:
            totals = pair.counts.data + pair.cells * pair.counts.width
            self.gather(k // LANES, k % LANES, pair.horizon, pair.here, totals)

    def rate(self, row: Int) -> float:
        return self.query.rate

    def count(self, c: Int, stored: p_double, slot: Int) -> bool:
        """Count the event that was located, and has this slot. True if a review is due."""
        axes, pairs = self.axes, self.pairs
        for k in range(len(pairs)):
            count_in(cython.cast(Pair, PyList_GET_ITEM(pairs, k)), c, stored)
        for k in range(len(axes)):
            axis = PyList_GET_ITEM(axes, k)
            cython.cast(Axis, axis).cells[slot] = cython.cast(Axis, axis).cell
        self.events += 1
        return self.events >= self.next_review

    def discount(self, c: Int, stored: p_double) -> None:
        pair: Pair
        for pair in self.pairs:
            if pair.here:
                cell = pair.here + c
                total = pair.counts.data + pair.cells * pair.counts.width + c
                left = subtract(cell[0], stored[pair.horizon])
                cell[0], total[0] = left, subtract(total[0], cell[0] - left)

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        pair: Pair
        for pair in self.pairs:
            if pair.horizon == h:
                fade(
                    pair.counts.data + first,
                    pair.counts.rows,
                    pair.counts.width,
                    end - first,
                    factor,
                )

    def regroup(self, places: Any) -> None:
        for pair in self.pairs:
            pair.counts.regroup(places)

    def enlist(self, channels: list[Channel]) -> None:
        new = [c for c in channels if not c.is_bag and c not in self.axis_of]
        self.set_axes(self.axes + [Axis(channel) for channel in new[: MAX_AXES - len(self.axes)]])

    def set_axes(self, axes: list[Axis]) -> None:
        axis: Axis
        self.axes, self.axis_of = axes, {axis.channel: axis for axis in axes}
        for place, axis in enumerate(axes):
            axis.place = place

    def renumber(self, changes: dict[Channel, Any]) -> None:
        """Each channel with its rows' new numbers, or None if it is gone."""
        axis: Axis
        gone = {axis for axis in self.axes if changes.get(axis.channel, True) is None}
        for axis in self.axes:
            if axis.channel in changes and axis not in gone:
                axis.renumber(changes[axis.channel])
        kept = [k for k, pair in enumerate(self.pairs) if not {pair.first, pair.second} & gone]
        weights = self.all_weights()
        self.hold([self.pairs[k] for k in kept], [weights[k] for k in kept])
        self.set_axes([axis for axis in self.axes if axis not in gone])
        self.has_cells = False

    def all_weights(self) -> list[bytes]:
        return [self.dump(k % LANES, k // LANES, 1) for k in range(len(self.pairs))]

    def hold(self, pairs: Any, weights: Any) -> None:
        memset(self.weights.data, 0, 4 * self.weights.size)
        for k in range(len(pairs)):
            self.load(k % LANES, k // LANES, 1, weights[k])
        self.pairs = pairs
        self.rows = self.steady_rows = (len(pairs) + LANES - 1) // LANES

    def readings(self, axes: Any, sample: Sample, slots: Any) -> Any:
        """Axes × these events of the sample."""
        axis: Axis
        n: Int = len(slots)
        values = np.full((len(axes), n), np.nan)
        lookup = np.full(len(self.schema.fields) * STRAY + 1, -1, np.intc)
        out, rows = (
            cython.cast(p_double, address_of(values)),
            cython.cast(p_int, address_of(lookup)),
        )
        order = cython.cast(p_int, address_of(slots))
        for k, axis in enumerate(axes):
            rows[axis.channel.field * STRAY + axis.channel.role] = k
        for i in range(n):
            event: Event = sample.events[order[i]]
            for e in range(event.size):
                entry = event.entries + e
                row = rows[entry.field * STRAY + entry.role] if entry.scored else -1
                if row >= 0:
                    out[row * n + i] = reading(event, entry)
        return values

    def find_cells(self, axes: Any, values: Any, slots: Any) -> None:
        axis: Axis
        x, order = cython.cast(p_double, address_of(values)), cython.cast(p_int, address_of(slots))
        n: Int = len(slots)
        for axis in axes:
            for i in range(n):
                axis.cells[order[i]] = axis.cell_of(x[i])
            x += n

    def replay(self, pairs: Any, sample: Sample, slots: Any) -> None:
        pair: Pair
        order = cython.cast(p_int, address_of(slots))
        for pair in pairs:
            pair.replay(sample, order)

    def recount(self, sample: Sample) -> None:
        pair: Pair
        slots = sample.slots()
        self.find_cells(self.axes, self.readings(self.axes, sample, slots), slots)
        self.has_cells = True
        for pair in self.pairs:
            pair.clear(self.classes.width)
        self.replay(self.pairs, sample, slots)

    def recut(self, sample: Sample, slots: Any, is_recent: Any, recent: Any) -> None:
        """Cut the axes afresh, but for those whose values spread about as well as they did."""
        axis: Axis
        pair: Pair
        order = cython.cast(p_int, address_of(recent))
        n: Int = len(recent)
        axes = [
            axis
            for axis in self.axes
            if self.events <= PERIOD or not axis.unevenness(order, n) <= 2 * axis.evenness < 1.9
        ]
        if not axes:
            return
        values = self.readings(axes, sample, slots)
        ranked = np.ascontiguousarray(values.compress(is_recent, axis=1))
        ranked.sort(axis=1)
        x = cython.cast(p_double, address_of(ranked))
        try:
            for axis in axes:
                axis.cut(x, n)
                x += n
            self.find_cells(axes, values, slots)
            for axis in axes:
                axis.evenness = axis.unevenness(order, n)
        finally:
            moved = [pair for pair in self.pairs if pair.first.moved or pair.second.moved]
            for axis in axes:
                axis.moved = False
            for pair in moved:
                pair.clear(self.classes.width)
        self.replay(moved, sample, slots)

    def hasten(self) -> None:
        """A new class may need other pairs."""
        self.interval = min(self.interval, HASTE)
        self.next_review = min(self.next_review, self.events + HASTE)

    def review(self, sample: Sample) -> list[float]:
        """Cut the axes again where needed. Gives how telling each is."""
        self.next_review, self.interval = (
            self.events + self.interval,
            min(2 * self.interval, PERIOD),
        )
        if not self.axes or not sample.size:
            return []
        slots = sample.slots()
        if not self.has_cells:
            self.find_cells(self.axes, self.readings(self.axes, sample, slots), slots)
            self.has_cells = True
        is_recent = np.empty(len(slots), bool)
        flags, order = (
            cython.cast(cython.p_uchar, address_of(is_recent)),
            cython.cast(p_int, address_of(slots)),
        )
        for i in range(sample.size):
            flags[i] = sample.members[order[i]].step > sample.steps - WINDOW
        recent = slots[is_recent]
        if len(recent) < min(sample.size, 16):
            return []
        self.recut(sample, slots, is_recent, recent)
        search = PairSearch(self.axes, sample, recent)
        self.trade(search, sample, slots)
        return search.strengths if len(recent) >= 100 else []

    def trade(self, search: Any, sample: Sample, slots: Any) -> None:
        pair: Pair
        n: Int = len(self.axes)
        tries = min(max(self.events // 2, 1), 200) if self.events <= PERIOD else 48
        used = {
            (pair.first.place * n + pair.second.place) * GRIDS + pair.grid for pair in self.pairs
        }
        ranked = search.ranked(used, self.turn, tries)
        self.turn += tries
        informative = sum(
            [1.0 if z >= 1.5 or self.events < 100 else 0.09 for z in search.strengths]
        )
        budget: Int = min(int(1.5 * informative + 3), self.classes.budget.pairs)
        budget = (budget + LANES - 1) // LANES * LANES  # the rest of a row costs nothing
        surplus = len(self.pairs) + min(len(ranked), budget // 5) - budget
        worth = sorted([(self.usefulness(k), k) for k in range(len(self.pairs))])
        kept, weights = [k for _, k in worth[max(surplus, 0) :]], self.all_weights()
        new: list[Pair] = []
        for number in ranked[: budget - len(kept)]:
            fades = (
                self.turn // tries + len(kept) + len(new)
            ) % 2 == 1  # half try; the useful stay
            first, second = divmod(number // GRIDS, n)
            new.append(
                Pair(self.axes[first], self.axes[second], number % GRIDS, fades, self.classes.width)
            )
        self.replay(new, sample, slots)
        self.hold(
            [self.pairs[k] for k in kept] + new,
            [weights[k] for k in kept] + [NEW_WEIGHTS] * len(new),
        )

    def usefulness(self, k: Int) -> float:
        """About how much the loss would rise without it (LeCun et al. 1990)."""
        total = 0.0
        for which in range(WEIGHT_SETS):
            weight = self.weights_at(k // LANES, which) + k % LANES
            total += max(weight[0], 0.0) * weight[0] * weight[LANES]
        return total

    def start_over(self, which: Int, kept: float) -> None:
        self.shrink(which, kept)

    def merge(self, other: Pairs, merger: Any, ours: Sample, theirs: Sample) -> None:
        """Cuts differ, so cells cannot add. The side that has seen more keeps its pairs, and
        counts the other's sample in them. `theirs` has been translated."""
        pair: Pair
        axis: Axis
        guests: Sample = theirs
        if other.events > self.events:
            axes = {}
            for original in other.axes:
                if original.channel in merger.channels:
                    channel, rows = merger.channels[original.channel]
                    axis = axes[original] = Axis(channel)
                    axis.restore(original.state())
                    if rows is not None:
                        axis.renumber(rows)
            pairs, weights = [], []
            for old, its in zip(other.pairs, other.all_weights(), strict=True):
                if old.first in axes and old.second in axes:
                    pair = Pair(
                        axes[old.first], axes[old.second], old.grid, old.horizon, self.classes.width
                    )
                    pair.counts.view()[:] = (
                        merger.aligned(old.counts.view()) * merger.factors[old.horizon]
                    )
                    pairs.append(pair)
                    weights.append(its)
            channels = [axis.channel for axis in self.axes]
            self.hold(pairs, weights)
            self.set_axes(list(axes.values()))
            self.enlist(channels)
            self.events, self.turn, self.next_review = other.events, other.turn, other.next_review
            self.interval = other.interval
            guests = ours
        self.has_cells, slots = False, guests.slots()
        self.find_cells(self.axes, self.readings(self.axes, guests, slots), slots)
        self.replay(self.pairs, guests, slots)

    def state(self) -> PairsState:
        pair: Pair
        count = self.classes.count
        pairs = [
            PairState(
                pair.first.place,
                pair.second.place,
                pair.grid,
                pair.horizon > 0,
                pair.counts.pieces(count),
                its,
            )
            for pair, its in zip(self.pairs, self.all_weights(), strict=True)
        ]
        axes = [axis.state() for axis in self.axes]
        return PairsState(axes, pairs, self.events, self.turn, self.next_review, self.interval)

    def restore(self, state: PairsState) -> None:
        pair: Pair
        axes = [Axis(self.schema.channel_at(saved.field, saved.role)) for saved in state.axes]
        for axis, cut in zip(axes, state.axes, strict=True):
            require(not axis.channel.is_bag, "a text is one of a pair")
            axis.restore(cut)
        self.set_axes(axes)
        require(len(state.pairs) <= MAX_PAIRS and len(self.axis_of) == len(axes), "too many pairs")
        pairs = []
        for saved in state.pairs:
            require(max(saved.first, saved.second) < len(axes), "a pair has no such feature")
            require(
                (saved.grid == ALONE) == (saved.first == saved.second), "a pair has no such grid"
            )
            pair = Pair(
                axes[saved.first], axes[saved.second], saved.grid, saved.fades, self.classes.width
            )
            pair.counts.load(saved.counts, pair.cells + 1, self.classes.count, 0.0, MOST_WEIGHT)
            pairs.append(pair)
        self.hold(pairs, [saved.weights for saved in state.pairs])
        self.events, self.turn, self.next_review = state.events, state.turn, state.next_review
        self.interval = min(max(state.interval, 1), PERIOD)
        self.has_cells = False
