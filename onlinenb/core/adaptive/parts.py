"""AdaptiveNB's evidence for an event, gathered under the names of its features."""

from typing import Any

from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.onlinenb.core.adaptive.evidence.pairs import Pairs
from cython.cimports.onlinenb.core.adaptive.pair import Pair
from cython.cimports.onlinenb.core.adaptive.term import Term
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.sizes import LANES
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.adaptive.terms import Terms
from onlinenb.core.event import Event
from onlinenb.core.facets import spoken


def evidence_by_feature(terms: Terms, event: Event, factors: p_double) -> Any:
    """As `Engine.parts`, of the event that the terms have observed. Each set has a factor."""
    term: Term
    pair: Pair
    pairs: Pairs = terms.shared[1]
    lanes: list[tuple[Any, Term, int, int]] = []
    for i in range(event.size):
        channel: Channel = terms.schema.channel_of(event.entries + i)
        if channel is not None and event.entries[i].scored and not channel.is_bag:
            lanes += [
                (spoken(channel.name), term, -1, lane)
                for term, lane in terms.lanes.get(channel, ())
            ]
    for k, pair in enumerate(pairs.pairs):
        if pair.here:
            name: Any = spoken(pair.first.channel.name)
            other = spoken(pair.second.channel.name)
            name = name if name == other else f"{name} & {other}"
            lanes.append((name, pairs, k // LANES, k % LANES))
    places: dict[Any, int] = {}
    table: Table = Table(len(lanes), 1, terms.query.classes.count)
    for owner, term, row, lane in lanes:
        place: Int = places.setdefault(owner, len(places))
        terms.add_lane(term, row, lane, factors, table.data + place * table.width)
    return list(places), table
