"""Where a value goes: its field, and its entry in the event."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import NAN
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import CATEGORY, Entry
from cython.cimports.onlinenb.core.facets import FACETS

from onlinenb.core import limits
from onlinenb.core.event import Event
from onlinenb.core.facets import facet_name
from onlinenb.core.field import Field
from onlinenb.core.reading.bag import Bag
from onlinenb.core.schema import Schema
from onlinenb.core.spelling import numbered


class Entries:
    """A bad value raises. Given a list of `problems`, it is listed there and counts as missing."""

    def __init__(self, schema: Schema, problems: Any = None) -> None:
        settings = schema.classes.settings
        self.schema, self.problems = schema, problems
        self.event = Event()
        self.bag = Bag(self.event)
        self.new_fields: dict[Any, Field] = {}
        self.counted: list[tuple[Field, float]] = []  # numbers that go into a shared bag
        self.as_text: bool = settings.as_text
        self.numbered: bool = settings.as_text  # whether the name "3" is an array's column 3
        self.lenient = (
            self.as_text or problems is not None
        )  # whether "1.5" is a number in any field
        self.keep_case: bool = settings.keep_case
        self.binarize = settings.binarize is not None
        self.threshold: float = settings.binarize or 0.0
        self.most_tokens: int = schema.recipe.most_tokens
        self.has_facets: bool = schema.recipe.has_facets
        self.create = False  # whether fields that the model does not know are read too
        self.dry = False  # whether the values are only being checked

    def refuse(self, error: type[Exception], name: Any, cause: str, value: Any) -> None:
        shown = "a huge integer" if isinstance(value, int) and abs(value) > 1e300 else repr(value)
        if self.problems is None:
            raise error(f"feature {name!r:.60}: {cause}; got {shown:.60}")
        self.problems.append(("value", f"field {name!r:.60}: {cause}; got {shown:.60}"))

    def field(self, name: Any, create: bool) -> Any:
        """None if there is none of this name, and none is to be made."""
        found = self.schema.by_name.get(name)
        if found is None and self.lenient and self.schema.kinds and self.schema.is_ignored(name):
            return None
        if found is None and self.numbered:
            name = numbered(name)
            found = self.schema.by_name.get(name)
        if found is not None or not create:
            return found
        if name not in self.new_fields:
            limits.check_name(name)
            is_spare = not self.dry and type(name) is not tuple  # a bag or a facet always gets in
            if is_spare and not self.schema.has_room(len(self.new_fields) + 1):
                if self.problems is not None and not self.event.is_crowded:
                    full = f"the model has all its {self.schema.max_fields:,} fields"
                    self.problems.append(("limit", f"{full}, so {name!r:.60} is passed over"))
                self.event.is_crowded = True
                return None
            field: Field = self.schema.new_field(name)
            field.index = -1 - len(self.new_fields)
            self.new_fields[name] = field
        return self.new_fields[name]

    def entry(self, field: Field, role: Int, number: float) -> cython.pointer[Entry]:
        """A name that comes twice, as "a.b" can, keeps its later value."""
        event = self.event
        if field.channel(role) is None:
            event.is_known = False
        for place in range(field.place, min(field.place + 2, event.size)):
            entry = event.entries + place
            if entry.field == field.index and entry.role == role:
                entry.number = number
                return entry  # type: ignore[no-any-return]
        if not (field.place < event.size and event.entries[field.place].field == field.index):
            field.place = event.size
        return event.add(field.index, role, number)

    def open(self, field: Field, role: Int, words: float) -> None:
        """Tokens go into this field from now on."""
        channel: Channel = field.channel(role)
        vocabulary = None if channel is None else channel.vocabulary
        most: Int = self.most_tokens if field.inferred or field.kind == "text" else 1 << 30
        if self.problems is not None:  # one record of a stream must not overrun the budget
            most = min(most, max(self.schema.budget.values // 1024, 1024) - self.event.tokens)
        self.bag.open(self.entry(field, role, words), vocabulary, most)

    def facet(self, owner: Field, facet: Int, create: bool) -> Any:
        """Its field, or None."""
        if not (create or owner.has(facet)):
            return None
        if owner.facet_names is None:
            owner.facet_names = [facet_name(owner.name, k) for k in range(FACETS)]
        return self.field(owner.facet_names[facet], create)

    def put_token(self, field: Field | None, token: Any) -> None:
        """A facet's one category."""
        if field is not None:
            self.open(field, CATEGORY, NAN)
            self.bag.append(self.bag.row_of(token), 1.0)
