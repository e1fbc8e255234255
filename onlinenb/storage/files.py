"""Model files, and replacing any file atomically."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine
from onlinenb.core.lineage import stamp
from onlinenb.core.state import EngineState
from onlinenb.storage.envelope import seal, sealed_parts, unsealed

StrPath = str | os.PathLike[str]


class ModelFile(msgspec.Struct):
    model: EngineState


def dump_engine(engine: Engine) -> bytes:
    with engine:
        return seal(ModelFile(engine.state()))


def save_engine(engine: Engine, path: StrPath) -> None:
    with replacing(path) as file, engine:
        engine.purge()
        stamp(engine)
        file.writelines(sealed_parts(ModelFile(engine.state())))


def export_engine(engine: Engine, path: StrPath) -> None:
    """Save a model that has left its stream, for whoever reads it next."""
    engine.freeze()
    save_engine(engine, path)


def load_engine(path: StrPath) -> Engine:
    with open(path, "rb") as file:
        engine = parse_engine(file, path)
    stamp(engine)
    return engine


def parse_engine(data: bytes | BinaryIO, where: object) -> Engine:
    with unsealed(data, where, ModelFile) as content:
        return restore_engine(content.model)


@contextlib.contextmanager
def replacing(path: StrPath, temporary: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on disk."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device is not replaced
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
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
