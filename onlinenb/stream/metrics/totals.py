"""Accuracy, log loss, coverage and the baselines, over everything scored."""

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored, share

UNIT = 2.0**42  # losses are summed as whole numbers, so that the order of sums changes nothing


class Totals:
    def __init__(self, abstains: bool = False, learns: bool = True) -> None:
        self.abstains, self.learns = abstains, learns
        self.rows = self.answered = self.loss = 0
        self.hits = np.zeros((2, 3), int)  # on all rows, and on those that were answered
        self.guesses = np.zeros(2, int)  # that each baseline had

    def update(self, scored: Scored) -> None:
        self.rows += int(scored.weight.sum())
        self.answered += int(scored.weight @ (scored.choice >= 0))
        self.loss += int(scored.weight @ np.rint(scored.losses() * UNIT).astype(int))
        self.hits += [scored.weight, scored.weight * (scored.choice >= 0)] @ scored.hits().T
        self.guesses += (np.array([scored.majority, scored.previous]) >= 0) @ scored.weight

    def summary(self, names: list[str]) -> dict[str, Any]:
        summary = {
            "rows": self.rows,
            "accuracy": share(self.hits[0, 0], self.rows),
            "log_loss": share(self.loss / UNIT, self.rows),
            "baselines": self.baselines(self.hits[0], self.rows),
        }
        if self.abstains:
            summary["coverage"] = share(self.answered, self.rows)
            summary["answered_accuracy"] = share(self.hits[0, 0], self.answered)
            summary["answered_baselines"] = self.baselines(self.hits[1], self.answered)
        return summary

    def baselines(self, hits: Any, rows: int) -> dict[str, float]:
        """Only those that had a label to go by. A hold-out test has no previous one."""
        names = ["majority", "previous_label"][: 1 + self.learns]
        had = [k for k in range(len(names)) if 2 * self.guesses[k] >= self.rows]
        return {names[k]: share(hits[1 + k], rows) for k in had}
