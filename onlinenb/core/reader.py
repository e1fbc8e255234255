"""The validating boundary: Python values in, filled channels out. Reading learns nothing."""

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
from cython.cimports.onlinenb.core.tokeniser import count_words, tokenise

from onlinenb.core import limits
from onlinenb.core.channel import Channel
from onlinenb.core.field import Field
from onlinenb.core.schema import Schema, bag_name
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.shape import Numbers, Shape
from onlinenb.core.spelling import MISSING, as_text, fold, numbered

LARGEST = cython.declare(cython.double, limits.MAX_NUMBER)
NUMERAL = re.compile(r"\s*[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")
NOT_FINITE = f"a number must be finite, not inf, and within ±{limits.MAX_NUMBER:.0e}"
MOMENTS = (datetime.date, datetime.time, np.datetime64)


@cython.cfunc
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


@cython.cfunc
def are_numbers(x: dict[Any, Any]) -> cython.bint:
    for value in x.values():  # noqa: SIM110 - a generator would not compile to a loop
        if type(value) is not float and type(value) is not int:
            return False
    return True


@cython.cfunc
def as_float(whole: Any) -> float:
    try:
        number: float = whole
    except OverflowError:
        return INFINITY
    return number


class Reader:
    """A bad value raises, unless `problems` is a list: then it is listed, and counts as missing."""

    def __init__(self, schema: Schema) -> None:
        settings = schema.classes.settings
        self.schema = schema
        self.shape = Shape(schema)
        self.problems: Any = None
        self.bag_kind = settings.model if settings.model in TEXT_KINDS else None
        self.as_text: bool = settings.as_text
        self.keep_case: bool = settings.keep_case
        self.binarize = settings.binarize is not None
        self.threshold: float = settings.binarize or 0.0
        self.create = False
        self.dry = False  # only check the values
        self.last_text: Any = None
        self.last_stamp = -1

    def read(self, x: Any, create: bool) -> None:
        """Without `create`, features that the model does not know are passed over."""
        if x is self.last_text and self.last_stamp == self.schema.stamp:
            return  # predicted a moment ago, and about to be learned
        if type(x) is Numbers:
            if self.shape.fill_numbers(x):
                return
            if self.bag_kind is None:
                self.read_numbers(x, create)
                return
            x = x.as_dict()
        elif type(x) is dict and self.shape.fill(x):
            return
        self.begin(create)
        self.fill(x)
        self.schema.finish()
        if type(x) is dict and not self.schema.has_vocabulary and are_numbers(x):
            self.shape.remember(len(x))

    def read_numbers(self, x: Numbers, create: bool) -> None:
        self.begin(create)
        for j in range(len(x.names)):
            if not isnan(x.values[j]):
                field: Field = self.schema.field_at(j, x.names[j], create)
                if field is not None:
                    self.put_number(field, x.values[j], None)
        self.schema.finish()
        self.shape.remember(len(x.names))
        if isinstance(x, str):
            self.last_text, self.last_stamp = x, self.schema.stamp

    def begin(self, create: bool) -> None:
        self.schema.begin()
        self.create = create

    def fill(self, x: Any) -> None:
        if type(x) is not dict and type(x) is not str:
            x = plain(x)
        if self.bag_kind is None:
            if type(x) is not dict:
                raise TypeError(
                    f"x must be a mapping from feature name to value; got {x!r:.60}. "
                    "For text, give {'text': ...}"
                )
            self.fill_fields(x, None, 0)
        elif type(x) is str:
            self.put_text(self.bag(self.bag_kind), x)
        elif type(x) is dict:
            self.put_counts(self.bag(self.bag_kind), x, 0)
        elif x is None or (type(x) is float and isnan(x)):
            self.bag(self.bag_kind)
        elif isinstance(x, list | tuple | set | frozenset):
            self.put_tokens(self.bag(self.bag_kind), x)
        else:
            raise TypeError(f"x must be a string, a list of tokens or their counts; got {x!r:.60}")

    def refuse(self, error: type[Exception], name: Any, cause: str, value: Any) -> None:
        shown = "a huge integer" if isinstance(value, int) and abs(value) > 1e300 else repr(value)
        if self.problems is None:
            raise error(f"feature {name!r:.60}: {cause}; got {shown:.60}")
        self.problems.append(("value", f"field {name!r:.60}: {cause}; got {shown:.60}"))

    def fill_fields(self, x: dict[Any, Any], prefix: Any, depth: Int) -> None:
        check_depth(depth)
        schema = self.schema
        if len(x) > schema.max_fields:
            raise limits.LimitError(f"the event has more than {schema.max_fields:,} features")
        position: Int = 0
        field: Field
        for name, value in x.items():
            if prefix is not None:
                name = f"{prefix}.{name}"
            if type(value) is dict and name not in schema.kinds:
                self.fill_fields(value, name, depth + 1)
                continue
            if prefix is None:
                field = schema.field_at(position, name, self.create and value is not None)
                position += 1
            else:
                field = schema.field(name, self.create and value is not None)
            if field is None:
                if value is not None and type(value) is not str:  # it could still be a bad value
                    self.put_unknown(name, value, depth)
            elif type(value) is float:
                self.put_number(field, value, value)
            else:
                self.put(field, value, depth)

    def put_unknown(self, name: Any, value: Any, depth: int) -> None:
        """A feature that was never learned is no evidence, but its value may still be bad."""
        value = plain(value)
        if self.schema.kinds.get(name) == "ignore":
            return
        if type(value) is dict and name not in self.schema.kinds:
            self.fill_fields(value, name, depth + 1)
        elif isinstance(value, int | float) and fabs(as_float(value)) > LARGEST:
            self.refuse(ValueError, name, NOT_FINITE, value)

    def put(self, field: Field, value: Any, depth: Int) -> None:
        if value is None or field.ignored:
            return
        if type(value) is str:
            self.put_string(field, value)
        elif type(value) is float:
            self.put_number(field, value, value)
        elif type(value) is int:
            self.put_number(field, as_float(value), value)
        elif type(value) is bool and field.inferred:
            self.put_category(field, value)
        elif type(value) is bool:
            self.put_number(field, as_float(value), value)
        else:
            self.put_other(field, plain(value), depth)

    def put_number(self, field: Field, x: float, given: Any) -> None:
        """`given` is the value as it came, or None if it came as a bare float."""
        if not fabs(x) <= LARGEST:
            if not (isnan(x) or field.ignored):
                self.refuse(ValueError, field.name, NOT_FINITE, x if given is None else given)
        elif field.wants_number:
            self.schema.activate(field.numbers_channel()).number = x
        elif field.inferred and field.numbers + 1 >= field.strings:
            channel = self.schema.activate(field.numbers_channel())
            channel.number = x
            channel.scored = not (field.runs_past(x) and self.schema.kept > 1)
            self.schema.note(field, x, 0.0)
        elif field.inferred:  # a code among other codes
            self.put_category(field, x if given is None else given)
            field.read_number, field.read_words = NAN, 0.0
        elif field.wants_category or (field.settled and (self.as_text or field.kind == "text")):
            self.put_category(field, x if given is None else given)
        elif field.settled:
            self.put_count(self.bag(field.kind), field.name, x)

    def put_string(self, field: Field, text: str) -> None:
        lenient = self.as_text or self.problems is not None
        if field.wants_number and not lenient:
            self.refuse(
                TypeError, field.name, "the argument must be not a string but a number", text
            )
        elif field.wants_number or (field.inferred and field.numbers >= field.strings):
            if text.strip().lower() in MISSING:
                return
            if field.inferred and text.isdigit() and field.has_codes(text):
                self.put_category(field, text)
            elif (lenient or field.numbers) and NUMERAL.fullmatch(text):
                self.put_number(field, float(text), text)
            elif field.wants_number or (field.numbers >= 5 and field.numbers > 4 * field.strings):
                if self.problems is not None or field.wants_number:
                    self.refuse(ValueError, field.name, "expected a number", text)
                if field.inferred:
                    self.schema.note(field, NAN, 1.0)  # enough of these, and it is not numeric
            else:
                self.put_category(field, text)
        elif text or not (field.inferred or lenient):
            self.put_category(field, text)

    def put_category(self, field: Field, value: Any) -> None:
        """Or text: an inferred field may be learning both."""
        is_text = field.settled or field.has_text()
        if type(value) is not str and (self.as_text or is_text):
            value = as_text(value)
        if field.inferred:
            self.schema.note(field, NAN, count_words(value) if type(value) is str else 1.0)
        if is_text:
            self.put_text(self.schema.activate(field.text_channel()), value)
        if field.settled:
            return
        if self.as_text:
            value = self.folded(field, value)
        channel = self.schema.activate(field.categories_channel())
        channel.scored = not is_text
        channel.size = 0
        try:
            channel.put(channel.row_of(value), 1.0)
        except (TypeError, ValueError):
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
                if (
                    first.strip() != text.strip()
                    and self.problems is not None
                    and not field.has_text()
                ):
                    joined = f"field {field.name!r}: {text!r} is taken as {first!r}"
                    self.problems.append(("spelling", joined))
        return key

    def put_other(self, field: Field, value: Any, depth: Int) -> None:
        if value is None or type(value) in (str, float, int, bool):
            self.put(field, value, depth)
        elif isinstance(value, int):
            self.put(field, int(value), depth)
        elif type(value) is dict and field.kind in TEXT_KINDS:
            self.put_counts(self.schema.activate(field.text_channel()), value, depth + 1)
        elif type(value) is dict and field.name not in self.schema.kinds:
            self.fill_fields(value, field.name, depth + 1)
        elif isinstance(value, MOMENTS) and field.inferred:
            return
        elif isinstance(value, tuple) and field.wants_category:
            self.put_category(field, value)
        elif (
            isinstance(value, list | tuple | set | frozenset)
            and (field.inferred or field.settled)
            and all(isinstance(token, str) for token in value)
        ):
            if value:
                self.put_tokens(self.schema.activate(field.text_channel()), value)
                if not field.settled or field.inferred:
                    words = 1e15 if field.settled or field.has_text() else INFINITY
                    self.schema.note(field, NAN, words)  # from now on, it is text
        else:
            cause = "the argument must be a string or a number"
            if field.wants_number:
                cause = "the argument must be not a string or a container but a number"
            elif not field.wants_category:
                cause = "the argument must be a string, a number or a list of strings"
            self.refuse(TypeError, field.name, cause, value)

    def bag(self, kind: Any) -> Channel:
        field: Field
        if kind is self.bag_kind and self.schema.kept:
            field = self.schema.fields[0]
        else:
            field = self.schema.field(bag_name(kind), True)
        return self.schema.activate(field.text_channel())

    def put_text(self, bag: Channel, text: str) -> None:
        if not self.dry:
            tokenise(text, bag)

    def put_tokens(self, bag: Channel, tokens: Any) -> None:
        for token in sorted(tokens, key=repr) if isinstance(tokens, set | frozenset) else tokens:
            if token is not None:
                self.put_count(bag, token, 1.0 + max(self.threshold, 0.0))

    def put_counts(self, bag: Channel, counts: dict[Any, Any], depth: Int) -> None:
        """In events from the command line, a field may hold text rather than a count."""
        check_depth(depth)
        lenient = self.as_text or self.problems is not None
        for token, count in counts.items():
            if self.schema.numbered and type(token) is str and token.isdecimal():
                token = numbered(token)
            if type(count) is not int and type(count) is not float and type(count) is not str:
                count = plain(count)
            if count is None or (self.schema.kinds and self.schema.kinds.get(token) == "ignore"):
                continue
            if isinstance(count, int | float):
                self.put_count(bag, token, as_float(count))
            elif lenient and type(count) is str:
                self.put_text(bag, count)
            elif lenient and type(count) is dict:
                self.put_counts(bag, {f"{token}.{k}": v for k, v in count.items()}, depth + 1)
            elif lenient and type(count) is list and all(type(word) is str for word in count):
                self.put_tokens(bag, count)
            else:
                cause = "the argument must be not a string or a container but a number"
                self.refuse(TypeError, token, cause, count)

    def put_count(self, bag: Channel, token: Any, count: float) -> None:
        if fabs(count) > LARGEST:
            self.refuse(ValueError, token, "a count must be finite, not inf", count)
        elif count < 0 and not self.binarize:
            self.refuse(ValueError, token, "Negative values in data cannot be counts", count)
        elif count > self.threshold:
            try:
                bag.put(bag.row_of(token), count)
            except (TypeError, ValueError):
                self.refuse(TypeError, token, "a token must be a string, number or tuple", token)


@cython.cfunc
def check_depth(depth: Int) -> None:
    if depth > 1 and depth >= limits.MAX_DEPTH:
        raise limits.LimitError(f"objects are nested more than {limits.MAX_DEPTH} deep")
