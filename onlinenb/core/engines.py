"""Making the right engine, new or from a state."""

from collections.abc import Callable, Iterable

from onlinenb.core.adaptive.engine import AdaptiveEngine
from onlinenb.core.engine import Engine
from onlinenb.core.likelihoods.kinds import textbook_likelihoods
from onlinenb.core.lineage import UNKNOWN_PAST, mark_of, may_be_source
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


def merged(
    engines: Iterable[Engine], warn: Callable[[str], None], base: Engine | None = None
) -> Engine:
    """The first, having merged the others. A `base` that they began from counts once."""
    rest = iter(engines)
    first = next(rest)
    first.change(shards=1)
    for other in rest:
        shared = set(first.lineage) & set(other.lineage) - {UNKNOWN_PAST}
        if shared and not (
            base and shared == shared & set(base.lineage) and mark_of(base) in shared
        ):
            hint = "--base does not name it" if base else "name it with --base"
            raise ValueError(f"two of these began from one model, which would count twice; {hint}")
        # Parts that 0.1.0 saved do not say where they began, so the user's word is taken.
        has_base = shared or UNKNOWN_PAST in other.lineage
        if base and not has_base and mark_of(base) in first.lineage + other.lineage:
            has_base = may_be_source(first, base) or may_be_source(other, base)
            if has_base:
                warn("--base is taken to be an export of the part that did not begin from it")
        merge(first, other, what_fits=True)
        if base and has_base:
            age = (other.classes.events - base.classes.events) / other.settings.half_lives[0]
            merge(first, base, counts_only=True, what_fits=True, times=-(0.5 ** max(age, 0)))
            first.adjust_weights()
        elif base:
            warn("one of these did not begin from --base, and is added whole")
        if lost := [f.name for f in other.schema.fields if first.schema.find(f.name) is None]:
            warn(f"{len(lost):,} fields, such as {lost[0]!r:.60}, are past the limit, and left out")
        if lost := [c for c in first.classes.match(other.classes) if first.classes.find(c) < 0]:
            warn(f"{len(lost):,} rare classes, such as {lost[0]!r:.60}, are past the limit")
        del other  # before the next is read
    return first
