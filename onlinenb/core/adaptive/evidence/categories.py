"""How much likelier each class makes a category."""

import cython
from cython.cimports.onlinenb.core.adaptive.ratios import Ratios
from cython.cimports.onlinenb.core.likelihoods.counts import Counts

from onlinenb.core.likelihoods.categorical import Categorical


@cython.final
@cython.cclass
class Categories(Ratios):
    reads = {"categorical": (Categorical, 3)}  # noqa: RUF012

    @cython.cfunc
    def observe(self) -> None:
        rows, event = self.rows_wanted(), self.query.event
        self.clear(rows)
        for lane in range(self.size):
            if self.entries[lane] < 0 or not event.entries[self.entries[lane]].size:
                continue
            counts: Counts = cython.cast(Counts, self.statistics[lane])
            row, width = event.rows[event.entries[self.entries[lane]].start], counts.table.width
            if not 0 <= row < counts.cells.rows:
                continue
            line = counts.cells.line(row)
            for h in range(rows):
                self.gather(h, lane, h, line + h * width, counts.totals.data + h * width)
        self.finish(rows)
