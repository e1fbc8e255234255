"""Whether the rows are sorted by their label."""

from __future__ import annotations

from typing import Any

import numpy as np

from onlinenb.core.limits import MAX_CLASSES
from onlinenb.stream.metrics import Scored


class Order:
    def __init__(self) -> None:
        self.counts = np.zeros(MAX_CLASSES)
        self.last = self.changes = -1

    def update(self, scored: Scored) -> None:
        truth = scored.truth[scored.first == 1]
        self.counts += np.bincount(truth, minlength=MAX_CLASSES)
        self.changes += int(np.count_nonzero(np.diff(truth, prepend=self.last)))
        self.last = truth[-1] if len(truth) else self.last

    def summary(self, names: list[str]) -> dict[str, Any]:
        rows = max(self.counts.sum(), 1)
        by_chance = rows - self.counts @ self.counts / rows
        few = self.changes < 3 * np.count_nonzero(self.counts)
        return {"sorted_by_label": bool(0 < self.changes < by_chance / (4 if few else 20))}
