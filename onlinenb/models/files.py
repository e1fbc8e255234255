"""Model files: data only, versioned, checksummed and replaced atomically."""

from __future__ import annotations

import contextlib
import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine

MAGIC = b"onlinenb"
VERSION = 1
HEADER = struct.Struct("<8sIQI")  # magic, version, the body's length and its CRC-32

StrPath = str | os.PathLike[str]


class DamagedError(ValueError):
    """Stored data that cannot be trusted."""


def sealed_parts(content: Any) -> tuple[bytes, bytes]:
    body = msgspec.msgpack.encode(content)
    return HEADER.pack(MAGIC, VERSION, len(body), zlib.crc32(body)), body


def seal(content: Any) -> bytes:
    return b"".join(sealed_parts(content))


@contextlib.contextmanager
def unsealed(data: bytes, where: object) -> Iterator[Any]:
    """The content of `seal`. Whatever goes wrong in restoring it is reported as damage."""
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
    try:
        yield msgspec.msgpack.decode(body)
    except DamagedError:
        raise
    except (
        *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError),
        msgspec.MsgspecError,
    ) as error:
        raise DamagedError(f"{where} is damaged: {error}") from error


def dump_engine(engine: Engine) -> bytes:
    with engine:
        state = engine.state()
    return seal({"model": state})


def save_engine(engine: Engine, path: StrPath) -> None:
    data = dump_engine(engine)
    with replacing(path) as file:
        file.write(data)


def parse_engine(data: bytes, where: object) -> Engine:
    with unsealed(data, where) as content:
        return restore_engine(content["model"])


@contextlib.contextmanager
def replacing(path: StrPath, temporary: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():  # a pipe or a device must not be replaced
        with open(path, "wb") as file:
            yield file
        return
    temporary = temporary or target.with_name(f".{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "wb") as file:
            if target.exists():
                temporary.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise type(error)(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """So that a new name survives a power cut."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
