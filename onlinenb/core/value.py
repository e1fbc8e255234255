"""One feature's value in the event at hand: a number, or a bag of vocabulary rows."""

from __future__ import annotations

from typing import Any

import cython
import msgspec
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_double, p_uchar, ulonglong
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.table import address_of

from onlinenb.core.index import Index
from onlinenb.core.spelling import restored, storable

# A string's key is its UTF-8. Other keys start with a byte that UTF-8 never uses.
NUMBER = cython.declare(Int, 0xFF)
PACKED = b"\xfe"
DIRECT = cython.declare(Int, 1 << 22)  # whole numbers below this skip the hash table
LOAD_BYTES = cython.declare(Int, 256)  # a long key counts as several against max_values


def token_of(key: bytes) -> Any:
    """The token or category that a vocabulary key stands for."""
    if key[:1] == b"\xff":
        number = np.frombuffer(key, "<f8", offset=1).item()
        return int(number) if number.is_integer() else number
    if key[:1] == PACKED:
        return restored(msgspec.msgpack.decode(key[1:]))
    return key.decode()


class Value:
    """Filled again for each event, so that reading one allocates nothing.

    A token never seen gets a provisional row, at or above `known`. Learning commits it, and the
    next `clear` drops it, so predicting and learning share one reading and predicting leaves
    no trace. A category is a bag of one.
    """

    def __init__(self, counted: bool) -> None:
        self.number = 0.0
        self.size = 0
        self.documents = 1.0  # more when the bag is the sum of several
        self.length = 0.0  # set while a bag is scored one token at a time
        self.known = 0
        self.load = 0
        self.room = self.place_room = self.column_room = 0
        self.vocabulary: Any = Index() if counted else None

    def clear(self) -> None:
        self.size = 0
        if self.vocabulary is not None and self.vocabulary.size > self.known:
            self.vocabulary.truncate(self.known)

    def reserve(self, room: Int) -> None:
        """Have room for this many distinct tokens in the bag."""
        if room <= self.room:
            return
        self.room = 2 * room
        rows, counts = np.empty(self.room, np.intc), np.empty(self.room)
        if self.size:
            rows[: self.size] = self.row_store[: self.size]
            counts[: self.size] = self.count_store[: self.size]
        self.row_store: Any = rows
        self.count_store: Any = counts
        self.rows: cython.p_int = cython.cast(cython.p_int, address_of(rows))
        self.counts: p_double = cython.cast(p_double, address_of(counts))

    def put(self, row: Int, count: float) -> None:
        """Add to the bag. `places` finds a repeat without ever being cleared."""
        if row >= self.place_room:
            self.place_store: Any = longer(self.place_store if self.place_room else None, row)
            self.places: cython.p_int = cython.cast(cython.p_int, address_of(self.place_store))
            self.place_room = len(self.place_store)
        place = self.places[row]
        if place < self.size and self.rows[place] == row:
            self.counts[place] += count
            return
        if self.size == self.room:
            self.reserve(self.size + 1)
        self.places[row] = self.size
        self.rows[self.size] = row
        self.counts[self.size] = count
        self.size += 1

    def put_bytes(self, key: p_const_char, length: Int) -> None:
        self.put(self.vocabulary.add(key, length), 1.0)

    def row_of(self, token: Any) -> Int:
        length: Int = 0
        if isinstance(token, str):
            text = PyUnicode_AsUTF8AndSize(token, cython.address(length))
            return self.vocabulary.add(text, length)  # type: ignore[no-any-return]
        if isinstance(token, np.generic):
            return self.row_of(token.item())
        if isinstance(token, float) or (isinstance(token, int) and abs(token) <= 1 << 53):
            return self.row_of_number(token)
        key: bytes = PACKED + msgspec.msgpack.encode(storable(token, "a token or category"))
        return self.vocabulary.add(key, len(key))  # type: ignore[no-any-return]

    def row_of_number(self, number: float) -> Int:
        column: Int = cython.cast(Int, number) if 0 <= number < DIRECT else 0
        direct = column == number
        if direct and column < self.column_room and self.columns[column]:
            return self.columns[column] - 1  # type: ignore[no-any-return]
        key = cython.declare(cython.uchar[9])
        bits: ulonglong = 0
        number += 0.0  # one key for 0.0 and -0.0
        memcpy(cython.address(bits), cython.address(number), 8)
        key[0] = NUMBER
        for i in range(8):
            key[i + 1] = bits >> 8 * i & 0xFF
        row: Int = self.vocabulary.add(cython.cast(p_char, cython.cast(p_uchar, key)), 9)
        if direct and row < self.known and column < 4096 + 256 * self.known:
            if column >= self.column_room:
                store = longer(self.column_store if self.column_room else None, column)
                self.columns: cython.p_int = cython.cast(cython.p_int, address_of(store))
                self.column_store: Any = store
                self.column_room = len(store)
            self.columns[column] = row + 1
        return row

    def find(self, tokens: Any) -> Any:
        """Each token's row, or -1."""
        found = np.empty(len(tokens), np.int64)
        rows = cython.cast(cython.p_longlong, address_of(found))
        numbered = tokens == range(len(tokens))
        for j in range(len(tokens)):
            self.clear()
            row = self.row_of_number(j) if numbered else self.row_of(tokens[j])
            rows[j] = row if row < self.known else -1
        self.clear()
        return found

    def commit(self) -> Int:
        """Keep the provisional rows. Gives what they add to the load."""
        added: Int = 0
        if self.vocabulary is not None:
            ends = self.vocabulary.ends
            for row in range(self.known, self.vocabulary.size):
                added += 1 + (ends[row + 1] - ends[row]) // LOAD_BYTES
            self.known = self.vocabulary.size
            self.load += added
        return added

    def renumbered(self) -> None:
        """The vocabulary was pruned or restored."""
        self.size = self.known = self.load = self.column_room = 0
        self.commit()

    def loads(self) -> Any:
        return 1 + self.vocabulary.lengths() // LOAD_BYTES


@cython.cfunc
def longer(store: Any, index: Int) -> Any:
    grown = np.zeros(2 * index + 8, np.intc)
    if store is not None:
        grown[: len(store)] = store
    return grown
