"""Reading a state folder: the snapshot, then the journals after it.

`snapshot` names the generation of its journal. `journal-N` holds the input that followed snapshot
N. `events-N` is a sealed segment of the remembered events, and
`events-N-E` one from which some were erased.
"""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO

import msgspec

from onlinenb.core.engine import Engine
from onlinenb.core.engines import restore_engine
from onlinenb.core.state import Count, EngineState
from onlinenb.storage.envelope import DamagedError, unsealed
from onlinenb.storage.files import load_engine
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.journal import frames
from onlinenb.stream.state import ConsumerState


class Snapshot(msgspec.Struct):
    model: EngineState
    stream: ConsumerState
    generation: Count


def numbered_files(folder: Path, kind: str) -> dict[int, Path]:
    names = {path.name.removeprefix(f"{kind}-"): path for path in folder.glob(f"{kind}-*")}
    return dict(sorted((int(name), path) for name, path in names.items() if name.isdecimal()))


def recover(
    folder: Path, on_damage: Callable[[Path, int], None], prepare: Callable[[Engine], None] | None
) -> Consumer:
    """Safe beside a running consumer. `prepare` gets the snapshot's model before any replay.

    Without it, only the model is wanted.
    """
    while True:
        with contextlib.ExitStack() as files:
            snapshot = files.enter_context((folder / "snapshot").open("rb"))
            paths = [
                *folder.glob("events-*"),
                *numbered_files(folder, "journal").values(),
            ]
            opened: dict[str, BinaryIO] = {}
            for path in paths:
                with contextlib.suppress(FileNotFoundError):
                    opened[path.name] = files.enter_context(path.open("rb"))
            # Files are deleted only after a new snapshot is in place, and ours are open now.
            if os.path.samestat(os.fstat(snapshot.fileno()), os.stat(snapshot.name)):
                return _recover(folder, snapshot, opened, on_damage, prepare)


def _recover(
    folder: Path,
    snapshot: BinaryIO,
    opened: dict[str, BinaryIO],
    on_damage: Callable[[Path, int], None],
    prepare: Callable[[Engine], None] | None,
) -> Consumer:
    def read(name: str) -> bytes:
        if name not in opened:
            raise DamagedError(f"{folder / name} is missing, and the snapshot needs it")
        return opened[name].read()

    def load_segment(name: str) -> bytes:
        with unsealed(read(name), folder / name, bytes) as segment:
            return segment

    with unsealed(snapshot, snapshot.name, Snapshot) as content:
        engine, last = restore_engine(content.model), content.generation
        while f"journal-{last + 1}" in opened:
            last += 1
        names = [f"journal-{number}" for number in range(content.generation, last + 1)]
        journals = {name: read(name) for name in names}
        if not (prepare or any(journals.values())):
            return Consumer(engine)
        if prepare:
            prepare(engine)
        consumer = Consumer.restored(engine, content.stream, load_segment)
    for name, data in journals.items():
        for frame in frames(data):
            if isinstance(frame, int):
                on_damage(folder / name, frame)
            else:
                consumer.replay(frame)
    return consumer  # type: ignore[no-any-return]


def read_model(path: str | Path, warn: Callable[[str], None]) -> Engine:
    """From a model file, or a state folder with all that its consumer has logged."""
    path = Path(path)
    if not path.is_dir():
        return load_engine(path)
    if not (path / "snapshot").exists():
        raise DamagedError(f"{path} is not a state folder: it has no snapshot")

    def on_damage(journal: Path, size: int) -> None:
        warn(f"{journal} is damaged: {size:,} bytes of input are passed over")

    return recover(path, on_damage, None).engine
