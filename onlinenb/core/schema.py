"""A model's fields, and which of their channels the event at hand has filled."""

from __future__ import annotations

from typing import Any

from cython import Py_ssize_t as Int

from onlinenb.core.channel import Channel, prune
from onlinenb.core.classes import Classes
from onlinenb.core.field import Field
from onlinenb.core.limits import MAX_FEATURES, MAX_INFERRED_FEATURES, LimitError
from onlinenb.core.merger import Merger
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import numbered, restored, storable


def bag_name(kind: str | None) -> tuple[str, str | None]:
    """The name of the field in which features are tokens and their values are counts."""
    return ("tokens", kind)


class Schema:
    """Fields past the first `kept` are provisional: `commit` keeps them and `begin` drops them."""

    def __init__(self, classes: Classes) -> None:
        settings = classes.settings
        self.classes = classes
        self.kinds: dict[Any, str] = settings.kinds or {}
        self.default_kind = None if settings.infers_kinds else settings.model
        self.max_fields = MAX_INFERRED_FEATURES if settings.infers_kinds else MAX_FEATURES
        self.max_values: int = settings.max_values
        self.fields: list[Field] = []
        self.by_name: dict[Any, Field] = {}
        self.kept = self.load = self.stamp = 0
        self.layout = 0  # changes whenever `active` does
        self.active: list[Channel] = []  # the first `size` are the event's
        self.noted: list[Field] = []  # the first `noted_size` have a value to tally
        self.size = self.noted_size = 0
        self.has_presence = self.has_vocabulary = False
        self.numbered: bool = settings.as_text
        self.recent_names: list[Any] = []
        self.recent_fields: list[Field] = []

    def begin(self) -> None:
        if len(self.fields) > self.kept:
            for field in self.fields[self.kept :]:
                del self.by_name[field.name]
            del self.fields[self.kept :]
            self.recent_names, self.recent_fields = [], []
        self.next_event()

    def next_event(self) -> None:
        self.stamp += 1
        self.layout += 1
        self.size = self.noted_size = 0
        self.has_presence = self.has_vocabulary = False

    def field(self, name: Any, create: bool) -> Any:
        """The field of this name, or None if there is none and `create` is false."""
        found = self.by_name.get(name)
        if found is None and self.numbered:
            name = numbered(name)
            found = self.by_name.get(name)
        if found is None and create:
            if len(self.fields) >= self.max_fields:
                raise LimitError(
                    f"feature {name!r:.60} would make more than {self.max_fields:,} features; "
                    "are values being used as names?"
                )
            found = self.new_field(storable(name, "a feature's name"))
            self.fields.append(found)
            self.by_name[name] = found
        return found

    def new_field(self, name: Any) -> Field:
        kind = self.kinds.get(name, self.default_kind)
        if isinstance(name, tuple) and name in [bag_name(kind) for kind in TEXT_KINDS]:
            kind = name[1]
        return Field(name, kind, self.classes)

    def field_at(self, position: Int, name: Any, create: bool) -> Any:
        """As `field`, but with no lookup when events keep their names in the same order."""
        if position < len(self.recent_names) and self.recent_names[position] is name:
            return self.recent_fields[position]
        found = self.field(name, create)
        if found is not None and position < len(self.recent_names):
            self.recent_names[position], self.recent_fields[position] = name, found
        elif found is not None and position == len(self.recent_names):
            self.recent_names.append(name)
            self.recent_fields.append(found)
        return found

    def activate(self, channel: Channel) -> Channel:
        if channel.stamp != self.stamp:
            channel.stamp = self.stamp
            channel.scored = True
            if channel.vocabulary is not None:
                channel.clear()
                self.has_vocabulary = True
                self.has_presence = self.has_presence or channel.presence
            if self.size == len(self.active):
                self.active.append(channel)
            elif self.active[self.size] is not channel:
                self.active[self.size] = channel
            self.size += 1
        return channel

    def note(self, field: Field, number: float, words: float) -> None:
        field.read_number, field.read_words = number, words
        if self.noted_size == len(self.noted):
            self.noted.append(field)
        elif self.noted[self.noted_size] is not field:
            self.noted[self.noted_size] = field
        self.noted_size += 1

    def finish(self) -> None:
        """The event has been read."""
        channel: Channel
        for i in range(self.size if self.has_presence else 0):
            channel = self.active[i]
            for k in range(channel.size if channel.presence else 0):
                channel.counts[k] = 1.0

    def commit(self) -> None:
        """The event is about to be learned."""
        channel: Channel
        self.kept = len(self.fields)
        for i in range(self.size if self.has_vocabulary else 0):
            channel = self.active[i]
            self.load += channel.commit()

    def settle(self) -> None:
        """The event has been learned."""
        field: Field
        reviewed = False
        for i in range(self.noted_size):
            field = self.noted[i]
            if field.tally():
                field.review()
                reviewed = True
        if reviewed or self.load > self.max_values:
            self.bound()

    def bound(self) -> None:
        self.load = sum([channel.load for channel in self.channels()])
        if self.load > self.max_values:
            prune(self.channels(), max(1, self.max_values - self.max_values // 5))
            self.load = sum([channel.load for channel in self.channels()])

    def channels(self) -> list[Channel]:
        return [channel for field in self.fields for channel in field.channels()]

    def find(self, name: Any) -> Field | None:
        return self.field(name, False)  # type: ignore[no-any-return]

    def knows_only_others(self, names: Any) -> bool:
        """Whether features or tokens have been learned, and none has one of these names."""
        self.begin()
        bags = [c for c in self.channels() if c.name == bag_name(c.kind)]
        if any([self.find(name) for name in names] + [c.find(names).max() >= 0 for c in bags]):
            return False
        return len(self.fields) > len(bags) or any(bag.known for bag in bags)

    def check_room(self, names: Any) -> None:
        self.begin()
        if len(self.fields) + len(names) > self.max_fields:
            for name in names:
                self.field(name, True)
            self.begin()

    def merge(self, other: Schema, merger: Merger) -> None:
        self.begin()
        for field in other.fields[: other.kept]:
            ours = self.field(field.name, True)
            if ours.kind == field.kind:
                ours.merge(field, merger)
        self.kept = len(self.fields)
        self.bound()

    def state(self) -> list[Any]:
        self.begin()
        return [field.state() for field in self.fields]

    def restore(self, state: list[Any]) -> None:
        for saved in state:
            if self.find(restored(saved[0])) is not None:
                raise ValueError("a feature is listed twice")
            self.field(restored(saved[0]), True).restore(saved)
        self.kept = len(self.fields)
        self.bound()
