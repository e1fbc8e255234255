"""How statistics fade."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import pow
from cython.cimports.onlinenb.core.sizes import HORIZONS

from onlinenb.core.storage.table import Table

HIGHEST = cython.declare(cython.double, 1e60)  # gain, past which the stored weights are rescaled


class Clock:
    """Fading costs O(1): rather than shrink what is stored, each event is stored `gain` times
    heavier than it is, and the gain grows. A stored weight over the gain is its weight today.

    The first horizon fades with every event, if at all. At the others each class fades only with
    its own events, so a run of one label does not wipe out the rest. `gains` has their gains, by
    horizon and class, and `scales` the inverses.
    """

    def __init__(self, half_lives: tuple[float, ...]) -> None:
        self.horizons = len(half_lives)
        self.growth: list[float]
        for h in range(HORIZONS):
            self.growth[h] = 2.0 ** (1.0 / half_lives[h]) if h < self.horizons else 1.0
        self.fades = self.growth[self.horizons - 1] > 1
        self.gain = 1.0
        self.gains, self.scales = Table(self.horizons, 1, 1), Table(self.horizons, 1, 1)
        self.widen(1)

    def widen(self, width: Int) -> None:
        table: Table
        for table in (self.gains, self.scales):
            table.widen(width)
            for i in range(table.rows * table.width):
                table.data[i] = table.data[i] or 1.0

    def regroup(self, places: Any) -> None:
        """Classes that become one have the same gains already."""
        firsts = places.copy()
        firsts[np.setdiff1d(range(len(places)), np.unique(places, return_index=True)[1])] = -1
        self.gains.regroup(firsts)
        self.scales.regroup(firsts)
        self.widen(self.gains.width)

    def gain_of(self, h: Int, c: Int) -> float:
        return self.gains.data[h * self.gains.width + c] if h else self.gain

    def set_gain(self, h: Int, c: Int, gain: float) -> cython.void:
        if h == 0:
            self.gain = gain
        else:
            self.gains.data[h * self.gains.width + c] = gain
            self.scales.data[h * self.scales.width + c] = 1.0 / gain

    def tick(self, c: Int) -> Int:
        """An event of this class passes. Gives a horizon that needs rescaling, or -1."""
        full: Int = -1
        for h in range(self.horizons):
            self.set_gain(h, c, self.gain_of(h, c) * self.growth[h])
            full = h if self.gain_of(h, c) > HIGHEST else full
        return full

    def stored(self, c: Int, w: float, age: float, out: p_double) -> cython.void:
        """An event's weight at each horizon, if `age` ticks have followed it."""
        for h in range(self.horizons):
            out[h] = w * self.gain_of(h, c) * (pow(self.growth[h], -age) if age else 1.0)
