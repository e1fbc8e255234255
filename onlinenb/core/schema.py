"""A model's fields."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cython
from cython import Py_ssize_t as Int
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.onlinenb.core.event import STRAY, Entry
from cython.cimports.onlinenb.core.facets import PRESENCE
from cython.cimports.onlinenb.core.reading.bag import commit_tokens

from onlinenb.core.budget import Budget
from onlinenb.core.channel import Channel, prune
from onlinenb.core.classes import Classes
from onlinenb.core.event import Event
from onlinenb.core.facets import KINDS, facet_in
from onlinenb.core.field import Field
from onlinenb.core.limits import MAX_FEATURES, MAX_INFERRED_FEATURES, LimitError
from onlinenb.core.making_way import Losses
from onlinenb.core.merger import Merger
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import restored, storable
from onlinenb.core.state import FieldState, require


class Recipe(NamedTuple):
    """How an engine learns a feature."""

    likelihoods: Callable[[str, Classes], list[Any]]
    """For a channel of this kind."""
    most_tokens: int = 1 << 31
    """Distinct ones that are read of a text."""
    has_facets: bool = False
    """Whether it takes a text's pairs and pieces, and finds other facets for itself."""


def bag_name(kind: str | None) -> tuple[str, str | None]:
    """The name of the field in which features are tokens and their values are counts."""
    return ("tokens", kind)


