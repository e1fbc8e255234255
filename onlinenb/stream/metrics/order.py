"""Whether the rows are sorted or grouped by their label."""

from typing import Any

import numpy as np

from onlinenb.core.limits import MAX_LABELS
from onlinenb.stream.metrics import Scored

UNLIKELY = 100.0  # nats, for a run of one label to be no accident
LENGTHS = 48  # powers of two


class Order:
    """Of the labels that came with their events. A late one cannot have helped its own answer."""

    def __init__(self) -> None:
        self.runs = np.zeros((MAX_LABELS, LENGTHS))  # rows, by class and length of their run
        self.changes = self.last = -1
        self.most = 0  # of the classes' numbers
        self.length = 0  # of the run that is still going on

    def update(self, scored: Scored) -> None:
        truth = scored.truth[(scored.first == 1) & (scored.late == 0)]
        if not len(truth):
            return
        starts = np.flatnonzero(np.diff(truth, prepend=self.last))
        lengths = np.diff(starts, prepend=-self.length, append=len(truth))
        classes = np.append(self.last, truth[starts])
        _count_runs(self.runs, classes[:-1], lengths[:-1])
        self.changes, self.most = self.changes + len(starts), max(self.most, int(truth.max()))
        self.last, self.length = int(classes[-1]), int(lengths[-1])

    def forget(self, numbers: list[int]) -> None:
        self.runs[numbers] = 0

    def all_runs(self) -> Any:
        runs = self.runs[: self.most + 1].copy()
        _count_runs(runs, np.array([self.last]), np.array([self.length]))
        return runs

    def is_sorted(self) -> bool:
        counts = self.all_runs().sum(axis=1)
        rows = max(counts.sum(), 1)
        by_chance = rows - counts @ counts / rows
        few = self.changes < 3 * np.count_nonzero(counts)
        return bool(0 < self.changes < by_chance / (4 if few else 20))

    def is_flattering(self) -> bool:
        """Whether so many rows just repeat the last label that the score says little."""
        runs = self.all_runs()
        shares = runs.sum(axis=1, keepdims=True) / max(runs.sum(), 1)
        surprise = -np.log(np.maximum(shares, 1e-300)) * 2.0 ** np.arange(LENGTHS)
        return self.is_sorted() or bool(runs[surprise > UNLIKELY].sum() > 0.25 * runs.sum())

    def summary(self, names: list[str]) -> dict[str, Any]:
        return {"sorted_by_label": self.is_sorted()}


def _count_runs(runs: Any, classes: Any, lengths: Any) -> None:
    np.add.at(runs, (classes, np.log2(np.maximum(lengths, 1)).astype(int)), lengths)
