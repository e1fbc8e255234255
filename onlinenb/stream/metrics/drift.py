"""Alarms from river's ADWIN on the errors."""

from collections import deque
from typing import Any

from river.drift import ADWIN

from onlinenb.stream.metrics import Scored


class Drift:
    """Only a rise in errors is an alarm: a fall is the model learning."""

    def __init__(self) -> None:
        self.detector: Any = ADWIN()
        self.rows = self.alarms = 0
        self.latest: deque[int] = deque(maxlen=10_000)

    def update(self, scored: Scored) -> None:
        detector = self.detector
        for wrong in (scored.choice != scored.truth)[scored.first == 1].astype(float).tolist():
            self.rows += 1
            if self.rows % 32 == 0:  # when ADWIN looks
                before = detector.estimation
            detector.update(wrong)
            if detector.drift_detected and self.rows % 32 == 0 and detector.estimation > before:
                self.alarms += 1
                self.latest.append(self.rows)
