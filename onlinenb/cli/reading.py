"""The file that `replay`, `publish` and `predict` read."""

import contextlib
import functools
import sys
from collections.abc import Iterator
from typing import BinaryIO

from onlinenb.cli.options import Given, kinds_of
from onlinenb.core.describe import cell_kinds, units
from onlinenb.core.engine import Engine
from onlinenb.formats.csv.columns import Column
from onlinenb.formats.csv.reader import TableOptions, TableReader
from onlinenb.formats.files import Input
from onlinenb.report.status import progress
from onlinenb.report.terminal import say
from onlinenb.stream.loop import Processor, Sink, Source, consume
from onlinenb.stream.sinks import Rejects
from onlinenb.stream.tally import Tally


class Reading(contextlib.ExitStack):
    def __init__(self, given: Given, model: Engine | None = None, compact: bool = True) -> None:
        super().__init__()
        self.input = self.enter_context(Input(given["file"], given["encoding"]))
        self.columns: list[Column] = []
        self.label: str | None = given["label"]
        self.kinds = kinds_of(given)
        self.source: Source = self.input.json_batches()
        if not self.input.is_json():
            mark = {"point": ".", "comma": ",", None: None}[given["decimal"]]
            kinds = functools.partial(kinds_of, given)
            learned, its = (None, {}) if model is None else (cell_kinds(model), units(model))
            asked = TableOptions(
                self.label, given["id"], given["header"], mark, learned, its, kinds, compact
            )
            asked.echo = given.get("echo", ())
            table = TableReader(self.input, asked)
            self.source, self.columns = table, table.columns
            self.label, self.kinds = table.label, table.kinds
        self.tally = Tally(say, None)
        self.tally.threshold = given.get("threshold")
        self.sinks: list[Sink] = [Rejects(given["rejects"])] if given["rejects"] else []
        self.sinks.append(self.tally)

    def announce_label(self) -> None:
        if self.columns and self.label is not None:
            say(f"the label is the column {self.label!r}")

    def consume(self, processor: Processor, *sinks: Sink, shows_progress: bool = True) -> None:
        with progress(self.input, shows_progress) as bar:
            consume(self.source, processor, *self.sinks, *sinks, bar)


@contextlib.contextmanager
def written(path: str) -> Iterator[BinaryIO]:
    with contextlib.nullcontext(sys.stdout.buffer) if path == "-" else open(path, "wb") as file:
        yield file
