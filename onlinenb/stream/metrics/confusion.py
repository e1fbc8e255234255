"""The confusion matrix, and what follows from it."""

from typing import Any

import numpy as np

from onlinenb.core.limits import MAX_LABELS
from onlinenb.stream.metrics import Ints, Scored, share


class Confusion:
    def __init__(self) -> None:
        self.cells = np.zeros((MAX_LABELS, MAX_LABELS + 1), int)  # the last column is no answer

    def update(self, scored: Scored) -> None:
        places = scored.truth * (MAX_LABELS + 1) + scored.choice % (MAX_LABELS + 1)
        np.add.at(self.cells.ravel(), places, scored.weight)

    def forget(self, numbers: list[int]) -> None:
        rows, columns = self.cells[:, numbers].nonzero()
        np.add.at(self.cells[:, -1], rows, self.cells[rows, np.array(numbers)[columns]])
        self.cells[rows, np.array(numbers)[columns]] = self.cells[numbers] = 0

    def matrix(self, count: int) -> Ints:
        """Truth × prediction, with one more column for no prediction."""
        return self.cells[:count, [*range(count), -1]]

    def summary(self, names: list[str]) -> dict[str, Any]:
        matrix = self.matrix(len(names)).astype(float)
        right, support, chosen = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)[:-1]
        seen = sorted(np.flatnonzero(support + chosen), key=lambda k: names[k])
        rows = support.sum()
        chance = share(support @ chosen, rows * rows)
        return {
            "macro_f1": share(
                sum(2 * right[k] / (support[k] + chosen[k]) for k in seen), len(seen)
            ),
            "kappa": share(share(right.sum(), rows) - chance, 1 - chance),
            "classes": {
                names[k]: {
                    "support": int(support[k]),
                    "precision": share(right[k], chosen[k]),
                    "recall": share(right[k], support[k]),
                }
                for k in seen
            },
        }
