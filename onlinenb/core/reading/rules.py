"""The reading rules: what each value becomes, in each kind of field. Every way in comes here."""

import datetime
import decimal
import numbers
from collections.abc import Mapping
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY, NAN, fabs, floor, isnan
from cython.cimports.onlinenb.core.event import NUMBER, TEXT, WORDS
from cython.cimports.onlinenb.core.facets import MEAN_ITEM
from cython.cimports.onlinenb.core.reading.strings import LARGEST
from cython.cimports.onlinenb.core.reading.tokeniser import count_words

from onlinenb.core import limits
from onlinenb.core.field import Field
from onlinenb.core.reading.moments import MOMENTS, parts_of
from onlinenb.core.reading.strings import NOT_FINITE, Strings
from onlinenb.core.schema import Schema
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import as_text, numbered

# scikit-learn's checks look for these words, in this order.
NOT_A_NUMBER = "the argument must be not a string or a container but a number"
MOST_PLACES = cython.declare(Int, 2048)  # in a list of numbers that is read as a vector


def plain(value: Any) -> Any:
    """Other libraries' scalars and containers as built-in ones."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, MOMENTS):
        return value
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return float(value / np.timedelta64(1, "s"))
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, numbers.Real | decimal.Decimal) and not isinstance(value, int):
        return float(value)
    if isinstance(value, str):
        return str.__str__(value)
    if hasattr(value, "to_dict") and getattr(value, "ndim", 0) == 1:  # a row of a pandas frame
        return value.to_dict()
    return dict(value) if isinstance(value, Mapping) else value


def as_float(whole: Any) -> float:
    try:
        number: float = whole
    except OverflowError:
        return INFINITY
    return number


@cython.cfunc
def is_nested(items: list[Any], schema: Schema, name: Any) -> cython.bint:
    """Whether it is a list of objects, in a field whose kind is inferred."""
    is_inferred = schema.default_kind is None and name not in schema.kinds
    is_inferred = is_inferred and not schema.is_ignored(name)
    return is_inferred and len(items) > 0 and all([type(item) is dict for item in items])


@cython.cfunc
def gather(name: Any, value: Any, lists: dict[Any, list[Any]], depth: Int) -> None:
    """All the values inside lists and objects, by dotted name."""
    value = value if type(value) in (str, int, float, bool, dict, list) else plain(value)
    check_depth(depth)
    if type(value) is dict:
        limits.check_name(name)
        for key, inner in value.items():
            gather(f"{name}.{key}", inner, lists, depth + 1)
    elif isinstance(value, list | tuple | set | frozenset):
        for item in sorted(value, key=repr) if isinstance(value, set | frozenset) else value:
            gather(name, item, lists, depth + 1)
    elif value is not None and value == value:
        lists.setdefault(name, []).append(value)


def check_depth(depth: Int) -> None:
    if depth > 1 and depth >= limits.MAX_DEPTH:
        raise limits.LimitError(f"objects are nested more than {limits.MAX_DEPTH} deep")


class Rules(Strings):
    """Whether a value raises never depends on what its field has learned. That is what lets a
    batch be checked before any of it is learned."""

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
                if not (schema.kinds and schema.is_ignored(name)):
                    self.put_fields(value, name, depth + 1)
            elif value is not None and not (type(value) is float and isnan(value)):
                if type(value) is list and is_nested(value, schema, name):
                    self.put_objects(name, value, depth)
                    continue
                field = self.field(name, self.create)
                if field is not None:
                    self.put(field, value, depth)
                elif type(value) is not str:
                    self.put_unknown(name, value, depth)

    def put_unknown(self, name: Any, value: Any, depth: int) -> None:
        """A feature that was never learned is no evidence, but its value may still be bad."""
        value = plain(value)
        if self.schema.kinds.get(name) == "ignore" or self.schema.is_ignored(name):
            return
        if type(value) is dict and name not in self.schema.kinds:
            self.put_fields(value, name, depth + 1)
        elif type(value) is list and self.schema.default_kind is None:
            self.put_objects(name, value, depth)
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
            self.put_category(field, value, False, WORDS)
        elif type(value) is int or type(value) is bool:
            self.put_number(field, as_float(value), value)
        else:
            self.put_other(field, plain(value), depth)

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
            self.put_time(field, parts_of(value))
        elif isinstance(value, tuple) and field.wants_category:
            self.put_category(field, value, False, WORDS)
        elif isinstance(value, list | tuple | set | frozenset) and (
            field.inferred or field.settled
        ):
            self.put_list(field, value, depth)
        else:
            cause = "the argument must be a string or a number"
            if field.wants_number:
                cause = NOT_A_NUMBER
            elif not field.wants_category:
                cause = "the argument must be a string, a number, a time, a list or an object"
            self.refuse(TypeError, field.name, cause, value)

    def put_objects(self, name: Any, items: Any, depth: Int) -> None:
        """Each key of the objects in a list is a field, with a bag of its values."""
        lists: dict[Any, list[Any]] = {}
        gather(name, items, lists, depth)
        for inner, values in lists.items():
            field: Field = self.field(inner, self.create)
            if field is not None and (field.inferred or field.settled):
                self.put_items(field, values)
            elif field is not None:
                self.put(field, values[0], depth)

    def put_list(self, field: Field, items: Any, depth: Int) -> None:
        if not field.inferred and not all([isinstance(item, str) for item in items]):
            self.refuse(TypeError, field.name, "the argument must be a list of strings", items)
            return
        self.put_objects(field.name, items, depth)
        is_vector = isinstance(items, list | tuple) and 1 < len(items) <= MOST_PLACES
        if (
            is_vector
            and not field.is_plainly_numeric()
            and float in (types := set(map(type, items)))
            and types <= {float, int}
        ):
            self.put_fields(dict(enumerate(items)), field.name, depth + 1)

    def put_items(self, field: Field, items: list[Any]) -> None:
        """A bag of the strings and whole numbers, and the mean of all the numbers."""
        if field.is_plainly_numeric():
            self.put_stray(field, items)
            return
        total = count = 0.0
        tokens: list[Any] = []
        for item in items:
            if type(item) is int or type(item) is float:
                x = as_float(item)
                if not fabs(x) <= LARGEST:
                    self.refuse(ValueError, field.name, NOT_FINITE, item)
                    continue
                total, count = total + x, count + 1
                tokens += [x] * (x == floor(x))
            elif isinstance(item, str | bool):
                tokens.append(item if isinstance(item, str) else as_text(item))
            elif not isinstance(item, MOMENTS):
                self.refuse(TypeError, field.name, "a list cannot hold this", item)
        # So many words make it text from now on.
        self.open(field, TEXT, 1e15 if field.settled or field.text else INFINITY)
        self.put_tokens(tokens)
        sentences = [t for t in tokens if type(t) is str and " " in t and count_words(t) > 2]
        if sentences and self.has_facets and field.kind in (None, "text"):
            self.put_text(field, "\n".join(sentences))
        mean: Field = self.facet(field, MEAN_ITEM, self.create) if count else None  # type: ignore[assignment]
        if mean is not None:
            self.entry(mean, NUMBER, total / count)

    def put_tokens(self, tokens: Any) -> None:
        for token in sorted(tokens, key=repr) if isinstance(tokens, set | frozenset) else tokens:
            if token is not None:
                self.put_count(token, 1.0 + max(self.threshold, 0.0))

    def token_named(self, name: Any) -> Any:
        """The token that a key or a column's name stands for, or None if it is ignored."""
        if self.numbered and type(name) is str and name.isdecimal():
            name = numbered(name)
        schema = self.schema
        is_ignored = schema.kinds and (
            schema.kinds.get(name) == "ignore" or schema.is_ignored(name)
        )
        return None if is_ignored else name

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
                self.put_plain_text(count)
            elif self.lenient and type(count) is dict:
                limits.check_name(token)
                self.put_counts({f"{token}.{k}": v for k, v in count.items()}, depth + 1)
            elif self.lenient and type(count) is list and all(type(word) is str for word in count):
                self.put_tokens(count)
            else:
                self.refuse(TypeError, token, f"{NOT_A_NUMBER} (give a text as x itself)", count)

    def put_count(self, token: Any, count: float) -> None:
        if fabs(count) > LARGEST:
            self.refuse(ValueError, token, "a count must be finite, not inf", count)
        elif count < 0 and not self.binarize:
            self.refuse(ValueError, token, "Negative values in data cannot be counts", count)
        elif count > self.threshold:
            try:
                self.bag.put(self.bag.row_of(token), count)
            except (TypeError, ValueError):  # fmt: skip
                self.refuse(TypeError, token, "a token must be a string, number or tuple", token)
