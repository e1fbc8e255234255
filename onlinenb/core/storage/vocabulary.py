"""Tokens and categories, numbered in order of arrival.

A dict would need a Python object for every token: twice the time and five times the memory.
"""

import os
from collections.abc import Iterator
from typing import Any

import cython
import msgspec
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_const_int, p_longlong, p_uchar, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcmp, memcpy, memmove, memset
from cython.cimports.onlinenb.core.storage.table import address_of
from cython.cimports.onlinenb.core.storage.vocabulary import Slot, Span
from numpy.typing import NDArray

from onlinenb.core import budget
from onlinenb.core.spelling import restored, storable
from onlinenb.core.state import PIECE_BYTES, Pieces, VocabularyState, require

# Seeded, so that no input can be built to collide. Row numbers do not depend on it.
SEED = cython.declare(ulonglong, int.from_bytes(os.urandom(8)))
ODD = cython.declare(ulonglong, 0x9E3779B97F4A7C15)

# A string's key is its UTF-8. Other keys start with a byte that UTF-8 never uses.
NUMBER = cython.declare(Int, 0xFF)
PACKED = b"\xfe"
DIRECT = cython.declare(Int, 1 << 22)  # whole numbers below this skip the hash table
epochs = cython.declare(Int, 0)
VALUE_BYTES = cython.declare(Int, budget.VALUE)
LOAD_BYTES = cython.declare(Int, 256)  # a long key counts as several against max_values


def stable_hash(key: p_const_char, length: Int, seed: ulonglong) -> ulonglong:
    code: ulonglong = seed + length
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
    return (code ^ code >> 32) * ODD


def hashed(key: p_const_char, length: Int) -> ulonglong:
    """32 bits, which differ from one process to the next."""
    return stable_hash(key, length, SEED) >> 32


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def describe(key: p_const_char, length: Int, slot: cython.pointer[Slot]) -> cython.void:
    """Reads that overlap spare a loop, whose end the processor could not foresee."""
    low: cython.uint = 0
    high: cython.uint = 0
    code: ulonglong = 0
    if length > 8:
        memcpy(cython.address(slot.head), key, 8)
        for at in range(8, length, 8):
            word: ulonglong = 0
            memcpy(cython.address(word), key + min(at, length - 8), 8)
            code = (code ^ word ^ SEED) * ODD
            code ^= code >> 29
    elif length >= 4:
        memcpy(cython.address(low), key, 4)
        memcpy(cython.address(high), key + length - 4, 4)
        slot.head = cython.cast(ulonglong, high) << 32 | low
    else:
        data = cython.cast(p_uchar, key)
        slot.head = data[0] | data[length >> 1] << 8 | data[length - 1] << 16 if length else 0
    code = (code ^ slot.head ^ SEED) * ODD + length
    slot.tag = ((code ^ code >> 32) * ODD >> 36) << 4 | min(length, 15)


@cython.cfunc
@cython.exceptval(check=False)
def next_epoch() -> Int:
    global epochs
    epochs += 1
    return epochs


def token_of(key: bytes) -> Any:
    """The token or category that a key stands for."""
    if key[:1] == b"\xff":
        number = np.frombuffer(key, "<f8", offset=1).item()
        return int(number) if number.is_integer() else number
    if key[:1] == PACKED:
        return restored(msgspec.msgpack.decode(key[1:]))
    return key.decode()


