"""Every stored blob: data only, versioned and checksummed."""

from __future__ import annotations

import contextlib
import struct
import zlib
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

MAGIC = b"onlinenb"
VERSION = 2
HEADER = struct.Struct("<8sIQI")  # magic, version, the body's length and its CRC-32

Content = TypeVar("Content")


class DamagedError(ValueError):
    """Stored data that cannot be trusted."""


def sealed_parts(content: Any) -> tuple[bytes, bytes]:
    body = msgspec.msgpack.encode(content)
    return HEADER.pack(MAGIC, VERSION, len(body), zlib.crc32(body)), body


def seal(content: Any) -> bytes:
    return b"".join(sealed_parts(content))


@contextlib.contextmanager
def unsealed(data: bytes, where: object, kind: type[Content]) -> Iterator[Content]:
    """The content of `seal`. Whatever goes wrong in restoring it is reported as damage."""
    version, body = _checked(data, where)
    try:
        if version < VERSION and kind is not bytes:
            from onlinenb.storage.migrations import upgraded

            body = memoryview(upgraded(body, version))
        yield msgspec.msgpack.decode(body, type=kind)
    except DamagedError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError),
        msgspec.MsgspecError,
    ) as error:
        raise DamagedError(f"{where} is damaged: {error}") from error


def _checked(data: bytes, where: object) -> tuple[int, memoryview]:
    if not data or not MAGIC.startswith(data[:8]):
        raise DamagedError(f"{where} is not an onlinenb model")
    if len(data) < HEADER.size:
        raise DamagedError(f"{where} is cut off: it has only {len(data)} bytes")
    _, version, length, checksum = HEADER.unpack_from(data)
    body = memoryview(data)[HEADER.size :]
    if version > VERSION:
        raise DamagedError(
            f"{where} has format version {version}, which is newer than this onlinenb reads "
            f"({VERSION}); upgrade onlinenb"
        )
    if len(body) < length:
        raise DamagedError(f"{where} is cut off: it has {len(body):,} of {length:,} bytes")
    if version < 1 or len(body) > length or zlib.crc32(body) != checksum:
        raise DamagedError(f"{where} is damaged: its checksum does not match")
    return version, body
