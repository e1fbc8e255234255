"""The raw input since a snapshot, as checksummed frames."""

import os
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from onlinenb.formats.batch import Batch, Reject, Tick
from onlinenb.stream.outcome import Outcome
from onlinenb.stream.sinks import write_whole

MARK = b"\xff\xfeJ"  # never in UTF-8, so the next frame can be found after damage
FRAME = struct.Struct("<3scIIQ")  # mark, format, the body's length and CRC-32, its first place
FORMATS: dict[bytes, Callable[[bytes], list[Any]]] = {
    b"1": lambda body: body.split(b"\n"),
    b"2": msgspec.msgpack.Decoder(list[bytes | Tick]).decode,
}


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = path.open("wb", buffering=0)
        self.size = self.synced = 0

    def append(self, outcome: Outcome) -> None:
        """Once this returns, only a power cut can lose the records."""
        records = outcome.batch.records[: outcome.done]
        if outcome.rejects:
            records = [b"" if type(record) is Reject else record for record in records]
        body = msgspec.msgpack.encode(records)
        first = next(iter(outcome.batch.places), 1)
        frame = FRAME.pack(MARK, b"2", len(body), zlib.crc32(body), first) + body
        try:
            write_whole(self.file.fileno(), frame)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self.size += len(frame)  # only now, or a sync meanwhile would count it as on disk

    def sync(self) -> None:
        if (size := self.size) > self.synced and not self.file.closed:
            os.fsync(self.file.fileno())
            self.synced = size


def frames(data: bytes) -> Iterator[Batch | int]:
    """Each batch, or the number of damaged bytes passed over. A kill's torn end is no damage."""
    at = 0
    while at + FRAME.size <= len(data):
        mark, form, size, checksum, first = FRAME.unpack_from(data, at)
        body = data[at + FRAME.size : at + FRAME.size + size] if mark == MARK else b""
        is_whole = mark == MARK and len(body) == size and zlib.crc32(body) == checksum
        if is_whole and (records := _records(form, body)) is not None:
            yield Batch(records, range(first, first + len(records)))
            at += FRAME.size + size
            continue
        following = data.find(MARK, at + 1)
        if following < 0 and mark == MARK and len(body) < size:
            return
        following = len(data) if following < 0 else following
        yield following - at
        at = following


def _records(form: bytes, body: bytes) -> list[Any] | None:
    try:
        return FORMATS[form](body)
    except KeyError, ValueError:
        return None
