"""Each class's share of the weight."""

from typing import Any

import numpy as np
from cython import p_double
from cython.cimports.libc.math import INFINITY, log
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.likelihoods.counts import (
    DENOMINATORS,
    LOG_DENOMINATORS,
    SCRATCH,
    Counts,
)


class Prior(Counts):
    """A category that every event has."""

    def __init__(self, classes: Classes) -> None:
        Counts.__init__(self, classes, 1, INFINITY)
        self.cells.grow(1)
        self.uniform = not classes.settings.fit_prior
        self.fixed: list[float] | None = classes.settings.class_prior
        self.unused = classes.settings.model == "complement"  # as in scikit-learn

    def expect(self, classes: int) -> None:
        if self.fixed is not None and len(self.fixed) != classes:
            raise ValueError(
                f"Number of priors must match number of classes: got {len(self.fixed)} priors "
                f"for {classes} classes; name them all in partial_fit(classes=...)"
            )

    def prepare(self) -> None:
        classes, total = self.classes, 0.0
        if self.fixed is not None:
            self.expect(classes.visible)
        shares, logs, scores = (
            self.line(SCRATCH),
            self.line(DENOMINATORS),
            self.line(LOG_DENOMINATORS),
        )
        for k in range(classes.visible):
            shares[k] = 1.0 if self.uniform else max(self.totals.data[classes.order[k]], 1e-300)
            if self.fixed is not None:
                shares[k] = self.fixed[k]
            if classes.weights.data[classes.order[k]] == 0:
                shares[k] = 0.0
            total += shares[k]
        for c in range(classes.count):
            logs[c] = scores[c] = -INFINITY
        for k in range(classes.visible):
            at = classes.order[k]
            if shares[k] > 0:
                logs[at] = scores[at] = max(log(shares[k] / total), -750.0)
            # Fixed priors that rule out every class seen so far say nothing.
            if (self.unused or total == 0) and classes.weights.data[at] > 0:
                scores[at] = -log(classes.present)

    def add_to(self, scores: p_double) -> None:
        self.ready(0)
        own = self.line(LOG_DENOMINATORS)
        for c in range(self.classes.count):
            scores[c] += own[c]

    def logs(self) -> Any:
        """In the order of the sorted classes."""
        self.ready(0)
        return self.work.view()[DENOMINATORS, 0, self.classes.columns()]

    def merge(self, other: Any, merger: Any) -> None:
        self.table.view()[:] += merger.counts(other.table.view())
        self.totals.view()[:] = np.maximum(self.table.view(), 0, out=self.table.view())
        self.changed()
