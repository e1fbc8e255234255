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
    def learn_column(
        self, value: Value, x: p_double, step: Int, c: p_longlong, w: p_double, n: Int
    ) -> None:
        value.clear()
        for i in range(n):
            if w[i] > 0 and not isnan(x[i * step]):
                row = value.row_of_number(x[i * step])
                if row >= self.table.rows:
                    value.commit()
                    self.table.grow(value.known)
                elif self.dead:
                    self.dead -= self.is_dead(row)
                self.count_in(row, c[i], w + i)

    @cython.cfunc
    def score_column(self, value: Value, x: p_double, step: Int, scores: p_double, n: Int) -> None:
        value.clear()
        self.ready(n)
        count = self.classes.count
        for i in range(n):
            if not isnan(x[i * step]):
                logs = self.logs_of(value.row_of_number(x[i * step]))
                for c in range(count):
                    scores[i * count + c] += logs[c]
