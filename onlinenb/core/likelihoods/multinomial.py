"""(token count + α) / (the class's tokens + α × vocabulary), and the hybrid form of it."""

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import log
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.counts import (
    DENOMINATORS,
    LOG_DENOMINATORS,
    SCRATCH,
    Counts,
)

FACTORS = cython.declare(Int, 48)  # in one product
FEW = cython.declare(Int, 8)  # classes
EXPONENT = cython.declare(cython.double, 700)  # of e, that a float can hold


@cython.cclass
class Multinomial(Counts):
    """Repeats count in learning and in scoring."""

    @cython.cfunc
    def score(self, value: cython.pointer[Value], scores: p_double) -> None:
        """A stream changes the counts between questions, so no log can be kept. Multiplying the
        counts first needs one log for each class, rather than for each token too."""
        if not self.classes.is_lone or value.size < 4:
            return Counts.score(self, value, scores)
        self.ready(0)
        alpha, largest = self.alpha * self.clock.gain, 1.0
        for c in range(self.classes.count):
            largest = max(largest, Counts.line(self, DENOMINATORS)[c])
        room = EXPONENT / max(log(largest), -log(alpha), 1.0)
        most: Int = min(FACTORS, cython.cast(Int, room))
        if most < 4:
            return Counts.score(self, value, scores)
        rows = cython.declare("int[64]")
        size: Int = 0
        for i in range(value.size):
            row, times = value.rows[i], 1.0 if self.scores_once else value.counts[i]
            if size + 3 > most:
                self.score_product(rows, size, scores)
                size = 0
            if not 0 <= row < self.cells.rows or (self.dead and self.is_dead(row)):
                continue
            if 1 <= times <= 3 and times == cython.cast(Int, times):
                rows[size] = rows[size + 1] = rows[size + 2] = row
                size += cython.cast(Int, times)
            else:
                logs = self.logs_of(row)
                for c in range(self.classes.count):
                    scores[c] += times * logs[c]
        self.score_product(rows, size, scores)

    @cython.cfunc
    @cython.exceptval(check=False)
    def score_product(self, rows: cython.p_int, size: Int, scores: p_double) -> cython.void:
        alpha, count, table = self.alpha * self.clock.gain, self.classes.count, self.cells.dense
        products, denominators = Counts.line(self, SCRATCH), Counts.line(self, LOG_DENOMINATORS)
        if count <= FEW and not self.cells.lists:
            for c in range(0, count, 2):  # two classes' products stay in registers
                column, other = table.data + c, table.data + min(c + 1, count - 1)
                first = second = 1.0
                for i in range(size):
                    first *= column[rows[i] * table.stride] + alpha
                    second *= other[rows[i] * table.stride] + alpha
                products[min(c + 1, count - 1)], products[c] = second, first
        else:
            for c in range(count):
                products[c] = 1.0
            for i in range(size):
                counts = self.cells.line(rows[i])
                for c in range(count):
                    products[c] *= counts[c] + alpha
        for c in range(count if size else 0):
            scores[c] += log(products[c]) - size * denominators[c]


@cython.cclass
class Hybrid(Multinomial):
    """Repeats count in learning; each distinct token is scored once."""

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons)
        self.scores_once = True
