"""JSON Lines as a source."""

import os
import select
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import cython
from cython.cimports.libc.string import memchr

from onlinenb.formats.batch import MAX_RECORD, Batch, Reject

CHUNK = 1 << 17
IDLE = 0.2  # seconds
KEPT = 1024  # bytes of a line that is too long


def chunks_of(descriptor: int, stopped: Callable[[], bool]) -> Iterator[bytes | None]:
    """Whatever has arrived, at once; None while idle; and b"" at the end of input."""
    while not stopped():
        if not select.select([descriptor], [], [], IDLE)[0]:
            yield None
            continue
        chunk = os.read(descriptor, CHUNK)
        yield chunk
        if not chunk:
            return


@cython.cfunc
def split_lines(chunk: bytes) -> list[Any]:
    """As `bytes.split`, which looks at one byte at a time and takes four times as long."""
    start = cython.cast(cython.p_char, chunk)
    end, lines = start + len(chunk), []
    while start <= end:
        found = cython.cast(cython.p_char, memchr(start, 10, end - start))
        size: cython.Py_ssize_t = found - start if found else end - start
        lines.append(start[:size])
        start += size + 1
    return lines


def json_lines(chunks: Iterable[bytes | None]) -> Iterator[Batch]:
    """A batch of the whole lines in each chunk. A line that is too long is never held whole."""
    number = 1
    unfinished: list[bytes] = []
    size = 0
    for chunk in chunks:
        if chunk is None:
            yield Batch([])
            continue
        lines: list[Any] = split_lines(chunk or b"\n")
        size += len(lines[0])
        if size <= MAX_RECORD:
            unfinished.append(lines[0])
        if len(lines) == 1:
            continue
        lines[0] = b"".join(unfinished)
        if size > MAX_RECORD:
            cause = f"the line has {size:,} bytes, more than the limit of {MAX_RECORD:,}"
            lines[0] = Reject(f"line {number}", cause, lines[0][:KEPT])
        unfinished = [lines.pop()]
        size = len(unfinished[0])
        yield Batch(lines, range(number, number + len(lines)))
        number += len(lines)
    if size:
        cause = "the consumer was stopped before the rest of this line came"
        yield Batch(
            [Reject(f"line {number}", cause, b"".join(unfinished))], range(number, number + 1)
        )
