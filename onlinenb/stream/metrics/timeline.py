"""Accuracy along the stream, in a bounded number of spans."""

import numpy as np

from onlinenb.stream.metrics import Scored

SPANS = 240


class Timeline:
    def __init__(self) -> None:
        self.rows = 0
        self.span = 10
        self.sums = np.zeros((4, SPANS))  # the three kinds of hit, then the rows

    def update(self, scored: Scored) -> None:
        hits = scored.hits()[:, scored.first == 1]
        start, self.rows = self.rows, self.rows + hits.shape[1]
        while self.rows > self.span * SPANS:
            self.span *= 2
            self.sums = np.pad(self.sums[:, ::2] + self.sums[:, 1::2], ((0, 0), (0, SPANS // 2)))
        spans = np.arange(start, self.rows) // self.span
        self.sums += [np.bincount(spans, weights, SPANS) for weights in (*hits, None)]
