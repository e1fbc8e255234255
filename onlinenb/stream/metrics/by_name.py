"""Precision and recall by class, for a consumer: on Kafka each shard numbers its classes apart."""

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored, share

HALF_LIFE = 5000  # labels. Long, so that a rare class has some.
MOST = 2000  # classes


class ByName:
    def __init__(self) -> None:
        self.sums: dict[str, Any] = {}  # rows, predictions and hits: in all, and lately
        self.gain = 1.0

    def update(self, scored: Scored) -> None:
        size, weight = len(scored.names), scored.weight
        terms = [(scored.truth, weight), (scored.choice, weight * (scored.choice >= 0))]
        terms.append((scored.truth, weight * (scored.choice == scored.truth)))
        counts = np.array([np.bincount(np.maximum(k, 0), w, size) for k, w in terms])
        self.gain *= 2 ** (len(weight) / HALF_LIFE)
        for k in np.flatnonzero(counts.any(axis=0)).tolist():
            sums = self.sums.setdefault(scored.names[k], np.zeros((2, 3)))
            sums += counts[:, k] * [[1.0], [self.gain]]
        if self.gain > 1e100 or len(self.sums) > MOST:
            kept = sorted(self.sums, key=lambda name: -self.sums[name][1].sum())[: MOST // 2]
            self.sums = {name: self.sums[name] / [[1.0], [self.gain]] for name in kept}
            self.gain = 1.0

    def totals(self, lately: bool = False) -> dict[str, dict[str, float]]:
        sums = {name: np.maximum(both[int(lately)], 0) for name, both in self.sums.items()}
        return {
            name: {"support": rows, "precision": share(hits, chosen), "recall": share(hits, rows)}
            for name, (rows, chosen, hits) in sums.items()
        }
