"""(token count + α) / (the class's tokens + α × vocabulary), and the hybrid form of it."""

from __future__ import annotations

import cython
from cython.cimports.onlinenb.core.counts import Counts


@cython.cclass
class Multinomial(Counts):
    """Repeats count in learning and in scoring."""


@cython.cclass
class Hybrid(Counts):
    """Repeats count in learning; each distinct token is scored once."""

    @cython.cfunc
    @cython.exceptval(check=False)
    def counted(self, count: float) -> float:
        return 1.0
