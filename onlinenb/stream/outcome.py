"""What a consumer is told, and what it gives back for each batch."""

from __future__ import annotations

from collections import Counter
from typing import Any

import msgspec

from onlinenb.formats.batch import Batch, Notice, Reject
from onlinenb.formats.events import Dialect


class Options(msgspec.Struct, frozen=True):
    dialect: Dialect = Dialect()
    remember: int = 1_000_000
    """How many events wait for a late label, and how many labels for their event."""
    remember_bytes: int = 512 << 20
    segment_bytes: int = 4 << 20
    delay: int = 0
    learn: bool = True
    strict: bool = False
    explain: int = 0
    min_confidence: float = 0.0
    answer: bool = True
    """False scores and learns, but makes no output."""


class Outcome(msgspec.Struct):
    batch: Batch
    predictions: list[dict[str, Any]] = []
    keys: list[bytes | None] = []
    """Each prediction's key, if the batch has keys."""
    rejects: list[Reject] = []
    notices: list[Notice] = []
    counts: Counter[str] = msgspec.field(default_factory=Counter)
    fields: list[str] = []
    """Names seen in the first events without a label."""
    done: int = 0
    """How many of the batch's records were dealt with. Fewer than all after a `failure`."""
    failure: str | None = None
    began: float = 0.0
