"""Making the right engine, new or from a state."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import msgspec

from onlinenb.core.adaptive.engine import AdaptiveEngine
from onlinenb.core.engine import Engine
from onlinenb.core.settings import Settings


def new_engine(settings: Settings) -> Engine:
    return AdaptiveEngine(settings) if settings.model == "adaptive" else Engine(settings)


def restore_engine(state: dict[str, Any], settings: Settings | None = None) -> Engine:
    engine = new_engine(settings or msgspec.convert(state["settings"], Settings))
    engine.restore(state)
    return engine


def merged(engines: Iterable[Engine]) -> Engine:
    """The first, having merged the others."""
    rest = iter(engines)
    first = next(rest)
    for other in rest:
        first.merge(other)
    return first
