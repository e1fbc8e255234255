"""A small learned score for each token or category and class, for what counting gets wrong."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_const_int, p_double
from cython.cimports.libc.math import cbrt, fabs
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.adaptive.optimiser import descend
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY, Query, Term
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Event, Value
from cython.cimports.onlinenb.core.likelihoods.counts import Counts
from cython.cimports.onlinenb.core.likelihoods.likelihood import Likelihood
from cython.cimports.onlinenb.core.schema import Schema
from cython.cimports.onlinenb.core.sizes import LANES
from cython.cimports.onlinenb.core.storage.class_table import ClassTable, Row
from cython.cimports.onlinenb.core.storage.table import Table, address_of

from onlinenb.core.adaptive.term import DENSE_SHARE
from onlinenb.core.state import ScoresState, require

TEXT_RATE = cython.declare(cython.double, 0.54)
CATEGORY_RATE = cython.declare(cython.double, 5.0)
CONFUSED = cython.declare(cython.double, 0.05)  # a rival's share of the error, to get a score
SCORE = np.dtype([("row", "<i4"), ("class", "<u2"), ("values", "<f4", 2)])


def score_table(channel: Channel) -> Any:
    """Or None."""
    tables = [one for one in channel.likelihoods if type(one) is ScoreTable]
    return tables[0] if tables else None


def clear_orphans(schema: Schema, event: Event) -> None:
    """Tokens that only this unlearned event had are no evidence, even before they are purged."""
    row = cython.declare(Row)
    for i in range(event.size):
        channel: Channel = schema.channel_of(event.entries + i)
        table: ScoreTable = None if channel is None else score_table(channel)
        entry = event.entries + i
        for k in range(entry.start, entry.start + entry.size * (table is not None)):
            counts: Counts = cython.cast(Counts, channel.first)
            at: Int = event.rows[k]
            if 0 <= at < min(table.cells.rows, counts.cells.rows) and counts.is_dead(at):
                table.cells.row(at, cython.address(row))
                for c in range(row.size):
                    row.cells[c] = row.cells[row.step + c] = 0.0


@cython.final
@cython.cclass
class ScoreTable(Likelihood):
    """`cells` has a row for each token. Its blocks are the scores and their squared gradients."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Likelihood.__init__(self, classes, horizons)
        self.new_cells(2, DENSE_SHARE)

    def align(self, rows: Int) -> None:
        self.cells.grow(rows)

    @cython.cfunc
    def keep(self, places: p_const_int) -> None:
        self.cells.keep(places)

    def merge(self, other: Any, merger: Any) -> None:
        share = merger.share if self.cells.row_sums().any() else 1.0
        if share:
            self.shrink(1 - share)
            self.cells.merge(other.cells, merger, np.full((2, merger.width), share))

    def shrink(self, factor: float) -> None:
        for block in range(2):
            self.cells.scale(block, 0, self.classes.count, factor)

    def size(self) -> int:
        """At least the bytes of a `copy`."""
        return self.cells.memory()  # type: ignore[no-any-return]

    def copy(self) -> Any:
        rows, classes, values = self.cells.entries(0, self.cells.rows)
        scores = np.empty(len(rows), SCORE)
        scores["row"], scores["class"], scores["values"] = rows, classes, values
        return scores

    def put_back(self, scores: Any) -> None:
        stores = [scores[name].astype(float) for name in ("row", "class", "values")]
        rows = cython.cast(p_double, address_of(stores[0]))
        classes = cython.cast(p_double, address_of(stores[1]))
        values = cython.cast(p_double, address_of(stores[2]))
        step: Int = 0
        self.shrink(0.0)
        for i in range(len(scores)):
            row, c = cython.cast(Int, rows[i]), cython.cast(Int, classes[i])
            self.cells.grow(row + 1)
            cell = self.cells.cell(row, c, cython.address(step))
            cell[0], cell[step] = values[2 * i], values[2 * i + 1]

    def state(self) -> Any:
        return ScoresState(self.cells.pieces(), self.cells.is_packed)

    def restore(self, state: Any, rows: Int) -> None:
        require(type(state) is ScoresState, "a feature has statistics of another kind")
        row = cython.declare(Row)
        self.cells.load(state.scores, state.is_packed, rows, -1e15, 1e15)
        for i in range(rows):
            self.cells.row(i, cython.address(row))
            for k in range(row.size):
                if row.cells[row.step + k] < 0:
                    raise ValueError("a squared gradient is negative")


