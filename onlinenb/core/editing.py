"""Renaming, merging and dropping a model's classes. The caller holds the engine."""

from typing import Any

import numpy as np

from onlinenb.core.classes import checked_label
from onlinenb.core.engine import Engine


def change_classes(engine: Engine, changes: dict[Any, Any]) -> None:
    """Each class gets its new label, or with None goes. Those with one label become one class."""
    classes = engine.classes
    labels: list[Any] = list(classes.labels)
    for old, new in changes.items():
        if (c := classes.find(old)) < 0:
            raise ValueError(
                f"there is no class {old!r:.60}; the classes are {classes.shown!r:.300}"
            )
        labels[c] = None if new is None else classes.spelled(checked_label(new))
    if not changes:
        return
    if engine.settings.class_prior:
        raise ValueError("the classes of a model with fixed priors cannot change")
    keys = [classes.folded(x) if x is not None and engine.settings.as_text else x for x in labels]
    firsts = {key: keys.index(key) for key in keys if key is not None}
    numbers = {key: number for number, key in enumerate(firsts)}
    places = np.array([numbers.get(key, -1) for key in keys], np.intc)
    weights = np.array(classes.totals_by_number()) + 1e-300
    for c in np.flatnonzero(places >= 0).tolist():
        if (together := places == places[c]).sum() > 1:
            engine.make_part(c, weights[c] / weights[together].sum())
    engine.regroup(places, [labels[c] for c in firsts.values()])
    if len(firsts) < len(labels):
        engine.purge(everywhere=bool((places < 0).any()))
        engine.adjust_weights()
