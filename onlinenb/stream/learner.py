"""A model, as a stream teaches it."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.engine import Engine
from onlinenb.core.event import Event
from onlinenb.core.limits import MAX_CLASSES, MAX_LABELS
from onlinenb.core.reading.reader import Reader
from onlinenb.stream.labels import Labels


class Learner:
    """An engine whose classes go by the numbers of `Labels`.

    `names` and `numbers` follow the engine's sorted classes, as its probabilities do. It has a
    `reader` of its own, which lists bad values rather than raise.
    """

    def __init__(self, engine: Engine, labels: Labels) -> None:
        self.engine, self.labels = engine, labels
        self.classes: list[int] = []  # by label number
        self.number_store = np.zeros(2 * MAX_CLASSES, np.short)
        self.numbers: Any = cython.cast(cython.p_short, address_of(self.number_store))
        self.by_class: Any = self.numbers + cython.cast(Int, MAX_CLASSES)
        self.reader = Reader(engine.schema, problems=[])
        self.reader.numbered |= isinstance(engine.columns, int)
        self.matched = 0
        self.version = self.layout = -1
        engine.schema.losses.listens = True
        self.follow()

    def follow(self) -> None:
        classes, labels = self.engine.classes, self.labels
        if self.version == classes.version and self.matched == classes.count:
            return
        if self.layout != classes.layout:
            self.classes, self.matched, self.layout = [-1] * MAX_LABELS, 0, classes.layout
        for c in range(self.matched, classes.count):
            self.by_class[c] = labels.known_number(classes.labels[c])
            self.classes[self.by_class[c]] = c
        for k in range(classes.visible):
            self.numbers[k] = self.by_class[classes.order[k]]
        self.names = [labels.names[self.numbers[k]] for k in range(classes.visible)]
        self.matched, self.version = classes.count, classes.version

    def find(self, label: Int) -> Int:
        """The label's class, or -1."""
        self.follow()
        c: Int = self.classes[label]
        return c

    def spelling(self, label: Int) -> Any:
        return (self.labels.names if self.engine.settings.as_text else self.labels.given)[label]

    def class_of(self, label: Int) -> Int:
        c = self.find(label)
        return c if c >= 0 else self.engine.class_of(self.spelling(label))

    def read_quietly(self, features: Any, create: bool) -> Event:
        """Of an event whose problems have been told already."""
        event = self.reader.read(features, create)
        self.reader.problems.clear()
        return event

    def teach(self, event: Event, label: Int, old: Int, age: float) -> None:
        """In place of the `old` label, if it had one, which was learned `age` events ago."""
        c = self.class_of(label)
        if old >= 0 and self.find(old) >= 0:  # or its class has made way
            self.engine.unlearn(event, self.find(old), 1.0, age)
        self.engine.learn(event, c, 1.0)

    def unteach(self, features: Any, label: Int, age: float) -> None:
        if self.find(label) >= 0:
            self.engine.unlearn(self.read_quietly(features, True), self.find(label), 1.0, age)

    def erase_traces(self, features: Any) -> None:
        """Of an event that a former model learned. This one may have too, as an export would: it
        has if its sample has the event, or if a class has all its values and one is rare."""
        engine = self.engine
        event = self.read_quietly(features, True)
        has_rare: cython.bint = self.has_rare_token(event)
        for c in range(engine.classes.count):
            is_held = engine.classes.weights.data[c] > 0 and engine.lacks(event, c, 1.0) < 0
            if is_held and (has_rare or engine.has_in_sample(event, c)):
                engine.unlearn(event, c, 1.0, 0.0)
                return

    def has_rare_token(self, event: Event) -> bool:
        classes = self.engine.classes
        rare = 1.001 * min(max(classes.events / 100, 1.0), 8.0) * classes.clock.gain
        for i in range(event.size):
            entry = event.entries + i
            channel: Channel = self.engine.schema.channel_of(entry)
            for k in range(entry.start, entry.start + entry.size * (channel is not None)):
                total = 0.0
                for c in range(classes.count * (0 <= event.rows[k] < channel.first.cells.rows)):
                    total += channel.first.cells.at(event.rows[k], c)
                if 0 < total <= rare * event.counts[k]:
                    return True
        return False
