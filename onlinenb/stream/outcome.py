"""What a consumer is told, and what it gives back for each batch."""

from collections import Counter
from typing import Annotated, Any

import msgspec

from onlinenb.core.state import Count
from onlinenb.formats.batch import Batch, Notice, Reject
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.json.decoder import printable


class Options(msgspec.Struct, frozen=True):
    dialect: Dialect = Dialect()
    remember: Count = 1_000_000
    """How many events wait for a late label, and how many labels for their event."""
    remember_bytes: Count = 512 << 20
    segment_bytes: Annotated[int, msgspec.Meta(ge=0, lt=1 << 29)] = 4 << 20
    delay: Count = 0
    learn: bool = True
    strict: bool = False
    explain: Count = 0
    min_confidence: float = 0.0
    answer: bool = True
    """False scores and learns, but makes no output."""
    top: Count = 0
    echo: tuple[str, ...] = ()
    threshold: tuple[str, float] | None = None
    assume: str | None = None
    """The label of an event that has had none for `after` more events, or for so many `seconds`."""
    after: Count = 0
    seconds: float = 0.0

    def only_predicting(self) -> Options:
        dialect = msgspec.structs.replace(self.dialect, keyed=False)
        return msgspec.structs.replace(
            self, dialect=dialect, learn=False, strict=False, assume=None
        )

    def silenced(self) -> Options:
        """For records that have been dealt with once."""
        return msgspec.structs.replace(self, answer=False, strict=False)


class Outcome(msgspec.Struct):
    batch: Batch
    predictions: list[dict[str, Any]] = []
    answered: list[int] = []
    """Each prediction's record, if the batch has origins."""
    statuses: list[tuple[int, Any, str]] = []
    """Likewise, each record that gets no prediction: with its id, and what became of it."""
    rejects: list[Reject] = []
    notices: list[Notice] = []
    counts: Counter[str] = msgspec.field(default_factory=Counter)
    fields: list[str] = []
    """Names seen in the first events without a label."""
    classes: list[Any] = []
    """Those that the model had by the end of the batch."""
    label: str | None = None
    """The field that the model was made to find labels in."""
    done: int = 0
    """How many of the batch's records were dealt with. Fewer than all after a `failure`."""
    failure: str | None = None
    began: float = 0.0
    json: bytes = b""
    """The predictions as JSON Lines, from a consumer that was told to `write_json`."""

    def notice(self, i: int, kind: str, text: str) -> None:
        self.notices.append(Notice(kind, f"{self.batch.place(i)}: {text}"))

    def reject(self, batch: Batch, i: int, cause: str) -> None:
        """Set aside a record of this batch or an earlier one."""
        record = batch.records[i]
        if type(record) is not Reject:
            record = Reject(batch.place(i), cause, printable(record))
        record.origin = batch.origins[i] if batch.origins else None
        self.rejects.append(record)
