"""AdaptiveNB's evidence from text: multinomial over distinct tokens, damped by its length."""

from __future__ import annotations

import cython
from cython import p_double
from cython.cimports.libc.math import pow
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.counts import Counts, take_logs
from cython.cimports.onlinenb.core.table import Table
from cython.cimports.onlinenb.core.value import Value

ALPHA = cython.declare(cython.double, 0.3)


@cython.final
@cython.cclass
class Words(Counts):
    logs: Table

    def __init__(self, classes: Classes, horizons: int) -> None:
        Counts.__init__(self, classes, horizons)
        self.logs = self.new_table(2, horizons)

    @cython.cfunc
    def evidence(self, value: Value, rows: p_double) -> None:
        """Tokens in one text repeat each other's evidence, so n of them count as n ** 0.6."""
        _count, width, stride = self.classes.count, self.table.width, self.table.stride
        damping = pow(value.length or value.size or 1.0, -0.4)
        alpha = ALPHA * self.alpha
        logs, scales = self.logs.data, self.logs.data + stride
        for h in range(self.horizons):
            smoothing = alpha * self.classes.gain[h] * (self.distinct() + 1)
            for c in range(width):
                scales[h * width + c] = 1.0 / (self.totals.data[h * width + c] + smoothing)
        for i in range(value.size):
            if value.rows[i] >= self.table.rows or (self.dead and self.is_dead(value.rows[i])):
                continue
            counts = self.table.data + value.rows[i] * stride
            for h in range(self.horizons):
                for c in range(h * width, (h + 1) * width):
                    logs[c] = (counts[c] + alpha * self.classes.gain[h]) * scales[c]
            take_logs(logs, stride)
            for c in range(stride):
                rows[c] += damping * logs[c]

    def start_trusting(self, weight: float) -> None:
        self.trust.data[0] = 1.0
