"""A prediction taken apart into the scores that it sums."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import INFINITY
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.facets import VALUE_PIECES, WORD_PAIRS, WORD_PIECES
from cython.cimports.onlinenb.core.storage.table import Table

from onlinenb.core.engine import Engine
from onlinenb.core.event import Event
from onlinenb.core.facets import facet_in, owner_of
from onlinenb.core.schema import bag_name


def explain(engine: Engine, event: Event) -> dict[Any, dict[Any, float]]:
    """Part name to class to score, as the engine last answered."""
    if engine.empty:
        return {}
    table: Table
    names, table = engine.parts(event)
    parts: dict[Any, Any] = {"prior": None}
    # The prior is what the others leave, so that the parts add up exactly.
    work = Table(3, 1, engine.classes.count)
    prior = work.data + 2 * work.width
    memcpy(prior, engine.scores, 8 * work.width)
    k: Int
    for k, name in enumerate(names):
        add_part(parts, name, engine, table.data + k * table.width, prior)
    words: dict[Any, list[Any]] = {}  # each text's parts, for its pieces to be added to
    for i in range(event.size):
        channel: Channel = engine.schema.channel_of(event.entries + i)
        if channel is not None and channel.is_bag and event.entries[i].scored:
            add_tokens(parts, words, engine, event, i, work)
    parts["prior"] = by_class(engine, prior)
    return parts


@cython.cfunc
def add_tokens(
    parts: dict[Any, Any],
    words: dict[Any, list[Any]],
    engine: Engine,
    event: Event,
    i: Int,
    work: Table,
) -> None:
    """A bag's score is that of an empty one plus a part for each token."""
    value = cython.declare(Value)
    scores, empty, count = work.data, work.data + work.width, engine.classes.count
    prior = empty + work.width
    bag: Channel = engine.schema.channel_of(event.entries + i)
    facet, owner = facet_in(bag.name), owner_of(bag.name)
    prefix = None if owner == bag_name(bag.kind) else f"{owner}: "
    names = words.setdefault(owner, [])
    event.value(i, cython.address(value))
    value.size = 0
    memset(empty, 0, 8 * count)
    engine.score_bag(bag, cython.address(value), empty)
    if any([empty[c] != 0 for c in range(count)]):
        add_part(parts, f"{prefix or ''}absent tokens", engine, empty, prior)
    value.size = 1
    for _ in range(value.length):
        for c in range(count):
            scores[c] = -empty[c]
        engine.score_bag(bag, cython.address(value), scores)
        if facet == VALUE_PIECES:
            add_to_part(parts, owner, engine, scores, prior)
        elif facet == WORD_PIECES:
            place: Int = cython.cast(Int, value.counts[0])
            add_to_part(parts, names[place] if place < len(names) else owner, engine, scores, prior)
        else:
            row: Int = value.rows[0]
            token = bag.vocabulary.token(row) if row >= 0 else event.new_tokens.token(-1 - row)
            name = token if prefix is None else f"{prefix}{token}"
            if facet == WORD_PAIRS and row >= 0:  # the first word's pair is counted under it
                add_to_part(parts, f"{prefix}{token.strip()}", engine, scores, prior)
            elif facet != WORD_PAIRS:
                names.append(add_part(parts, name, engine, scores, prior))
        value.rows, value.counts = value.rows + 1, value.counts + 1


@cython.cfunc
def add_part(
    parts: dict[Any, Any], name: Any, engine: Engine, scores: p_double, rest: p_double
) -> Any:
    """A new one. Gives its name."""
    while name in parts:  # such as the word "prior"
        name = repr(name) if isinstance(name, str) else str(name)
    add_to_part(parts, name, engine, scores, rest)
    return name


@cython.cfunc
def add_to_part(
    parts: dict[Any, Any], name: Any, engine: Engine, scores: p_double, rest: p_double
) -> None:
    for c in range(engine.classes.count):
        rest[c] -= scores[c] if rest[c] > -INFINITY else 0.0
    part, before = by_class(engine, scores), parts.get(name)
    parts[name] = part if before is None else {c: before[c] + part[c] for c in part}


@cython.cfunc
def by_class(engine: Engine, scores: p_double) -> dict[Any, float]:
    classes = engine.classes
    return {classes.shown[k]: scores[classes.order[k]] for k in range(classes.visible)}
