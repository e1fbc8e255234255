"""A short cut for a run of records that are numbers under the same names: no dict is built."""

from typing import Any

import cython
import msgspec
from cython import Py_ssize_t as Int
from cython.cimports.cpython.bytes import PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cython.cimports.cpython.float import PyFloat_AS_DOUBLE
from cython.cimports.libc.math import fabs
from cython.cimports.onlinenb.core.reading.reader import NumberRow

MOST_NUMBERS = 1000  # msgspec searches the names one by one if they come in another order
EXACT = cython.declare(cython.double, 9e15)  # a larger whole number may be a code
CREDIT = cython.declare(Int, 256)
MISS = cython.declare(Int, 4)  # what a failed try costs, in what a hit saves
as_tuple = cython.declare(object, msgspec.structs.astuple)


class Shape:
    """`fit` leaves a record's parts in `id`, `label` and `row`. `credit` runs out if few fit."""

    def __init__(self, names: tuple[str, ...], others: list[str]) -> None:
        """The `others` are the id, the label and what is ignored."""
        keys = [*names, *others]
        fields: list[Any] = [(f"_{i}", float) for i in range(len(names))]
        fields += [(f"_{i}", Any, None) for i in range(len(names), len(keys))]
        rename = {f"_{i}": key for i, key in enumerate(keys)}
        kind = msgspec.defstruct(
            "Shape", fields, rename=rename, forbid_unknown_fields=True, gc=False
        )
        self.parse, self.names, self.credit = msgspec.json.Decoder(kind).decode, names, CREDIT
        self.shortest = sum([len(name) + 5 for name in names])

    def fit(self, raw: bytes) -> bool:
        if len(raw) < self.shortest:  # such as a late label
            return False
        self.credit -= MISS
        try:
            parts: tuple[Any, ...] = as_tuple(self.parse(raw))
        except (ValueError, RecursionError):  # fmt: skip
            return False
        size: Int = len(self.names)
        row: NumberRow = NumberRow.__new__(NumberRow)
        row.owner = PyBytes_FromStringAndSize(cython.NULL, 8 * size)
        row.values = cython.cast(cython.p_double, PyBytes_AS_STRING(row.owner))
        row.names, row.size, row.step = self.names, size, 1
        for i in range(size):
            row.values[i] = PyFloat_AS_DOUBLE(parts[i])
            if not fabs(row.values[i]) < EXACT:
                return False
        self.id, self.label, self.row = parts[size], parts[size + 1], row
        self.credit = min(self.credit + MISS + 1, CREDIT)
        return True


def shape_of(features: dict[Any, Any], others: list[str]) -> Shape | None:
    if not 0 < len(features) <= MOST_NUMBERS or not {*map(type, features.values())} <= {int, float}:
        return None
    try:
        return Shape(tuple(features), others)
    except ValueError:  # a name that is there twice, or that JSON must escape
        return None
