"""(count + α) / (the class's rows with this feature + α × distinct values)."""

from __future__ import annotations

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_longlong
from cython.cimports.libc.math import isnan
from cython.cimports.onlinenb.core.counts import Counts
from cython.cimports.onlinenb.core.value import Value


@cython.cclass
class Categorical(Counts):
    @cython.cfunc
    def prepare(self) -> None:
        distinct: float = max(self.distinct(), self.classes.settings.min_categories or 0.0)
        for c in range(self.classes.count):
            total = self.totals.data[c] + self.alpha * self.classes.gain[0] * distinct
            self.set_denominator(c, total)

    @cython.cfunc
    def evidence(self, value: Value, rows: p_double) -> None:
        if value.size and value.rows[0] < self.table.rows:
            counts = self.table.data + value.rows[0] * self.table.stride
            self.shrunk_evidence(counts, rows, 2.0 * self.alpha)

    @cython.cfunc
    def learn_column(self, value: Value, x: p_double, c: p_longlong, w: p_double, n: Int) -> None:
        value.clear()
        for i in range(n):
            if w[i] > 0 and not isnan(x[i]):
                row = row_of(value, x[i])
                if row >= self.table.rows:
                    value.commit()
                    self.table.grow(value.known)
                elif self.dead:
                    self.dead -= self.is_dead(row)
                self.table.data[row * self.table.stride + c[i]] += w[i]
                self.totals.data[c[i]] += w[i]
        self.touch()

    @cython.cfunc
    def score_column(
        self, value: Value, x: p_double, scores: p_double, n: Int, gaps: cython.bint
    ) -> None:
        value.clear()
        self.ready(n)
        count, frozen = self.classes.count, self.frozen
        known: Int = 0 if frozen is None else frozen.rows
        for i in range(n):
            if not isnan(x[i]):
                row = row_of(value, x[i])
                logs = frozen.data + row * frozen.width if row < known else self.logs_of(row)
                for c in range(count):
                    scores[c * n + i] += logs[c]


@cython.cfunc
@cython.inline
def row_of(value: Value, x: float) -> Int:
    if 0 <= x < value.column_room and cython.cast(Int, x) == x:
        row: Int = value.columns[cython.cast(Int, x)]
        if row:
            return row - 1
    return value.row_of_number(x)
