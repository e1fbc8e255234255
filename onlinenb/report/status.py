"""A live line on a terminal: the consumer's status, or progress through a file."""

import contextlib
import math
import shutil
import sys
import time
from collections.abc import Iterator

import click

from onlinenb.formats.files import Input
from onlinenb.report.terminal import CLEAR
from onlinenb.stream.loop import Sink
from onlinenb.stream.metrics.order import Order
from onlinenb.stream.outcome import Outcome
from onlinenb.stream.scorecard import Scorecard
from onlinenb.stream.tally import Tally

REFRESH = 0.5  # seconds


class Status:
    def __init__(self, tally: Tally, scorecard: Scorecard, order: Order) -> None:
        self.tally, self.scorecard, self.order = tally, scorecard, order
        self.drawn, self.events = time.monotonic(), 0

    def clear(self, outcome: Outcome) -> None:
        """A sink that goes before the output, which may share the terminal."""
        if (outcome.json or outcome.predictions) and sys.stdout.isatty():
            click.echo(CLEAR, nl=False, err=True)

    def __call__(self, outcome: Outcome) -> None:
        now, counts = time.monotonic(), self.tally.counts
        if now - self.drawn < REFRESH:
            return
        rate = (counts["events"] - self.events) / (now - self.drawn)
        self.drawn, self.events = now, counts["events"]
        recent = self.scorecard.summary([])["recent"]
        scores = "no labels yet"
        if not math.isnan(recent["accuracy"]):
            scores = (
                "accuracy {accuracy:.1%} (majority {majority:.0%}, previous {previous_label:.0%})"
            )
            scores += " flattered by grouped labels" * self.order.is_flattering()
        line = f"{rate:,.0f}/s  {self.events:,} events  {scores.format(**recent)}"
        line += f"  {counts['rejects']:,} rejects"
        click.echo(CLEAR + line[: shutil.get_terminal_size().columns - 1], nl=False, err=True)


@contextlib.contextmanager
def progress(source: Input, wanted: bool) -> Iterator[Sink]:
    """A sink that shows a bar, once a file has taken long enough to need one."""
    began, position = time.monotonic(), 0
    if not (wanted and source.size and sys.stderr.isatty()):
        yield lambda outcome: None
        return
    bar = click.progressbar(
        length=source.size, file=sys.stderr, update_min_steps=source.size // 200
    )

    def advance(outcome: Outcome) -> None:
        nonlocal position
        if time.monotonic() - began > REFRESH:
            before, position = position, source.file.tell()
            bar.update(position - before)

    try:
        yield advance
    finally:
        click.echo(CLEAR + "\x1b[?25h", nl=False, err=True)  # the bar hides the cursor
