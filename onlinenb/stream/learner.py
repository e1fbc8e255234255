"""A model, as a stream teaches it."""

from __future__ import annotations

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.engine import Engine
from onlinenb.core.event import Event
from onlinenb.core.limits import MAX_CLASSES
from onlinenb.core.reading.reader import Reader
from onlinenb.stream.labels import Labels


class Learner:
    """An engine whose classes go by the numbers of `Labels`.

    `names` and `numbers` follow the engine's sorted classes, as its probabilities do. It has a
    `reader` of its own, which lists bad values rather than raise.
    """

    def __init__(self, engine: Engine, labels: Labels) -> None:
        self.engine, self.labels = engine, labels
        self.classes: list[int] = [-1] * MAX_CLASSES  # by label number
        self.number_store = np.zeros(MAX_CLASSES, np.short)
        self.numbers: Any = cython.cast(cython.p_short, address_of(self.number_store))
        self.reader = Reader(engine.schema, problems=[])
        self.reader.numbered |= isinstance(engine.columns, int)
        self.matched = 0
        self.version = -1
        self.follow()

    def follow(self) -> None:
        classes, labels = self.engine.classes, self.labels
        if self.version == classes.version:
            return
        uses, notices = labels.uses, len(labels.notices)
        labels.uses = 1 << 40  # a model's classes are no sign of an id
        try:
            for c in range(self.matched, classes.count):
                self.classes[labels.number(classes.labels[c])] = c
            for k in range(classes.visible):
                self.numbers[k] = labels.number(classes.shown[k])
        finally:
            labels.uses = uses
            del labels.notices[notices:]
        self.names = [labels.names[self.numbers[k]] for k in range(classes.visible)]
        self.matched, self.version = classes.count, classes.version

    def class_of(self, label: Int) -> Int:
        c: Int = self.classes[label]
        if c < 0:
            self.follow()
            c = self.classes[label]
        if c < 0:
            spellings = self.labels.names if self.engine.settings.as_text else self.labels.given
            c = self.classes[label] = self.engine.class_of(spellings[label])
        return c

    def read_quietly(self, features: Any, create: bool) -> Event:
        """Of an event whose problems have been told already."""
        event = self.reader.read(features, create)
        self.reader.problems.clear()
        return event

    def teach(self, event: Event, label: Int, old: Int, age: float) -> None:
        """In place of the `old` label, if it had one, which was learned `age` events ago."""
        c = self.class_of(label)
        if old >= 0:
            self.engine.unlearn(event, self.class_of(old), 1.0, age)
        self.engine.learn(event, c, 1.0)
        if self.reader.is_crowded:  # so that the field gets in when it comes again
            self.engine.drop_fields(self.engine.schema.least_used())
