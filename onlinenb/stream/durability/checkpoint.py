"""What every store shares: when a snapshot is due, and which model to start from."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from onlinenb.core.describe import size_of
from onlinenb.core.engine import Engine
from onlinenb.core.settings import BOUNDS, Settings
from onlinenb.stream.consumer import Consumer

LONGEST = 60.0  # seconds for which a change goes without a snapshot


class StateError(RuntimeError):
    """The stored state cannot be used as asked."""


class SnapshotSchedule:
    """Snapshots take a small share of the time, and leave little for a restart to replay."""

    def __init__(self, work: float, period: float = LONGEST) -> None:
        self.work, self.period = work, period
        self.busy = self.cost = 0.0
        self.changed = False
        self.taken = time.monotonic()

    def worked(self, began: float) -> None:
        self.busy += time.perf_counter() - began
        self.changed = True

    def age(self) -> float:
        return time.monotonic() - self.taken

    def is_due(self) -> bool:
        period = min(max(self.period, 50 * self.cost), LONGEST)
        return self.changed and (self.busy > max(self.work, 20 * self.cost) or self.age() > period)

    def took(self, began: float, peers: int = 1) -> None:
        """`peers` is how many snapshots like this one share the time."""
        self.cost = peers * (time.perf_counter() - began)
        self.busy, self.changed, self.taken = 0.0, False, time.monotonic()


@dataclass
class InitialModel:
    """The model options that were given, and how to make the first model if none is stored."""

    asked: dict[str, Any]
    make: Callable[[], Engine]
    path: object = None

    def unused(self, where: object, warn: Callable[[str], None]) -> None:
        if self.path:
            warn(f"--init is not used, since {where} has a model; `edit --replace-with` swaps it")
            self.path = None

    def engine(self) -> Engine:
        engine = self.make()
        self.adjust(engine)
        self.check(engine.settings, "the --init model")
        return engine

    def adjust(self, engine: Engine) -> None:
        """Give a stored model the bounds that were asked for, and any further fields to ignore."""
        asked, stored = self.asked.get("kinds", {}), engine.settings.kinds or {}
        engine.ignore([name for name in asked if asked[name] == "ignore" != stored.get(name)])
        engine.change(**{name: self.asked[name] for name in BOUNDS if name in self.asked})

    def check(self, stored: Settings, where: object) -> None:
        """Options that were left out are taken as stored."""
        for name, value in self.asked.items():
            known = getattr(stored, name)
            if name == "kinds" and value.items() <= (known or {}).items():
                continue
            if value != known:
                raise StateError(
                    f"{where} was made with {_spelled(name, known)}, not {_spelled(name, value)}. "
                    "Leave the option out, or start afresh elsewhere"
                )


def _spelled(name: str, value: Any) -> str:
    if name == "kinds":
        options = [f"--{kind} {field}" for field, kind in (value or {}).items()]
        return " ".join(options) or "no --text, --categorical or --ignore"
    option = f"--{name.replace('_', '-')}"
    return (
        f"no {option}"
        if value is None or value is False
        else f"{option} {value}".removesuffix(" True")
    )


def gauges_of(consumers: list[Consumer], engine: Engine | None = None) -> dict[str, float]:
    return {
        **{f"model_{name}": n for name, n in size_of(engine or consumers[0].engine).items()},
        "remembered_events": sum(one.joiner.log.next - one.joiner.log.first for one in consumers),
        "waiting_labels": sum(len(one.joiner.waiting.labels) for one in consumers),
    }
