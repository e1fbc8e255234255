"""Adding one model to another."""

from collections import Counter
from typing import Any

import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.classes import Classes
from cython.cimports.onlinenb.core.engine import Engine

from onlinenb.core.limits import MAX_CLASSES
from onlinenb.core.merger import Merger, check_compatible


def merge(
    engine: Engine,
    other: Engine,
    counts_only: bool = False,
    what_fits: bool = False,
    times: float = 1.0,
) -> None:
    """With `counts_only`, AdaptiveNB keeps its own weights and short memories.

    With `what_fits`, the rarest classes and the fields past the limits are left out.
    A negative number of `times` takes the other's counts out again, as far as they have faded.
    """
    classes, theirs = engine.classes, other.classes
    check_compatible(engine.settings, other.settings)
    labels = classes.match(theirs)
    if len(set(labels)) < len(labels):
        raise ValueError("cannot merge: two of the other's classes are one class here")
    wanted = make_room_by_weight(engine, labels, theirs) if what_fits else labels
    if not what_fits:
        count = classes.count + engine.check_room(labels)
        engine.schema.check_room([field.name for field in other.schema.fields], count)
        engine.make_room(labels)
    for label in wanted:
        engine.class_of(label)
    engine.keep_within_bounds()
    columns = np.array([classes.find(label) for label in labels], np.int64)
    factors = np.zeros((classes.clock.horizons, classes.width))
    for h in range(1 if counts_only else classes.clock.horizons):
        for k in np.flatnonzero(columns >= 0).tolist():
            c: Int = int(columns[k])
            factors[h, c] = times * classes.clock.gain_of(h, c) / theirs.clock.gain_of(h, k)
    share = 0.0 if counts_only else theirs.events / max(classes.events + theirs.events, 1.0)
    merger = Merger(columns, factors, share, classes.width, -1.0 if times < 0 else 1.0)
    engine.prior.merge(other.prior, merger)
    classes.weights.view()[:] += merger.sign * merger.aligned(theirs.weights.view())
    np.maximum(classes.weights.view(), 0, out=classes.weights.view())
    classes.declared.update([columns[k].item() for k in theirs.declared if columns[k] >= 0])
    classes.events = max(classes.events + merger.sign * theirs.events, 0.0)
    engine.lineage = list(dict.fromkeys(engine.lineage + other.lineage))
    engine.columns = engine.columns or other.columns
    engine.smoothed = False
    engine.resort()
    try:
        engine.schema.merge(other.schema, merger)
        engine.merge_weights(other, merger, counts_only)
        engine.schema.bound()
    finally:
        engine.follow_schema()


def make_room_by_weight(engine: Engine, labels: list[Any], theirs: Classes) -> list[Any]:
    """Keep the heaviest of our classes and theirs, which have these labels. Gives which."""
    weights = Counter(
        dict(zip(engine.classes.labels, engine.classes.totals_by_number(), strict=True))
    )
    weights.update(dict(zip(labels, theirs.totals_by_number(), strict=True)))
    kept = dict(weights.most_common(MAX_CLASSES))
    if gone := [c for c, label in enumerate(engine.classes.labels) if label not in kept]:
        engine.drop_classes(gone)
    return [label for label in labels if label in kept]
