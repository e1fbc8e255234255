"""A state folder as a store: a journal of the input, and a snapshot now and then."""

import contextlib
import fcntl
import os
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from onlinenb.core.engine import Engine
from onlinenb.storage.envelope import DamagedError, sealed_parts
from onlinenb.storage.files import replacing, sync_folder
from onlinenb.stream.consumer import Consumer
from onlinenb.stream.durability.checkpoint import (
    InitialModel,
    SnapshotSchedule,
    StateError,
    gauges_of,
)
from onlinenb.stream.durability.journal import Journal
from onlinenb.stream.durability.recovery import Snapshot, numbered_files, recover
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.sinks import Rejects

REPLAY_SECONDS = 3.0
JOURNAL_BYTES = 256 << 20
SYNC_SECONDS = 0.5


class Folder:
    """Disk waits happen on other threads, so answers do not stall."""

    def __init__(self, path: Path, warn: Callable[[str], None]) -> None:
        self.path, self.warn = path, warn
        new = [folder for folder in (path, *path.absolute().parents) if not folder.exists()]
        path.mkdir(parents=True, exist_ok=True)
        for folder in new:
            sync_folder(folder.parent)
        self.lock = (path / "lock").open("a+b", buffering=0)
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self.lock.close()
            raise StateError(f"{path} is in use by another consumer") from None
        self.schedule = SnapshotSchedule(REPLAY_SECONDS)
        self.generation = max(numbered_files(path, "journal"), default=0)
        self.journal: Journal | None = None
        self.saved: set[str] = set()
        self.writer = ThreadPoolExecutor(2)
        self.writing: Future[None] | None = None
        self.closing, self.syncing = threading.Event(), threading.Lock()

    def start(self, initial: InitialModel, options: Options, rejects: Rejects | None) -> Consumer:
        self.rejects = rejects or Rejects(self.path / "rejects.jsonl", rotate=True)
        # Until a clean stop, the lock file says where the rejects of unfinished runs began.
        if (began := os.pread(self.lock.fileno(), 20, 0)).isdigit():
            self.rejects.expect_again(int(began))
        else:
            self.lock.truncate(0)
            self.lock.write(b"%d" % self.rejects.size())
        self.consumer = self.recover(initial)
        self.consumer.configure(options)
        # A journal is replayed with its snapshot's options, so each run begins with a snapshot.
        self.checkpoint().result()
        self.syncer = self.writer.submit(self.keep_syncing)
        return self.consumer

    def recover(self, initial: InitialModel | None) -> Consumer:
        if (self.path / "snapshot").exists():

            def prepare(engine: Engine) -> None:  # before the journal, which may be what overran
                if initial:
                    initial.adjust(engine)
                    initial.check(engine.settings, self.path)
                    initial.unused(self.path, self.warn)

            consumer = recover(self.path, self.keep_damaged, prepare)
            self.saved = set(consumer.joiner.log.stored)
            return consumer
        journals = numbered_files(self.path, "journal")
        if (
            initial is None
            or self.generation > 1
            or any(path.stat().st_size for path in journals.values())
        ):
            raise DamagedError(
                f"{self.path} has a journal but no snapshot; it will not start afresh"
            )
        self.generation = 0
        return Consumer(initial.engine())

    def keep_damaged(self, journal: Path, size: int) -> None:
        copy = shutil.copyfile(journal, self.path / "damaged-journal")
        self.warn(f"{journal} is damaged: {size:,} bytes of input are passed over; see {copy}")

    def gauges(self) -> dict[str, float]:
        return gauges_of([self.consumer]) | {"checkpoint_timestamp": self.schedule.taken}

    def log(self, outcome: Outcome) -> None:
        if outcome.done:
            assert self.journal is not None
            self.rejects(outcome)  # first, since a replay will not make them again
            self.journal.append(outcome)
            self.schedule.worked(outcome.began)

    def commit(self) -> None:
        assert self.journal is not None
        if self.syncer.done():
            self.syncer.result()
        if self.writing and not self.writing.done() and self.journal.size < JOURNAL_BYTES:
            return
        self.wait()
        if self.schedule.is_due() or self.journal.size >= JOURNAL_BYTES:
            self.writing = self.checkpoint()

    def wait(self) -> None:
        writing, self.writing = self.writing, None
        if writing:
            writing.result()

    def checkpoint(self) -> Future[None]:
        began = time.perf_counter()
        self.generation += 1
        finished, self.journal = self.journal, Journal(self.path / f"journal-{self.generation}")
        # The model is written now, so that it need not be copied. The wait for the disk is later.
        with contextlib.ExitStack() as stack, self.consumer.engine:
            file = stack.enter_context(
                replacing(self.path / "snapshot", self.path / "new-snapshot")
            )
            content = Snapshot(self.consumer.engine.state(), self.consumer.state(), self.generation)
            file.writelines(sealed_parts(content))
            snapshot = stack.pop_all()
        self.schedule.took(began)
        return self.writer.submit(self.write, snapshot, self.consumer.joiner.log.sealed(), finished)

    def write(
        self, snapshot: contextlib.ExitStack, segments: dict[str, Any], finished: Journal | None
    ) -> None:
        """After a kill at any step, the old snapshot or the new one has all that it needs."""
        with snapshot:  # which takes the old one's place at the end
            self.write_what_precedes(segments, finished)
        self.saved = set(segments)
        for number, path in numbered_files(self.path, "journal").items():
            if number < self.generation:
                path.unlink()
        for path in self.path.glob("events-*"):
            if path.name not in segments:
                path.unlink()

    def write_what_precedes(self, segments: dict[str, Any], finished: Journal | None) -> None:
        if finished:
            with self.syncing, finished.file:
                finished.sync()
        sync_folder(self.path)
        for name in sorted(segments.keys() - self.saved):
            with replacing(self.path / name, self.path / "unfinished") as file:
                file.writelines(sealed_parts(segments[name].data))

    def keep_syncing(self) -> None:
        while not self.closing.wait(SYNC_SECONDS):
            with self.syncing:
                assert self.journal is not None
                self.journal.sync()

    def save(self) -> None:
        """A last snapshot, so that the next start has nothing to replay."""
        self.wait()
        if self.schedule.changed:
            self.checkpoint().result()
        self.lock.truncate(0)

    def close(self) -> None:
        self.closing.set()
        self.writer.shutdown()
        if self.journal:
            self.journal.file.close()
        self.lock.close()
