"""What the formats share: a file whose bytes are made as they are read, and a limit."""

import csv
import io
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from onlinenb.formats.batch import InputError

MOST_WHOLE, MOST_RATIO = 128 << 20, 100


class Converted(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(filter(None, self.chunks), b""))
        size = min(len(buffer), len(self.rest))
        buffer[:size], self.rest = self.rest[:size], self.rest[size:]
        return size


def as_csv(rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    text = io.StringIO()
    writer = csv.writer(text)
    for row in itertools.chain(rows, [None]):
        if row is not None:
            writer.writerow(row)
        if row is None or text.tell() > 1 << 16:
            yield text.getvalue().encode(errors="replace")
            text.truncate(text.seek(0))


def check_expansion(packed: int, whole: int) -> None:
    """Of a part of a file that its library unpacks all at once."""
    if whole > max(MOST_WHOLE, MOST_RATIO * packed):
        raise InputError(
            f"a part of {packed:,} bytes unpacks to {whole:,}; past {MOST_WHOLE >> 20} MiB, "
            f"the limit is {MOST_RATIO} times its size"
        )
