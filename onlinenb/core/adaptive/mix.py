"""The recent mix of labels, and whether they are coming grouped."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import log, pow

from onlinenb.core.classes import Classes
from onlinenb.core.state import MixState, require
from onlinenb.core.storage.table import Table

HALF_LIVES = (500.0, 20.0)  # in events of any class
GROUPED = cython.declare(cython.double, 7.0)  # nats
MOST_SURPRISE = cython.declare(cython.double, 14.0)


class LabelMix:
    """`surprise` is Page's CUSUM (1954) of how much better the latest labels foretell the next one
    than the long-run mix does. That sees a run of a class that is nearly all the stream, and two
    classes in turn among a hundred. By chance it passes `GROUPED` about once in e ** 7 runs.

    While the classes that make up most of the stream are all around, their mix may merely have
    shifted. Then only runs count, against the recent mix.
    """

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.recent = Table(len(HALF_LIVES), 1, classes.width)
        self.decays: list[float] = [0.5 ** (1 / half_life) for half_life in HALF_LIVES]
        self.last = 0
        self.surprise = 0.0

    def is_grouped(self) -> bool:
        return self.surprise > GROUPED

    def add(self, c: Int, w: float) -> cython.void:
        """Before the class is credited."""
        weights, width = self.classes.weights.data, self.recent.width
        long, short = self.recent.data, self.recent.data + width
        everything = lately = around = 1e-300
        kinds: Int = 0
        for k in range(self.classes.count):
            everything += weights[k]
            lately += short[k]
            if short[k] > 0.25 * w:
                around, kinds = around + weights[k], kinds + 1
        if weights[c] > 0:
            usual = weights[c] / everything
            if kinds > 1 and around > 0.8 * everything:
                usual = short[c] / lately + 1e-3
            expected = 0.5 * ((c == self.last) + short[c] / lately)
            gained = log(max(expected / usual, 0.25))
            self.surprise = min(max(self.surprise + gained, 0.0), MOST_SURPRISE)
        for k in range(self.classes.count):  # the floor is clear of slow subnormal arithmetic
            long[k], short[k] = long[k] * self.decays[0] + 1e-99, short[k] * self.decays[1] + 1e-99
        long[c] += w
        short[c] += w
        self.last = c

    def remove(self, c: Int, w: float, age: float) -> cython.void:
        for h in range(2):
            held = self.recent.data + h * self.recent.width + c
            held[0] = max(held[0] - w * pow(self.decays[h], age), 0.0)

    def merge(self, other: LabelMix, merger: Any) -> None:
        self.recent.view()[:] += merger.aligned(other.recent.view())

    def state(self) -> MixState:
        return MixState(self.recent.dump(self.classes.count), self.last, self.surprise)

    def restore(self, state: MixState) -> None:
        self.recent.load(state.recent, len(HALF_LIVES), self.classes.count, 0.0, 1e100)
        require(state.last < max(self.classes.count, 1), "the last label belongs to no class")
        self.last, self.surprise = state.last, state.surprise
