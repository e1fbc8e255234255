"""Accuracy and log loss over the latest labels."""

from typing import Any

import numpy as np

from onlinenb.stream.metrics import Scored

WINDOW = 1000


class Recent:
    def __init__(self) -> None:
        self.rows = np.zeros((4, 0))

    def update(self, scored: Scored) -> None:
        new = np.vstack([scored.hits(), scored.losses()])[:, scored.first == 1]
        self.rows = np.hstack([self.rows, new[:, -WINDOW:]])[:, -WINDOW:]

    def summary(self, names: list[str]) -> dict[str, Any]:
        means = self.rows.mean(axis=1).tolist() if self.rows.size else [np.nan] * 4
        keys = ("accuracy", "majority", "previous_label", "log_loss")
        return {"recent": dict(zip(keys, means, strict=True))}
