"""The sample as it is stored: the columns of a few tables, checked as they are read."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_int, p_ulonglong
from cython.cimports.libc.math import fabs
from cython.cimports.onlinenb.core.adaptive.sample import Member, Sample
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import NUMBER, STRAY, TEXT, Event
from cython.cimports.onlinenb.core.reading.strings import LARGEST
from cython.cimports.onlinenb.core.sizes import HORIZONS, SAMPLE_SIZE
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.state import SampleState, require

END = cython.declare(Int, -1)  # of an event, among the channels
MISFIT = "an event in the sample does not fit the model"


def sample_state(sample: Sample) -> SampleState:
    """A channel is stored as three times its field plus its role. A bag's value is its size."""
    event: Event
    order = sample.slots()
    slots = cython.cast(p_int, address_of(order))
    entries: Int = sample.size
    tokens: Int = 0
    for event in sample.events:
        entries, tokens = entries + event.size, tokens + event.tokens
    stores = np.empty(entries, "<i4"), np.empty(entries), np.empty(tokens, "<i4"), np.empty(tokens)
    channels, values = (
        cython.cast(p_int, address_of(stores[0])),
        cython.cast(p_double, address_of(stores[1])),
    )
    rows, counts = (
        cython.cast(p_int, address_of(stores[2])),
        cython.cast(p_double, address_of(stores[3])),
    )
    entries = tokens = 0
    for k in range(sample.size):
        event = sample.events[slots[k]]
        for i in range(event.size):
            entry = event.entries + i
            if entry.scored:
                channels[entries + k] = entry.field * STRAY + entry.role
                values[entries] = entry.number if entry.role == NUMBER else entry.size
                for at in range(entry.start, entry.start + entry.size):
                    rows[tokens], counts[tokens] = event.rows[at], event.counts[at]
                    tokens += 1
                entries += 1
        channels[entries + k] = END
    counts_matter = any([kind in TEXT_KINDS for kind in sample.schema.kinds.values()])
    return SampleState(
        sample.member_store.reshape(SAMPLE_SIZE, -1)[order].tobytes(),
        sample.print_store[order].tobytes(),
        stores[0][: entries + sample.size].tobytes(),
        stores[1][:entries].tobytes(),
        stores[2][:tokens].tobytes(),
        stores[3][: tokens * counts_matter].tobytes(),
        int(sample.seed).to_bytes(8, "little"),
        sample.steps,
        sample.added,
    )


def restore_sample(sample: Sample, state: SampleState) -> None:
    channel: Channel
    stores: Any = [
        np.frombuffer(stored, kind).copy()  # aligned
        for stored, kind in [
            (state.members, "<f8"),
            (state.fingerprints, "<u8"),
            (state.channels, "<i4"),
            (state.values, "<f8"),
            (state.rows, "<i4"),
            (state.counts, "<f8"),
        ]
    ]
    members = cython.cast(cython.pointer[Member], address_of(stores[0]))
    marks, channels = (
        cython.cast(p_ulonglong, address_of(stores[1])),
        cython.cast(p_int, address_of(stores[2])),
    )
    values, rows = (
        cython.cast(p_double, address_of(stores[3])),
        cython.cast(p_int, address_of(stores[4])),
    )
    counts = cython.cast(p_double, address_of(stores[5]))
    size: Int = len(stores[1])
    tokens_left: Int = len(stores[4])
    has_counts: cython.bint = len(stores[5]) > 0
    ends = np.flatnonzero(stores[2] == END)
    require(
        len(state.members) == size * cython.cast(Int, cython.sizeof(Member))
        and len(ends) == size == len(stores[2]) - len(stores[3]) <= SAMPLE_SIZE
        and len(stores[5]) in (0, tokens_left)
        and (abs(stores[5]) <= LARGEST).all(),
        "the sample has the wrong size",
    )
    sizes = np.full(len(sample.schema.fields) * STRAY + 1, -1, np.intc)  # of each vocabulary
    for channel in sample.schema.channels():
        sizes[channel.field * STRAY + channel.role] = channel.size()
    known, most = cython.cast(p_int, address_of(sizes)), len(sizes)
    event: Event = Event()
    for k in range(size):
        event.clear()
        while channels[0] != END:
            code, value = channels[0], values[0]
            if not (0 <= code < most and known[code] >= 0 and fabs(value) <= LARGEST):
                raise ValueError(MISFIT)
            entry = event.add(code // STRAY, code % STRAY, value)
            if entry.role != NUMBER:
                if not 0 <= value <= (tokens_left if entry.role == TEXT else min(tokens_left, 1)):
                    raise ValueError(MISFIT)
                entry.size = cython.cast(cython.int, value)
                if event.tokens + entry.size > event.token_room:
                    event.reserve(0, 2 * (event.tokens + entry.size))
                for i in range(entry.size):
                    if not 0 <= rows[i] < known[code]:
                        raise ValueError(MISFIT)
                    event.rows[entry.start + i] = rows[i]
                    event.counts[entry.start + i] = counts[i] if has_counts else 1.0
                event.tokens, tokens_left = event.tokens + entry.size, tokens_left - entry.size
                rows, counts = rows + entry.size, counts + entry.size * has_counts
            channels, values = channels + 1, values + 1
        channels += 1
        if not fits(members + k, sample.classes.count):
            raise ValueError(MISFIT)
        sample.add(event, marks[k], members + k)
    sample.seed, sample.steps = int.from_bytes(state.seed[:8], "little"), state.steps
    sample.added = state.added


@cython.cfunc
def fits(member: cython.pointer[Member], count: Int) -> cython.bint:
    for h in range(HORIZONS):
        if not 0 < member.stored[h] < 1e110:
            return False
    is_of_a_class = 0 <= member.label < count and 0 <= member.rival < count
    return bool(
        is_of_a_class
        and 0 <= member.error <= 1
        and max(fabs(member.step), fabs(member.serial)) < 2e18
    )
