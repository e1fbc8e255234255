"""Which fields and classes give up their place, when a model has as many as it may."""

from collections import Counter
from typing import Any
lazy import logging

from onlinenb.core.limits import MAX_CLASSES

PAUSE = 200  # events before another try, after one that made little room
CAUSES = {
    "values": "the {:,} rarest tokens and categories go, to keep to {}",
    "fields": "the {:,} least used fields go, to keep to {}",
    "classes": "{:,} classes that were seen once and long ago go, to keep to {}",
}


class Losses:
    """What has gone. A stream that `listens` takes `news`; otherwise each kind is logged once."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.news: list[tuple[str, int, str]] = []
        self.listens = False

    def add(self, kind: str, count: int, bound: str) -> None:
        """`bound` is a setting's name, or a phrase."""
        if self.listens:
            option = f"--{bound.replace('_', '-')}" if bound.isidentifier() else bound
            self.news = [*self.news[-99:], (kind, count, CAUSES[kind].format(count, option))]
        elif not self.counts[kind] and bound != "max_values":  # which is a plain count
            logging.getLogger("onlinenb").warning(CAUSES[kind].format(count, bound))
        self.counts[kind] += count

    def take_news(self) -> list[tuple[str, int, str]]:
        news, self.news = self.news, []
        return news


def spare_fields(fields: list[Any], events: float, most: int, is_crowded: bool) -> list[Any]:
    """Those past the `most` that fit. If a new one is waiting, also up to a fifth that have had one
    value or hardly any. The oldest of those go first, and the newest of any others.
    Facets go with their owners."""
    count, fields = len(fields), [field for field in fields if field.facet < 0]
    few = 1.5 + events / 1000
    uses = [field.uses() for field in fields]
    order = sorted(range(len(fields)), key=lambda k: (uses[k], k if uses[k] < few else -k))
    hardly_used = min(sum(n < few for n in uses), most // 5) if is_crowded else 0
    surplus = count - most + most // 20 if count > most else 0
    return [fields[k] for k in order[: max(hardly_used, surplus)]]


def spare_classes(weights: list[float], events: float, kept: set[int]) -> list[int]:
    """The older half of those that have had one event or next to none, but for the `kept`."""
    if events < 2 * MAX_CLASSES:  # the label looks like an id, and the user should hear of it
        return []
    few = (1.5 + events / 100_000) * sum(weights) / events
    rare = [c for c, weight in enumerate(weights) if weight < few and c not in kept]
    return rare[: (len(rare) + 1) // 2]
