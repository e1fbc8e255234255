"""What any format gives the consumer: a record's id, its label and its features."""

from typing import Any, Literal

import msgspec
from cython import Py_ssize_t as Int


class Dialect(msgspec.Struct, frozen=True):
    """Where an event keeps its id and its label. Paths may be dotted.

    None is the usual name or, failing that, the one that the model was made with.
    """

    id: str | None = None
    label: str | None = None
    keyed: bool = False  # a late label needs a key, to reach its event's partition
    envelope: Literal["connect", "debezium"] | None = None
    upserts: bool = False  # an event with a known id is that event as it now stands


class Record:
    """`raw` is what is remembered of it: bytes from which its decoder gives the same again."""

    def __init__(self, id: Any, label: Any, features: Any, has_features: bool, raw: Any) -> None:
        self.id, self.label, self.features = id, label, features
        self.has_features, self.raw = has_features, raw
        self.speaks_of_label = label is not None  # or retracts it, with a null
        self.forgets = False


class Decoder:
    """One for each format. The source has already cut its input into records."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect

    def decode(self, record: Any) -> Record | None:
        """None for one that is blank. One that cannot be used raises an InputError."""
        raise NotImplementedError

    def foresee(self, records: list[Any]) -> None:
        """These are about to be decoded in turn, by `decode_at`."""

    def decode_at(self, records: list[Any], i: Int) -> Record | None:
        """As `decode`, but features that are all numbers may come as a `NumberRow`."""
        return self.decode(records[i])

    def recall(self, raw: bytes) -> Record | None:
        """From the `raw` of a record that was decoded before."""
        return self.decode(raw)

    def has_null_label(self, raw: bytes) -> bool:
        """Rather than none at all."""
        return False
