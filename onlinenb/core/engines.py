"""Making the right engine, new or from a state."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from onlinenb.core.adaptive.engine import AdaptiveEngine
from onlinenb.core.engine import Engine
from onlinenb.core.likelihoods.kinds import textbook_likelihoods
from onlinenb.core.merging import merge
from onlinenb.core.schema import Recipe
from onlinenb.core.settings import Settings
from onlinenb.core.state import EngineState


def new_engine(settings: Settings) -> Engine:
    if settings.model == "adaptive":
        return AdaptiveEngine(settings)
    return Engine(settings, Recipe(textbook_likelihoods))


def restore_engine(state: EngineState, settings: Settings | None = None) -> Engine:
    engine = new_engine(settings or state.settings)
    engine.restore(state)
    return engine


def merged(engines: Iterable[Engine], warn: Callable[[str], None]) -> Engine:
    """The first, having merged the others."""
    rest = iter(engines)
    first = next(rest)
    first.change(shards=1)
    for other in rest:
        merge(first, other, what_fits=True)
        if lost := [f.name for f in other.schema.fields if first.schema.find(f.name) is None]:
            warn(f"{len(lost):,} fields, such as {lost[0]!r:.60}, are past the limit, and left out")
        if lost := [c for c in first.classes.match(other.classes) if first.classes.find(c) < 0]:
            warn(f"{len(lost):,} rare classes, such as {lost[0]!r:.60}, are past the limit")
        del other  # before the next is read
    return first
