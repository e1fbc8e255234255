"""(token count + α) / (the class's tokens + α × vocabulary), and the hybrid form of it."""

import cython
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.likelihoods.counts import Counts


@cython.cclass
class Multinomial(Counts):
    """Repeats count in learning and in scoring."""


@cython.cclass
class Hybrid(Counts):
    """Repeats count in learning; each distinct token is scored once."""

    def __init__(self, classes: Classes, horizons: int = 1) -> None:
        Counts.__init__(self, classes, horizons)
        self.scores_once = True
