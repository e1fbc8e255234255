"""Where predictions and rejects are written."""

import os
import select
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

from onlinenb.formats.output import Predictions, as_json_lines, escaped
from onlinenb.stream.outcome import Outcome

REJECTS_BYTES = 64 << 20
RESENT_BYTES = 8 << 20  # of the latest rejects, that may come again after a kill


class Output:
    """Each batch is written at once, and whole. On a terminal, the data cannot control it."""

    def __init__(
        self, file: BinaryIO, encode: Callable[[Predictions], bytes] = as_json_lines
    ) -> None:
        self.file, self.encode = file, encode
        self.is_terminal = file.isatty()

    def __call__(self, outcome: Outcome) -> None:
        if outcome.json or outcome.predictions:
            data = outcome.json or self.encode(outcome.predictions)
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
        self.expected: Counter[bytes] = Counter()
        if not rotate:
            path.open("ab").close()  # fail now rather than at the first reject

    def size(self) -> int:
        return self.path.stat().st_size if self.path.is_file() else 0

    def expect_again(self, start: int) -> None:
        """A killed run wrote from here on. Its input may be resent, and a reject is kept once."""
        size = self.size()
        if size and start != size:
            with self.path.open("rb") as file:
                file.seek(max(start if start < size else 0, size - RESENT_BYTES))
                self.expected.update(record_in(line) for line in file if line.endswith(b"\n"))

    def is_new(self, line: bytes) -> bool:
        if self.expected and self.expected[record := record_in(line)] > 0:
            self.expected[record] -= 1
            return False
        return True

    def __call__(self, outcome: Outcome) -> None:
        lines = [reject.encode() + b"\n" for reject in outcome.rejects]
        if not (lines := [line for line in lines if self.is_new(line)]):
            return
        if self.rotate and self.path.exists() and self.path.stat().st_size > REJECTS_BYTES:
            self.path.replace(f"{self.path}.1")
        torn = self.path.is_file() and self.ends_torn()
        with self.path.open("ab") as file:
            file.write(b"\n" * torn + b"".join(lines))

    def ends_torn(self) -> bool:
        with self.path.open("rb") as file:
            size = file.seek(0, os.SEEK_END)
            return size > 0 and os.pread(file.fileno(), 1, size - 1) != b"\n"


def record_in(line: bytes) -> bytes:
    """A reject's line without its place and cause, which may differ the second time."""
    return line.partition(b',"record":')[2]
