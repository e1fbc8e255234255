"""Every stored blob: data only, versioned and checksummed.

A header and a MessagePack body come first. `Pieces` that would make the body large are left out,
and only their size stands there. They follow in order, each with its length and checksum, so that
neither writing nor reading needs a second copy of a model.
"""

import contextlib
import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO, TypeVar

import msgspec

from onlinenb.core.state import PIECE_BYTES, Pieces
lazy from onlinenb.storage.migrations import upgraded

MAGIC = b"onlinenb"
VERSION = 2
HEADER = struct.Struct("<8sIQI")  # magic, version, the body's length and its CRC-32
PIECE = struct.Struct("<II")
IN_BODY = 4 << 20  # bytes of pieces

Content = TypeVar("Content")


class DamagedError(ValueError):
    """Stored data that cannot be trusted."""


def sealed_parts(content: Any) -> Iterator[bytes]:
    later: list[Pieces] = []
    room = IN_BODY

    def encode(pieces: Pieces) -> bytes | int:
        nonlocal room
        if pieces.size > room:
            later.append(pieces)
            return pieces.size
        room -= pieces.size
        return b"".join(pieces)

    body = msgspec.msgpack.encode(content, enc_hook=encode)
    yield HEADER.pack(MAGIC, VERSION, len(body), zlib.crc32(body))
    yield body
    for pieces in later:
        for piece in pieces:
            yield PIECE.pack(len(piece), zlib.crc32(piece))
            yield piece


def seal(content: Any) -> bytes:
    return b"".join(sealed_parts(content))


@contextlib.contextmanager
def unsealed[Content](
    data: bytes | BinaryIO, where: object, kind: type[Content]
) -> Iterator[Content]:
    """The content of `seal`. Whatever goes wrong in restoring it is reported as damage."""
    reader = _Reader(io.BytesIO(data) if isinstance(data, bytes) else data, where)
    version, body = reader.body()
    try:
        if version < VERSION and kind is not bytes:
            body = upgraded(body, version)
        content = msgspec.msgpack.decode(body, type=kind, dec_hook=reader.pieces)
        del body
        yield content
        reader.finish()
    except DamagedError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError),
        msgspec.MsgspecError,
    ) as error:
        raise DamagedError(f"{where} is damaged: {error}") from error


class _Reader:
    """It never seeks, so it can read a pipe."""

    def __init__(self, file: BinaryIO, where: object) -> None:
        self.file, self.where = file, where
        self.announced = self.taken = 0  # of the `Pieces` after the body

    def body(self) -> tuple[int, bytes]:
        header = self.file.read(HEADER.size)
        if not header or not MAGIC.startswith(header[:8]):
            raise DamagedError(f"{self.where} is not an onlinenb model")
        if len(header) < HEADER.size:
            raise DamagedError(f"{self.where} is cut off: it has only {len(header)} bytes")
        _, version, length, checksum = HEADER.unpack(header)
        if version > VERSION:
            raise DamagedError(
                f"{self.where} has format version {version}, which is newer than this onlinenb "
                f"reads ({VERSION}); upgrade onlinenb"
            )
        return version, self.checked(self.read(length), checksum if version else -1)

    def read(self, length: int) -> bytes:
        """A little at a time, since a damaged length may be huge."""
        parts, left = [], length
        while left and (part := self.file.read(min(left, 16 * PIECE_BYTES))):
            parts.append(part)
            left -= len(part)
        if left:
            raise DamagedError(f"{self.where} is cut off: it lacks at least {left:,} bytes")
        return b"".join(parts)

    def checked(self, data: bytes, checksum: int) -> bytes:
        if zlib.crc32(data) != checksum:
            raise DamagedError(f"{self.where} is damaged: its checksum does not match")
        return data

    def pieces(self, kind: type, stored: Any) -> Pieces:
        if type(stored) is bytes:
            return Pieces(len(stored), (stored,).__iter__)
        if type(stored) is not int or not 0 < stored < 1 << 40:
            raise TypeError("a table is missing")
        self.announced += 1
        turn = self.announced
        return Pieces(stored, lambda: self.following(turn, stored))

    def following(self, turn: int, left: int) -> Iterator[bytes]:
        self.taken += 1
        while left:
            length, checksum = PIECE.unpack(self.read(PIECE.size))
            if turn != self.taken or not 0 < length <= left:
                raise ValueError("a table has the wrong size")
            left -= length
            yield self.checked(self.read(length), checksum)

    def finish(self) -> None:
        if self.taken == self.announced and self.file.read(1):
            raise DamagedError(f"{self.where} is damaged: its checksum does not match")
