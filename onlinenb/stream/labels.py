"""Labels, compared as text."""

from __future__ import annotations

from typing import Any

from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.engine import Engine

from onlinenb.core.limits import MAX_CLASSES, LimitError
from onlinenb.core.spelling import as_text, fold
from onlinenb.core.state import require
from onlinenb.core.storage.table import Table
from onlinenb.formats.batch import InputError, Notice
from onlinenb.stream.state import LabelsState

MAX_LABEL = 1000  # characters
SUSPICIOUS = 200  # classes


class LabelIsIdError(ValueError):
    """Learning cannot go on, whatever the next record holds."""


class Labels:
    """Numbers labels in order of arrival, and keeps what the two baselines know."""

    def __init__(self, keep_case: bool) -> None:
        self.keep_case = keep_case
        self.names: list[str] = []
        self.given: list[Any] = []
        self.numbers: dict[str, int] = {}  # by folded text
        self.spellings: dict[str, int] = {}
        self.notices: list[Notice] = []
        self.counts = Table(1, 1, MAX_CLASSES)
        self.majority = self.previous = -1
        self.uses = 0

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

    def knows(self, label: Any) -> bool:
        text = as_text(label)
        return text in self.spellings or self.key_of(text) in self.numbers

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
        self.check_room(text)
        self.numbers[key] = len(self.names)
        self.names.append(fold(text, True) if key.lstrip("-").isdecimal() else text)
        is_class = type(label) is not float and not (type(label) is int and abs(label) >= 1 << 63)
        self.given.append(label if is_class and type(label) is not str else self.names[-1])
        return self.numbers[key]

    def check_room(self, text: str) -> None:
        count = len(self.names)
        seen = max(self.uses, self.counts.view().sum())
        like_an_id = (
            f"the label looks like an id or a measurement: {count:,} different values in "
            f"{seen:,.0f} labels, such as {text!r:.60}. Is --label right?"
        )
        if count == SUSPICIOUS and seen < 1.2 * count:
            self.notices.append(Notice("label", like_an_id))
        if count == MAX_CLASSES and seen < 2 * count:
            raise LabelIsIdError(f"{like_an_id} The limit is {MAX_CLASSES:,} classes")
        if count == MAX_CLASSES:
            raise LimitError(f"the label {text!r:.60} would make more than {count:,} classes")

    def arrive(self, label: Int, instead_of: Int) -> None:
        counts = self.counts.data
        counts[label] += 1
        if instead_of >= 0:
            counts[instead_of] -= 1
            self.majority = int(self.counts.view().argmax())
        elif self.majority < 0 or counts[label] > counts[self.majority]:
            self.majority = label
        self.previous = label

    def state(self) -> LabelsState:
        counts = self.counts.view()[0, 0, : len(self.names)].tolist()
        return LabelsState(list(self.given), counts, self.majority, self.previous, self.uses)

    def restore(self, state: LabelsState) -> None:
        self.uses = 1 << 40  # these are no sign of an id
        for label, count in zip(state.given, state.counts, strict=True):
            self.counts.data[self.number(label)] = count
        self.majority, self.previous, self.uses = state.majority, state.previous, state.uses
        self.notices.clear()
        is_whole = len(self.names) == len(state.given) > max(self.majority, self.previous)
        require(is_whole, "the labels do not add up")


def needs_case(engine: Engine) -> bool:
    """A model made in Python may have classes that differ only in case."""
    folded = {fold(as_text(label), False) for label in engine.classes.labels}
    return engine.settings.keep_case or len(folded) < len(engine.classes.labels)
