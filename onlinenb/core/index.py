"""Byte strings numbered in order of arrival.

A dict would need a Python object for every token: twice the time and five times the memory.
"""

from __future__ import annotations

import os
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_longlong, p_uchar, p_ulonglong, ulonglong
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.onlinenb.core.table import address_of
from numpy.typing import NDArray

# Seeded, so that no input can be built to collide. Row numbers do not depend on it.
SEED = cython.declare(ulonglong, int.from_bytes(os.urandom(8)))
ODD = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
LOW = cython.declare(ulonglong, 0xFFFFFFFF)


def hashed(key: p_const_char, length: Int) -> ulonglong:
    code: ulonglong = SEED + length
    word: ulonglong = 0
    at: Int = 0
    while at + 8 <= length:
        memcpy(cython.address(word), key + at, 8)
        code = (code ^ word) * ODD
        code ^= code >> 29
        at += 8
    word = 0
    for i in range(at, length):
        word = word << 8 | cython.cast(p_uchar, key)[i]
    code = (code ^ word) * ODD
    return ((code ^ code >> 32) * ODD) >> 32


class Index:
    """An open-addressed hash table. A slot holds a key's hash above its row number plus one."""

    def __init__(self) -> None:
        self.rebuild(np.zeros(0, np.int64), np.zeros(0, np.uint8), 4)

    def probe(self, key: p_const_char, length: Int, code: ulonglong) -> Int:
        """The slot that holds the key, or the empty one where it belongs."""
        at: Int = code & self.mask
        while self.slots[at]:
            if self.slots[at] >> 32 == code:
                end = self.ends + (self.slots[at] & LOW)
                if end[0] - end[-1] == length and not memcmp(self.bytes + end[-1], key, length):
                    break
            at = (at + 1) & self.mask
        return at

    def find(self, key: p_const_char, length: Int) -> Int:
        """The key's row, or -1."""
        row: Int = self.slots[self.probe(key, length, hashed(key, length))] & LOW
        return row - 1

    def add(self, key: p_const_char, length: Int) -> Int:
        """The key's row, a new one if need be."""
        code = hashed(key, length)
        at = self.probe(key, length, code)
        if self.slots[at]:
            row: Int = self.slots[at] & LOW
            return row - 1
        start: Int = self.ends[self.size]
        if 2 * self.size > self.mask:
            self.rebuild(self.end_store[1 : self.size + 1], self.byte_store[:start], 2 * self.size)
            at = self.probe(key, length, code)
        if start + length > self.room:
            self.reserve_bytes(2 * (start + length))
        memcpy(self.bytes + start, key, length)
        self.size += 1
        self.ends[self.size] = start + length
        self.slots[at] = code << 32 | self.size
        return self.size - 1

    def truncate(self, size: Int) -> None:
        """Forget the newest keys. In reverse order of arrival, no probe chain is broken."""
        while self.size > size:
            self.size -= 1
            key = self.bytes + self.ends[self.size]
            length: Int = self.ends[self.size + 1] - self.ends[self.size]
            self.slots[self.probe(key, length, hashed(key, length))] = 0

    def reserve_bytes(self, room: Int) -> None:
        store = np.empty(room, np.uint8)
        used = self.ends[self.size]
        store[:used] = self.byte_store[:used]
        self.byte_store: NDArray[np.uint8] = store
        self.bytes: p_char = cython.cast(p_char, address_of(store))
        self.room = room

    def rebuild(self, ends: Any, keys: Any, rows: Int) -> None:
        """Hold exactly these keys, with room for `rows`."""
        slots: Int = 8
        while slots < 2 * rows:
            slots *= 2
        self.mask: int = slots - 1
        self.size: int = len(ends)
        self.slot_store = np.zeros(slots, np.uint64)
        self.slots: p_ulonglong = cython.cast(p_ulonglong, address_of(self.slot_store))
        self.end_store = np.zeros(slots // 2 + 1, np.int64)
        self.end_store[1 : self.size + 1] = ends
        self.ends: p_longlong = cython.cast(p_longlong, address_of(self.end_store))
        self.byte_store = keys
        self.reserve_bytes(2 * len(keys) + 32)
        for row in range(self.size):
            key = self.bytes + self.ends[row]
            length: Int = self.ends[row + 1] - self.ends[row]
            code = hashed(key, length)
            at = self.probe(key, length, code)
            if self.slots[at]:
                raise ValueError("a vocabulary holds the same key twice")
            self.slots[at] = code << 32 | (row + 1)

    def key(self, row: Int) -> Any:
        if not 0 <= row < self.size:
            raise IndexError(row)
        return self.bytes[self.ends[row] : self.ends[row + 1]]

    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.end_store[: self.size + 1])

    def keep(self, kept: NDArray[np.bool_]) -> None:
        """Drop the other rows, and number these again in the same order."""
        lengths = self.lengths()
        keys = self.byte_store[: self.ends[self.size]][np.repeat(kept, lengths)]
        self.rebuild(np.cumsum(lengths[kept]), keys, int(kept.sum()))

    def merge(self, other: Index) -> NDArray[np.int64]:
        """Add the other's keys, and give each one's row here."""
        rows = np.empty(other.size, np.int64)
        out = cython.cast(p_longlong, address_of(rows))
        for row in range(other.size):
            start = other.ends[row]
            out[row] = self.add(other.bytes + start, other.ends[row + 1] - start)
        return rows

    def state(self) -> list[Any]:
        return [self.lengths().astype("<u4").tobytes(), self.bytes[: self.ends[self.size]]]

    def restore(self, state: list[Any]) -> None:
        lengths, keys = np.frombuffer(state[0], "<u4"), np.frombuffer(state[1], np.uint8)
        if lengths.sum(dtype=np.int64) != len(keys):
            raise ValueError("a vocabulary has the wrong size")
        self.rebuild(np.cumsum(lengths, dtype=np.int64), keys, len(lengths))
