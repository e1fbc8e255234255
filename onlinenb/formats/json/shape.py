"""A short cut for records that are written alike, and whose features are all numbers.

Such a record differs from the last only in its values, so it needs no parser and no dict, and a
second core can read it. Any record that does not fit is left to the parser.
"""

import re
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_double, p_void
from cython.cimports.cpython.bytes import PyBytes_AS_STRING
from cython.cimports.cpython.pythread import (
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_start_new_thread,
)
from cython.cimports.libc.math import NAN, fabs, isnan
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcmp
from cython.cimports.onlinenb.core.reading.reader import number_row
from cython.cimports.onlinenb.core.storage.table import Table, address_of
from cython.cimports.onlinenb.formats.digits import leading_number
from cython.cimports.onlinenb.formats.json.shape import MOST_OTHERS, Line

from onlinenb.core.reading.reader import NumberRow

MEMBER = re.compile(rb'(\s*[{,]\s*"(?:[^"\\]|\\.)*+"\s*:\s*)(?:"[^"\\]*+"|[-+.\w]++)')
EXACT = cython.declare(cython.double, 9e15)  # a larger whole number may be a code
SHARED = cython.declare(Int, 2000)  # numbers in a batch, from which a thread pays


class Shape:
    """The `joints` are what stands before each value. The `plan` has two numbers for each: its
    length, and its value's place among the `names`, or -1 for a value that is no feature."""

    def __init__(self, joints: list[bytes], keys: list[str], names: Any) -> None:
        self.names = tuple(names)
        places = {name: j for j, name in enumerate(self.names)}
        self.joints, self.size = b"".join(joints), len(keys)
        plan = [(len(joints[k]), places.get(keys[k], -1)) for k in range(len(keys))]
        self.plan_store = np.array(plan, np.intc)
        self.plan: Any = cython.cast(cython.p_int, address_of(self.plan_store))
        self.text = PyBytes_AS_STRING(self.joints)

    def read(self, line: cython.pointer[Line], values: p_double) -> bool:
        text, joint = line.text, self.text
        at: Int = 0
        used: Int = 0
        others: Int = 0
        for k in range(self.size):
            length: Int = self.plan[2 * k]
            place: Int = self.plan[2 * k + 1]
            if at + length >= line.size or memcmp(text + at, joint, length):
                return False
            at, joint = at + length, joint + length
            if place >= 0:
                values[place] = number_at(text + at, cython.address(used))
                if not fabs(values[place]) < EXACT:
                    return False
            else:
                used = scalar_size(text + at)
                line.starts[others], line.ends[others] = at, at + used
                others += 1
            at += used
        return bool(text[at] == 125 and at + 1 + (text[at + 1] == 13) == line.size)


def shape_of(raw: bytes, keys: list[str], features: dict[str, Any]) -> Shape | None:
    """Of a record that has these keys, of which some are its features."""
    if not features or len(keys) - len(features) > MOST_OTHERS:
        return None
    if not {*map(type, features.values())} <= {int, float}:
        return None
    joints = MEMBER.findall(raw)
    return Shape(joints, keys, features) if len(joints) == len(keys) else None


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def number_at(text: p_const_char, size: cython.pointer[Int]) -> float:
    """NaN unless it is a number as JSON writes them."""
    number: float = leading_number(text, 46, size)
    negative: Int = text[0] == 45
    digits: p_const_char = text + negative
    end: p_const_char = text + size[0]
    if not 48 <= digits[0] <= 57 or end[-1] == 46 or (digits[0] == 48 and 48 <= digits[1] <= 57):
        return NAN
    if isnan(number) or end[0] | 32 == 101:  # very long, or with an exponent
        stop: p_char = cython.NULL
        number = strtod(text, cython.address(stop))
        size[0] = stop - text
        return number if stop >= end else NAN  # a locale's decimal comma would stop it short
    return number


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def scalar_size(text: p_const_char) -> Int:
    """Where it seems to end. The parser checks it later."""
    at: Int = 1
    if text[0] == 34:
        while text[at] and text[at] != 34:
            at += 1
        at += 1 if text[at] else 0
        return at
    while text[at] and text[at] != 44 and text[at] != 125:
        at += 1
    return at


class Scan:
    """Of one batch. We read its start, and a thread reads the rest while that is learned."""

    def __init__(self, shape: Shape, records: list[Any]) -> None:
        self.shape, self.records, self.size = shape, records.copy(), len(records)
        self.block = Table(self.size, 1, len(shape.names))
        self.line_store = np.zeros(self.size * cython.sizeof(Line), np.uint8)
        self.lines: Any = cython.cast(cython.pointer[Line], address_of(self.line_store))
        for i in range(self.size):
            if type(records[i]) is bytes:
                self.lines[i].text = PyBytes_AS_STRING(records[i])
                self.lines[i].size = len(records[i])
        self.ready, self.hits = self.size, 0
        self.busy: Any = cython.NULL
        if self.size * len(shape.names) >= SHARED:
            self.busy = PyThread_allocate_lock()
        if self.busy and PyThread_acquire_lock(self.busy, 0):
            self.ready = self.size // 5
            if PyThread_start_new_thread(read_rest, cython.cast(p_void, self)) == -1:
                self.ready = self.size
                PyThread_release_lock(self.busy)
        self.read(0, self.ready)

    def __dealloc__(self) -> None:
        self.wait()

    def read(self, start: Int, end: Int) -> cython.void:
        for i in range(start, end):
            self.lines[i].fits = self.shape.read(
                self.lines + i, self.block.data + i * self.block.width
            )

    def wait(self) -> cython.void:
        if self.busy:
            PyThread_acquire_lock(self.busy, 1)
            PyThread_release_lock(self.busy)
            PyThread_free_lock(self.busy)
            self.busy = cython.NULL

    def numbers(self, i: Int) -> NumberRow:
        """None if the record does not fit."""
        if i >= self.ready:
            self.wait()
        if not self.lines[i].fits:
            return None  # type: ignore[return-value]
        row = number_row(self.shape.names, self.block.width, 1)
        row.owner, row.values = self.block, self.block.data + i * self.block.width
        self.hits += 1
        return row

    def other(self, i: Int, k: Int) -> bytes:
        line = self.lines + i
        return line.text[line.starts[k] : line.ends[k]]  # type: ignore[no-any-return]


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_rest(scan: p_void) -> cython.void:
    cython.cast(Scan, scan).read(cython.cast(Scan, scan).ready, cython.cast(Scan, scan).size)
    PyThread_release_lock(cython.cast(Scan, scan).busy)
