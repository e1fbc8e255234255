"""(token count + α) / (the class's tokens + α × vocabulary), and the hybrid form of it."""

from __future__ import annotations

import cython
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import Counts


@cython.cclass
class Multinomial(Counts):
    """Repeats count in learning and in scoring."""


@cython.cclass
class Hybrid(Counts):
    """Repeats count in learning; each distinct token is scored once."""

    def __init__(self, classes: Classes, horizons: int) -> None:
        Counts.__init__(self, classes, horizons)
        self.once = True
