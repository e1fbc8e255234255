"""An event, once it has been read: a value that can be copied, compared and kept."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, p_int, p_void
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.libc.string import memcmp, memcpy
from cython.cimports.onlinenb.core.event import WORDS, Entry, Value


class Event:
    """An entry for each feature. A category is a bag of one token, and a bag is vocabulary rows.

    What the model has never seen stays in the event: fields in `new_fields`, and tokens in
    `new_tokens`, both numbered -1, -2... `Schema.commit` moves them into the model, after which
    the event `is_known`. Whoever keeps an event longer than that must follow `Schema.changes`.
    """

    entries: Any
    rows: p_int
    counts: p_double
    size: int
    room: int
    tokens: int
    token_room: int
    new_fields: Any
    new_tokens: Any
    is_known: bool
    is_crowded: bool  # whether a field was passed over for want of room

    def __dealloc__(self) -> None:
        PyMem_Free(self.entries)
        PyMem_Free(self.rows)
        PyMem_Free(self.counts)

    def clear(self) -> cython.void:
        self.size = self.tokens = 0
        self.is_known, self.is_crowded = True, False
        self.new_fields = None
        if self.new_tokens is not None and self.new_tokens.size:
            self.new_tokens.clear()

    def add(self, field: Int, role: Int, number: float) -> cython.pointer[Entry]:
        """Valid until the next is added."""
        if self.size == self.room:
            self.reserve(2 * self.size + 4, 0)
        entry = self.entries + self.size
        entry.field, entry.role, entry.scored, entry.looks = field, role, True, WORDS
        entry.start, entry.size, entry.number = self.tokens, 0, number
        self.size += 1
        return entry  # type: ignore[no-any-return]

    def reserve(self, entries: Int, tokens: Int) -> None:
        if entries > self.room:
            size = entries * cython.sizeof(Entry)
            self.entries = cython.cast(cython.pointer[Entry], resized(self.entries, size))
            self.room = entries
        if tokens > self.token_room:
            self.rows = cython.cast(p_int, resized(self.rows, 4 * tokens))
            self.counts = cython.cast(p_double, resized(self.counts, 8 * tokens))
            self.token_room = tokens

    def value(self, i: Int, value: cython.pointer[Value]) -> cython.void:
        entry = self.entries + i
        value.number, value.size, value.length = entry.number, entry.size, entry.size
        value.rows, value.counts = self.rows + entry.start, self.counts + entry.start
        value.documents = 0.0

    def assign(self, other: Event) -> None:
        """Become a copy of the other, but for the names of what is new in it."""
        self.reserve(other.size, other.tokens)
        self.size, self.tokens, self.is_known = other.size, other.tokens, other.is_known
        if self.size:
            memcpy(self.entries, other.entries, self.size * cython.sizeof(Entry))
        if self.tokens:
            memcpy(self.rows, other.rows, 4 * self.tokens)
            memcpy(self.counts, other.counts, 8 * self.tokens)

    def equals(self, other: Event) -> bool:
        """Whether the two hold the same evidence. What is new in either is no evidence."""
        if self.size != other.size or self.tokens != other.tokens:
            return False
        if self.size and memcmp(self.entries, other.entries, self.size * cython.sizeof(Entry)):
            return False
        return self.tokens == 0 or not (
            memcmp(self.rows, other.rows, 4 * self.tokens)
            or memcmp(self.counts, other.counts, 8 * self.tokens)
        )

    def memory(self) -> Int:
        """The bytes that its evidence needs."""
        total: Int = 0
        for i in range(self.size):
            total += self.entries[i].scored * (cython.sizeof(Entry) + 12 * self.entries[i].size)
        return total


@cython.cfunc
def resized(memory: p_void, size: Int) -> p_void:
    moved = PyMem_Realloc(memory, size)
    if not moved:
        raise MemoryError
    return moved
