"""AdaptiveNB's evidence terms, and which of their lanes each feature has."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.facets import WORD_PAIRS, WORD_PIECES
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.sizes import LANES, WEIGHT_SETS

from onlinenb.core.adaptive.evidence.bins import Bins
from onlinenb.core.adaptive.evidence.categories import Categories
from onlinenb.core.adaptive.evidence.curves import Curves
from onlinenb.core.adaptive.evidence.slopes import Slopes
from onlinenb.core.adaptive.evidence.textbook import Textbook
from onlinenb.core.adaptive.evidence.token_scores import TokenScores
from onlinenb.core.adaptive.evidence.words import Words
from onlinenb.core.adaptive.term import Query, Term
from onlinenb.core.channel import Channel
from onlinenb.core.event import Event
from onlinenb.core.schema import Schema
from onlinenb.core.state import LaneState, require
from onlinenb.core.storage.floats import Floats

TERMS: dict[str, Any] = {
    "curves": Curves,
    "slopes": Slopes,
    "bins": Bins,
    "categories": Categories,
    "words": Words,
    "textbook": Textbook,
    "token scores": TokenScores,
}
"""By the names that model files know them by."""

Lanes = list[tuple[str, Channel, float, bytes]]
"""For each: a term's name, a channel, its relevance and its weights."""

GRAMS = 0.4  # the first trust in a text's pairs, and in its pieces
NOISE = 0.3  # the relevance of a feature that seems to be noise


def adaptive_likelihoods(kind: str, classes: Classes) -> list[Any]:
    """What the terms need counted, for a channel of this kind."""
    needs = dict.fromkeys([term.reads[kind] for term in TERMS.values() if kind in term.reads])
    return [likelihood(classes, horizons) for likelihood, horizons in needs]