class Vocabulary:
    """An open-addressed hash table. Most keys fit in their `Slot`, so one read finds them.

    A row means the same for as long as the `epoch` does, which no other vocabulary shares.
    """

    def __init__(self) -> None:
        self.size = self.load = self.room = self.column_room = 0
        self.epoch = next_epoch()
        self.reserve_rows(4)
        self.reserve_bytes(32)

    def probe(self, key: p_const_char, length: Int, wanted: cython.pointer[Slot]) -> Any:
        """The slot that holds the key, or the empty one where it belongs. Fills in `wanted`."""
        describe(key, length, wanted)
        return self.search(key, length, wanted)

    def search(self, key: p_const_char, length: Int, wanted: cython.pointer[Slot]) -> Any:
        at: Int = wanted.tag >> 4 & self.mask
        while self.slots[at].place:
            slot = self.slots + at
            if slot.tag == wanted.tag and slot.head == wanted.head:
                if length <= 8:
                    break
                end = self.ends + slot.place
                if end[0] - end[-1] == length and not memcmp(self.bytes + end[-1], key, length):
                    break
            at = (at + 1) & self.mask
        return self.slots + at

    def find(self, key: p_const_char, length: Int) -> Int:
        """The key's row, or -1."""
        wanted = cython.declare(Slot)
        place: Int = self.probe(key, length, cython.address(wanted)).place
        return place - 1

    def find_all(self, text: p_const_char, spans: cython.pointer[Span], count: Int) -> cython.void:
        """Set each span's place to its row, or -1. The first loop has no branch that waits for
        memory, so the slots of many tokens are fetched at once."""
        wanted = cython.declare(Slot[64])
        for start in range(0, count, 64):
            some = spans + start
            size: Int = min(count - start, 64)
            for i in range(size):
                describe(text + some[i].start, some[i].end - some[i].start, wanted + i)
            for i in range(size):
                slot = self.slots + (wanted[i].tag >> 4 & self.mask)
                differs: ulonglong = (slot.tag ^ wanted[i].tag) | (slot.head ^ wanted[i].head)
                differs |= some[i].end - some[i].start > 8
                some[i].place = -1 if differs else slot.place - 1
            for i in range(size):
                if some[i].place < 0:
                    key, length = text + some[i].start, some[i].end - some[i].start
                    some[i].place = self.search(key, length, wanted + i).place - 1

    def add(self, key: p_const_char, length: Int) -> Int:
        """The key's row, a new one if need be."""
        wanted = cython.declare(Slot)
        slot = self.probe(key, length, cython.address(wanted))
        if slot.place:
            return slot.place - 1  # type: ignore[no-any-return]
        start: Int = self.ends[self.size]
        if 2 * self.size > self.mask:
            self.reserve_rows(2 * self.size)
            slot = self.probe(key, length, cython.address(wanted))
        if start + length > self.room:
            self.reserve_bytes(2 * (start + length))
        memcpy(self.bytes + start, key, length)
        self.size += 1
        self.load += 1 + length // LOAD_BYTES
        self.ends[self.size] = start + length
        wanted.place = self.size
        slot[0] = wanted
        return self.size - 1

    def row_of(self, token: Any, add: bool) -> Int:
        """The row of a string, a number or a tuple; or, without `add`, -1 for a new one."""
        length: Int = 0
        if isinstance(token, str):
            text = PyUnicode_AsUTF8AndSize(token, cython.address(length))
            return self.add(text, length) if add else self.find(text, length)
        if isinstance(token, float) or (isinstance(token, int) and abs(token) <= 1 << 53):
            return self.row_of_number(token, add)
        if isinstance(token, np.generic):
            return self.row_of(token.item(), add)
        key: bytes = PACKED + msgspec.msgpack.encode(storable(token, "a token or category"))
        return self.add(key, len(key)) if add else self.find(key, len(key))

    def row_of_number(self, number: float, add: bool) -> Int:
        """`columns` caches the rows of small whole numbers, plus one."""
        column: Int = cython.cast(Int, number) if 0 <= number < DIRECT else 0
        direct = column == number
        if direct and column < self.column_room and self.columns[column]:
            return self.columns[column] - 1  # type: ignore[no-any-return]
        key = cython.declare(cython.char[9])
        number += 0.0  # one key for 0.0 and -0.0
        key[0] = NUMBER
        memcpy(key + 1, cython.address(number), 8)
        row = self.add(key, 9) if add else self.find(key, 9)
        if direct and row >= 0 and not add and column < 4096 + 256 * self.size:
            if column >= self.column_room:
                store = np.zeros(2 * column + 8, np.intc)
                if self.column_room:
                    store[: self.column_room] = self.column_store
                self.columns: cython.p_int = cython.cast(cython.p_int, address_of(store))
                self.column_store: Any = store
                self.column_room = len(store)
            self.columns[column] = row + 1
        return row

    def rows_of(self, tokens: Any) -> NDArray[np.int64]:
        """Each token's row, or -1."""
        found = np.empty(len(tokens), np.int64)
        rows = cython.cast(p_longlong, address_of(found))
        numbered = tokens == range(len(tokens))
        for j in range(len(tokens)):
            if numbered:
                rows[j] = self.row_of_number(j, False)
            else:
                rows[j] = -1 if tokens[j] is None else self.row_of(tokens[j], False)
        return found

    def clear(self) -> cython.void:
        wanted = cython.declare(Slot)
        if self.mask < 32 * self.size:
            memset(self.slots, 0, 16 * (self.mask + 1))
        else:  # newest first, so that no probe chain is broken
            for row in range(self.size - 1, -1, -1):
                key = self.bytes + self.ends[row]
                length: Int = self.ends[row + 1] - self.ends[row]
                self.probe(key, length, cython.address(wanted)).place = 0
        self.size = self.load = self.column_room = 0

    def reserve_bytes(self, room: Int) -> None:
        store = np.empty(room, np.uint8)
        start = cython.cast(p_char, address_of(store))
        if self.room:
            memcpy(start, self.bytes, self.ends[self.size])
        self.byte_store: NDArray[np.uint8] = store
        self.bytes: p_char = start
        self.room = room

    def reserve_rows(self, rows: Int) -> None:
        count: Int = 8
        while count < 2 * rows:
            count *= 2
        slot_store, end_store = np.zeros(2 * count, np.uint64), np.zeros(count // 2 + 1, np.int64)
        slots = cython.cast(cython.pointer[Slot], address_of(slot_store))
        ends = cython.cast(p_longlong, address_of(end_store))
        for old in range(self.mask + 1 if self.size else 0):
            if self.slots[old].place:
                at: Int = self.slots[old].tag >> 4 & (count - 1)
                while slots[at].place:
                    at = (at + 1) & (count - 1)
                slots[at] = self.slots[old]
        if self.size:
            memcpy(ends, self.ends, 8 * (self.size + 1))
        self.slot_store, self.end_store = slot_store, end_store
        self.slots: Any = slots
        self.ends: p_longlong = ends
        self.mask: int = count - 1

    def index_keys(self) -> bool:
        """Fill the slots afresh. False if a key stands twice."""
        wanted = cython.declare(Slot)
        memset(self.slots, 0, 16 * (self.mask + 1))
        self.load = self.column_room = 0
        self.epoch = next_epoch()
        for row in range(self.size):
            key = self.bytes + self.ends[row]
            length: Int = self.ends[row + 1] - self.ends[row]
            slot = self.probe(key, length, cython.address(wanted))
            if slot.place:
                return False
            wanted.place = row + 1
            slot[0] = wanted
            self.load += 1 + length // LOAD_BYTES
        return True

    def keep(self, places: p_const_int) -> cython.void:
        """Close up the rows whose place is not negative. In place, so that it cannot fail."""
        kept: Int = 0
        start: Int = 0
        for row in range(self.size):
            end: Int = self.ends[row + 1]
            if places[row] >= 0:
                memmove(self.bytes + self.ends[kept], self.bytes + start, end - start)
                self.ends[kept + 1] = self.ends[kept] + end - start
                kept += 1
            start = end
        self.size = kept
        self.index_keys()

    def trim(self) -> None:
        """Give back the room of keys that are gone, if it is much."""
        if self.mask > 8 * self.size + 64:
            self.reserve_rows(self.size + 1)
        if self.room > 4 * self.ends[self.size] + 64:
            self.reserve_bytes(self.ends[self.size] + 32)

    def memory(self) -> Int:
        return VALUE_BYTES * self.size + self.ends[self.size]  # type: ignore[no-any-return]

    def key(self, row: Int) -> Any:
        if not 0 <= row < self.size:
            raise IndexError(row)
        return self.bytes[self.ends[row] : self.ends[row + 1]]

    def token(self, row: int) -> Any:
        return token_of(self.key(row))

    def tokens(self) -> list[Any]:
        return [token_of(self.key(row)) for row in range(self.size)]

    def lengths(self) -> NDArray[np.int64]:
        return self.end_store[1 : self.size + 1] - self.end_store[: self.size]

    def loads(self) -> NDArray[np.int64]:
        return 1 + self.lengths() // LOAD_BYTES

    def merge(self, other: Vocabulary) -> NDArray[np.int32]:
        """Add the other's keys, and give each one's row here."""
        rows = np.empty(other.size, np.intc)
        out = cython.cast(cython.p_int, address_of(rows))
        for row in range(other.size):
            start = other.ends[row]
            out[row] = self.add(other.bytes + start, other.ends[row + 1] - start)
        return rows

    def state(self) -> VocabularyState:
        lengths = self.lengths().astype("<u4").tobytes()
        return VocabularyState(lengths, Pieces(self.ends[self.size], self.stored_keys))

    def stored_keys(self) -> Iterator[bytes]:
        keys = self.byte_store[: self.ends[self.size]]
        return (keys[at : at + PIECE_BYTES].tobytes() for at in range(0, len(keys), PIECE_BYTES))

    def restore(self, state: VocabularyState) -> None:
        lengths: bytes = state.lengths
        piece: bytes
        size: Int = len(lengths) // 4
        length: cython.uint = 0
        self.reserve_rows(size)
        for row in range(size):
            memcpy(cython.address(length), cython.cast(p_char, lengths) + 4 * row, 4)
            self.ends[row + 1] = self.ends[row] + length
        require(self.ends[size] == len(state.keys), "a vocabulary has the wrong size")
        self.reserve_bytes(len(state.keys) + 32)
        out = self.bytes
        for piece in state.keys:
            memcpy(out, cython.cast(p_char, piece), len(piece))
            out += len(piece)
        self.size = size
        require(self.index_keys(), "a vocabulary holds the same key twice")
