"""A file's records as events to send."""

from __future__ import annotations

from typing import Any

from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import Batch, InputError, Reject
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.decoders import decoder_for
from onlinenb.formats.json.decoder import encode_event
from onlinenb.stream.outcome import Outcome


class Publisher:
    """A processor whose output is each record as JSON, keyed by its id."""

    def __init__(self, dialect: Dialect, kinds: dict[Any, str]) -> None:
        self.decoder = decoder_for(dialect, Settings("mixed", kinds=kinds))
        self.rewrites = dialect != Dialect() or "ignore" in kinds.values()

    def process(self, batch: Batch) -> Outcome:
        outcome = Outcome(batch, notices=batch.notices, done=len(batch.records))
        for i, record in enumerate(batch.records):
            try:
                if type(record) is tuple:
                    self.add(outcome, record[0], encode_event(record))
                elif type(record) is Reject:
                    outcome.rejects.append(record)
                elif decoded := self.decoder.decode(record):
                    row = decoded.id, decoded.label, decoded.features
                    self.add(
                        outcome, row[0], encode_event(row) if self.rewrites else record.strip()
                    )
            except InputError as error:
                outcome.rejects.append(Reject(batch.place(i), str(error), record))
        outcome.counts["events"] = len(outcome.predictions)
        return outcome

    def add(self, outcome: Outcome, id: Any, event: Any) -> None:
        outcome.predictions.append(event)
        outcome.keys.append(None if id is None else as_text(id).encode())


def as_lines(events: list[Any]) -> bytes:
    return b"\n".join([*events, b""])
