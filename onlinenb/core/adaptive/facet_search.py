"""Finding which facets are worth learning: whether a field is there, a number as a code, and the
pieces of a string. A new one starts by counting the sample, so the order of labels is no matter.
"""

import itertools
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_int, ulonglong
from cython.cimports.libc.math import NAN, floor, sqrt
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.adaptive.axis import Axis
from cython.cimports.onlinenb.core.adaptive.sample import Sample
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import CATEGORY, NUMBER, TEXT, Entry, Event, Value
from cython.cimports.onlinenb.core.facets import CODE, PRESENCE, VALUE_PIECES
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.reading.bag import Bag, commit_tokens
from cython.cimports.onlinenb.core.reading.grams import Grams
from cython.cimports.onlinenb.core.schema import Schema
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.facets import EMPTY, FILLED, facet_name
from onlinenb.core.spelling import as_text

MOST_OPTIONAL = 64  # fields whose presence is learned
SURE, DOUBTFUL = 4.0, 2.0  # standard deviations of evidence, to open a facet and to keep one
ENOUGH = 150  # distinct strings, before their pieces can be given up on
MOST_STRINGS = 512  # that a test looks at
SLOTS = cython.declare(Int, 1 << 13)


@cython.final
@cython.cclass
class FacetSearch:
    """`opening` gets each owner and facet to open, and `closing` the facets' fields to drop."""

    schema: Schema
    sample: Sample
    opening = cython.declare(list, visibility="readonly")
    closing = cython.declare(list, visibility="readonly")
    order: Any
    grams: Grams

    def __init__(self, schema: Schema, sample: Sample) -> None:
        self.schema, self.sample, self.opening, self.closing = schema, sample, [], []

    @cython.cfunc
    def want(self, field: Field, facet: Int, is_wanted: cython.bint) -> None:
        if is_wanted and not field.has(facet):
            self.opening.append((field, facet))
        elif field.has(facet) and not is_wanted:
            self.closing.append(self.schema.find(facet_name(field.name, facet)))

    def review_presence(self) -> None:
        """Of fields that are there, and are not, in one event in a thousand or more."""
        field: Field
        events, optional = self.schema.classes.events, []
        for field in self.schema.fields:
            uses = field.numbers + field.times
            uses += 0.0 if field.category is None and field.text is None else field.strings
            rarer = min(uses, events - uses) * (2 if field.has(PRESENCE) else 1)
            if field.inferred and rarer > 0 and 1000 * rarer >= events:
                optional.append((-rarer, field.index, field))
            elif field.has(PRESENCE):
                self.want(field, PRESENCE, False)
        for rank, (_, _, field) in enumerate(sorted(optional)):
            self.want(field, PRESENCE, rank < MOST_OPTIONAL)

    def review_values(self, axes: list[Axis]) -> None:
        axis: Axis
        field: Field
        slots = self.sample.slots()
        self.order = slots[np.argsort(np.arange(len(slots)) ** 3 * 0.6180339887 % 1)]  # shuffled
        for axis in axes:
            field = self.schema.fields[axis.channel.field]
            if field.inferred and axis.is_numeric:
                is_whole = field.high == floor(field.high) and axis.cuts[14] < 1e300
                if is_whole and not field.has(CODE):
                    self.want(field, CODE, self.tells_as_code(field, axis) > SURE)
            elif field.inferred:
                self.review_pieces(field)

    @cython.cfunc
    def review_pieces(self, field: Field) -> None:
        values = self.strings_of(field) if field.text is None and field.distinct() > 16 else {}
        if field.strings < 32:
            return
        if 8 * len(values) < min(self.sample.size, field.strings, MOST_STRINGS):
            self.want(field, VALUE_PIECES, False)  # they repeat, so the categories know them
        elif not field.has(VALUE_PIECES):
            self.want(field, VALUE_PIECES, self.tells_by_pieces(field, values) > SURE)
        elif len(values) >= ENOUGH:
            self.want(field, VALUE_PIECES, self.tells_by_pieces(field, values) > DOUBTFUL)

    @cython.cfunc
    def tells_as_code(self, field: Field, axis: Axis) -> float:
        """How much more often an event has the class of the last with the same number than of the
        last with a number nearby. Zero unless that is much, and the numbers are whole."""
        store = np.empty(2 * SLOTS + 32)
        numbers = cython.cast(cython.p_double, address_of(store))
        labels, order = numbers + SLOTS, cython.cast(p_int, address_of(self.order))
        nearby = labels + SLOTS
        memset(numbers, 0xFF, 8 * (2 * SLOTS + 32))  # NaN
        bits: ulonglong = 0
        lead = squares = repeats = 0.0
        for i in range(self.sample.size):
            entry = entry_of(self.sample.events[order[i]], field, NUMBER)
            if not entry:
                continue
            x: float = entry.number
            if x != floor(x):
                return 0.0
            memcpy(cython.address(bits), cython.address(x), 8)
            at: Int = bits * cython.cast(ulonglong, 0x9E3779B97F4A7C15) >> 51
            c, cell = self.sample.members[order[i]].label, axis.cell_of(x)
            if numbers[at] == x and nearby[cell] >= 0:
                vote: float = cython.cast(Int, labels[at] == c) - cython.cast(
                    Int, nearby[cell] == c
                )
                lead, squares, repeats = lead + vote, squares + vote * vote, repeats + 1
            numbers[at], labels[at], nearby[cell] = x, c, c
        return lead / sqrt(squares) if lead > 0.06 * repeats else 0.0

    @cython.cfunc
    def strings_of(self, field: Field) -> dict[int, int]:
        """The row of each distinct category in a part of the sample, and a slot that has it."""
        event: Event
        values: dict[int, int] = {}
        for slot in self.order[:MOST_STRINGS].tolist():
            event = self.sample.events[slot]
            entry = entry_of(event, field, CATEGORY)
            if entry and entry.size:
                values.setdefault(event.rows[entry.start], slot)
        return values

    @cython.cfunc
    def tells_by_pieces(self, field: Field, values: dict[int, int]) -> float:
        """How much more often than by chance a string has the class of those before it with the
        same piece. Zero for a counter, whose next values will have none of what was learned."""
        members, keys = self.sample.members, field.category.vocabulary
        slots = np.array(list(values.values()))
        arrivals = np.argsort([members[cython.cast(Int, slot)].serial for slot in slots.tolist()])
        strings = [keys.key(row) for row in np.array(list(values))[arrivals].tolist()]
        rises = sum([(len(a), a) < (len(b), b) for a, b in itertools.pairwise(strings)])
        if not 0.1 * len(strings) < rises < 0.9 * len(strings):
            return 0.0
        labels = [members[cython.cast(Int, slot)].label for slot in slots.tolist()]
        chances = (np.bincount(labels) / len(labels)).tolist()
        event: Event = Event()
        bag: Bag = Bag(event)
        met: dict[int, list[Any]] = {}  # by piece: its strings, their chances, and their classes
        lead = squares = 0.0
        for row, c in zip(values, labels, strict=True):
            event.size = event.tokens = 0  # its new tokens keep their numbers
            bag.open(event.add(0, TEXT, NAN), None, 256)  # type: ignore[arg-type]
            self.put_pieces(field, row, bag)
            vote = 0.0
            for k in range(event.tokens):
                its = met.setdefault(event.rows[k], [0, 0.0, {}])
                alike: Int = its[2].get(c, 0)
                vote += (alike - its[1]) / max(its[0], 1)
                its[0], its[1], its[2][c] = its[0] + 1, its[1] + chances[c], alike + 1
            lead, squares = lead + vote, squares + vote * vote
        return lead / sqrt(squares + 1e-9)

    def open(self, owner: Field, facet: Int) -> None:
        """Each event in the sample gains the facet, and is counted in it."""
        value = cython.declare(Value)
        schema, sample = self.schema, self.sample
        field: Field = schema.field(facet_name(owner.name, facet))
        role: Int = TEXT if facet == VALUE_PIECES else CATEGORY
        channel: Channel = field.opened(role, None)
        schema.charge(channel, -1)
        for slot in sample.slots().tolist():
            event: Event = sample.events[slot]
            bag: Bag = Bag(event)
            if self.put(owner, field, channel, event, bag):
                commit_tokens(event, event.entries + event.size - 1, channel.vocabulary)
                event.new_tokens, event.is_known = None, True
                event.value(event.size - 1, cython.address(value))
                member = sample.members + cython.cast(Int, slot)
                channel.learn(cython.address(value), member.label, member.stored)
        schema.charge(channel, 1)
        schema.version += 1

    @cython.cfunc
    def put(self, owner: Field, field: Field, channel: Channel, event: Event, bag: Bag) -> bool:
        token: Any = EMPTY
        if field.facet == PRESENCE:
            for i in range(event.size):
                if event.entries[i].scored and self.is_of(event.entries + i, owner):
                    token = FILLED
        else:
            entry = entry_of(event, owner, NUMBER if field.facet == CODE else CATEGORY)
            if not entry or (field.facet != CODE and not entry.size):
                return False
            token = entry.number if field.facet == CODE else event.rows[entry.start]
        bag.open(event.add(field.index, channel.role, NAN), channel.vocabulary, 1024)
        if channel.is_bag:
            self.put_pieces(owner, token, bag)
        else:
            bag.append(bag.row_of(token), 1.0)
        return True

    @cython.cfunc
    def put_pieces(self, field: Field, row: Int, bag: Bag) -> None:
        self.grams = self.grams or Grams()
        self.grams.take(as_text(field.category.vocabulary.token(row)))
        self.grams.put_words(bag)
        self.grams.put_pieces(bag)

    @cython.cfunc
    def is_of(self, entry: cython.pointer[Entry], owner: Field) -> cython.bint:
        field: Field = self.schema.fields[entry.field]
        return field is owner or (0 <= field.facet < PRESENCE and field.name[1] == owner.name)


@cython.cfunc
def entry_of(event: Event, field: Field, role: Int) -> cython.pointer[Entry]:
    """Or null. It is usually where the reader last put it."""
    for k in range(event.size):
        entry = event.entries + (k + field.place) % event.size
        if entry.field == field.index and entry.role == role and entry.scored:
            return entry  # type: ignore[no-any-return]
    return cython.NULL  # type: ignore[no-any-return]
