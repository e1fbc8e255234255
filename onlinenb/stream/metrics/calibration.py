"""How often the top class is right, by its stated probability."""

import numpy as np

from onlinenb.stream.metrics import Scored

EDGES = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.99])


class Calibration:
    def __init__(self) -> None:
        self.sums = np.zeros((3, len(EDGES) + 1))  # rows, stated probability, hits

    def update(self, scored: Scored) -> None:
        bins, weight = np.digitize(scored.p_top, EDGES), scored.weight * (scored.top >= 0)
        terms = weight, weight * scored.p_top, weight * (scored.top == scored.truth)
        self.sums += [np.bincount(bins, term, len(EDGES) + 1) for term in terms]
