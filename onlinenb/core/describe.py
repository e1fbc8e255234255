"""What a model has learned, for people: its features, and what tells each class apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinenb.core.channel import Channel
from onlinenb.core.engine import Engine
from onlinenb.core.facets import TITLES, spoken
from onlinenb.core.schema import bag_name
from onlinenb.core.spelling import as_text

Floats = NDArray[np.float64]
STEP = 8192  # rows that are looked at together
Clue = tuple[int, float, str, str]  # class, strength, feature, detail


def describe(engine: Engine, count: int = 10) -> dict[str, Any]:
    with engine:
        return {
            "model": engine.settings.model,
            "classes": {as_text(c): weight for c, weight in engine.classes.totals().items()},
            "features": feature_kinds(engine),
            "ignored": reasons(engine),
            "values": size_of(engine)["values"],
            "telling": telling(engine, count),
        }


def size_of(engine: Engine) -> dict[str, int]:
    return {
        "classes": engine.classes.visible,
        "features": sum(field.facet < 0 for field in engine.schema.fields),
        "values": sum(channel.size() for channel in engine.schema.channels()),
        "bytes": engine.classes.budget.fixed
        + sum(one.memory() for one in engine.schema.channels()),
    }


def shown_name(name: Any, kind: Any) -> str:
    return "tokens" if name == bag_name(kind) else str(spoken(name))


def feature_kinds(engine: Engine) -> dict[str, str]:
    fields = [field for field in engine.schema.fields if field.facet < 0]
    kinds = {shown_name(field.name, field.kind): field.summary() for field in fields}
    given = engine.settings.kinds or {}
    return kinds | {str(name): "ignored" for name in given if given[name] == "ignore"}


def reasons(engine: Engine) -> dict[str, str]:
    """Why each ignored field is."""
    asked = {str(name) for name in engine.settings.kinds or ()}
    return {
        name: "as asked" if name in asked else "its values never repeat, and tell nothing"
        for name, kind in feature_kinds(engine).items()
        if kind == "ignored"
    }


def units(engine: Engine) -> dict[str, str]:
    return {str(field.name): field.unit for field in engine.schema.fields if field.unit}


def cell_kinds(engine: Engine) -> dict[str, str]:
    """How a table's columns must be read to match what was learned."""
    kinds = feature_kinds(engine)
    for field in engine.schema.fields:
        if field.name == bag_name(field.kind):
            del kinds["tokens"]
        elif field.facet < 0 and field.category is not None and field.summary() == "categorical":
            tokens = map(field.category.vocabulary.token, range(min(field.category.size(), 50)))
            if all(_is_number(token, engine.settings.as_text) for token in tokens):
                kinds[str(field.name)] = "numbered"
    return kinds


def _is_number(token: Any, spelled: bool) -> bool:
    try:
        return as_text(float(token)) == token if spelled else not isinstance(token, str)
    except ValueError:
        return False


def telling(engine: Engine, count: int) -> dict[str, list[dict[str, Any]]]:
    """For each class, its strongest features and tokens.

    Strength is the Kullback-Leibler divergence, in nats, of the class from the other classes.
    """
    order = engine.classes.columns()
    weights = engine.prior.table.view()[0, 0, order]
    unit = engine.classes.clock.gain  # the stored weight of one event
    clues: list[list[Clue]] = [[] for _ in order]
    for field in engine.schema.fields if len(order) > 1 else []:
        if field.facet == TITLES.index("word pieces"):  # they would only repeat its words
            continue
        for channel in (field.number, field.text if field.summary() == "text" else field.category):
            if channel is not None and field.summary() != "ignored":
                for clue in _clues(channel, order, weights, unit, count):
                    clues[clue[0]].append(clue)
    return {
        as_text(label): [
            {"feature": feature, "detail": detail, "strength": float(strength)}
            for _, strength, feature, detail in sorted(its, key=lambda clue: -clue[1])[:count]
            if strength > 1e-6
        ]
        for label, its in zip(engine.classes.shown, clues, strict=True)
    }


def _clues(
    channel: Channel, order: Any, weights: Floats, unit: float, count: int
) -> Iterator[Clue]:
    name = shown_name(channel.name, channel.kind)
    if channel.kind in ("gaussian", "number", "binned number"):
        yield from _of_curves(name, *channel.first.table.view()[0, :3][:, order])
        return
    places = np.full(channel.first.table.width, -1)
    places[order] = range(len(order))
    cells, best = channel.first.cells, np.zeros((3, 0))
    for start in range(0, cells.rows, STEP):
        rows, classes, counts = cells.entries(start, start + STEP)
        counts, ks = counts[:, 0], places[classes]
        total = np.bincount(rows - start, counts)[rows - start]
        here = counts / (weights[ks] + unit)
        rest = np.maximum(weights.sum() - weights[ks], 0.0)
        elsewhere = (total - counts + unit * 0.5) / (rest + unit)
        gains = here * np.log(np.maximum(here / elsewhere, 1)) - np.maximum(here - elsewhere, 0)
        if channel.kind == "binned":
            for k, gain in enumerate(np.bincount(ks[ks >= 0], gains[ks >= 0])):
                yield k, gain, name, "its values' spread"
            return
        best = np.hstack([best, np.array([rows, -gains, ks])[:, (gains > 0) & (ks >= 0)]])
        best = best[:, np.lexsort(best)]
        ranks = np.arange(best.shape[1]) - np.searchsorted(best[2], best[2])
        best = best[:, ranks < (count if channel.is_bag else 2)]
    for row, loss, place in best.T.tolist():
        token = as_text(channel.vocabulary.token(int(row)))
        yield int(place), -loss, name, f"{'has' if channel.is_bag else '='} {token}"


def _of_curves(name: str, weights: Floats, means: Floats, squares: Floats) -> Iterator[Clue]:
    for k in np.flatnonzero(weights).tolist():
        others = np.where(np.arange(len(weights)) == k, 0.0, weights)
        if not others.any():
            continue
        mean = np.average(means, weights=others)
        spread = (squares[others > 0].sum() + others @ (means - mean) ** 2) / others.sum()
        own, gap = squares[k] / weights[k], (means[k] - mean) ** 2
        floor = 0.01 * (spread + own + gap)
        if floor > 1e-29 * mean * mean:
            # Only a narrower curve counts for its width: a wider one may be a single outlier.
            ratio = min((own + floor) / (spread + floor), 1.0)
            divergence = 0.5 * (gap / (max(spread, own) + floor) + ratio - 1 - np.log(ratio))
            yield k, divergence, name, f"about {means[k]:.4g}, against {mean:.4g} elsewhere"
