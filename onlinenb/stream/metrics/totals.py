"""Accuracy, log loss, coverage and the baselines, over everything scored."""

from __future__ import annotations

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored, share

UNIT = 2.0**42  # losses are summed as whole numbers, so that the order of sums changes nothing


class Totals:
    def __init__(self, abstains: bool = False) -> None:
        self.abstains = abstains
        self.rows = self.answered = self.loss = 0
        self.hits = np.zeros(3, int)

    def update(self, scored: Scored) -> None:
        self.rows += int(scored.weight.sum())
        self.answered += int(scored.weight @ (scored.choice >= 0))
        self.loss += int(scored.weight @ np.rint(scored.losses() * UNIT).astype(int))
        self.hits += scored.hits() @ scored.weight

    def summary(self, names: list[str]) -> dict[str, Any]:
        accuracy, majority, previous = (share(hits, self.rows) for hits in self.hits)
        summary = {
            "rows": self.rows,
            "accuracy": accuracy,
            "log_loss": share(self.loss / UNIT, self.rows),
            "baselines": {"majority": majority, "previous_label": previous},
        }
        if self.abstains:
            summary["coverage"] = share(self.answered, self.rows)
            summary["answered_accuracy"] = share(self.hits[0], self.answered)
        return summary
