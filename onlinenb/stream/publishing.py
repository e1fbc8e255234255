"""A file's records as events to send."""

from typing import Any

from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import Batch, InputError, Reject, Row
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.decoders import decoder_for
from onlinenb.formats.json.decoder import encode_event
from onlinenb.stream.outcome import Outcome


class Publisher:
    """A processor whose output is each record as JSON, keyed by its id.

    That is a key, an event and, if it `splits` them, the event's label as a record of its own.
    """

    def __init__(self, dialect: Dialect, kinds: dict[Any, str], splits: bool = False) -> None:
        self.decoder = decoder_for(dialect, Settings("mixed", kinds=kinds))
        self.rewrites = dialect != Dialect() or "ignore" in kinds.values()
        self.splits = splits

    def process(self, batch: Batch) -> Outcome:
        outcome = Outcome(batch, notices=batch.notices, done=len(batch.records))
        for i, record in enumerate(batch.records):
            try:
                if type(record) is tuple:
                    self.add(outcome, record, None)
                elif type(record) is Reject:
                    outcome.rejects.append(record)
                elif decoded := self.decoder.decode(record):
                    row = decoded.id, decoded.label, decoded.features
                    self.add(outcome, row, None if self.rewrites else record.strip())
            except InputError as error:
                outcome.rejects.append(Reject(batch.place(i), str(error), record))
        outcome.counts["events"] = len(outcome.predictions)
        return outcome

    def add(self, outcome: Outcome, row: Row, event: bytes | None) -> None:
        id, label, features = row
        key, late = None if id is None else as_text(id).encode(), None
        if self.splits and key and label is not None:
            event, late = encode_event((id, None, features)), encode_event((id, label, {}))
        records: list[Any] = outcome.predictions
        records.append((key, event or encode_event(row), late))


def as_lines(records: list[Any]) -> bytes:
    return b"".join([event + b"\n" for _, event, _ in records])