class Terms:
    """`groups` has the terms of each kind, filled in order with no gaps. `shared` has those that
    belong to no one feature, and `active` those that the event at hand has values for."""

    def __init__(self, query: Query, schema: Schema, shared: list[Any]) -> None:
        self.query, self.schema, self.shared = query, schema, shared
        self.groups: list[list[Term]] = [[] for _ in TERMS]
        self.lanes: dict[Channel, list[tuple[Term, int]]] = {}
        self.active: list[Term] = []
        self.shape, self.is_bound = Event(), False
        self.features = 0.0  # in the event at hand, with noise counting little
        self.sums = Floats(query.classes.width * LANES)

    def all(self) -> list[Term]:
        return [term for group in self.groups for term in group] + self.shared

    def widen(self, width: Int) -> None:
        term: Term
        self.sums.grow(width * LANES)
        for term in self.all():
            term.widen(width)

    def enlist(self, channels: list[Channel], features: float) -> None:
        """Give these their lanes. They come in events of about so many features."""
        term: Term
        share = min(0.5, 0.75 / sqrt(max(features, 1.0)))
        for rank, kind in enumerate(TERMS.values()):
            for channel in channels:
                if channel.kind in kind.reads:
                    term, lane = self.seat(rank, kind, channel, share)
                    if channel.is_bag and kind is Words:
                        term.scale(lane, self.first_trust(channel))
        self.is_bound = False

    def first_trust(self, channel: Channel) -> float:
        """A text's pairs and pieces repeat its words' evidence. Where the words have a long head
        start, as after an upgrade, they must earn all their trust."""
        field: Field = self.schema.fields[channel.field]
        if not WORD_PAIRS <= field.facet <= WORD_PIECES:
            return 1.0
        owner: Field = cython.cast(Field, self.schema.find(field.name[1]))
        has_start = owner.has_plain_words or (owner.text is not None and owner.text.size() > 2000)
        return 0.0 if has_start else GRAMS

    def seat(self, rank: Int, kind: Any, channel: Channel, share: float) -> tuple[Term, int]:
        likelihood, rows = kind.reads[channel.kind]
        group: list[Term] = self.groups[rank]
        term: Any = None
        for other in reversed(group):
            if other.rows == rows:
                term = other if len(other.channels) < LANES else None
                break
        if term is None:
            term = kind(self.query, rows)
            group.append(term)
        for statistic in channel.likelihoods:
            if type(statistic) is likelihood:
                order = term.order if term.channels else (rank << 24) + len(group)
                seat = term, term.add(channel, statistic, order, share)
        self.lanes.setdefault(channel, []).append(seat)
        return seat

    def dismiss(self, gone: set[Channel]) -> None:
        self.hold([lane for lane in self.all_weights() if lane[1] not in gone])

    def all_weights(self) -> Lanes:
        term: Term
        return [
            (name, channel, term.relevance[lane], term.dump(lane, 0, term.weight_rows()))
            for name, channel, term, lane in self.seats()
        ]

    def put_back(self, lanes: Lanes) -> None:
        """Weights from before. Those of newer features and classes stay as they are."""
        former = {(name, channel): (relevance, its) for name, channel, relevance, its in lanes}
        merged = []
        for name, channel, relevance, now in self.all_weights():
            relevance, old = former.get((name, channel), (relevance, b""))
            merged.append((name, channel, relevance, old + now[len(old) :]))
        self.hold(merged)

    def seats(self) -> list[tuple[str, Channel, Term, int]]:
        return [
            (name, channel, term, lane)
            for name, group in zip(TERMS, self.groups, strict=True)
            for term in group
            for lane, channel in enumerate(term.channels)
        ]

    def hold(self, lanes: Lanes) -> None:
        term: Term
        ranks = {name: rank for rank, name in enumerate(TERMS)}
        self.groups, self.lanes, self.is_bound = [[] for _ in TERMS], {}, False
        for name, channel, relevance, weights in lanes:
            require(
                name in TERMS and channel.kind in TERMS[name].reads, "a term has no such feature"
            )
            term, lane = self.seat(ranks[name], TERMS[name], channel, 0.0)
            term.relevance[lane] = relevance
            term.load(lane, 0, term.weight_rows(), weights)

    def bind(self, event: Event) -> None:
        """Tell each lane where its value is, unless the event has the shape of the last."""
        self.query.event = event
        if self.is_bound and event.size == self.shape.size:
            differences: Int = 0
            for i in range(event.size):
                new, old = event.entries + i, self.shape.entries + i
                differences |= (
                    (new.field ^ old.field) | (new.role ^ old.role) | (new.scored ^ old.scored)
                )
            if not differences:
                return
        self.rebind(event)

    def rebind(self, event: Event) -> None:
        term: Term
        lanes: list[tuple[Term, int]]
        self.is_bound = False
        for term in self.active:
            term.is_active = False
            memset(term.entries, 0xFF, 4 * LANES)
        active: list[Term] = []
        self.features = 0.0
        self.active = active
        for i in range(event.size):
            entry = event.entries + i
            lanes = self.lanes.get(self.schema.channel_of(entry)) if entry.scored else None  # type: ignore[assignment]
            for k in range(0 if lanes is None else len(lanes)):
                term = cython.cast(tuple, lanes[k])[0]
                lane: Int = cython.cast(tuple, lanes[k])[1]
                term.entries[lane] = i
                self.features += term.relevance[lane] * term.relevance[lane] if k == 0 else 0.0
                if not term.is_active:  # in a fixed order, so that the order of keys is nothing
                    at: Int = len(active)
                    while at and cython.cast(Term, active[at - 1]).order > term.order:
                        at -= 1
                    active.insert(at, term)
                    term.is_active = True
        active += self.shared
        for term in self.shared:
            term.bind()
        self.shape.assign(event)
        self.is_bound = True

    def observe(self, event: Event) -> None:
        self.bind(event)
        active = self.active
        for k in range(len(active)):
            cython.cast(Term, PyList_GET_ITEM(active, k)).observe()

    def score(self, which: Int, factor: float, scores: p_double) -> cython.void:
        """One set's weighted sum of what was observed, times `factor`."""
        count, sums = self.query.classes.count, self.sums.data
        memset(sums, 0, 4 * count * LANES)
        active = self.active
        for k in range(len(active)):
            cython.cast(Term, PyList_GET_ITEM(active, k)).score(which, sums)
        for c in range(count):
            total: cython.float = 0.0
            for k in range(LANES // 2):
                total += sums[c * LANES + k] + sums[c * LANES + LANES // 2 + k]
            scores[c] = factor * total

    def train(self, which: Int) -> None:
        active = self.active
        for k in range(len(active)):
            cython.cast(Term, PyList_GET_ITEM(active, k)).train(which)

    def add_lane(
        self, term: Term, row: Int, lane: Int, factors: p_double, scores: p_double
    ) -> None:
        """One lane's part of the scores, in one row or with -1 in all."""
        count, sums = self.query.classes.count, self.sums.data
        for which in range(WEIGHT_SETS):
            if factors[which]:
                memset(sums, 0, 4 * count * LANES)
                if row < 0:
                    term.score(which, sums)
                else:
                    term.score_rows(which, row, row + 1, sums)
                for c in range(count):
                    scores[c] += factors[which] * sums[c * LANES + lane]

    def score_bag(
        self, channel: Channel, value: cython.pointer[Value], factors: p_double, scores: p_double
    ) -> None:
        term: Term
        for term, lane in self.lanes.get(channel, ()):
            term.observe_lane(lane, value)
            self.add_lane(term, -1, lane, factors, scores)

    def judge(self, channel: Channel, is_noise: bool) -> None:
        """A feature that is no more telling than chance learns slowly, so its noise stays small."""
        term: Term
        for term, lane in self.lanes.get(channel, ()):
            term.relevance[lane] = NOISE if is_noise else 1.0
            if is_noise:
                term.scale(lane, 0.5)
        self.is_bound = False

    def merge(self, other: Terms, merger: Any, new: set[Channel]) -> None:
        """Move our weights toward the other's. Those of a `new` channel become the other's."""
        term: Term
        theirs: Term
        for _, its, theirs, their_lane in other.seats():
            channel = merger.channels.get(its, [None])[0]
            share = 1.0 if channel in new else merger.share
            for term, lane in self.lanes.get(channel, ()) if share else ():
                if type(term) is type(theirs):
                    stored = theirs.dump(their_lane, 0, theirs.weight_rows())
                    target = term.aligned(np.frombuffer(stored, np.float32), merger)
                    blend(term, lane, term.weight_rows(), target, share)

    def lane_states(self, lanes: Lanes) -> list[LaneState]:
        channel: Channel
        return [
            LaneState(name, channel.field, channel.role, relevance, weights)
            for name, channel, relevance, weights in lanes
        ]

    def stored_lanes(self, state: list[LaneState]) -> Lanes:
        schema = self.schema
        return [(s.term, schema.channel_at(s.field, s.role), s.relevance, s.weights) for s in state]


def blend(term: Term, lane: Int, rows: Int, target: Any, share: float) -> None:
    weights = np.frombuffer(term.dump(lane, 0, rows), np.float32)
    term.load(lane, 0, rows, ((1 - share) * weights + share * target).astype(np.float32).tobytes())
