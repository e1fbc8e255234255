"""The reading rules: what each value becomes, in each kind of field. Every way in comes here."""

from __future__ import annotations

import datetime
import decimal
import numbers
import re
from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import CATEGORY, NUMBER, STRAY, TEXT, Entry
from cython.cimports.onlinenb.core.reading.tokeniser import count_words, tokenise

from onlinenb.core import limits
from onlinenb.core.event import Event
from onlinenb.core.field import Field
from onlinenb.core.reading.bag import Bag
from onlinenb.core.schema import Schema
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import MISSING, as_text, fold, numbered

LARGEST = limits.MAX_NUMBER
NUMERAL = re.compile(r"\s*[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")
NOT_FINITE = f"a number must be finite, not inf, and within ±{limits.MAX_NUMBER:.0e}"
NOT_A_NUMBER = "the argument must be not a string or a container but a number"
MOMENTS = (datetime.date, datetime.time, np.datetime64)


def plain(value: Any) -> Any:
    """Other libraries' scalars and containers as built-in ones."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, MOMENTS):
        return value
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, numbers.Real | decimal.Decimal) and not isinstance(value, int):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    return dict(value) if isinstance(value, Mapping) else value


def as_float(whole: Any) -> float:
    try:
        number: float = whole
    except OverflowError:
        return INFINITY
    return number


def check_depth(depth: Int) -> None:
    if depth > 1 and depth >= limits.MAX_DEPTH:
        raise limits.LimitError(f"objects are nested more than {limits.MAX_DEPTH} deep")


class Rules:
    """A bad value raises. Given a list of `problems`, it is listed there, and counts as missing.

    Whether a value raises never depends on what its field has learned. That is what lets a batch
    be checked before any of it is learned.
    """

    def __init__(self, schema: Schema, problems: Any = None) -> None:
        settings = schema.classes.settings
        self.schema, self.problems = schema, problems
        self.event = Event()
        self.bag = Bag(self.event)
        self.new_fields: dict[Any, Field] = {}
        self.counted: list[tuple[Field, float]] = []  # numbers that go into a shared bag
        self.as_text: bool = settings.as_text
        self.numbered: bool = settings.as_text  # whether the name "3" is an array's column 3
        self.lenient = self.as_text or problems is not None  # whether "1.5" is a number
        self.keep_case: bool = settings.keep_case
        self.binarize = settings.binarize is not None
        self.threshold: float = settings.binarize or 0.0
        self.most_tokens: int = schema.recipe.most_tokens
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
        if found is None and self.numbered:
            name = numbered(name)
            found = self.schema.by_name.get(name)
        if found is not None or not create:
            return found
        if name not in self.new_fields:
            limits.check_name(name)
            is_spare = not self.dry and type(name) is not tuple  # a bag always gets in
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

    def put_fields(self, x: dict[Any, Any], prefix: Any, depth: Int) -> None:
        check_depth(depth)
        if prefix is not None:
            limits.check_name(prefix)
        schema = self.schema
        if len(x) > schema.field_limit:
            raise limits.LimitError(f"the event has more than {schema.field_limit:,} features")
        field: Field
        for name, value in x.items():
            if prefix is not None:
                name = f"{prefix}.{name}"
            if type(value) is dict and name not in schema.kinds:
                self.put_fields(value, name, depth + 1)
            elif value is not None and not (type(value) is float and isnan(value)):
                field = self.field(name, self.create)
                if field is not None:
                    self.put(field, value, depth)
                elif type(value) is not str:
                    self.put_unknown(name, value, depth)

    def put_unknown(self, name: Any, value: Any, depth: int) -> None:
        """A feature that was never learned is no evidence, but its value may still be bad."""
        value = plain(value)
        if self.schema.kinds.get(name) == "ignore":
            return
        if type(value) is dict and name not in self.schema.kinds:
            self.put_fields(value, name, depth + 1)
        elif isinstance(value, int | float) and fabs(as_float(value)) > LARGEST:
            self.refuse(ValueError, name, NOT_FINITE, value)

    def put(self, field: Field, value: Any, depth: Int) -> None:
        if value is None or field.ignored:
            return
        if type(value) is float:
            self.put_number(field, value, value)
        elif type(value) is str:
            self.put_string(field, value)
        elif type(value) is bool and field.inferred:
            self.put_category(field, value, False)
        elif type(value) is int or type(value) is bool:
            self.put_number(field, as_float(value), value)
        else:
            self.put_other(field, plain(value), depth)

    def put_number(self, field: Field, x: float, given: Any) -> None:
        """`given` is the value as it came, or None if it came as a bare float."""
        if not fabs(x) <= LARGEST:
            if not (isnan(x) or field.ignored):
                self.refuse(ValueError, field.name, NOT_FINITE, x if given is None else given)
        elif field.takes_numbers():
            self.entry(field, NUMBER, x).scored = self.is_evidence(field, x)
        elif field.wants_category and (given is None or fabs(x) < 9e15) and not self.as_text:
            self.open(field, CATEGORY, NAN)
            self.bag.append(self.bag.row_of_number(x), 1.0)
        elif field.inferred or field.wants_category or field.kind == "text" or self.as_text:
            if not field.ignored:
                self.put_category(field, x if given is None else given, True)
        elif field.settled:
            self.counted.append((field, x))

    def is_evidence(self, field: Field, x: float) -> bool:
        """A counter or clock is not, unless there is nothing else to go by."""
        return not (field.inferred and field.runs_past(x) and len(self.schema.fields) > 1)

    def put_string(self, field: Field, text: str) -> None:
        if field.wants_number and not self.lenient:
            cause = "the argument must be not a string but a number"
            self.refuse(TypeError, field.name, cause, text)
        elif field.wants_number or (field.inferred and field.numbers >= field.strings):
            if text.strip().lower() in MISSING:
                return
            is_numeral = (self.lenient or field.numbers) and NUMERAL.fullmatch(text)
            if field.inferred and text.isdigit() and field.has_codes(text):
                self.put_category(field, text, False)
            elif is_numeral and (field.wants_number or fabs(float(text)) <= LARGEST):
                self.put_number(field, float(text), text)
            elif field.wants_number or (field.numbers >= 5 and field.numbers > 4 * field.strings):
                if self.problems is not None or field.wants_number:
                    self.refuse(ValueError, field.name, "expected a number", text)
                if field.inferred:  # enough of these, and it is not numeric
                    self.entry(field, STRAY, 1.0).scored = False
            else:
                self.put_category(field, text, False)
        elif text or not (field.inferred or self.lenient):
            self.put_category(field, text, False)

    def put_category(self, field: Field, value: Any, is_code: bool) -> None:
        """Or text: an inferred field may be learning both. A code is a number among strings."""
        is_text = field.settled or field.text is not None
        is_huge = field.inferred and type(value) is int and abs(value) >= 1 << 63
        if type(value) is not str and (self.as_text or is_text or is_huge):
            value = as_text(value)
        words = NAN
        if field.inferred:
            words = 0.0 if is_code else count_words(value) if type(value) is str else 1.0
        if is_text:
            self.open(field, TEXT, words)
            self.put_text(value)
        if field.settled:
            return
        if self.as_text:
            value = self.folded(field, value)
        self.open(field, CATEGORY, NAN if is_text else words)
        self.event.entries[self.bag.entry].scored = not is_text
        try:
            self.bag.append(self.bag.row_of(value), 1.0)
        except (TypeError, ValueError):
            if type(value) is str:  # it has half a surrogate pair, which text takes too
                self.bag.append(self.bag.row_of(value.encode(errors="replace").decode()), 1.0)
            else:
                self.refuse(ValueError, field.name, "this cannot be stored as a category", value)

    def folded(self, field: Field, text: str) -> str:
        if field.spellings is None or len(field.spellings) > 1024:
            field.spellings, field.first_spellings = {}, {}
        key: str | None = field.spellings.get(text)
        if key is None:
            key = fold(text, self.keep_case)
            if len(text) < 100:
                field.spellings[text] = key
                first = field.first_spellings.setdefault(key, text)
                is_other = first.strip() != text.strip() and field.text is None
                if is_other and self.problems is not None:
                    joined = f"field {field.name!r}: {text!r} is taken as {first!r}"
                    self.problems.append(("spelling", joined))
        return key

    def put_other(self, field: Field, value: Any, depth: Int) -> None:
        if value is None or type(value) in (str, float, int, bool):
            self.put(field, value, depth)
        elif isinstance(value, int):
            self.put(field, int(value), depth)
        elif type(value) is dict and field.kind in TEXT_KINDS:
            self.open(field, TEXT, NAN)
            self.put_counts(value, depth + 1)
        elif type(value) is dict and field.name not in self.schema.kinds:
            self.put_fields(value, field.name, depth + 1)
        elif isinstance(value, MOMENTS) and field.inferred:
            return
        elif isinstance(value, tuple) and field.wants_category:
            self.put_category(field, value, False)
        elif (
            isinstance(value, list | tuple | set | frozenset)
            and (field.inferred or field.settled)
            and all(isinstance(token, str) for token in value)
        ):
            if value:  # so many words make it text from now on
                self.open(field, TEXT, 1e15 if field.settled or field.text else INFINITY)
                self.put_tokens(value)
        else:
            cause = "the argument must be a string or a number"
            if field.wants_number:
                cause = NOT_A_NUMBER
            elif not field.wants_category:
                cause = "the argument must be a string, a number or a list of strings"
            self.refuse(TypeError, field.name, cause, value)

    def put_text(self, text: str) -> None:
        if not self.dry:
            tokenise(text, self.bag)

    def put_tokens(self, tokens: Any) -> None:
        for token in sorted(tokens, key=repr) if isinstance(tokens, set | frozenset) else tokens:
            if token is not None:
                self.put_count(token, 1.0 + max(self.threshold, 0.0))

    def token_named(self, name: Any) -> Any:
        """The token that a key or a column's name stands for, or None if it is ignored."""
        if self.numbered and type(name) is str and name.isdecimal():
            name = numbered(name)
        return None if self.schema.kinds and self.schema.kinds.get(name) == "ignore" else name

    def put_counts(self, counts: dict[Any, Any], depth: Int) -> None:
        """In events from the command line, a field may hold text rather than a count."""
        check_depth(depth)
        for name, count in counts.items():
            token = self.token_named(name)
            if type(count) is not int and type(count) is not float and type(count) is not str:
                count = plain(count)
            if count is None or (token is None and name is not None):
                continue
            if isinstance(count, int | float):
                self.put_count(token, as_float(count))
            elif self.lenient and type(count) is str:
                self.put_text(count)
            elif self.lenient and type(count) is dict:
                limits.check_name(token)
                self.put_counts({f"{token}.{k}": v for k, v in count.items()}, depth + 1)
            elif self.lenient and type(count) is list and all(type(word) is str for word in count):
                self.put_tokens(count)
            else:
                self.refuse(TypeError, token, NOT_A_NUMBER, count)

    def put_count(self, token: Any, count: float) -> None:
        if fabs(count) > LARGEST:
            self.refuse(ValueError, token, "a count must be finite, not inf", count)
        elif count < 0 and not self.binarize:
            self.refuse(ValueError, token, "Negative values in data cannot be counts", count)
        elif count > self.threshold:
            try:
                self.bag.put(self.bag.row_of(token), count)
            except (TypeError, ValueError):
                self.refuse(TypeError, token, "a token must be a string, number or tuple", token)