@cython.final
@cython.cclass
class TokenScores(Term):
    """The scores are steady weights themselves. The live set learns only how far to trust them,
    which spares a second table. A token has scores only for the classes that it has met, or been
    confused with."""

    reads = dict.fromkeys(["categorical", "text"], (ScoreTable, 1))
    sums: Table
    rivals = cython.declare("int[24]")  # places among the query's wrong classes
    confused: Int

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
        count, sums = self.classes.count, self.sums.data
        memset(sums, 0, 8 * count)
        cython.cast(ScoreTable, self.statistics[lane]).cells.sum_rows(value.rows, value.size, sums)
        damping = 1.0 / cbrt(value.length) if value.length > 1 else 1.0
        for c in range(count):
            self.evidence.data[c * LANES + lane] = damping * sums[c]

    @cython.cfunc
    def train(self, which: Int) -> None:
        if which == LIVE:
            Term.train(self, which)
            return
        query, event, gradients = self.query, self.query.event, self.sums.data
        residuals = query.residuals.data
        memset(gradients, 0, 8 * self.classes.count)
        self.confused = 0
        for k in range(query.size):
            if fabs(residuals[k]) >= CONFUSED * residuals[0] and self.confused < 24:
                self.rivals[self.confused] = k
                self.confused += 1
            else:
                gradients[query.wrong[k]] = residuals[k]
        for lane in range(self.size):
            if self.entries[lane] < 0:
                continue
            entry, channel = (
                event.entries + self.entries[lane],
                cython.cast(Channel, self.channels[lane]),
            )
            cells: ClassTable = cython.cast(ScoreTable, self.statistics[lane]).cells
            cells.grow(channel.vocabulary.size)
            rate = CATEGORY_RATE * query.rate * self.relevance[lane]
            if channel.is_bag:
                rate = TEXT_RATE / cbrt(max(entry.size, 8))
            for i in range(entry.start, entry.start + entry.size):
                self.step(cells, event.rows[i], rate * query.boldness)

    @cython.cfunc
    def step(self, cells: ClassTable, i: Int, rate: float) -> None:
        """`sums` has the small gradients, which move only the scores that there are."""
        row = cython.declare(Row)
        query, gradients = self.query, self.sums.data
        step: Int = 0
        for k in range(self.confused):
            score = cells.cell(i, query.wrong[self.rivals[k]], cython.address(step))
            descend(score, score + step, query.residuals.data[self.rivals[k]], rate)
        if query.size > self.confused:
            cells.row(i, cython.address(row))
            for k in range(row.size if row.classes else query.size):
                c: Int = row.classes[k] if row.classes else query.wrong[k]
                at: Int = k if row.classes else c
                if at < row.size and gradients[c] != 0 and row.cells[at] != 0:
                    descend(row.cells + at, row.cells + row.step + at, gradients[c], rate)

    @cython.cfunc
    def scale(self, lane: Int, factor: float) -> None:
        pass

    def make_part(self, c: Int, share: float) -> None:
        for lane in range(self.size):
            cython.cast(ScoreTable, self.statistics[lane]).cells.scale(0, c, c + 1, share)

    def start_over(self, which: Int, kept: float) -> None:
        for lane in range(self.size):
            if which == STEADY:
                cython.cast(ScoreTable, self.statistics[lane]).shrink(kept)
                self.weights_at(0, LIVE)[lane] = 1.0
            else:
                self.weights_at(0, LIVE)[lane] *= kept