class Schema:
    """`changes` lists what has happened to channels, for whoever holds them or their rows:
    (channel, True) when it is new, (channel, False) when it is gone, and (channel, each row's new
    number or -1) when it was pruned. The engine empties the list.
    """

    def __init__(self, classes: Classes, recipe: Recipe) -> None:
        settings = classes.settings
        self.classes, self.recipe = classes, recipe
        self.kinds: dict[Any, str] = settings.kinds or {}
        self.ignored: tuple[Any, set[str]] = None, set()
        self.default_kind = None if settings.infers_kinds else settings.model
        self.field_limit = MAX_INFERRED_FEATURES if settings.infers_kinds else MAX_FEATURES
        self.fields: list[Field] = []
        self.optional: list[tuple[Field, Field]] = []  # with the facet of whether it is there
        self.by_name: dict[Any, Field] = {}
        self.changes: list[tuple[Channel, Any]] = []
        self.budget, self.losses, self.load = classes.budget, Losses(), 0
        self.version = 0  # changes whenever the same input might be read otherwise
        self.layout = 0  # changes whenever the fields are renumbered, or gain a facet
        self.share_out()

    def share_out(self) -> None:
        """The classes or the bounds have changed. Surplus values go at the next `bound`."""
        settings = self.classes.settings
        self.budget.share_out(settings, self.classes.count)
        self.budget.hold(len(self.fields))
        self.budget.spent = self.budget.values + 1  # so that it is counted afresh
        self.max_values: int = settings.max_values
        self.max_fields: int = min(self.field_limit, self.budget.fields)

    def find(self, name: Any) -> Field | None:
        return self.by_name.get(name)

    def is_ignored(self, name: Any) -> bool:
        """In any letter case, as the command line matches a table's columns."""
        if self.ignored[0] is not self.kinds:
            names = {str(n).casefold() for n, kind in self.kinds.items() if kind == "ignore"}
            self.ignored = self.kinds, names if self.classes.settings.as_text else set()
        return type(name) is str and name.casefold() in self.ignored[1]

    def new_field(self, name: Any) -> Field:
        """One that is not yet the model's."""
        kind = self.kinds.get(name, self.default_kind)
        if isinstance(name, tuple) and name in [bag_name(kind) for kind in TEXT_KINDS]:
            kind = name[1]
        elif facet_in(name) >= 0:
            kind = KINDS[name[2]]
        name = name if type(name) is str and name.isascii() else storable(name, "a feature's name")
        return Field(name, kind, self.classes, self.recipe, self.changes)

    def register(self, field: Field) -> None:
        if field.facet >= 0:
            owner: Field = self.by_name.get(field.name[1])  # type: ignore[assignment]
            require(owner, "a part of the model belongs to no feature")
            owner.facets |= 1 << field.facet
            self.optional += [(owner, field)] * (field.facet == PRESENCE)
            self.layout += 1
        field.index = len(self.fields)
        self.fields.append(field)
        self.by_name[field.name] = field
        self.budget.hold(len(self.fields))

    def field(self, name: Any) -> Field:
        """The field of this name, a new one if need be."""
        if name not in self.by_name:
            self.register(self.new_field(name))
        return self.by_name[name]

    def has_room(self, new: int) -> bool:
        return len(self.fields) + new <= self.max_fields

    def field_bound(self) -> str:
        """What sets `max_fields`."""
        is_limit = self.max_fields == self.field_limit
        return f"the limit of {self.field_limit:,}" if is_limit else "model_mb"

    def check_limit(self, count: int, last: Any) -> None:
        if count > self.field_limit:
            raise LimitError(
                f"feature {last!r:.60} would make more than {self.field_limit:,} features; "
                "are values being used as names?"
            )

    def check_room(self, names: Any, classes: int) -> None:
        """For these distinct names, all at once, with this many classes."""
        budget: Budget = Budget(self.classes.settings, classes)
        if len(self.fields) + len(names) > min(self.field_limit, budget.fields):
            new = [name for name in names if name not in self.by_name]
            count = len(self.fields) + len(new)
            self.check_limit(count, new[-1] if new else None)
            if count > budget.fields:
                raise LimitError(
                    f"{count:,} features with {classes:,} classes do not fit in model_mb="
                    f"{self.classes.settings.model_mb:g}; raise it"
                )

    def close_up(self, gone: set[Field]) -> list[int]:
        """Remove fields whose channels have been let go. Gives each field's new number, or -1."""
        field: Field
        channel: Channel
        fields, self.fields, self.by_name, self.optional = self.fields, [], {}, []
        for field in fields:
            field.index, field.facets = -1, 0
            if field not in gone:
                self.register(field)
                for channel in field.channels():
                    channel.field = field.index
        self.layout += 1
        self.version += 1
        self.share_out()
        return [field.index for field in fields]

    def field_of(self, event: Event, entry: cython.pointer[Entry]) -> Field:
        return self.fields[entry.field] if entry.field >= 0 else event.new_fields[-1 - entry.field]  # type: ignore[no-any-return]

    def channel_of(self, entry: cython.pointer[Entry]) -> Any:
        """None if nothing has been learned of it."""
        if entry.field < 0:
            return None
        return cython.cast(Field, self.fields[entry.field]).channel(entry.role)

    def commit(self, event: Event) -> None:
        """Take in the event's new fields, channels and tokens: it is about to be learned."""
        field: Field
        self.version += 1
        if event.is_known:
            return
        for field in event.new_fields or ():
            self.register(field)
        for i in range(event.size):
            entry = event.entries + i
            field = self.field_of(event, entry)
            entry.field = field.index
            if entry.role != STRAY:
                channel: Channel = field.opened(entry.role, None)
                if entry.size:
                    self.charge(channel, -1)
                    commit_tokens(event, entry, channel.vocabulary)
                    self.charge(channel, 1)
        event.is_known, event.new_fields = True, None

    def charge(self, channel: Channel, sign: Int) -> cython.void:
        """With -1 before its vocabulary grows, and with 1 after."""
        if channel.vocabulary is not None:
            self.load += sign * channel.vocabulary.load
            self.budget.spent += sign * channel.vocabulary.memory()

    def can_take(self, values: Int) -> bool:
        """Whether so many new numbers could be tokens or categories without any pruning."""
        if self.is_over():
            self.recount([c for c in self.channels() if c.vocabulary is not None])
        size = values * (64 + 9 * self.classes.width)
        return (
            self.load + values <= self.max_values and self.budget.spent + size <= self.budget.values
        )

    def settle(self, event: Event) -> None:
        """The event has been learned: let it bear on its fields' kinds, and stay within bounds."""
        reviewed, fields = False, self.fields
        for i in range(event.size if self.default_kind is None else 0):
            field = PyList_GET_ITEM(fields, event.entries[i].field)
            if cython.cast(Field, field).tally(event.entries + i):
                cython.cast(Field, field).review()
                reviewed = True
        if reviewed or self.is_over():
            self.bound()

    def bound(self) -> None:
        """Keep the values within both bounds. Packing their tables is tried before pruning."""
        budget, channels = self.budget, [c for c in self.channels() if c.vocabulary is not None]
        self.version += 1
        self.recount(channels)
        if budget.spent > budget.values:
            for channel in channels:
                for likelihood in channel.likelihoods:
                    likelihood.cells.pack()
            self.recount(channels)
        if self.is_over():
            bound = "max_values" if self.load > self.max_values else "model_mb"
            load = max(1, self.max_values - self.max_values // 5)
            self.losses.add(
                "values", prune(channels, load, 0.8 * budget.values, self.changes), bound
            )
            self.recount(channels)

    def recount(self, channels: list[Channel]) -> None:
        for channel in channels:
            channel.align()
        self.load = sum([channel.vocabulary.load for channel in channels])
        self.budget.spent = sum([channel.memory() for channel in channels])

    def is_over(self) -> bool:
        """Whether `bound` may have work to do."""
        return self.load > self.max_values or self.budget.spent > self.budget.values

    def channels(self) -> list[Channel]:
        return [channel for field in self.fields for channel in field.channels()]

    def channel_at(self, field: Int, role: Int) -> Channel:
        """As a stored state names it."""
        known = 0 <= field < len(self.fields) and 0 <= role < STRAY
        channel: Channel = cython.cast(Field, self.fields[field]).channel(role) if known else None  # type: ignore[assignment]
        require(channel, "a part of the model belongs to no feature")
        return channel

    def merge(self, other: Schema, merger: Merger) -> None:
        field: Field
        for field in other.fields:
            owner = self.by_name.get(field.name[1]) if field.facet >= 0 else field
            is_orphan = owner is None or (owner is not field and owner.kind == "ignore")
            if field.name not in self.by_name and (is_orphan or not self.has_room(1)):
                continue
            ours = self.field(field.name)
            if ours.kind == field.kind:
                ours.merge(field, merger)

    def state(self) -> list[FieldState]:
        return [field.state() for field in self.fields]

    def restore(self, state: list[FieldState]) -> None:
        require(len(state) <= self.field_limit, "there are too many features")
        for saved in state:
            name = saved.name if type(saved.name) is str else restored(saved.name)
            require(name not in self.by_name, "a feature is listed twice")
            self.field(name).restore(saved)
