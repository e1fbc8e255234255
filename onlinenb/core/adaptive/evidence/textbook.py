"""A textbook likelihood's own score, for a feature that `kinds` gives one."""

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.adaptive.term import Term
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.likelihoods.likelihood import Likelihood
from cython.cimports.onlinenb.core.sizes import LANES
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.likelihoods.kinds import TEXTBOOK
from onlinenb.core.settings import TEXT_KINDS


@cython.final
@cython.cclass
class Textbook(Term):
    reads = {kind: (TEXTBOOK[kind], 1) for kind in TEXT_KINDS}  # noqa: RUF012

    @cython.cfunc
    @cython.exceptval(check=False)
    def rate(self, row: Int) -> float:
        return 0.09

    @cython.cfunc
    def observe_lane(self, lane: Int, value: cython.pointer[Value]) -> None:
        likelihood: Likelihood = cython.cast(Likelihood, self.statistics[lane])
        count, held = self.classes.count, self.query.held_out
        scores = Table(1, 1, count)
        is_counted = held >= 0 and likelihood.holds(value, held, self.query.held[0])
        if is_counted:
            likelihood.unlearn(value, held, self.query.held)
        likelihood.score(value, scores.data)
        if is_counted:
            likelihood.learn(value, held, self.query.held)
        for c in range(count):  # only the differences matter, and they fit single precision
            gap = scores.data[c] - scores.data[0]
            self.evidence.data[c * LANES + lane] = min(max(gap, -1e6), 1e6)
