"""How long an event waits for its label before one is assumed."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from onlinenb.formats.batch import Batch, Tick


class Patience:
    """Time passes only by `Tick`s, which are logged as records are, so a replay assumes the same
    labels at the same places. An event's time is that of the first tick after it.

    Events before the serial `due` have waited long enough, and those before `done` are dealt with.
    """

    def __init__(self) -> None:
        self.done = self.due = 0
        self.marks: deque[tuple[int, float]] = deque()  # the next event's serial, and the time

    def tick(self, now: float, serial: int, seconds: float) -> None:
        if self.wants_mark(now, serial, seconds):
            self.marks.append((serial, now))
        while self.marks and self.marks[0][1] + seconds <= now:
            self.due = self.marks.popleft()[0]

    def wants_mark(self, now: float, serial: int, seconds: float) -> bool:
        last, then = self.marks[-1] if self.marks else (self.due, 0.0)
        return serial > last and now - then >= max(seconds / 2000, 0.1)

    def wants_tick(self, now: float, serial: int, seconds: float) -> bool:
        is_due = bool(self.marks) and self.marks[0][1] + seconds <= now
        return is_due or self.wants_mark(now, serial, seconds)


def ticking(source: Iterable[Batch], wants_tick: Callable[[float], bool]) -> Iterator[Batch]:
    for batch in source:
        yield batch
        if wants_tick(now := time.time()):
            yield Batch([Tick(now)])
