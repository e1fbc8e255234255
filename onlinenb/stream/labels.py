"""Labels, compared as text."""

from collections.abc import Callable
from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.engine import Engine

from onlinenb.core.limits import MAX_CLASSES, MAX_LABELS, LimitError
from onlinenb.core.spelling import as_text, fold
from onlinenb.core.state import require
from onlinenb.core.storage.table import Table
from onlinenb.formats.batch import InputError, Notice
from onlinenb.stream.scorecard import Answer
from onlinenb.stream.state import LabelsState

MAX_LABEL = 1000  # characters
SUSPICIOUS = 200  # classes


class LabelIsIdError(ValueError):
    """Learning cannot go on, whatever the next record holds."""


class Labels:
    """Numbers labels in order of arrival, and keeps what the two baselines know.

    When numbers run short it calls `collect`, which may `release` some to be used again. `freed`
    has the serial of the next event at that time: to earlier ones the number meant another label.
    """

    def __init__(self, keep_case: bool) -> None:
        self.keep_case = keep_case
        self.names: list[str] = []
        self.given: list[Any] = []
        self.numbers: dict[str, int] = {}  # by folded text
        self.spellings: dict[str, int] = {}
        self.notices: list[Notice] = []
        self.counts = Table(1, 1, MAX_LABELS)
        self.freed = Table(1, 1, MAX_LABELS)
        self.free: list[int] = []
        self.collect: Callable[[], None] | None = None
        self.majority = self.previous = -1
        self.uses = self.novel = 0  # labels in the stream, and how many of them were new

    def number(self, label: Any) -> Int:
        text = label if type(label) is str else as_text(label)
        self.uses += 1
        found = self.spellings.get(text)
        if found is None:
            found = self.look_up(label, text.strip())
            if len(self.spellings) > 10 * MAX_CLASSES:
                self.spellings.clear()
            self.spellings[text] = found
        return found

    def key_of(self, text: str) -> str:
        key = fold(text, self.keep_case)
        if len(text) > MAX_LABEL and key not in self.numbers:
            raise InputError(f"the label has more than {MAX_LABEL:,} characters")
        return key

    def look_up(self, label: Any, text: str) -> int:
        key = self.key_of(text)
        if key in self.numbers:
            first = self.names[self.numbers[key]]
            if text != first:
                hint = "; --keep-case keeps them apart" * (text.casefold() == first.casefold())
                joined = f"the label {text!r:.60} is taken as {first!r:.60}{hint}"
                self.notices.append(Notice("spelling", joined))
            return self.numbers[key]
        self.check_novelty(text)
        if not self.free and len(self.names) >= MAX_CLASSES and self.collect is not None:
            self.collect()
        if not self.free:
            if len(self.names) == MAX_LABELS:
                raise LimitError(f"the label {text!r:.60} is one of more than {MAX_LABELS:,}")
            self.free.append(len(self.names))
            self.names.append("")
            self.given.append(None)
        number = self.numbers[key] = self.free.pop()
        self.names[number] = fold(text, True) if key.lstrip("-").isdecimal() else text
        is_class = type(label) is not float and not (type(label) is int and abs(label) >= 1 << 63)
        self.given[number] = label if is_class and type(label) is not str else self.names[number]
        return number

    def known_number(self, label: Any) -> Int:
        """For a label that does not come from the stream, and so is no sign of an id."""
        uses, novel, notices = self.uses, self.novel, len(self.notices)
        self.novel = 0
        try:
            return self.number(label)
        finally:
            self.uses, self.novel = uses, novel
            del self.notices[notices:]

    def check_novelty(self, text: str) -> None:
        count = self.novel
        like_an_id = (
            f"the label looks like an id or a measurement: {count:,} different values in "
            f"{self.uses:,} labels, such as {text!r:.60}. Is --label right?"
        )
        if count == SUSPICIOUS and self.uses < 1.2 * count:
            self.notices.append(Notice("label", like_an_id))
        if count == MAX_CLASSES and self.uses < 2 * count:
            self.uses -= 1  # or restarts that meet the same record would wear the stop away
            raise LabelIsIdError(f"{like_an_id} The limit is {MAX_CLASSES:,} classes")
        self.novel += 1

    def other_than(self, labels: list[Any]) -> list[int]:
        """The numbers of all other labels."""
        keys = {fold(as_text(label), self.keep_case) for label in labels}
        return sorted([number for key, number in self.numbers.items() if key not in keys])

    def release(self, numbers: list[int], serial: int) -> None:
        for number in numbers:
            self.names[number], self.given[number] = "", None
        self.counts.view()[..., numbers], self.freed.view()[..., numbers] = 0, serial
        self.numbers = {key: k for key, k in self.numbers.items() if self.given[k] is not None}
        self.free, self.spellings = sorted(self.free + numbers, reverse=True), {}
        self.majority = int(self.counts.view().argmax()) if self.majority >= 0 else -1
        self.previous = -1 if self.previous in numbers else self.previous

    def rename(self, names: dict[str, str | None]) -> dict[int, int]:
        """By folded text. Gives the numbers that are left over, each with its heir or -1."""
        before, self.numbers, self.spellings = self.numbers, {}, {}
        moves, counts = {}, self.counts.view()[0, 0]
        for key, number in sorted(before.items(), key=lambda item: item[0] in names):
            name = names.get(key, self.names[number])
            heir = -1 if name is None else self.numbers.setdefault(self.key_of(name), number)
            if heir != number:
                moves[number] = heir
                counts[heir] += counts[number] * (heir >= 0)
            elif name is not None and key in names:
                self.names[number] = self.given[number] = name
        return moves

    def mask(self, answer: Answer, serial: Int) -> cython.void:
        """Take out of a remembered event's answer the numbers that have since been released."""
        freed = self.freed.data
        for k in range(answer.size):
            answer.proba[k] = -1.0 if freed[k] > serial else answer.proba[k]
        if answer.top >= 0 and freed[answer.top] > serial:
            answer.size = answer.top = answer.choice = -1

    def arrive(self, label: Int, instead_of: Int) -> None:
        counts = self.counts.data
        counts[label] += 1
        if instead_of >= 0:
            counts[instead_of] -= 1
            self.majority = int(self.counts.view().argmax())
        elif self.majority < 0 or counts[label] > counts[self.majority]:
            self.majority = label
        self.previous = label

    def leave(self, label: int) -> None:
        self.counts.view()[0, 0, label] -= 1
        self.majority = int(self.counts.view().argmax())

    def state(self) -> LabelsState:
        counts, freed = [t.view()[0, 0, : len(self.names)] for t in (self.counts, self.freed)]
        serials = freed.astype(int).tolist() if freed.any() else None
        baselines = self.majority, self.previous
        return LabelsState(
            list(self.given), counts.tolist(), *baselines, self.uses, self.novel, serials
        )

    def restore(self, state: LabelsState) -> None:
        size = len(state.given)
        self.names, self.given = [""] * size, [None] * size
        for number, label in enumerate(state.given):
            self.free = [number]
            require(label is None or self.known_number(label) == number, "a label is listed twice")
        self.free = [k for k in reversed(range(size)) if state.given[k] is None]
        self.counts.view()[0, 0, :size] = state.counts
        self.freed.view()[0, 0, :size] = state.freed or 0
        self.majority, self.previous = state.majority, state.previous
        self.uses = int(max(state.uses, min(sum(state.counts), 1e18)))
        self.novel = size if state.novel is None else state.novel
        require(size > max(self.majority, self.previous), "the labels do not add up")


def needs_case(engine: Engine) -> bool:
    """A model made in Python may have classes that differ only in case."""
    folded = {fold(as_text(label), False) for label in engine.classes.labels}
    return engine.settings.keep_case or len(folded) < len(engine.classes.labels)
