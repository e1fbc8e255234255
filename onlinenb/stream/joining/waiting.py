"""Labels that came before their event."""

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

from onlinenb.formats.batch import Reject
from onlinenb.stream.state import Early

OVERHEAD = 500  # bytes that Python spends on each


class Waiting:
    """A label is pushed out once `limit` events or labels have followed it."""

    def __init__(self) -> None:
        self.labels: OrderedDict[str, Early] = OrderedDict()
        self.size = 0

    def put(self, id: str, early: Early) -> None:
        self.take(id)
        self.labels[id] = early
        self.size += OVERHEAD + 2 * len(early.record)

    def take(self, id: str) -> Early | None:
        early = self.labels.pop(id, None)
        self.size -= 0 if early is None else OVERHEAD + 2 * len(early.record)
        return early

    def expire(self, serial: int, limit: int, size_limit: int) -> Iterator[Reject]:
        while self.labels:
            id, early = next(iter(self.labels.items()))
            if max(serial - early.serial, len(self.labels)) <= limit and self.size <= size_limit:
                return
            self.take(id)
            cause = (
                f"this label found no event with the id {id!r:.60}: it never came, or was forgotten"
            )
            yield Reject(early.place, cause, early.record)

    def rename(self, new_name: Callable[[Any], Any]) -> None:
        """One whose new name is None goes."""
        for id, early in list(self.labels.items()):
            early.given = new_name(early.given)
            if early.given is None:
                self.take(id)

    def state(self) -> list[tuple[str, Early]]:
        return list(self.labels.items())

    def restore(self, state: list[tuple[str, Early]], labels: list[Any]) -> None:
        for id, early in state:
            if early.label >= 0:
                early.label, early.given = -1, labels[early.label]
            if early.given is None:
                raise ValueError("a waiting label belongs to no class")
            self.put(id, early)
