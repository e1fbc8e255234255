"""A token counts against a class by how common it is in all the others (Rennie et al. 2003)."""

import cython
from cython import p_double
from cython.cimports.libc.math import log
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.likelihoods.counts import LOG_DENOMINATORS, Counts
from cython.cimports.onlinenb.core.storage.table import Table


@cython.cclass
class Complement(Counts):
    norms: Table

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons)
        self.norms = self.new_table(2, 1)

    @cython.cfunc
    def prepare(self) -> None:
        count, norms = self.classes.count, self.norms.data
        smoothing = self.alpha * self.clock.gain * self.distinct()
        others = norms + self.norms.width
        sum_others(self.totals.data, others, count)
        for c in range(count):
            self.set_denominator(c, others[c] + smoothing)
            norms[c] = 1.0
        if self.classes.settings.norm:  # needs every token, so it costs a pass after each learning
            sums = self.norms.view()[1, 0]
            sums[:] = 0
            for row in range(self.cells.rows):
                logs = self.logs_of(row)
                for c in range(count):
                    others[c] += logs[c]
            for c in range(count):
                norms[c] = 1.0 / others[c] if others[c] > 0 else 1.0

    @cython.cfunc
    def log_likelihoods(self, counts: p_double, out: p_double) -> None:
        alpha = self.alpha * self.clock.gain
        denominators = self.line(LOG_DENOMINATORS)
        sum_others(counts, out, self.classes.count)
        for c in range(self.classes.count):
            out[c] = (denominators[c] - log(out[c] + alpha)) * self.norms.data[c]


@cython.cfunc
def sum_others(x: p_double, out: p_double, n: cython.Py_ssize_t) -> None:
    """Sums from both ends, since a total less one huge item would lose the rest."""
    before = after = 0.0
    for i in range(n):
        out[i] = before
        before += x[i]
    for i in range(n - 1, -1, -1):
        out[i] += after
        after += x[i]
