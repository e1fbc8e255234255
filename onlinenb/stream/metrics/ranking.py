"""How well each class's probability ranks its rows above the others, from a histogram of it.

The bins are finest near a half, and follow the exponent toward 0 and 1, where naive Bayes puts
most of its probabilities.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_const_double, p_longlong
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.storage.table import address_of

HALF = cython.declare(Int, 3100)  # the bin that starts at a half
BINS = cython.declare(Int, HALF + 2200)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def bin_of(p: float) -> Int:
    """128 bins to an octave, then from 1/8192 on 8, and from 2 ** -80 on one."""
    bits: cython.longlong = 0
    small = max(min(p, 1 - p), 0.0)
    memcpy(cython.address(bits), cython.address(small), 8)
    below: Int = (cython.cast(cython.longlong, 1022) << 7) - (bits >> 45)  # 128ths of an octave
    if below > 1536:
        below = 1536 + (min(below, 10_240) - 1536 + 15) // 16 + max(below - 10_240, 0) // 128
    return min(HALF + below, BINS - 1) if p >= 0.5 else HALF - below


def bin_from(threshold: float) -> int:
    return bin_of(threshold)


class Ranking:
    """`store` is classes × (other rows, its own) × bins."""

    def __init__(self) -> None:
        self.store: Any = np.zeros((0, 2, BINS), np.int64)
        self.classes = self.rows = 0

    def add(self, proba: p_const_double, size: Int, truth: Int, weight: cython.longlong) -> None:
        """A class that was not known yet had a probability of 0."""
        if max(size, truth + 1) > self.classes:
            store = np.zeros((max(size, truth + 1) * 5 // 4 + 2, 2, BINS), np.int64)
            store[: self.classes], store[self.classes :, 0, bin_of(0.0)] = self.store, self.rows
            self.counts: p_longlong = cython.cast(p_longlong, address_of(store))
            self.store, self.classes = store, len(store)
        for k in range(self.classes):
            self.counts[(2 * k + (k == truth)) * BINS + bin_of(proba[k] if k < size else 0.0)] += (
                weight
            )
        self.rows += weight

    def forget(self, numbers: list[int]) -> None:
        known = [k for k in numbers if k < self.classes]
        self.store[known] = 0
        self.store[known, 0, bin_of(0.0)] = self.rows

    def flagged(self, k: int) -> Any:
        """The other rows and its own, in each bin or above it."""
        counts = self.store[k] if k < self.classes else np.zeros((2, BINS))
        return np.maximum(counts, 0)[:, ::-1].cumsum(axis=1)[:, ::-1].astype(float)

    def scores(self, k: int) -> dict[str, float | None]:
        others, own = self.flagged(k)
        if not own[0]:
            return {"auc": None, "average_precision": None}
        here = -np.diff(own, append=0)
        beaten = others[0] - (others + np.append(others[1:], 0)) / 2
        auc = float(here @ beaten / own[0] / others[0]) if others[0] else None
        precision = own / np.maximum(own + others, 1)
        return {"auc": auc, "average_precision": float(here @ precision / own[0])}
