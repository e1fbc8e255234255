"""The label join: which remembered event a record is about, and what it says of it."""

from collections.abc import Callable
from typing import Any

from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.stream.joining.joiner import (
    LABEL_WITH_EXTRAS,
    LATE_LABEL,
    NEW,
    REDELIVERY,
    REUSED_ID,
    UNJOINED,
    UPDATE,
)

from onlinenb.core.limits import check_name
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import Reject
from onlinenb.formats.decoder import Decoder, Dialect, Record
from onlinenb.formats.decoders import decoder_for
from onlinenb.stream.joining.event_log import EventLog
from onlinenb.stream.joining.waiting import Waiting
from onlinenb.stream.outcome import Options
from onlinenb.stream.scorecard import Answer
from onlinenb.stream.state import ConsumerState, Early


class Joiner:
    """Events wait in `log` for their labels, and labels in `waiting` for their events.

    `match` leaves the record's id in `key`, and the event that has it in `serial`, or -1.
    """

    def __init__(self, settings: Settings, options: Options) -> None:
        self.settings = settings
        self.log, self.waiting = EventLog(0, 0, 0), Waiting()
        self.decoders: list[Decoder] = []  # remembered records keep the dialect that they came in
        self.key, self.serial = "", -1
        self.any_waiting = self.is_doubtful = False
        self.configure(options)

    def configure(self, options: Options) -> None:
        self.dialect = self.number_of(options.dialect)
        self.decoder = self.decoders[self.dialect]
        self.upserts = options.dialect.upserts or options.dialect.envelope == "debezium"
        self.assumes = options.assume is not None
        self.was_labelled = False  # whether the event last recalled had a label in itself
        self.log.bound(options.remember, options.remember_bytes, options.segment_bytes)

    def number_of(self, dialect: Dialect) -> int:
        dialects = self.dialects()
        if dialect in dialects:
            return dialects.index(dialect)
        self.decoders.append(decoder_for(dialect, self.settings))
        return len(dialects)

    def dialects(self) -> list[Dialect]:
        return [decoder.dialect for decoder in self.decoders]

    def match(self, record: Record, answer: Answer) -> Any:
        """Where it compares the record with a remembered event, it fills in that one's `answer`."""
        id = record.id
        if id is None and self.assumes and record.label is None:
            self.key = f"\0{self.log.next}"  # it must wait too, though no label can find it
            return NEW
        if id is None or (record.has_features and not self.log.limit):
            return UNJOINED
        self.key = id.strip() if type(id) is str else str(id) if type(id) is int else as_text(id)
        self.serial = self.log.find(self.key)
        if not record.has_features:
            return LATE_LABEL
        if self.serial < 0:
            return NEW
        new, old = flattened(record.features), flattened(self.recall(self.serial, answer))
        if self.upserts and (new != old or self.was_labelled == (record.label is None)):
            return UPDATE
        if new == old:
            return REDELIVERY
        if record.label is not None and old and all([new.get(k) == old[k] for k in old]):
            self.is_doubtful = False
            return LABEL_WITH_EXTRAS
        if record.label is not None and 2 * len(old.keys() - new.keys()) >= len(old) > 0:
            self.is_doubtful = len(new) >= max(len(old), 2)
            return LABEL_WITH_EXTRAS
        is_apart = old and old.keys().isdisjoint(new) and self.log.slot(self.serial).label >= 0
        if is_apart and self.decoder.has_null_label(record.raw):  # a retraction
            self.is_doubtful = False
            return LABEL_WITH_EXTRAS
        return REUSED_ID

    def recall(self, serial: Int, answer: Answer) -> Any:
        """A remembered event's features."""
        raw, dialect = self.log.recall(serial, answer)
        decoder: Decoder = self.decoders[dialect]
        record: Record = decoder.recall(raw)  # type: ignore[assignment]
        self.was_labelled = record.label is not None
        return record.features

    def remember(self, record: Record, answer: Answer, label: Int, clock: float) -> Int:
        self.serial = self.log.add(self.key, record.raw, self.dialect, answer, label, clock)
        return self.serial

    def early_label(self) -> Any:
        """The label that was waiting for the event just remembered, or None."""
        return self.waiting.take(self.key) if self.any_waiting else None

    def keep_waiting(self, record: Record, place: str) -> None:
        """Its event may never come, so the label gets no number yet."""
        given = record.label
        is_storable = type(given) is not int or abs(given) < 1 << 63
        early = Early(-1, self.log.next, place, record.raw, given if is_storable else str(given))
        self.waiting.put(self.key, early)
        self.any_waiting = True

    def expire(self, limit: Int) -> list[Reject]:
        """The labels that more than `limit` events or labels have followed."""
        rejects = list(self.waiting.expire(self.log.next, limit, self.log.size_limit // 2))
        self.any_waiting = bool(self.waiting.labels)
        return rejects

    def restore(
        self, state: ConsumerState, load_segment: Callable[[str], Any], labels: list[Any]
    ) -> None:
        self.decoders = [decoder_for(dialect, self.settings) for dialect in state.dialects]
        self.configure(state.options)
        self.log.restore(state.memory, load_segment, len(labels), len(self.decoders))
        self.waiting.restore(state.waiting, labels)
        self.any_waiting = bool(self.waiting.labels)


def flattened(features: Any, prefix: str = "") -> dict[str, Any]:
    """The values that are not null, by dotted name."""
    check_name(prefix)
    flat: dict[str, Any] = {}
    for name, value in (features if type(features) is dict else features.as_dict()).items():
        if type(value) is dict:
            flat.update(flattened(value, f"{prefix}{name}."))
        elif value is not None:
            flat[f"{prefix}{name}"] = value
    return flat
