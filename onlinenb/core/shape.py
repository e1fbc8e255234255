"""A short cut for the commonest stream: numbers under the same names, event after event."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.cpython.dict import PyDict_Next
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE, PyFloat_CheckExact
from cython.cimports.cpython.object import PyObject
from cython.cimports.cpython.tuple import PyTuple_GET_ITEM
from cython.cimports.libc.math import fabs
from cython.cimports.onlinenb.core.field import Field

from onlinenb.core.limits import MAX_NUMBER
from onlinenb.core.schema import Schema

LARGEST = cython.declare(cython.double, MAX_NUMBER)


class Numbers:
    """A table's row of numbers, which costs a third as much as a dict. NaN is missing."""

    names: tuple[str, ...]
    values: cython.p_double
    owner: Any  # of the values

    def as_dict(self) -> dict[str, float]:
        return {self.names[j]: self.values[j] for j in range(len(self.names))}

    def __iter__(self) -> Any:
        return iter(self.names)

    def __reduce__(self) -> Any:
        return dict, (self.as_dict(),)


class Shape:
    """The channels that the last event filled stay active, and only their numbers change."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.layout = -1
        self.names: tuple[Any, ...] = ()
        self.fields: tuple[Any, ...] = ()

    def remember(self, size: Int) -> None:
        """An event of this many numbers has just been read the long way."""
        schema, fields = self.schema, self.schema.recent_fields
        if not (size == schema.size <= len(fields) and schema.kept == len(schema.fields)):
            return
        is_same: cython.bint = len(self.fields) == size
        for i in range(size):
            if cython.cast(Field, fields[i]).number is not schema.active[i]:
                return
            is_same = is_same and fields[i] is self.fields[i]
        if not is_same:
            self.names, self.fields = tuple(schema.recent_names[:size]), tuple(fields[:size])
        self.layout = schema.layout

    def fill(self, x: dict[Any, Any]) -> bool:
        """False if `x` must be read the long way."""
        schema = self.schema
        if self.layout != schema.layout or len(x) != schema.size:
            return False
        name = cython.declare(cython.pointer[PyObject])
        value = cython.declare(cython.pointer[PyObject])
        at: Int = 0
        schema.stamp += 1
        for i in range(schema.size):
            if not PyDict_Next(x, cython.address(at), cython.address(name), cython.address(value)):
                return False
            if name != PyTuple_GET_ITEM(self.names, i) and not same_text(
                cython.cast(object, name), self.names[i]
            ):
                return False
            if PyFloat_CheckExact(cython.cast(object, value)):
                number: float = PyFloat_AS_DOUBLE(cython.cast(object, value))
            else:
                number = whole_number(cython.cast(object, value))
            if not put(schema, cython.cast(Field, PyTuple_GET_ITEM(self.fields, i)), number):
                return False
        return True

    def fill_numbers(self, x: Numbers) -> bool:
        schema = self.schema
        if self.layout != schema.layout or (x.names is not self.names and x.names != self.names):
            return False
        self.names = x.names
        schema.stamp += 1
        for i in range(schema.size):
            if not put(schema, cython.cast(Field, PyTuple_GET_ITEM(self.fields, i)), x.values[i]):
                return False
        return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def put(schema: Schema, field: Field, number: float) -> cython.bint:
    field.number.number, field.number.stamp = number, schema.stamp
    if field.inferred:
        field.read_number = number
        field.number.scored = not (field.runs_past(number) and schema.kept > 1)
    return fabs(number) <= LARGEST


@cython.cfunc
def same_text(a: Any, b: Any) -> cython.bint:
    return type(a) is str and type(b) is str and cython.cast(str, a) == cython.cast(str, b)


@cython.cfunc
def whole_number(value: Any) -> float:
    """Or a number past the limit."""
    if type(value) is not int:
        return 2 * LARGEST
    try:
        number: float = value
    except OverflowError:
        return 2 * LARGEST
    return number
