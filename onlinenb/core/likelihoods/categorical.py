"""(count + α) / (the class's rows with this feature + α × distinct values)."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import isnan
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import Counts
from cython.cimports.onlinenb.core.sizes import HORIZONS
from cython.cimports.onlinenb.core.storage.class_table import Row, fade
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary

NOTHING = cython.declare(cython.double, 1e-40)  # of an event


@cython.cclass
class Categorical(Counts):
    """The shortest horizon is rescaled every thousand events of a class, and nearly all its counts
    have faded to nothing by then. `cold` marks those rows, so that they are not visited again."""

    cold: bytearray

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons)
        self.cold = bytearray()

    @cython.cfunc
    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        for i in range(value.size):
            if value.rows[i] < len(self.cold):
                self.cold[value.rows[i]] = False
        Counts.learn(self, value, c, w)

    @cython.cfunc
    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        row = cython.declare(Row)
        if h != HORIZONS - 1 or h >= self.horizons or not factor:
            Counts.rescale(self, h, first, end, factor)
            return
        self.cold.extend(bytes(self.cells.rows - len(self.cold)))
        cold = cython.cast(cython.p_char, self.cold)
        for i in range(self.cells.rows):
            if not cold[i]:
                self.cells.row(i, cython.address(row))
                counts, cold[i] = row.cells + h * row.step, True
                for k in range(row.size):
                    if first <= (row.classes[k] if row.classes else k) < end:
                        counts[k] = counts[k] * factor if counts[k] * factor > NOTHING else 0.0
                    cold[i] &= counts[k] == 0
        fade(self.totals.data + h * self.totals.width + first, 1, 0, end - first, factor)

    @cython.cfunc
    def keep(self, places: cython.p_const_int) -> None:
        self.cold.clear()
        Counts.keep(self, places)

    def merge(self, other: Any, merger: Any) -> None:
        self.cold.clear()
        Counts.merge(self, other, merger)

    @cython.cfunc
    def prepare(self) -> None:
        distinct: float = max(self.distinct(), self.classes.settings.min_categories or 0.0)
        for c in range(self.classes.count):
            total = self.totals.data[c] + self.alpha * self.clock.gain * distinct
            self.set_denominator(c, total)

    @cython.cfunc
    def learn_column(
        self, vocabulary: Vocabulary, x: p_double, c: p_longlong, w: p_double, n: Int
    ) -> None:
        step: Int = 0
        for i in range(n):
            if w[i] > 0 and not isnan(x[i]):
                row = row_of(vocabulary, x[i])
                if not 0 <= row < self.cells.rows:
                    row = vocabulary.row_of_number(x[i], True)
                    self.align(vocabulary.size)
                if self.dead:
                    self.dead -= self.is_dead(row)
                if self.cells.lists:
                    self.cells.cell(row, c[i], cython.address(step))[0] += w[i]
                else:
                    self.table.data[row * self.table.stride + c[i]] += w[i]
                self.totals.data[c[i]] += w[i]
        self.touch()

    @cython.cfunc
    def score_column(
        self, vocabulary: Vocabulary, x: p_double, scores: p_double, n: Int, gaps: cython.bint
    ) -> None:
        self.ready(n)
        count, frozen = self.classes.count, self.frozen
        known: Int = 0 if frozen is None else frozen.rows
        for i in range(n):
            if not isnan(x[i]):
                row = row_of(vocabulary, x[i])
                logs = frozen.data + row * frozen.width if 0 <= row < known else self.logs_of(row)
                for c in range(count):
                    scores[c * n + i] += logs[c]


@cython.cfunc
@cython.inline
def row_of(vocabulary: Vocabulary, x: float) -> Int:
    if 0 <= x < vocabulary.column_room and cython.cast(Int, x) == x:
        row: Int = vocabulary.columns[cython.cast(Int, x)]
        if row:
            return row - 1
    return vocabulary.row_of_number(x, False)
