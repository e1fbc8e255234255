"""What each --min-confidence would answer, and how much of that would be right."""

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored

LEVELS = np.array([*np.arange(99) / 100, 0.99, 0.995, 0.999, 0.9999])


class Coverage:
    def __init__(self) -> None:
        self.sums = np.zeros((2, len(LEVELS)))  # rows and hits

    def update(self, scored: Scored) -> None:
        levels = np.digitize(scored.p_top, LEVELS[1:])
        terms = scored.weight, scored.weight * (scored.top == scored.truth)
        self.sums += [np.bincount(levels, term, len(LEVELS)) for term in terms]

    def curve(self) -> Any:
        """The levels that answer anything, the share that each answers, and its accuracy."""
        rows, hits = self.sums[:, ::-1].cumsum(axis=1)[:, ::-1]
        some = rows > 0
        return LEVELS[some], rows[some] / max(rows[0], 1), hits[some] / rows[some]
