"""A prediction taken apart into the scores that it sums."""

from __future__ import annotations

from typing import Any

import cython
from cython import p_double
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.table import Table

from onlinenb.core.engine import Engine
from onlinenb.core.schema import bag_name


def explain(engine: Engine) -> dict[Any, dict[Any, float]]:
    """For the event that was read: part name to class to score."""
    parts: dict[Any, dict[Any, float]] = {}
    if engine.empty:
        return parts
    work = Table(2, 1, engine.classes.width)
    scores, empty = work.data, work.data + work.width
    engine.score_prior(scores)
    add_part(parts, "prior", engine, scores)
    channel: Channel
    for channel in engine.schema.active[: engine.schema.size]:
        if not (channel.scored and channel.learned):
            continue
        memset(scores, 0, 16 * work.width)
        if channel.is_bag:
            add_tokens(parts, channel, engine, scores, empty)
        else:
            engine.score_channel(channel, scores)
            add_part(parts, channel.name, engine, scores)
    for name, values in engine.interactions():
        work.view()[0, 0] = values
        add_part(parts, name, engine, scores)
    return parts


@cython.cfunc
def add_tokens(
    parts: dict[Any, Any], bag: Channel, engine: Engine, scores: p_double, empty: p_double
) -> None:
    """A bag's score is that of an empty one plus a part for each token."""
    prefix = None if bag.name == bag_name(bag.kind) else f"{bag.name}: "
    rows, counts, size = bag.rows, bag.counts, bag.size
    try:
        bag.size, bag.length = 0, size
        engine.score_channel(bag, empty)
        if any(empty[c] != 0 for c in range(engine.classes.count)):
            add_part(parts, f"{prefix or ''}absent tokens", engine, empty)
        for i in range(size):
            bag.rows, bag.counts, bag.size = rows + i, counts + i, 1
            for c in range(engine.classes.count):
                scores[c] = -empty[c]
            engine.score_channel(bag, scores)
            token = bag.token(rows[i])
            add_part(parts, token if prefix is None else f"{prefix}{token}", engine, scores)
    finally:
        bag.rows, bag.counts, bag.size, bag.length = rows, counts, size, 0.0


@cython.cfunc
def add_part(parts: dict[Any, Any], name: Any, engine: Engine, scores: p_double) -> None:
    while name in parts:  # such as the word "prior"
        name = repr(name) if isinstance(name, str) else str(name)
    classes = engine.classes
    parts[name] = {
        classes.shown[k]: engine.sharpness * scores[classes.order[k]]
        for k in range(classes.visible)
    }
