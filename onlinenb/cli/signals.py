"""Signals, and the standard streams."""

import os
import signal
import sys

from onlinenb.stream.loop import Sink
from onlinenb.stream.outcome import Outcome

GRACE = 3  # seconds for a reader to take the last predictions


class Stop:
    """Says whether SIGTERM, SIGHUP or Ctrl-C has come, so that the loop ends between batches."""

    def __init__(self, unblocks_output: bool) -> None:
        self.asked, self.unblocks_output = False, unblocks_output
        self.is_writing = self.is_overdue = False
        self.gave_up = False  # on a reader, with predictions still to be written
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, self.ask)

    def __call__(self) -> bool:
        return self.asked

    def ask(self, *_: object) -> None:
        if self.unblocks_output and not self.asked:  # a stuck reader must not keep us from ending
            signal.signal(signal.SIGALRM, self.unblock)
            signal.alarm(GRACE)
        self.asked = True

    def unblock(self, *_: object) -> None:
        self.is_overdue = True
        if self.is_writing:
            self.gave_up = True
            close_output()

    def guarding(self, output: Sink) -> Sink:
        """The same sink, which is cut off if it is stuck once the grace is over."""

        def guarded(outcome: Outcome) -> None:
            self.is_writing = True
            if self.is_overdue:
                signal.alarm(GRACE)
            try:
                output(outcome)
            finally:
                self.is_writing = False

        return guarded


def fill_closed_streams() -> None:
    """Or else the next file to be opened would take the number of one, and get its output."""
    for name, mode in (("stdin", os.O_RDONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY)):
        if getattr(sys, name) is None:  # a write to stdout must still fail
            setattr(
                sys, name, os.fdopen(os.open(os.devnull, mode), "r" if name == "stdin" else "w")
            )


def close_output() -> None:
    """What is still to be written to stdout goes nowhere, and raises no error at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
