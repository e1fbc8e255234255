"""Counting what happens, and telling the user without flooding them."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any

from onlinenb.core.spelling import as_text, fold
from onlinenb.formats.batch import InputError
from onlinenb.stream.outcome import Outcome

BURST = 10  # notices of one kind
PERIOD = 60.0  # seconds
PATIENCE = 10_000  # events before a stream without labels is remarked on
ANSWERS = 100  # to events without a label, before it is remarked on that there is one class
WAIT = 10.0  # seconds before labels that find no event are remarked on
FEW = 5  # labels before it is remarked on that they are all alike

COUNTS = {
    "events": "events",
    "labels": "labels",
    "late_labels": "late",
    "assumed_labels": "assumed",
    "corrections": "corrections",
    "repeated_labels": "repeated labels",
    "labels_with_extras": "labels with extra fields",
    "early_labels": "labels that waited for their event",
    "unmatched_labels": "labels without an event",
    "retracted_events": "retracted",
    "forgotten_events": "forgotten",
    "unknown_ids": "retractions and erasures without an event",
    "redeliveries": "redeliveries",
    "updates": "updates",
    "reused_ids": "reused ids",
    "unusable_values": "unusable values",
    "unknown_events": "events with no known field",
    "pruned_values": "pruned values",
    "pruned_fields": "pruned fields",
    "pruned_classes": "pruned classes",
    "rejects": "rejects",
}


class Tally:
    """A sink. `label` is the field in which labels are expected, if any are."""

    def __init__(self, warn: Callable[[str], None], label: str | None) -> None:
        self.warn, self.label = warn, label
        self.counts: Counter[str] = Counter()
        self.fields: dict[str, None] = {}
        self.told: Counter[str] = Counter()
        self.since = time.monotonic()
        self.classes: list[Any] = []
        self.told_of_one_class = self.names_label = False
        self.threshold: tuple[str, float] | None = None
        self.why_unmatched = ""  # the likely causes, where labels should not wait for long
        self.waiting_since = 0.0

    def __call__(self, outcome: Outcome) -> None:
        self.counts.update(outcome.counts)
        self.fields.update(dict.fromkeys(outcome.fields))
        self.counts["rejects"] += len(outcome.rejects)
        for reject in outcome.rejects:
            self.tell("reject", f"{reject.place} is set aside: {reject.cause}")
        for notice in outcome.notices:
            self.counts["unusable_values"] += notice.kind == "value"
            self.tell(
                notice.kind, notice.text + "; it counts as missing" * (notice.kind == "value")
            )
        self.classes = outcome.classes or self.classes
        if self.label and outcome.label and not self.names_label:
            self.label = outcome.label
        if self.counts["events"] > PATIENCE:
            self.remark_on_labels()
        if self.counts["early_labels"] and self.why_unmatched:
            self.waiting_since = self.waiting_since or time.monotonic()
            if time.monotonic() > self.waiting_since + WAIT:
                self.remark_on_waiting()
        if self.counts["events"] - self.counts["labels"] > ANSWERS:
            self.remark_on_classes()

    def tell(self, kind: str, text: str) -> None:
        if time.monotonic() - self.since > PERIOD:
            self.told, self.since = Counter(), time.monotonic()
        self.told[kind] += 1
        if self.told[kind] <= BURST:
            self.warn(text)
        if self.told[kind] == BURST + 1:
            self.warn(f"more {kind} notices are only counted, for a minute")

    def remark_on_labels(self) -> None:
        labels = self.counts["labels"] + self.counts["repeated_labels"]
        if self.label is not None and self.counts["events"] and not labels:
            fields = ", ".join(repr(name) for name in list(self.fields)[:50])
            self.warn(
                f"no label has come yet in the field {self.label!r}, so the model is as it was"
                if self.classes
                else f"no event has had a usable label in the field {self.label!r}, so nothing was "
                f"learned. The fields seen are {fields or 'none'}; name the label with --label"
            )
            self.label = None

    def remark_on_waiting(self) -> None:
        early = self.counts["early_labels"]
        if self.why_unmatched and early > 2 * self.counts["late_labels"]:
            self.warn(f"{early:,} labels have found no event yet. {self.why_unmatched}")
            self.why_unmatched = ""

    def remark_on_classes(self) -> None:
        if self.threshold and len(self.classes) > 1:
            name, self.threshold = self.threshold[0], None
            if fold(name, False) not in [fold(as_text(one), False) for one in self.classes]:
                self.warn(f"--threshold: the model has no class {name!r} so far")
        if len(self.classes) == 1 and self.counts["labels"] >= FEW and not self.told_of_one_class:
            self.warn(
                f"every label so far has been {self.classes[0]!r:.60}, "
                "so every event is predicted as "
                "that. The model needs examples of at least one other class"
            )
            self.told_of_one_class = True

    def check_usable(self) -> None:
        counts = self.counts
        withdrawn = counts["retracted_events"] + counts["forgotten_events"] + counts["unknown_ids"]
        unusable = counts["rejects"] - counts["unmatched_labels"]
        if unusable and not (
            counts["events"] or counts["labels"] or counts["repeated_labels"] or withdrawn
        ):
            raise InputError(
                "no record was usable; expected one JSON object a line, or a table's rows"
            )

    def totals(self) -> str:
        counts = self.counts
        shown = [name for name in COUNTS if counts[name] or name in ("events", "labels", "rejects")]
        return ", ".join(f"{counts[name]:,} {COUNTS[name]}" for name in shown)
