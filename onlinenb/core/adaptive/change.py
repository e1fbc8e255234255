"""Noticing an abrupt change of concept."""

import cython
from cython.cimports.libc.math import log

from onlinenb.core.state import ChangeState

THRESHOLD = cython.declare(cython.double, 18.0)  # nats of evidence
SUSPICIOUS = cython.declare(cython.double, 4.0)
MEMORY = cython.declare(cython.double, 0.999)
JUMP = cython.declare(cython.double, 0.3)  # the share of right answers that a change spoils
SETTLED = cython.declare(cython.double, 300.0)  # events before the usual rate is known


class ChangeDetector:
    """Page's CUSUM test (1954) of the usual error rate against a much higher one.

    A `burst` of fewer than `least_errors` is no change, however unlikely: it may be a mistake.
    `length` is how many events the latest burst has spanned.
    """

    def __init__(self, least_errors: float) -> None:
        self.least_errors = least_errors
        self.errors = self.events = self.evidence = self.burst = 0.0
        self.length = 0

    def is_suspicious(self) -> bool:
        """Whether the latest labels are likelier a mistake or a change than business as usual."""
        return self.evidence > SUSPICIOUS

    def update(self, wrong: bool) -> bool:
        if self.events > SETTLED and (wrong or self.evidence > 0):
            usual = min(max(self.errors / self.events, 0.03), 0.97)
            ratio = 1 + JUMP * (1 - usual) / usual if wrong else 1 - JUMP
            self.evidence = min(max(self.evidence + log(ratio), 0.0), THRESHOLD)
            self.length = self.length + 1 if self.burst else 1
            self.burst = self.burst + wrong if self.evidence else 0.0
        self.errors = MEMORY * self.errors + wrong
        self.events = MEMORY * self.events + 1
        if self.evidence < THRESHOLD or self.burst < self.least_errors:
            return False
        self.errors = self.events = self.evidence = self.burst = 0.0
        return True

    def state(self) -> ChangeState:
        return ChangeState(self.errors, self.events, self.evidence, self.burst, self.length)

    def restore(self, state: ChangeState) -> None:
        self.errors, self.events = state.errors, state.events
        self.evidence, self.burst, self.length = state.evidence, state.burst, state.length
