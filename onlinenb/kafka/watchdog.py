"""Saying that a worker is stuck, from another thread, since the worker then cannot."""

import threading
import time
from collections.abc import Callable

PATIENCE, AGAIN = 15.0, 60.0  # seconds


class Watchdog:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.warn, self.closed = warn, threading.Event()
        self.doing = "starting"
        self.progressed()
        threading.Thread(target=self.watch, daemon=True).start()

    def progressed(self) -> None:
        self.since = time.monotonic()
        self.due = self.since + PATIENCE

    def watch(self) -> None:
        while not self.closed.wait(1.0):
            if (now := time.monotonic()) > self.due:
                self.warn(f"no progress for {now - self.since:.0f} s, while {self.doing}")
                self.due = now + AGAIN

    def close(self) -> None:
        self.closed.set()
