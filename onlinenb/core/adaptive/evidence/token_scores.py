"""A small learned score for each token or category and class, for what counting gets wrong."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_const_int
from cython.cimports.libc.math import cbrt
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.optimiser import descend_classes
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY, Query, Term
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.likelihood import Likelihood
from cython.cimports.onlinenb.core.sizes import LANES
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.state import ScoresState, require

TEXT_RATE = cython.declare(cython.double, 0.54)
CATEGORY_RATE = cython.declare(cython.double, 5.0)


@cython.final
@cython.cclass
class ScoreTable(Likelihood):
    """`table` has a row for each token. Its blocks are the scores and their squared gradients."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.table = self.new_table(0, 2)

    def align(self, rows: Int) -> None:
        self.table.grow(rows)

    @cython.cfunc
    def keep(self, places: p_const_int) -> None:
        self.table.keep(places)

    def merge(self, other: Any, merger: Any) -> None:
        scores = self.table.view()
        share = merger.share if scores.any() else 1.0
        if share:
            scores *= 1 - share
            scores[merger.rows[: other.table.rows]] += share * merger.aligned(other.table.view())

    def state(self) -> Any:
        return ScoresState(self.table.dump(self.classes.count))

    def restore(self, state: Any, rows: Int) -> None:
        require(type(state) is ScoresState, "a feature has statistics of another kind")
        self.table.load(state.scores, rows, self.classes.count, -1e15, 1e15)
        require(self.table.view()[:, 1].min(initial=0) >= 0, "a squared gradient is negative")


@cython.final
@cython.cclass
class TokenScores(Term):
    """The scores are steady weights themselves. The live set learns only how far to trust them,
    which spares a second table."""

    reads = dict.fromkeys(["categorical", "text"], (ScoreTable, 1))
    sums: Table

    def __init__(self, query: Query, rows: Int) -> None:
        self.sums = Table(1, 1, 1)
        Term.__init__(self, query, rows)

    @cython.cfunc
    def widen(self, width: Int) -> None:
        Term.widen(self, width)
        self.sums.widen(width)

    def first_weight(self, share: float) -> float:
        return 1.0

    @cython.cfunc
    def observe_lane(self, lane: Int, value: cython.pointer[Value]) -> None:
        table: Table = cython.cast(ScoreTable, self.statistics[lane]).table
        count, sums = self.classes.count, self.sums.data
        memset(sums, 0, 8 * count)
        for i in range(value.size):
            if 0 <= value.rows[i] < table.rows:
                scores = table.data + value.rows[i] * table.stride
                for c in range(count):
                    sums[c] += scores[c]
        damping = 1.0 / cbrt(value.length) if value.length > 1 else 1.0
        for c in range(count):
            self.evidence.data[c * LANES + lane] = damping * sums[c]

    @cython.cfunc
    def train(self, which: Int) -> None:
        if which == LIVE:
            Term.train(self, which)
            return
        query, event = self.query, self.query.event
        for lane in range(self.size):
            if self.entries[lane] < 0:
                continue
            entry, channel = (
                event.entries + self.entries[lane],
                cython.cast(Channel, self.channels[lane]),
            )
            table: Table = cython.cast(ScoreTable, self.statistics[lane]).table
            if table.rows < channel.vocabulary.size:
                table.grow(channel.vocabulary.size)
            rate = CATEGORY_RATE * query.rate * self.relevance[lane]
            if channel.is_bag:
                rate = TEXT_RATE / cbrt(max(entry.size, 8))
            for i in range(entry.start, entry.start + entry.size):
                scores = table.data + event.rows[i] * table.stride
                residuals = query.residuals.data
                descend_classes(
                    scores, table.width, query.wrong, residuals, query.size, rate * query.boldness
                )

    @cython.cfunc
    def scale(self, lane: Int, factor: float) -> None:
        pass

    def start_over(self, which: Int, kept: float) -> None:
        for lane in range(self.size):
            if which == STEADY:
                cython.cast(ScoreTable, self.statistics[lane]).table.view()[:] *= kept
                self.weights_at(0, LIVE)[lane] = 1.0
            else:
                self.weights_at(0, LIVE)[lane] *= kept
