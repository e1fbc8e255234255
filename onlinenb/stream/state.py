"""What a consumer stores beside its model, as structs with bounds."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from onlinenb.core.limits import MAX_LABELS
from onlinenb.core.state import Count, Real, Stored
from onlinenb.formats.decoder import Dialect
from onlinenb.stream.outcome import Options

LabelOrNone = Annotated[int, Meta(ge=-1, lt=MAX_LABELS)]
Serial = Annotated[int, Meta(ge=0, le=1 << 54)]


class LabelsState(Stored):
    given: Annotated[list[Any], Meta(max_length=MAX_LABELS)]
    counts: list[Real]
    majority: LabelOrNone
    previous: LabelOrNone
    uses: Count
    novel: Count | None = None
    freed: list[Serial] | None = None


class EventLogState(Stored):
    base: Annotated[int, Meta(ge=0, lt=1 << 30)]
    starts: list[Serial]
    first: Serial
    tail: bytes
    room: Annotated[int, Meta(ge=0, lt=1 << 30)]
    editions: dict[int, Count] | None = None


class Early(Stored):
    """A label that came before its event."""

    label: LabelOrNone  # its number in format 1, and -1 since
    serial: Serial  # of the next event, when it came
    place: str
    record: bytes
    given: str | bool | int | float | None = None


class ConsumerState(msgspec.Struct):
    """All but the model and the event log's sealed segments."""

    options: Options
    dialects: Annotated[list[Dialect], Meta(max_length=32_000)]
    labels: LabelsState
    memory: EventLogState
    waiting: list[tuple[str, Early]]
    patience: tuple[Serial, Serial, Sequence[tuple[Serial, Real]]] = (0, 0, ())
