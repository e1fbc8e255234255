"""Noticing an abrupt change of concept."""

from __future__ import annotations

import cython
from cython.cimports.libc.math import log

THRESHOLD = cython.declare(cython.double, 18.0)  # nats of evidence
MEMORY = cython.declare(cython.double, 0.999)
JUMP = cython.declare(cython.double, 0.3)  # the share of right answers that a change spoils
SETTLED = cython.declare(cython.double, 300.0)  # events before the usual rate is known


class Alarm:
    """Page's CUSUM test (1954) of the usual error rate against a much higher one."""

    def __init__(self) -> None:
        self.errors = self.events = self.evidence = 0.0

    def sounds(self, wrong: bool) -> bool:
        if self.events > SETTLED and (wrong or self.evidence > 0):
            usual = min(max(self.errors / self.events, 0.03), 0.97)
            ratio = 1 + JUMP * (1 - usual) / usual if wrong else 1 - JUMP
            self.evidence = max(self.evidence + log(ratio), 0.0)
        self.errors = MEMORY * self.errors + wrong
        self.events = MEMORY * self.events + 1
        if self.evidence < THRESHOLD:
            return False
        self.errors = self.events = self.evidence = 0.0
        return True

    def state(self) -> list[float]:
        return [self.errors, self.events, self.evidence]

    def restore(self, state: list[float]) -> None:
        self.errors, self.events, self.evidence = state
