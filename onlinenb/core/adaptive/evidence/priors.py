"""How common each class is: over all time and, for the live weights alone, lately."""

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.adaptive.arithmetic import take_logs
from cython.cimports.onlinenb.core.adaptive.mix import LabelMix
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY, Query, Term
from cython.cimports.onlinenb.core.sizes import LANES

RATE = cython.declare(cython.double, 0.12)
LAST = cython.declare(cython.double, 7.4)  # about two nats

PRIORS = 4  # lanes


@cython.final
@cython.cclass
class Priors(Term):
    """A lane for each horizon, and a fourth for the label that came last."""

    mix: LabelMix

    def __init__(self, query: Query, mix: LabelMix) -> None:
        Term.__init__(self, query, 1)
        self.mix = mix
        self.weights_at(0, STEADY)[0] = self.weights_at(0, LIVE)[0] = 1.0

    @cython.cfunc
    @cython.exceptval(check=False)
    def rate(self, row: Int) -> float:
        return RATE

    @cython.cfunc
    def observe(self) -> None:
        count, recent, logs = self.classes.count, self.mix.recent, self.query.scratch.data
        for c in range(count):
            logs[4 * c] = min(self.classes.weights.data[c], 1e30) + 0.5
            logs[4 * c + 1] = min(recent.data[c], 1e30) + 0.5
            logs[4 * c + 2] = min(recent.data[recent.width + c], 1e30) + 0.5
            logs[4 * c + 3] = LAST if c == self.mix.last else 1.0
        take_logs(logs, 4 * count)
        for c in range(count):
            memcpy(self.evidence.data + c * LANES, logs + 4 * c, 16)

    @cython.cfunc
    def train(self, which: Int) -> None:
        self.relevance[1] = self.relevance[2] = self.relevance[3] = which == LIVE
        Term.train(self, which)

    def start_over(self, which: Int, kept: float) -> None:
        pass

    def state(self) -> list[bytes]:
        return [self.dump(lane, 0, 1) for lane in range(PRIORS)]

    def restore(self, state: list[bytes]) -> None:
        for lane in range(PRIORS):
            self.load(lane, 0, 1, state[lane])
