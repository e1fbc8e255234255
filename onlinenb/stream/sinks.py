"""Where predictions and rejects are written."""

from __future__ import annotations

import os
import select
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from onlinenb.formats.output import Predictions, as_json_lines, escaped
from onlinenb.stream.outcome import Outcome

REJECTS_BYTES = 64 << 20


class Output:
    """Each batch is written at once, and whole. On a terminal, the data cannot control it."""

    def __init__(
        self, file: BinaryIO, encode: Callable[[Predictions], bytes] = as_json_lines
    ) -> None:
        self.file, self.encode = file, encode
        self.is_terminal = file.isatty()

    def __call__(self, outcome: Outcome) -> None:
        if outcome.predictions:
            data = self.encode(outcome.predictions)
            write_whole(self.file.fileno(), escaped(data) if self.is_terminal else data)


def write_whole(descriptor: int, data: bytes) -> None:
    """A signal can cut a write short, and whoever made the pipe may have made it non-blocking."""
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:
            select.select([], [descriptor], [], 1.0)


class Rejects:
    """Appends to a file. With `rotate`, a full one becomes NAME.1, which bounds a folder."""

    def __init__(self, path: Path, rotate: bool = False) -> None:
        self.path, self.rotate = path, rotate
        if not rotate:
            path.open("ab").close()  # fail now rather than at the first reject

    def __call__(self, outcome: Outcome) -> None:
        if not outcome.rejects:
            return
        if self.rotate and self.path.exists() and self.path.stat().st_size > REJECTS_BYTES:
            self.path.replace(f"{self.path}.1")
        torn = self.path.is_file() and self.ends_torn()
        with self.path.open("ab") as file:
            file.write(
                b"\n" * torn + b"".join(reject.encode() + b"\n" for reject in outcome.rejects)
            )

    def ends_torn(self) -> bool:
        with self.path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            return size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"
