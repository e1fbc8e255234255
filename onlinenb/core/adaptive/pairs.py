"""The pairs of features that a model counts. It keeps trading the least useful for better ones."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.onlinenb.core.adaptive.axis import HISTORY, Axis
from cython.cimports.onlinenb.core.adaptive.pair import Pair, row_of
from cython.cimports.onlinenb.core.counts import take_logs

from onlinenb.core.adaptive.scout import Scout
from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.merger import Merger
from onlinenb.core.schema import Schema
from onlinenb.core.table import Table

MAX_AXES = 256
MAX_PAIRS = 128
QUIET = 0.3  # the voice of a feature that seems to be noise


class Pairs:
    def __init__(self, classes: Classes, schema: Schema) -> None:
        self.classes, self.schema = classes, schema
        self.axes: list[Axis] = []
        self.pairs: list[Pair] = []
        # For each recent event: its class, its weight, the strongest rival and the error.
        self.outcomes = Table(HISTORY, 1, 4)
        self.seen = Table(MAX_PAIRS, 1, 1)  # the evidence last weighed
        self.events = self.turn = 0
        self.next_review = 32

    def locate(self) -> None:
        """Find the cells of the event at hand."""
        axis: Axis
        pair: Pair
        for axis in self.axes:
            axis.locate(self.schema.stamp)
        for pair in self.pairs:
            pair.row = row_of(pair.first, pair.second, pair.grid, pair.first.cell, pair.second.cell)

    def weigh(self, scores: p_double) -> None:
        """All the logs are taken in one pass, which costs half as much as a pair at a time."""
        pair: Pair
        count, width = self.classes.count, self.classes.width
        self.locate()
        self.seen.widen(width)
        row = self.seen.data
        for pair in self.pairs:
            if pair.row >= 0:
                pair.shrunk_ratios(pair.table.data + pair.row * width, row, 2.0 * pair.alpha)
                row += width
        take_logs(self.seen.data, row - self.seen.data)
        row = self.seen.data
        for pair in self.pairs:
            if pair.row >= 0:
                trust = pair.trust.data[0]
                for c in range(count):
                    scores[c] += trust * row[c]
                row += width

    def parts(self) -> list[tuple[str, Any]]:
        unused = Table(1, 1, self.classes.width)
        self.weigh(unused.data)
        parts: dict[str, Any] = {}
        pair: Pair
        for k, pair in enumerate(self.located()):
            name = f"{pair.first.channel.name} & {pair.second.channel.name}"
            parts[name] = parts.get(name, 0.0) + pair.trust.data[0] * self.seen.view()[k, 0]
        return list(parts.items())

    def located(self) -> list[Pair]:
        return [pair for pair in self.pairs if cython.cast(Pair, pair).row >= 0]

    def train(self, residual: p_double, rate: float) -> None:
        pair: Pair
        row = self.seen.data
        for pair in self.pairs:
            if pair.row >= 0:
                pair.step(row, residual, rate)
                row += self.classes.width

    def learn(self, c: Int, w: p_double, rival: Int, error: float) -> None:
        """Count the event that was located."""
        axis: Axis
        pair: Pair
        at = self.events % HISTORY
        for pair in self.pairs:
            if pair.row >= 0:
                pair.count_in(pair.row, c, w + pair.first_horizon)
        for axis in self.axes:
            axis.record(at)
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
                pair.count_out(pair.row, c, w + pair.first_horizon, 1.0)

    def enlist(self, channels: list[Channel]) -> None:
        """Give new features an axis. By name, so that the order of an event's keys is nothing."""
        known = {axis.channel for axis in self.axes}
        named = sorted([(repr(c.name), i) for i, c in enumerate(channels) if c not in known])
        new = [channels[i] for _, i in named if not channels[i].is_bag]
        self.axes += [Axis(channel) for channel in new[: MAX_AXES - len(self.axes)]]

    def drop_orphans(self) -> None:
        """Categories that turned out to be text have no channel any more."""
        live = set(self.schema.channels())
        self.axes = [axis for axis in self.axes if axis.channel in live]
        self.pairs = [p for p in self.pairs if p.first.channel in live and p.second.channel in live]

    def review(self) -> None:
        """Cut the axes again where needed, and trade the least useful pairs for promising ones."""
        pair: Pair
        self.drop_orphans()
        if len(self.axes) < 2:
            return
        young = self.events <= HISTORY
        moved = {axis for axis in self.axes if axis.recut(young)}
        for pair in self.pairs:
            if pair.first in moved or pair.second in moved:
                pair.clear()
                pair.replay(pair.first, pair.second, self.outcomes, self.events)
        scout = Scout(self.axes, self.outcomes, self.classes.count)
        if self.events >= 128:
            self.hush(scout.strengths)
        tries = min(self.events // 2, 200) if young else 48
        ranked = scout.ranked(set(self.places()), self.turn, tries)
        self.turn += tries
        voices = sum([axis.channel.voice**2 for axis in self.axes])
        budget = min(int(1.5 * voices) + 3, MAX_PAIRS)
        surplus = len(self.pairs) + min(len(ranked), budget // 5) - budget
        if surplus > 0:
            worth = sorted([(pair.usefulness(), i) for i, pair in enumerate(self.pairs)])
            self.pairs = [self.pairs[i] for _, i in worth[surplus:]]
        for a, b, grid in ranked[: budget - len(self.pairs)]:
            fades = (self.turn // tries + len(self.pairs)) % 2  # half try fading; the useful stay
            pair = Pair(self.classes, self.axes[a], self.axes[b], grid, fades)
            pair.replay(pair.first, pair.second, self.outcomes, self.events)
            self.pairs.append(pair)

    def hush(self, strengths: list[float]) -> None:
        """A feature that is no more telling than chance learns slowly, so its noise stays small."""
        for axis, strength in zip(self.axes, strengths, strict=True):
            axis.channel.voice = QUIET if strength < 1.5 else 1.0
            for likelihood in axis.channel.likelihoods if strength < 1.5 else []:
                likelihood.damp()

    def places(self) -> list[tuple[int, int, int]]:
        place = {axis: i for i, axis in enumerate(self.axes)}
        return [(place[pair.first], place[pair.second], pair.grid) for pair in self.pairs]

    def translated(self, other: Pairs, merger: Merger) -> Pairs:
        """A copy of the other's pairs on our channels, classes and clock."""
        pair: Pair
        copy: Pairs = Pairs(self.classes, self.schema)
        ours = {(channel.name, channel.kind): channel for channel in self.schema.channels()}
        axes = {
            axis: axis.copy_onto(ours[key])
            for axis in other.axes
            if (key := (axis.channel.name, axis.channel.kind)) in ours
        }
        copy.axes = list(axes.values())
        for theirs in other.pairs:
            if theirs.first in axes and theirs.second in axes:
                h = cython.cast(Pair, theirs).first_horizon
                pair = Pair(self.classes, axes[theirs.first], axes[theirs.second], theirs.grid, h)
                pair.table.view()[:] = merger.aligned(theirs.table.view()) * merger.factors[h]
                pair.totals.view()[:] = merger.aligned(theirs.totals.view()) * merger.factors[h]
                pair.blend(theirs, merger, 1.0)
                copy.pairs.append(pair)
        outcomes = copy.outcomes.view()
        outcomes[:] = other.outcomes.view()
        outcomes[:, 0, [0, 2]] = merger.columns[outcomes[:, 0, [0, 2]].astype(int)]
        copy.events, copy.turn, copy.next_review = other.events, other.turn, other.next_review
        return copy

    def merged(self, other: Pairs, merger: Merger) -> Pairs:
        """Cuts differ, so cells cannot add. The side that has seen more keeps its pairs, and
        counts the other's recent events in them."""
        pair: Pair
        axis: Axis
        self.drop_orphans()
        kept: Pairs = self.translated(other, merger)
        rest: Pairs = self
        if self.events >= other.events:
            kept, rest = rest, kept
        guests = {axis.channel: axis for axis in rest.axes}
        for axis in kept.axes:
            if axis.channel in guests:
                guests[axis.channel].cuts.assign(axis.cuts.view())
                guests[axis.channel].derive()
        for pair in kept.pairs:
            if pair.first.channel in guests and pair.second.channel in guests:
                first, second = guests[pair.first.channel], guests[pair.second.channel]
                pair.replay(first, second, rest.outcomes, rest.events)
        kept.enlist(list(guests))
        return kept

    def state(self) -> list[Any]:
        self.drop_orphans()
        place = {channel: i for i, channel in enumerate(self.learned_channels())}
        return [
            [[place[axis.channel], axis.state()] for axis in self.axes],
            [
                [at, cython.cast(Pair, pair).first_horizon, pair.state()]
                for at, pair in zip(self.places(), self.pairs, strict=True)
            ],
            self.outcomes.state(),
            [self.events, self.turn, self.next_review],
        ]

    def learned_channels(self) -> list[Channel]:
        return [channel for channel in self.schema.channels() if channel.learned]

    def restore(self, state: list[Any]) -> None:
        channels = self.learned_channels()
        for place, saved in state[0]:
            self.axes.append(Axis(channels[place]))
            self.axes[-1].restore(saved)
        for (a, b, grid), fades, saved in state[1][:MAX_PAIRS]:
            self.pairs.append(Pair(self.classes, self.axes[a], self.axes[b], grid, fades))
            self.pairs[-1].restore(saved, self.pairs[-1].table.rows)
        self.outcomes.restore(state[2], HISTORY)
        self.events, self.turn, self.next_review = state[3]
        outcomes = self.outcomes.view()[:, 0, :3]
        classes = outcomes[:, [0, 2]].max() + (self.events > 0)
        if min(outcomes.min(), self.events, self.turn) < 0 or classes > self.classes.count:
            raise ValueError("a recent event belongs to no class")
