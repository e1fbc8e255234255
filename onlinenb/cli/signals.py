"""Ending cleanly."""

from __future__ import annotations

import os
import signal

GRACE = 3  # seconds for a reader to take the last predictions


class Stop:
    """Says whether SIGTERM, SIGHUP or Ctrl-C has come, so that the loop ends between batches."""

    def __init__(self, unblocks_output: bool) -> None:
        self.asked, self.unblocks_output = False, unblocks_output
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self.ask)

    def __call__(self) -> bool:
        return self.asked

    def ask(self, *_: object) -> None:
        if self.unblocks_output and not self.asked:  # a stuck reader must not keep us from ending
            signal.signal(signal.SIGALRM, lambda *_: close_output())
            signal.alarm(GRACE)
        self.asked = True


def close_output() -> None:
    """What is still to be written to stdout goes nowhere, and raises no error at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
