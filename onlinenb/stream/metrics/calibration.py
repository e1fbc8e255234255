"""How often the top class is right, by its stated probability."""

from __future__ import annotations

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored

EDGES = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99])


class Calibration:
    def __init__(self) -> None:
        self.sums = np.zeros((3, len(EDGES) + 1))  # rows, stated probability, hits

    def update(self, scored: Scored) -> None:
        bins, weight = np.digitize(scored.p_top, EDGES), scored.weight * (scored.top >= 0)
        for sums, values in zip(self.sums, (1, scored.p_top, scored.top == scored.truth), strict=True):
            sums += np.bincount(bins, weight * values, len(sums))

    def summary(self, names: list[str]) -> dict[str, Any]:
        return {}
