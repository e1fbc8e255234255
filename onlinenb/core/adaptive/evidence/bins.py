"""Which bin a number falls in: evidence of any shape, given enough events.

An inferred number has no bins, since `Pairs` finds the few that need them at a fraction of the
cost. A "binned number", which has both bins and curves, comes from a model of format 1.
"""

import cython
from cython.cimports.onlinenb.core.adaptive.ratios import Ratios
from cython.cimports.onlinenb.core.likelihoods.binned import Binned


@cython.final
@cython.cclass
class Bins(Ratios):
    reads = {"binned number": (Binned, 2), "binned": (Binned, 3)}  # noqa: RUF012

    def first_weight(self, share: float) -> float:
        return 0.3 * share  # cells need more events than a curve does

    @cython.cfunc
    def observe(self) -> None:
        rows, entries = self.rows_wanted(), self.query.event.entries
        self.clear(rows)
        for lane in range(self.size):
            bins: Binned = cython.cast(Binned, self.statistics[lane])
            if self.entries[lane] >= 0 and bins.table.rows:
                near = bins.around(entries[self.entries[lane]].number)
                width, totals = bins.table.width, bins.totals.data
                self.gather_around(lane, rows, width, near.below, near.here, near.above, totals)
        self.finish(rows)
