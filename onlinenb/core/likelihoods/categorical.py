"""(count + α) / (the class's rows with this feature + α × distinct values)."""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import isnan
from cython.cimports.onlinenb.core.likelihoods.counts import Counts
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary


@cython.cclass
class Categorical(Counts):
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
        for i in range(n):
            if w[i] > 0 and not isnan(x[i]):
                row = row_of(vocabulary, x[i])
                if not 0 <= row < self.table.rows:
                    row = vocabulary.row_of_number(x[i], True)
                    self.align(vocabulary.size)
                if self.dead:
                    self.dead -= self.is_dead(row)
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
