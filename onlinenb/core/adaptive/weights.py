"""The two sets of weights as wholes: their scores, and a step down the log loss."""

import cython
from cython import Py_ssize_t as Int
from cython import p_const_double, p_double
from cython.cimports.libc.math import sqrt
from cython.cimports.onlinenb.core.adaptive.arithmetic import softmax
from cython.cimports.onlinenb.core.adaptive.optimiser import descend
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY
from cython.cimports.onlinenb.core.sizes import WEIGHT_SETS

from onlinenb.core.adaptive.term import Query
from onlinenb.core.adaptive.terms import Terms
from onlinenb.core.state import require
from onlinenb.core.storage.table import Table

RATE = cython.declare(cython.double, 0.135)  # over √features
SHARPNESS_RATE = cython.declare(cython.double, 0.08)
PLAIN = cython.declare(cython.double, 0.08)  # a smaller error is not worth a step of its own
WRONG_LABELS = cython.declare(cython.double, 0.002)  # the share of labels taken to be mistakes
LEAST_TRUST = cython.declare(cython.double, 0.3)  # in a label, however unlikely
KEPT = 0.3  # of what was learned, at a change of concept


class WeightSets:
    """The terms hold the weights. Each set also has a `sharpness`: one factor on its whole sum."""

    def __init__(self, query: Query, terms: Terms) -> None:
        self.query, self.classes, self.terms = query, query.classes, terms
        self.sums = Table(WEIGHT_SETS + 1, 1, 1)  # each set's scores, and then probabilities
        self.sharpness = Table(WEIGHT_SETS, 1, 2)  # with its squared gradients
        self.sharpness.data[2 * STEADY] = self.sharpness.data[2 * LIVE] = 1.0
        self.carry: list[float] = [0.0, 0.0]  # small errors that had no step

    def sums_of(self, which: Int) -> p_double:
        return self.sums.data + which * self.sums.width

    def score(self, which: Int) -> None:
        """What the terms last observed."""
        self.terms.score(which, self.sharpness.data[2 * which], self.sums_of(which))

    def is_wrong(self, which: Int, c: Int) -> bool:
        scores, weights = self.sums_of(which), self.classes.weights.data
        rivals: Int = 0
        for k in range(self.classes.count):
            rivals += (scores[k] > scores[c]) & (weights[k] > 0)
        return rivals > 0

    def judge(self, which: Int, c: Int, allowed: p_const_double) -> bool:
        """Whether a set had the wrong class. Leaves its `error`, and the strongest `rival`."""
        scores, proba = self.sums_of(which), self.sums_of(WEIGHT_SETS)
        is_wrong: bool = scores[c] < softmax(scores, allowed, self.classes.count, proba)
        error, rival = 0.0, c
        for k in range(self.classes.count):
            if k != c:
                error += proba[k]
                rival = k if allowed[k] > 0 and (rival == c or scores[k] > scores[rival]) else rival
        self.error, self.rival = min(error, 1.0), rival
        return is_wrong

    def step(self, which: Int, c: Int, importance: float) -> None:
        """Move the set that was just judged."""
        query, error, weight = self.query, self.error, importance
        if error < PLAIN:  # small errors add up to a step, or a rare class would be overrated
            self.carry[which] += error * importance
            if self.carry[which] < PLAIN or error < 1e-9:
                return
            weight, self.carry[which] = self.carry[which] / error, 0.0
        scores, proba = self.sums_of(which), self.sums_of(WEIGHT_SETS)
        total = gradient = 0.0
        least = min(0.01, 0.5 / self.classes.present) * error
        query.size = 1
        for k in range(self.classes.count):
            if k != c and proba[k] > least:
                query.wrong[query.size], query.residuals.data[query.size] = k, -weight * proba[k]
                total += query.residuals.data[query.size]
                gradient -= weight * proba[k] * (scores[k] - scores[c])
                query.size += 1
        query.wrong[0], query.residuals.data[0] = c, -total
        query.rate, query.boldness = RATE / sqrt(max(self.terms.features, 1.0)), 1.0
        if which == STEADY:  # a label that the model all but rules out is likelier a mistake
            trust = proba[c] / (proba[c] + WRONG_LABELS / self.classes.present)
            query.boldness = max(trust, LEAST_TRUST)
        self.terms.train(which)
        sharpness, change = self.sharpness.data + 2 * which, 1.0
        gradient = min(max(gradient, -1e6), 1e6)
        descend(cython.address(change), sharpness + 1, gradient, SHARPNESS_RATE * query.boldness)
        sharpness[0] = min(max(sharpness[0] * change, 0.05), 3.0)

    def start_over(self, which: Int) -> None:
        self.sharpness.data[2 * which], self.sharpness.data[2 * which + 1] = 1.0, 0.0
        for term in self.terms.all():
            term.start_over(which, KEPT)

    def restore(self, sharpness: bytes, carry: tuple[float, float]) -> None:
        self.sharpness.load(sharpness, WEIGHT_SETS, 2, 0.0, 1e30)
        factors = self.sharpness.view()[:, 0, 0]
        require(0 < factors.min() <= factors.max() < 4, "the sharpness is out of range")
        for which in range(WEIGHT_SETS):
            self.carry[which] = min(carry[which], 1.0)
