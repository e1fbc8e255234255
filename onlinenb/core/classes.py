"""The classes, and the clock by which their statistics fade."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_longlong
from cython.cimports.onlinenb.core.table import address_of

from onlinenb.core.limits import MAX_CLASSES, LimitError
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text, fold, storable
from onlinenb.core.table import Table


def checked_label(label: Any) -> Any:
    if isinstance(label, np.generic):
        label = label.item()
    if not isinstance(label, str | int | float):
        raise TypeError(
            "Unknown label type: a label is a string, an integer, a bool or a whole float; "
            f"got {label!r:.60}"
        )
    if isinstance(label, float) and not label.is_integer():
        raise ValueError(
            f"Unknown label type: continuous. The label y={label!r} is not a whole number; "
            "NaN, infinity and fractions are not classes"
        )
    return storable(label, "the label")


class Classes:
    """Classes are numbered in order of arrival, and tables have a column for each.

    `order` and `shown` list them as users see them: sorted, and without any that was unlearned.

    Fading costs O(1): rather than shrink what is stored, each event is stored `gain[h]` times
    heavier than it is, and the gain grows. A stored weight over the gain is its weight today.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.labels: list[Any] = []
        self.lookup: dict[Any, int] = {}
        self.declared: set[int] = set()
        self.count = 0
        self.width = 1
        self.weights = Table(1, 1, 1)  # never faded
        self.events = 0.0
        self.extra_variance = 0.0
        self.version = 0
        self.horizons = len(settings.half_lives)
        self.gain: list[float] = [1.0, 1.0, 1.0]
        self.growth: list[float] = [1.0, 1.0, 1.0]
        for h, half_life in enumerate(settings.half_lives):
            self.growth[h] = 2.0 ** (1.0 / half_life)
        self.fading = self.growth[self.horizons - 1] > 1
        self.sort()

    def find(self, label: Any) -> Int:
        """The label's number, or -1 if it is valid and new."""
        try:
            found = self.lookup.get(label)
        except TypeError:
            found = None
        if found is None:
            checked_label(label)
            return -1
        return found

    def check_room(self, labels: list[Any]) -> None:
        new = [label for label in labels if self.find(label) < 0]
        if new and self.count + len(set(new)) > MAX_CLASSES:
            raise LimitError(
                f"the label {new[-1]!r:.60} would make more than {MAX_CLASSES:,} classes; "
                "is the label an id or a measurement?"
            )

    def add(self, label: Any) -> Int:
        """Number a new label. The caller widens the likelihoods."""
        self.check_room([label])
        self.labels.append(checked_label(label))
        self.lookup[self.labels[self.count]] = self.count
        self.count += 1
        if self.count > self.width:
            self.width = self.count + self.count // 8  # little waste, and few copies
            self.weights.widen(self.width)
        return self.count - 1

    def sort(self) -> None:
        """Call when a class has gained its first weight, or lost its last."""
        present = [
            (isinstance(self.labels[c], str), self.labels[c], c)
            for c in range(self.count)
            if self.weights.data[c] > 0 or c in self.declared
        ]
        present.sort()
        self.shown = [entry[1] for entry in present]
        self.array = np.array(self.shown)
        if repr(self.array.tolist()) != repr(self.shown):  # no one dtype holds them
            self.array = np.array(self.shown, object)
        self.order_store = np.array([entry[2] for entry in present], np.int64)
        self.order: p_longlong = cython.cast(p_longlong, address_of(self.order_store))
        self.visible = len(present)
        self.version += 1

    def match(self, other: Classes) -> list[Any]:
        """The other's labels as they are spelled here."""
        if not (self.settings.as_text or other.settings.as_text):
            return list(other.labels)
        keep_case = self.settings.keep_case
        spellings = {fold(as_text(label), keep_case): label for label in self.labels}
        return [
            label if label in self.lookup else spellings.get(fold(as_text(label), keep_case), label)
            for label in other.labels
        ]

    def totals(self) -> dict[Any, float]:
        """The weight learned for each class, without fading."""
        return {self.shown[k]: self.weights.data[self.order[k]] for k in range(self.visible)}

    def columns(self) -> Any:
        return self.order_store

    def state(self) -> dict[str, Any]:
        return {
            "labels": list(self.labels),
            "declared": sorted(self.declared),
            "weights": self.weights.state(),
            "gain": [self.gain[h] for h in range(self.horizons)],
            "events": self.events,
        }

    def restore(self, state: dict[str, Any]) -> None:
        for label in state["labels"]:
            if self.find(label) >= 0:
                raise ValueError("a class is listed twice")
            self.add(label)
        self.declared = set(state["declared"])
        self.weights.restore(state["weights"], 1)
        self.events = state["events"]
        for h in range(self.horizons):
            self.gain[h] = state["gain"][h]
            if not (1 <= self.gain[h] < 1e70 and 0 <= self.events < 1e18):
                raise ValueError("the clock is out of range")
        self.sort()
