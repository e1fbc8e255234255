"""Filling one of an event's entries with tokens."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_const_char, p_longlong
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.event import Entry
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.event import Event
from onlinenb.core.storage.vocabulary import Vocabulary

NOTHING_KNOWN = cython.declare(Vocabulary, Vocabulary())


def commit_tokens(event: Event, entry: cython.pointer[Entry], vocabulary: Vocabulary) -> None:
    """Give the entry's new tokens their rows in the model's vocabulary."""
    new = event.new_tokens
    for i in range(entry.start, entry.start + entry.size):
        if event.rows[i] < 0:
            end = new.ends - event.rows[i]
            event.rows[i] = vocabulary.add(new.bytes + end[-1], end[0] - end[-1])


class Bag:
    """The open entry's tokens are the last in the event.

    A small hash table finds repeats. A slot holds the bag's stamp above a token's place, so
    opening another bag need not clear it.
    """

    def __init__(self, event: Event) -> None:
        self.event = event
        self.stamp = self.mask = self.indexed = 0

    def open(self, entry: cython.pointer[Entry], vocabulary: Vocabulary, most: Int) -> cython.void:
        """`vocabulary` is None for a channel that is new. Tokens past the `most` are left out."""
        self.entry: int = entry - self.event.entries
        self.vocabulary = NOTHING_KNOWN if vocabulary is None else vocabulary
        self.start = entry.start = self.event.tokens
        self.most, self.indexed, entry.size, self.only_known = most, 0, 0, False
        self.next_stamp()

    def next_stamp(self) -> cython.void:
        if self.stamp >> 62:  # after a billion bags
            memset(self.slots, 0, 8 * (self.mask + 1) * (self.mask > 0))
            self.stamp = 0
        self.stamp += cython.cast(cython.longlong, 1) << 32

    def append(self, row: Int, count: float) -> None:
        """A token that cannot be in the bag already."""
        event = self.event
        if event.tokens == event.token_room:
            event.reserve(0, 2 * event.tokens + 16)
        event.rows[event.tokens], event.counts[event.tokens] = row, count
        event.tokens += 1
        event.entries[self.entry].size += 1

    def put(self, row: Int, count: float) -> Int:
        """Gives its place among the event's tokens, or -1 if it is left out."""
        event = self.event
        size: Int = event.tokens - self.start
        if 4 * size >= self.mask or size != self.indexed:
            self.reindex()
        at: Int = (row * 40503) & self.mask
        while self.slots[at] >= self.stamp:
            place: Int = self.slots[at] - self.stamp
            if event.rows[place] == row:
                event.counts[place] += count
                return place
            at = (at + 1) & self.mask
        if size >= self.most:
            return -1
        place = event.tokens
        if place == event.token_room:
            event.reserve(0, 2 * place + 16)
        event.rows[place], event.counts[place], event.tokens = row, count, place + 1
        event.entries[self.entry].size = self.indexed = size + 1
        self.slots[at] = self.stamp + place
        return place

    def reindex(self) -> None:
        event = self.event
        self.indexed = event.tokens - self.start
        if 4 * self.indexed >= self.mask:
            store = np.zeros(1 << int(16 * self.indexed + 255).bit_length(), np.int64)
            self.slots: p_longlong = cython.cast(p_longlong, address_of(store))
            self.slot_store, self.mask = store, len(store) - 1
        self.next_stamp()
        for place in range(self.start, event.tokens):
            at: Int = (cython.cast(Int, event.rows[place]) * 40503) & self.mask
            while self.slots[at] >= self.stamp:
                at = (at + 1) & self.mask
            self.slots[at] = self.stamp + place

    def put_bytes(self, key: p_const_char, length: Int, count: float) -> Int:
        row = self.vocabulary.find(key, length)
        if row < 0 and (self.only_known or self.event.tokens - self.start >= self.most):
            return -1
        return self.put(row if row >= 0 else -1 - self.new_tokens().add(key, length), count)

    def row_of(self, token: Any) -> Int:
        row = self.vocabulary.row_of(token, False)
        return row if row >= 0 else -1 - self.new_tokens().row_of(token, True)

    def row_of_number(self, number: float) -> Int:
        row = self.vocabulary.row_of_number(number, False)
        return row if row >= 0 else -1 - self.new_tokens().row_of_number(number, True)

    def new_tokens(self) -> Vocabulary:
        self.event.is_known = False
        if self.event.new_tokens is None:
            self.event.new_tokens = Vocabulary()
        return self.event.new_tokens  # type: ignore[no-any-return]
