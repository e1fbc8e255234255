"""The classes."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_longlong
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.budget import Budget
from onlinenb.core.clock import Clock
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text, fold, storable
from onlinenb.core.state import ClassesState, require
from onlinenb.core.storage.table import Table


def checked_label(label: Any) -> Any:
    if (type(label) is int and -(1 << 30) < label < 1 << 30) or (
        type(label) is str and label.isascii()
    ):
        return label  # the usual ones, at a tenth of the cost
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
    So many are `visible`, of which some may only be declared; `present` have events.
    A model that a command made compares labels as text, however it is called.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.clock = Clock(settings.half_lives)
        self.budget = Budget(settings)
        self.labels: list[Any] = []
        self.lookup: dict[Any, int] = {}
        self.spellings: dict[str, int] = {}  # by folded text, if labels are compared so
        self.declared: set[int] = set()
        self.count = 0
        self.width = 1
        self.weights = Table(1, 1, 1)  # never faded
        self.events = 0.0
        self.extra_variance = 0.0
        self.is_lone = False  # whether the event being scored is a stream's next, not a batch's
        self.version = 0
        self.layout = 0  # changes whenever the classes are renumbered
        self.sort()

    def find(self, label: Any) -> Int:
        """The label's number, or -1 if it is valid and new."""
        try:
            found = self.lookup.get(label)
        except TypeError:
            found = None
        if found is not None:
            return found
        label = checked_label(label)
        return self.spellings.get(self.folded(label), -1) if self.spellings else -1

    def folded(self, label: Any) -> str:
        return fold(as_text(label), self.settings.keep_case)

    def widen(self, width: Int) -> None:
        self.weights.widen(width)
        self.clock.widen(width)
        self.width = width

    def add(self, label: Any) -> Int:
        """Number a new label, once every table has room for it."""
        label = checked_label(label)
        if self.settings.as_text:
            self.spellings.setdefault(self.folded(label), self.count)
        self.labels.append(label)
        self.lookup[label] = self.count
        self.count += 1
        return self.count - 1

    def regroup(self, places: Any, labels: list[Any]) -> None:
        """Each class's new number or -1, and the labels of those numbers."""
        self.weights.regroup(places)
        self.clock.regroup(places)
        self.layout += 1
        self.declared = {int(places[c]) for c in self.declared} - {-1}
        self.labels, self.lookup, self.spellings, self.count = [], {}, {}, 0
        for label in labels:
            self.add(label)

    def spelled(self, label: Any) -> Any:
        """A new label as its class will be shown."""
        return as_text(checked_label(label)) if self.settings.as_text else label

    def sort(self) -> None:
        """Call when a class has gained its first weight, or lost its last."""
        listed = [
            (isinstance(self.labels[c], str), self.labels[c], c)
            for c in range(self.count)
            if self.weights.data[c] > 0 or c in self.declared
        ]
        listed.sort()
        shown = [entry[1] for entry in listed]
        array = np.array(shown)
        if repr(array.tolist()) != repr(shown):  # no one dtype holds them
            array = np.array(shown, object)
        order = np.array([entry[2] for entry in listed], np.int64)
        self.order: p_longlong = cython.cast(p_longlong, address_of(order))
        self.shown, self.array, self.order_store, self.visible = shown, array, order, len(shown)
        self.present = len([c for c in range(self.count) if self.weights.data[c] > 0])
        self.version += 1

    def match(self, other: Classes) -> list[Any]:
        """The other's labels as they are spelled here."""
        if not (self.settings.as_text or other.settings.as_text):
            return list(other.labels)
        spellings = {self.folded(label): label for label in self.labels}
        return [
            label if label in self.lookup else spellings.get(self.folded(label), label)
            for label in other.labels
        ]

    def spelled_as_known(self, label: Any) -> Any:
        c = self.find(label)
        return self.labels[c] if c >= 0 else label

    def totals(self) -> dict[Any, float]:
        """The weight learned for each class, without fading."""
        return {self.shown[k]: self.weights.data[self.order[k]] for k in range(self.visible)}

    def totals_by_number(self) -> list[float]:
        return [self.weights.data[c] for c in range(self.count)]

    def columns(self) -> Any:
        return self.order_store

    def state(self) -> ClassesState:
        weights, gains = self.weights.dump(self.count), self.clock.gains.dump(self.count)
        labels, declared = list(self.labels), sorted(self.declared)
        return ClassesState(labels, declared, weights, self.events, self.clock.gain, gains)

    def restore(self, state: ClassesState) -> None:
        self.widen(max(len(state.labels), 1))
        for label in state.labels:
            require(checked_label(label) not in self.lookup, "a class is listed twice")
            self.add(label)
        self.declared = set(state.declared)
        require(max(self.declared, default=-1) < self.count, "a declared class has no label")
        self.weights.load(state.weights, 1, self.count, 0.0, 1e100)
        self.events, clock = state.events, self.clock
        clock.gain = state.gain
        clock.gains.load(state.class_gains, clock.horizons, self.count, 1.0, 1e70)
        for h in range(1, clock.horizons):
            for c in range(self.count):
                clock.set_gain(h, c, clock.gain_of(h, c))
        self.sort()
