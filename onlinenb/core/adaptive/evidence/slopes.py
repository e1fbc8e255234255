"""A learned slope for each class on a standardised number, as in logistic regression."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_float
from cython.cimports.onlinenb.core.adaptive.fenced import FencedGaussian
from cython.cimports.onlinenb.core.adaptive.optimiser import descend_lanes
from cython.cimports.onlinenb.core.adaptive.term import Term
from cython.cimports.onlinenb.core.sizes import HORIZONS, LANES, WEIGHT_SETS

RATE = cython.declare(cython.double, 2.2)


@cython.final
@cython.cclass
class Slopes(Term):
    """Its evidence is one number a lane, and its weights have a row for each class."""

    reads = dict.fromkeys(["number", "gaussian", "binned number"], (FencedGaussian, HORIZONS))

    @cython.cfunc
    def widen(self, width: Int) -> None:
        self.evidence.grow(LANES)
        self.weights.grow(width * WEIGHT_SETS * 2 * LANES)

    def first_weight(self, share: float) -> float:
        return 0.0

    @cython.cfunc
    @cython.exceptval(check=False)
    def weight_rows(self) -> Int:
        return self.classes.count

    @cython.cfunc
    def observe(self) -> None:
        entries = self.query.event.entries
        for lane in range(self.size):
            z = 0.0
            if self.entries[lane] >= 0:
                x = entries[self.entries[lane]].number
                z = cython.cast(FencedGaussian, self.statistics[lane]).standardised(x)
            self.evidence.data[lane] = min(max(z, -3.0), 3.0)

    @cython.cfunc
    @cython.exceptval(check=False)
    def score(self, which: Int, sums: p_float) -> cython.void:
        own = cython.declare("float[LANES]")
        z, slopes = self.evidence.data, self.weights_at(0, which)
        for c in range(self.classes.count):
            for k in range(LANES):
                own[k] = sums[c * LANES + k] + z[k] * slopes[c * WEIGHT_SETS * 2 * LANES + k]
            for k in range(LANES):
                sums[c * LANES + k] = own[k]

    @cython.cfunc
    def train(self, which: Int) -> None:
        gradients = cython.declare("float[LANES]")
        query = self.query
        for i in range(query.size):
            residual: cython.float = query.residuals.data[i]
            for k in range(LANES):
                gradients[k] = residual * self.evidence.data[k]
            slopes = self.weights_at(query.wrong[i], which)
            descend_lanes(
                slopes, gradients, self.relevance, RATE * query.rate * query.boldness, 1.0
            )

    @cython.cfunc
    def scale(self, lane: Int, factor: float) -> None:
        Term.scale(self, lane, factor**0.5)  # a slope can show what no χ² does

    def start_over(self, which: Int, kept: float) -> None:
        self.shrink(which, kept)

    def make_part(self, c: Int, share: float) -> None:
        self.weights.store.reshape(-1, WEIGHT_SETS * 2 * LANES)[c] *= share

    def regroup(self, places: Any) -> None:
        slopes = self.weights.store.reshape(-1, WEIGHT_SETS * 2 * LANES)
        before, slopes[:] = slopes[: len(places)].copy(), 0
        np.add.at(slopes, places[places >= 0], before[places >= 0])

    def aligned(self, weights: Any, merger: Any) -> Any:
        by_class = merger.aligned(weights.reshape(len(merger.columns), -1).T)
        return by_class[:, : self.classes.count].T.ravel()
