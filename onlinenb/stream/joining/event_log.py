"""The latest events, by id, with what was said of them."""

from collections.abc import Callable
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_longlong
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.onlinenb.core.storage.table import address_of
from cython.cimports.onlinenb.core.storage.vocabulary import hashed
from cython.cimports.onlinenb.stream.joining.entries import GONE, INHERITED, Header, Slot

from onlinenb.core.limits import MAX_LABELS
from onlinenb.stream.scorecard import Answer
from onlinenb.stream.state import EventLogState

HEADER = cython.declare(Int, cython.sizeof(Header))
SLOT = cython.declare(Int, cython.sizeof(Slot))


class EventLog:
    """An append-only log in segments, so that a snapshot need only write the new ones.

    An entry is a `Header`, the id, the raw record and the probabilities. A header with no id
    gives an earlier entry its label. Events have serial numbers, and those from `first` to `next`
    are remembered. Each has a `Slot` in a ring, chained to older ones with a like hash, so
    forgetting is only moving `first`.
    """

    def __init__(self, limit: Int, size_limit: Int, segment_size: Int) -> None:
        self.segments: list[Any] = []
        self.starts: list[int] = []  # each segment's first serial
        self.base = self.first = self.next = self.size = self.used = self.room = 0
        self.stored: set[str] = set()  # the sealed segments that a restore loaded
        self.editions: dict[int, int] = {}  # of the segments that have been changed since
        self.grow(64)
        self.bound(limit, size_limit, segment_size)

    def bound(self, limit: Int, size_limit: Int, segment_size: Int) -> None:
        self.limit, self.size_limit = limit, size_limit
        self.segment_size = min(segment_size, size_limit // 8)
        self.first = max(self.first, self.next - limit)

    def slot(self, serial: Int) -> cython.pointer[Slot]:
        return self.slots + (serial & self.mask)  # type: ignore[no-any-return]

    def entry(self, serial: Int, header: cython.pointer[Header]) -> p_char:
        """Fill `header`, and give where the id starts."""
        position = self.slot(serial).position
        segment = self.segments[(position >> 32) - self.base]
        start = cython.cast(p_char, address_of(segment)) + (position & 0x7FFFFFFF)
        memcpy(header, start, HEADER)
        return start + HEADER

    def find(self, id: str) -> Int:
        """The serial of the latest event with this id, or -1."""
        header = cython.declare(Header)
        size: Int = 0
        text = PyUnicode_AsUTF8AndSize(id, cython.address(size))
        code = code_of(text, size)
        head = self.heads[code & (2 * self.mask + 1)]
        serial: Int = (head >> 8) - 1 if head & 1 << (code >> 29) else -1
        while serial >= self.first:
            if self.slot(serial).code == code:
                known = self.entry(serial, cython.address(header))
                if (
                    header.id_size == size
                    and not header.is_erased
                    and not memcmp(known, text, size)
                ):
                    return serial
            serial = self.slot(serial).older
        return -1

    def add(
        self, id: str, raw: bytes, dialect: Int, answer: Answer, label: Int, clock: float
    ) -> Int:
        header = cython.declare(Header)
        size: Int = 0
        text = PyUnicode_AsUTF8AndSize(id, cython.address(size))
        header.serial, header.clock, header.label, header.is_erased = self.next, clock, label, 0
        header.id_size, header.raw_size, header.dialect = size, len(raw), dialect
        header.size, header.top, header.choice = answer.size, answer.top, answer.choice
        header.majority, header.previous = answer.majority, answer.previous
        start = self.reserve(length_of(cython.address(header)))
        memcpy(start, cython.address(header), HEADER)
        memcpy(start + HEADER, text, size)
        memcpy(start + HEADER + size, cython.cast(p_char, raw), len(raw))
        memcpy(start + HEADER + size + len(raw), answer.proba, 8 * max(answer.size, 0))
        number: Int = self.base + len(self.segments) - 1
        self.link(cython.address(header), text, (number << 32) + (start - self.tail))
        return self.next - 1

    def recall(self, serial: Int, answer: Answer) -> tuple[bytes, int]:
        """Fill `answer`, and give the raw record and the number of its dialect."""
        header = cython.declare(Header)
        raw = self.entry(serial, cython.address(header))
        raw += header.id_size
        answer.size, answer.top, answer.choice = header.size, header.top, header.choice
        answer.majority, answer.previous = header.majority, header.previous
        memcpy(answer.proba, raw + header.raw_size, 8 * max(header.size, 0))
        return raw[: header.raw_size], header.dialect

    def relabel(self, serial: Int, label: Int, clock: float) -> None:
        header = cython.declare(Header)
        memset(cython.address(header), 0, HEADER)
        header.serial, header.label, header.clock = serial, label, clock
        self.slot(serial).label, self.slot(serial).clock = label, clock
        memcpy(self.reserve(HEADER), cython.address(header), HEADER)

    def unlabel(self, labels: list[int]) -> None:
        """The events that have one of these labels no longer have any."""
        self.move_labels(dict.fromkeys(labels, -1))

    def move_labels(self, moves: dict[int, int]) -> None:
        table = np.arange(MAX_LABELS, dtype=np.intc)
        table[list(moves)] = list(moves.values())
        new = cython.cast(cython.p_int, address_of(table))
        serial: Int = self.first
        while moves and serial < self.next:
            slot = self.slot(serial)
            if slot.label >= 0 and new[slot.label] != slot.label:
                self.relabel(serial, new[slot.label], slot.clock)
            serial = max(serial + 1, self.first)

    def disown(self) -> None:
        """The labels so far were learned by a model that is gone."""
        serial: Int = self.first
        while serial < self.next:
            if self.slot(serial).label >= 0:
                self.relabel(serial, self.slot(serial).label, INHERITED)
            serial = max(serial + 1, self.first)

    def erase(self, serial: Int) -> None:
        """Write zeros over an event. A sealed segment gets a new edition, so that the last
        snapshot keeps its own until the next is safe."""
        header = cython.declare(Header)
        if serial < self.first:
            return
        number: Int = self.slot(serial).position >> 32
        if number - self.base < len(self.segments) - 1:
            self.segments[number - self.base] = self.segments[number - self.base].copy()
            self.editions[number] = self.editions.get(number, 0) + 1
        start = self.entry(serial, cython.address(header))
        memset(start, 0, length_of(cython.address(header)) - HEADER)
        header.is_erased = True
        memcpy(start - HEADER, cython.address(header), HEADER)
        self.relabel(serial, GONE, 0.0)

    def at_risk(self) -> Int:
        """The events before this serial may be forgotten when the next comes."""
        is_full = len(self.starts) > 1 and self.size + 3 * self.segment_size > self.size_limit
        return max(
            self.next + 1 - self.limit,
            self.starts[min(2, len(self.starts) - 1)] if is_full else 0,
            0,
        )

    def reserve(self, size: Int) -> p_char:
        if self.used + size > self.room:
            self.open_segment(max(size, self.segment_size))
        self.used += size
        return self.tail + self.used - size

    def open_segment(self, room: Int) -> None:
        if self.segments:
            last = self.segments[-1][: self.used]
            self.segments[-1] = last if 8 * self.used > 7 * self.room else last.copy()
            self.size += self.used
        self.segments.append(np.empty(room, np.uint8))
        self.starts.append(self.next)
        self.tail: p_char = cython.cast(p_char, address_of(self.segments[-1]))
        self.used, self.room = 0, room
        while len(self.segments) > 1 and (
            self.starts[1] <= self.first or self.size + room > self.size_limit
        ):
            self.size -= len(self.segments.pop(0))
            del self.starts[0]
            self.editions.pop(self.base, None)
            self.base += 1
            self.first = max(self.first, self.starts[0])

    def link(
        self, header: cython.pointer[Header], id: p_const_char, position: cython.longlong
    ) -> None:
        self.first = max(self.first, self.next + 1 - self.limit)
        if self.next - self.first > self.mask:
            self.grow(4 * (self.mask + 1))
        slot = self.slot(self.next)
        slot.position, slot.code = position, code_of(id, header.id_size)
        slot.label, slot.clock, slot.scored = header.label, header.clock, False
        self.chain(self.next)
        self.next += 1

    def chain(self, serial: Int) -> cython.void:
        """A head's low byte filters the hashes in its chain, which spares most new ids a miss."""
        slot = self.slot(serial)
        head = self.heads + (slot.code & (2 * self.mask + 1))
        slot.older = (head[0] >> 8) - 1
        others = head[0] & 0xFF if slot.older >= self.first else 0
        head[0] = (serial + 1) << 8 | others | 1 << (slot.code >> 29)

    def grow(self, capacity: Int) -> None:
        store = np.empty(capacity * SLOT // 8, np.int64)
        slots = cython.cast(cython.pointer[Slot], address_of(store))
        for serial in range(self.first, self.next):
            slots[serial & (capacity - 1)] = self.slot(serial)[0]
        self.slot_store, self.head_store = store, np.zeros(2 * capacity, np.int64)
        self.slots: Any = slots
        self.heads: p_longlong = cython.cast(p_longlong, address_of(self.head_store))
        self.mask: int = capacity - 1
        for serial in range(self.first, self.next):
            self.chain(serial)

    def name_of(self, number: int) -> str:
        return f"events-{number}" + (f"-{self.editions[number]}" if number in self.editions else "")

    def sealed(self) -> dict[str, Any]:
        """The segments that will never change under their names."""
        return {self.name_of(n): one for n, one in enumerate(self.segments[:-1], self.base)}

    def state(self) -> EventLogState:
        tail = self.segments[-1][: self.used].tobytes() if self.segments else b""
        return EventLogState(
            self.base, list(self.starts), self.first, tail, self.room, dict(self.editions)
        )

    def restore(
        self, state: EventLogState, load: Callable[[str], Any], labels: Int, dialects: Int
    ) -> None:
        self.base, self.starts, self.first = state.base, list(state.starts), state.first
        tail, self.room = state.tail, state.room
        if not self.starts:
            self.room = self.first = 0
            return
        self.next = self.starts[0]
        last = self.base + len(self.starts) - 1
        if self.next > self.first or len(tail) > self.room:
            raise ValueError("the remembered events are out of order")
        self.editions = dict(state.editions or {})
        self.stored = {self.name_of(number) for number in range(self.base, last)}
        for number in range(self.base, last + 1):
            self.segments.append(
                np.frombuffer(load(self.name_of(number)) if number < last else tail, np.uint8)
            )
            self.read_segment(self.segments[-1], number, labels, dialects)
        if self.first > self.next:
            raise ValueError("the remembered events are out of order")
        self.used, self.size = len(tail), sum([len(segment) for segment in self.segments[:-1]])
        self.segments[-1] = np.pad(self.segments[-1], (0, self.room - self.used))
        self.tail = cython.cast(p_char, address_of(self.segments[-1]))

    def read_segment(self, segment: Any, number: Int, labels: Int, dialects: Int) -> None:
        header = cython.declare(Header)
        size: Int = len(segment)
        start = cython.cast(p_char, address_of(segment))
        at: Int = 0
        while at + HEADER <= size:
            memcpy(cython.address(header), start + at, HEADER)
            if not (
                min(header.id_size, header.raw_size, header.dialect, header.size + 1) >= 0
                and at + length_of(cython.address(header)) <= size
                and max(header.label, header.choice, header.size - 1) < labels
                and header.top < max(header.size, 0 if header.id_size else 1)
                and min(header.label + 1, header.top, header.choice) >= -1
                and min(header.majority, header.previous) >= -1
                and header.dialect < dialects
                and (header.serial == self.next if header.id_size else header.serial < self.next)
            ):
                break
            if header.id_size:
                self.link(cython.address(header), start + at + HEADER, (number << 32) + at)
            elif header.serial >= self.first:
                self.slot(header.serial).label = header.label
                self.slot(header.serial).clock = header.clock
            at += length_of(cython.address(header))
        if at != size:
            raise ValueError(f"segment {number} of the remembered events does not add up")


@cython.cfunc
@cython.inline
def length_of(header: cython.pointer[Header]) -> Int:
    length: Int = HEADER + 8 * max(header.size, 0)
    length += header.id_size
    return length + header.raw_size  # type: ignore[no-any-return]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def code_of(id: p_const_char, size: Int) -> cython.ulonglong:
    """Ids that differ only at the end, as those that count up do, have their heads side by side."""
    if size < 3:
        return hashed(id, size)
    end = cython.cast(cython.p_uchar, id) + size
    code: cython.ulonglong = hashed(id, size - 2) + 10 * end[-2] + end[-1]
    return code & 0xFFFFFFFF
