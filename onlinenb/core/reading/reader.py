"""The one way into a model: an input of any kind, taken apart for the reading rules."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.tuple import PyTuple_GET_ITEM
from cython.cimports.libc.math import INFINITY, NAN, fabs, isnan
from cython.cimports.onlinenb.core.event import NUMBER, STRAY, TEXT, TIME
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.reading.rules import Rules, as_float, plain
from cython.cimports.onlinenb.core.reading.strings import LARGEST

from onlinenb.core.event import Event
from onlinenb.core.facets import EMPTY, FILLED
from onlinenb.core.schema import Schema, bag_name
from onlinenb.core.settings import TEXT_KINDS


class NumberRow:
    """A row of an array or a table, which costs a third as much as a dict. NaN is missing.

    `names` is None where counts go by their column's number. A sparse row also has `columns` or
    `wide_columns`.
    """

    names: Any
    values: cython.p_double
    size: int
    step: int
    columns: Any
    wide_columns: Any
    owner: Any  # of the values

    def as_dict(self) -> dict[str, float]:
        return {self.names[j]: self.values[j * self.step] for j in range(self.size)}

    def __iter__(self) -> Any:
        return iter(self.names)

    def __reduce__(self) -> Any:
        return dict, (self.as_dict(),)


def number_row(names: Any, size: Int, step: Int) -> NumberRow:
    """Its values are still to be set."""
    row: NumberRow = NumberRow.__new__(NumberRow)
    row.names, row.size, row.step = names, size, step
    return row


class Reader(Rules):
    """Two short cuts spare a full reading, and each gives way to it at anything unusual.

    A text that was just read, as when it is predicted and then learned, is not read again. And
    while events are numbers under the same names, only the numbers are replaced.
    """

    def __init__(self, schema: Schema, problems: Any = None) -> None:
        Rules.__init__(self, schema, problems)
        model = schema.default_kind
        self.bag_kind = model if model in TEXT_KINDS else None
        self.last_text: Any = None
        self.last_version = self.shape_layout = self.full_readings = 0
        self.shape_names: Any = None
        self.shape_fields: Any = None
        self.row_names: Any = None
        self.row_tokens: Any = None

    def read(self, x: Any, create: bool) -> Event:
        """The event is ours, and valid until the next is read: copy it to keep it.

        Without `create`, features that the model does not know are passed over.
        """
        if self.shape_names is not None and self.shape_layout == self.schema.layout:
            if self.refill(x) if type(x) is dict else type(x) is NumberRow and self.refill_row(x):
                return self.event
        elif x is self.last_text and x is not None and self.last_version == self.schema.version:
            return self.event
        self.begin(create)
        self.fill(x)
        self.finish()
        if type(x) is str and not self.dry:
            self.last_text, self.last_version = x, self.schema.version
        elif self.event.tokens == 0 and self.event.is_known and not self.event.is_crowded:
            self.remember_shape(cython.cast(NumberRow, x).names if type(x) is NumberRow else x)
        return self.event

    def read_sums(self, sums: NumberRow) -> Event:
        """Of many rows of counts, which have been checked."""
        self.begin(True)
        self.open_bag(self.bag_kind)
        tokens: Any = None if sums.names is None else self.tokens_named(sums.names)
        for j in range(sums.size):
            if sums.values[j] > 0 and tokens is None:
                self.bag.append(self.bag.row_of_number(j), sums.values[j])
            elif sums.values[j] > 0:
                self.bag.put(self.bag.row_of(tokens[j]), sums.values[j])
        self.finish()
        return self.event

    def begin(self, create: bool) -> None:
        self.event.clear()
        self.create, self.last_text, self.shape_names = create, None, None
        self.full_readings += 1
        if self.new_fields or self.counted:
            self.new_fields, self.counted = {}, []

    def finish(self) -> None:
        field: Field
        for kind in TEXT_KINDS if self.counted else ():
            numbers = [(field.name, x) for field, x in self.counted if field.kind == kind]
            if numbers:
                self.open_bag(kind)
            for name, x in numbers:
                self.put_count(name, x)
        self.knows_nothing = self.event.size == 0
        if self.schema.optional and not self.knows_nothing:
            self.put_presence()
        if self.new_fields:
            self.event.new_fields, self.event.is_known = list(self.new_fields.values()), False

    def put_presence(self) -> None:
        owner: Field
        event = self.event
        for owner, facet in self.schema.optional:
            entry = event.entries + owner.place
            is_there = owner.place < event.size and entry.field == owner.index
            is_there = is_there and (entry.role != STRAY or entry.looks == TIME)
            self.put_token(facet, FILLED if is_there else EMPTY)

    def fill(self, x: Any) -> None:
        if type(x) is not dict and type(x) is not str and type(x) is not NumberRow:
            x = plain(x)
        if self.bag_kind is None:
            if type(x) is dict:
                self.put_fields(x, None, 0)
            elif type(x) is NumberRow:
                self.put_row(x)
            elif type(x) is str and self.schema.default_kind is None:
                self.put_fields({self.only_text(): x}, None, 0)
            else:
                raise TypeError(f"x must be a mapping from feature name to value; got {x!r:.60}")
            return
        self.open_bag(self.bag_kind)
        if type(x) is str:
            self.put_plain_text(x)
        elif type(x) is NumberRow:
            self.put_counted_row(x)
        elif type(x) is dict:
            self.put_counts(x, 0)
        elif isinstance(x, list | tuple | set | frozenset):
            self.put_tokens(x)
        elif not (x is None or (type(x) is float and isnan(x))):
            raise TypeError(f"x must be a string, a list of tokens or their counts; got {x!r:.60}")

    def only_text(self) -> Any:
        """The name of the field that a bare string belongs to."""
        names = [f.name for f in self.schema.fields if f.facet < 0 and f.kind != "ignore"]
        if len(names) > 1 and "text" not in names:
            raise TypeError(f"x must be a mapping, since the model has the fields {names!r:.200}")
        return names[0] if len(names) == 1 else "text"

    def open_bag(self, kind: Any) -> None:
        """The field whose tokens are the features' names. A text model has no other."""
        fields = self.schema.fields
        is_only = kind is self.bag_kind and len(fields) > 0
        self.open(fields[0] if is_only else self.field(bag_name(kind), True), TEXT, NAN)

    def put_row(self, row: NumberRow) -> None:
        field: Field
        for j in range(row.size):
            x: float = row.values[j * row.step]
            if not isnan(x):
                field = self.field(row.names[j], self.create)
                if field is not None:
                    self.put_number(field, x, None)
                elif not fabs(x) <= LARGEST:
                    self.put_unknown(row.names[j], x, 0)

    def put_counted_row(self, row: NumberRow) -> None:
        """An ordinary count in a column that the vocabulary has cached needs no lookup."""
        event, vocabulary = self.event, self.bag.vocabulary
        tokens: Any = None if row.names is None else self.tokens_named(row.names)
        least = self.threshold if self.threshold >= 0 else INFINITY
        event.reserve(0, event.tokens + row.size)
        values, step, columns, end = row.values, row.step, row.columns, event.tokens
        first: Int = 0
        known: Int = vocabulary.column_room if columns and tokens is None else 0
        cache, rows, counts, largest = vocabulary.columns, event.rows, event.counts, LARGEST
        while first < row.size and known:  # with no calls, so that it stays in registers
            at, count = columns[first], values[first]
            if not (at < known and least < count <= largest and cache[at]):
                break
            rows[end], counts[end] = cache[at] - 1, count
            first, end = first + 1, end + 1
        for i in range(first, row.size):
            x: float = values[i * step]
            j: Int = columns[i] if columns else row.wide_columns[i] if row.wide_columns else i
            if tokens is None and least < x <= LARGEST:
                cached = vocabulary.columns[j] if j < vocabulary.column_room else 0
                event.rows[end] = cached - 1 if cached else self.bag.row_of_number(j)
                event.counts[end] = x
                end += 1
            elif (x != 0 or self.threshold < 0) and (tokens is None or tokens[j] is not None):
                event.entries[0].size = event.tokens = end
                self.put_count(j if tokens is None else tokens[j], x)
                end = event.tokens
        event.entries[0].size = event.tokens = end

    def tokens_named(self, names: tuple[Any, ...]) -> tuple[Any, ...]:
        if names is not self.row_names:
            self.row_tokens = tuple([self.token_named(name) for name in names])
            self.row_names = names
        return self.row_tokens  # type: ignore[no-any-return]

    def remember_shape(self, names: Any) -> None:
        """If each of these names has just given one number to the field of that name."""
        event, fields = self.event, self.schema.fields
        if (type(names) is not dict and type(names) is not tuple) or not 0 < len(
            names
        ) == event.size:
            return
        is_same: cython.bint = self.shape_fields is not None and len(self.shape_fields) == len(
            names
        )
        i: Int
        for i, name in enumerate(names):
            field: Field = fields[event.entries[i].field]
            if event.entries[i].role != NUMBER or not (
                field.name is name or self.field(name, False) is field
            ):
                return
            is_same = is_same and self.shape_fields[i] is field
        if not is_same:
            self.shape_fields = tuple([fields[event.entries[k].field] for k in range(event.size)])
        self.shape_names, self.shape_layout = tuple(names), self.schema.layout

    def refill(self, x: dict[Any, Any]) -> bool:
        """False if `x` needs a full reading."""
        if len(x) != self.event.size:
            return False
        name = cython.declare(cython.pointer[PyObject])
        value = cython.declare(cython.pointer[PyObject])
        at: Int = 0
        names, entries = self.shape_names, self.event.entries
        for i in range(self.event.size):
            if not PyDict_Next(x, cython.address(at), cython.address(name), cython.address(value)):
                return False
            if name != PyTuple_GET_ITEM(names, i) and not same_name(
                cython.cast(object, name), names[i]
            ):
                return False
            if PyFloat_CheckExact(cython.cast(object, value)):
                entries[i].number = PyFloat_AS_DOUBLE(cython.cast(object, value))
            elif type(cython.cast(object, value)) is int:
                entries[i].number = as_float(cython.cast(object, value))
            else:
                return False
            if not fabs(entries[i].number) <= LARGEST:
                return False
        return self.fits_fields()

    def refill_row(self, row: NumberRow) -> bool:
        if row.names is not self.shape_names and row.names != self.shape_names:
            return False
        self.shape_names, entries = row.names, self.event.entries
        for i in range(self.event.size):
            entries[i].number = row.values[i * row.step]
            if not fabs(entries[i].number) <= LARGEST:
                return False
        return self.fits_fields()

    def fits_fields(self) -> bool:
        """Ask the rules about any field that has had strings, or has mostly risen."""
        fields, entries = self.shape_fields, self.event.entries
        for i in range(self.event.size if self.schema.default_kind is None else 0):
            field = PyTuple_GET_ITEM(fields, i)
            entries[i].scored = True
            if cython.cast(Field, field).timing and entries[i].number >= 30_000:
                return False
            if (
                cython.cast(Field, field).strings
                or cython.cast(Field, field).rises > cython.cast(Field, field).falls
            ):
                if not cython.cast(Field, field).takes_numbers():
                    return False
                entries[i].scored = self.is_evidence(cython.cast(Field, field), entries[i].number)
        return True

    def knows_only_others(self, names: Any) -> bool:
        """Whether features or tokens have been learned, and none has one of these names."""
        bags = [c.vocabulary for c in self.schema.channels() if c.name == bag_name(c.kind)]
        for name in names:
            token = self.token_named(name)
            if self.field(name, False) or any([bag.rows_of([token])[0] >= 0 for bag in bags]):
                return False
        return len(self.schema.fields) > len(bags) or any([bag.size for bag in bags])


@cython.cfunc
def same_name(a: Any, b: Any) -> cython.bint:
    if type(a) is str and type(b) is str:
        first: str = a
        second: str = b
        return first == second
    return type(a) is int and type(b) is int and a == b
