"""A bounded sample of the learned events, for rehearsal."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_int, p_ulonglong, ulonglong
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.adaptive.sample import Member
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import NUMBER, STRAY, TEXT
from cython.cimports.onlinenb.core.facets import MEAN_ITEM
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.sizes import HORIZONS, SAMPLE_SIZE
from cython.cimports.onlinenb.core.storage.table import address_of
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary, stable_hash

from onlinenb.core.event import Event
from onlinenb.core.schema import Schema
from onlinenb.core.storage.table import Table

ODD = cython.declare(ulonglong, 0x9E3779B97F4A7C15)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def stirred(code: ulonglong) -> ulonglong:
    code = (code ^ code >> 31) * ODD
    return code ^ code >> 29


def fingerprint(schema: Schema, event: Event) -> ulonglong:
    """Of the event's names and values, in any order. It is the same in every model and process,
    and before and after the event is committed."""
    total: ulonglong = 0
    fields = schema.fields
    for i in range(event.size):
        entry = event.entries + i
        code: ulonglong = 0
        if entry.role == NUMBER and entry.field >= 0:
            memcpy(cython.address(code), cython.address(entry.number), 8)
            total += stirred(code ^ cython.cast(Field, PyList_GET_ITEM(fields, entry.field)).code)
            continue
        if entry.role != NUMBER and not entry.scored:
            continue
        field: Field = schema.field_of(event, entry)
        if field.facet > MEAN_ITEM:  # it adds nothing, and may be newer than the event
            continue
        if entry.role == NUMBER:
            memcpy(cython.address(code), cython.address(entry.number), 8)
        for at in range(entry.start, entry.start + entry.size):
            row: Int = event.rows[at]
            keys: Vocabulary = event.new_tokens
            if row >= 0:
                keys = (field.text if entry.role == TEXT else field.category).vocabulary
            end = keys.ends + (row + 1 if row >= 0 else -row)
            code += stable_hash(keys.bytes + end[-1], end[0] - end[-1], 0)
        total += stirred(code ^ field.code)
    return total


class Sample:
    """A new event pushes out a random one of the class that has most. So rare classes keep their
    share, recent events outnumber old ones, and it hardly matters how the classes took turns.

    An event has a slot in `events`, `members` and `fingerprints`. Nothing depends on which.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema, self.classes = schema, schema.classes
        self.events: list[Event] = []
        self.by_class: list[list[int]] = []  # slots
        self.free: list[int] = []
        self.member_store = np.empty(SAMPLE_SIZE * cython.sizeof(Member) // 8)
        self.members: Any = cython.cast(cython.pointer[Member], address_of(self.member_store))
        self.print_store = np.empty(SAMPLE_SIZE, np.uint64)
        self.fingerprints: p_ulonglong = cython.cast(p_ulonglong, address_of(self.print_store))
        self.memories: list[int]  # each slot's bytes, so that an old event need not be read again
        self.chances = Table(1, 1, 1)  # of each class being drawn, up to a factor
        self.size = self.memory = self.steps = self.added = 0
        self.seed = 0
        self.importance = self.coverage = 0.0
        self.widen(self.classes.width)

    def widen(self, width: Int) -> None:
        self.chances.widen(width)
        self.by_class += [[] for _ in range(width - len(self.by_class))]

    def random(self) -> float:
        """From 0 to 1, by SplitMix (Steele et al. 2014)."""
        self.seed += ODD
        return cython.cast(cython.longlong, stirred(stirred(self.seed)) >> 11) / 9007199254740992.0  # type: ignore[no-any-return]

    def add(self, event: Event, mark: ulonglong, member: cython.pointer[Member]) -> Int:
        """Keep a copy of the evidence in a committed event. Gives its slot."""
        memory = event.memory()
        slot = self.place(mark, member, memory)
        cython.cast(Event, self.events[slot]).assign(event)
        self.memory += memory
        return slot

    def place(self, mark: ulonglong, member: cython.pointer[Member], memory: Int) -> Int:
        """A slot with an empty event."""
        while self.size == SAMPLE_SIZE or (
            self.size and self.memory + memory > self.classes.budget.sample
        ):
            largest: Int = member.label
            most: Int = len(cython.cast(list, self.by_class[largest]))
            for c in range(self.classes.count):
                if len(cython.cast(list, self.by_class[c])) > most:
                    largest, most = c, len(cython.cast(list, self.by_class[c]))
            self.remove(largest, cython.cast(Int, self.random() * most))
        if not self.free:
            self.events.append(Event())
            self.free.append(len(self.events) - 1)
        number = self.free.pop()
        slot: Int = number
        cython.cast(list, self.by_class[member.label]).append(number)
        self.members[slot], self.fingerprints[slot], self.memories[slot] = member[0], mark, memory
        self.size += 1
        kept: Event = self.events[slot]
        if kept.room * 24 + kept.token_room * 12 > 2 * memory + 256:  # give back what it took
            self.events[slot] = Event()
        return slot

    def remove(self, c: Int, i: Int) -> None:
        slots: list[int] = self.by_class[c]
        number = slots[i]
        slots[i] = slots[len(slots) - 1]
        slots.pop()
        self.free.append(number)
        event: Event = self.events[number]
        self.size, self.memory = self.size - 1, self.memory - self.memories[number]
        event.clear()
        if len(self.free) > 8:
            self.events[number] = Event()

    def find(self, mark: ulonglong, c: Int) -> Int:
        """The last place among this class's slots that has such an event, or -1."""
        slots: list[int] = self.by_class[c]
        for i in range(len(slots) - 1, -1, -1):
            slot: Int = slots[i]
            if self.fingerprints[slot] == mark:
                return i
        return -1

    def take(self, mark: ulonglong, c: Int, w: float, found: cython.pointer[Member]) -> bool:
        """Remove such an event, if there is one."""
        i: Int = self.find(mark, c)
        if i < 0:
            return False
        slot: Int = self.by_class[c][i]
        found[0] = self.members[slot]
        self.remove(c, i)
        return bool(found.stored[0] == w)

    def move(self, start: Int, end: Int, heir: Sample | None) -> None:
        """Give up the events with this range of serials."""
        for c in range(len(self.by_class)):
            for i in range(len(self.by_class[c]) - 1, -1, -1):
                slot: Int = self.by_class[c][i]
                if start <= self.members[slot].serial < end:
                    if heir is not None:
                        heir.add(self.events[slot], self.fingerprints[slot], self.members + slot)
                    self.remove(c, i)

    def slots(self) -> Any:
        """Class by class."""
        order = np.empty(self.size, np.intc)
        out = cython.cast(p_int, address_of(order))
        slots: list[int]
        for slots in self.by_class:
            for slot in slots:
                out[0] = slot
                out += 1
        return order

    def weigh_classes(self) -> bool:
        """Get ready to `draw`. False unless two classes can be rehearsed.

        A class takes part if the sample has a fair number of its events, as it has not after an
        upgrade or a change of concept. Rare classes are drawn more often than they come.
        """
        classes, chances = self.classes, self.chances.data
        everything = covered = 1e-300
        parts: Int = 0
        for c in range(classes.count):
            everything += classes.weights.data[c]
        enough = min(16.0, 0.5 * self.size / max(classes.present, 1))
        for c in range(classes.count):
            share, held = (
                classes.weights.data[c] / everything,
                len(cython.cast(list, self.by_class[c])),
            )
            chances[c] = 0.0
            if held and share > 0 and held >= min(0.5 * share * classes.events, max(enough, 4.0)):
                chances[c] = sqrt(share)
                covered, parts = covered + share, parts + 1
        self.coverage = covered
        return parts > 1

    def draw(self) -> Int:
        """A slot. Counting it `importance` times keeps the classes in their true mix."""
        chances, weights = self.chances.data, self.classes.weights.data
        total = covered = 0.0
        for c in range(self.classes.count):
            total += chances[c]
            covered += weights[c] if chances[c] else 0.0
        point, drawn = self.random() * total, 0
        for c in range(self.classes.count):
            if chances[c] and point >= 0:
                point, drawn = point - chances[c], c
        slots: list[int] = self.by_class[drawn]
        slot: Int = slots[cython.cast(Int, self.random() * len(slots))]
        typical = 0.0  # weight in the class, from a few of its events
        for i in range(min(len(slots), 8)):
            other: Int = slots[i]
            typical += self.members[other].stored[0] / min(len(slots), 8)
        own = min(self.members[slot].stored[0] / typical, 10.0)
        self.importance = own * (weights[drawn] / covered) / (chances[drawn] / total)
        return slot

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        for c in range(first, end):
            for number in self.by_class[c]:
                slot: Int = number
                self.members[slot].stored[h] = max(self.members[slot].stored[h] * factor, 1e-200)

    def renumber(self, changes: dict[Channel, Any]) -> None:
        """Each channel with its rows' new numbers, or None if it is gone."""
        fields: list[Any] = [True] * (len(self.schema.fields) * STRAY)
        channel: Channel
        for channel, rows in changes.items():
            fields[channel.field * STRAY + channel.role] = (
                None if rows is None else (channel.field, rows)
            )
        event: Event
        self.memory = 0
        for slot, event in enumerate(self.events):
            self.translate(event, event, fields)
            self.memories[slot] = event.memory()
            self.memory += self.memories[slot]

    def regroup(self, places: list[int]) -> None:
        """The classes are about to get these numbers."""
        for c, place in enumerate(places):
            while place < 0 and self.by_class[c]:
                self.remove(c, 0)
        before, self.by_class = self.by_class, [[] for _ in self.by_class]
        for c, slots in enumerate(before):
            for slot in slots:
                member = self.members + cython.cast(Int, slot)
                member.label, rival = places[c], places[member.rival]
                member.rival = member.label if rival < 0 else rival
                self.by_class[member.label].append(slot)

    def move_fields(self, places: list[int]) -> None:
        """Entries of the fields that are gone are no evidence by now."""
        event: Event
        for event in self.events:
            for i in range(event.size):
                event.entries[i].field = max(places[event.entries[i].field], 0)

    def translate(self, event: Event, out: Event, fields: list[Any]) -> None:
        """`out` may be the event itself. By field and role, `fields` has True for no change, None
        to drop the entry, or the new field and the rows' new numbers."""
        size: Int = event.size
        places: p_int = cython.NULL
        out.reserve(event.size, event.tokens)
        out.size = 0
        if out is not event:
            out.tokens, out.is_known = event.tokens, True
        for i in range(size):
            entry = event.entries[i]
            change = fields[entry.field * STRAY + entry.role] if entry.scored else None
            if change is None:
                continue
            if change is not True:
                entry.field = change[0]
                places = cython.cast(p_int, address_of(change[1])) if entry.size else places
            kept: Int = 0
            for at in range(entry.start, entry.start + entry.size):
                row = event.rows[at] if change is True else places[event.rows[at]]
                if row >= 0:
                    out.rows[entry.start + kept], out.counts[entry.start + kept] = (
                        row,
                        event.counts[at],
                    )
                    kept += 1
            entry.size = kept
            out.entries[out.size] = entry
            out.size += 1

    def translated(self, other: Sample, merger: Any) -> Sample:
        """The sample of a model that ours has merged, on our fields, classes and clock."""
        copy: Sample = Sample(self.schema)
        theirs: Channel
        fields: list[Any] = [None] * (len(other.schema.fields) * STRAY)
        for theirs, (ours, rows) in merger.channels.items():
            fields[theirs.field * STRAY + theirs.role] = (ours.field, rows)
        columns, factors = merger.columns.tolist(), merger.factors.tolist()
        event: Event = Event()
        for slot in other.slots().tolist():
            member = other.members[cython.cast(Int, slot)]
            member.label, member.rival = columns[member.label], columns[member.rival]
            if member.label < 0:
                continue
            member.rival = member.label if member.rival < 0 else member.rival
            member.step += self.steps - other.steps
            member.serial += self.added - other.added
            for h in range(HORIZONS):
                member.stored[h] = max(member.stored[h] * factors[h][member.label], 1e-200)
            copy.translate(other.events[slot], event, fields)
            copy.add(event, other.fingerprints[cython.cast(Int, slot)], cython.address(member))
        return copy

    def absorb(self, other: Sample) -> None:
        order = other.slots()
        for slot in order[np.argsort(other.print_store[order], kind="stable")].tolist():
            at: Int = slot
            self.add(other.events[at], other.fingerprints[at], other.members + at)
