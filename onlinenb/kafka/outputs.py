"""Predictions and dead letters as records: with their input's key, headers and time, and no larger
than their topic takes."""

from typing import Any

import msgspec

from onlinenb.formats.batch import Reject
from onlinenb.kafka.client import Topic, Writer, partition_for
from onlinenb.kafka.job import Topics
from onlinenb.stream.outcome import Outcome

OVERHEAD = 200  # bytes around a record in its batch
encode = msgspec.json.Encoder().encode


def send(outcome: Outcome, topics: Topics, writer: Writer) -> None:
    """A prediction that cannot be made to fit becomes one of the outcome's rejects."""
    batch, output = outcome.batch, topics.output
    if output and outcome.predictions:
        assert batch.origins is not None
        records, most = [], output.most_bytes - OVERHEAD
        for line, at in zip(outcome.predictions, outcome.answered, strict=True):
            value, origin = encode(line), batch.origins[at]
            room = most - size_of(origin)
            if len(value) > room and len(value := encode(trimmed(line))) > room:
                cause = f"it was taken in, but its prediction is too large for {output.name!r}"
                outcome.reject(batch, at, cause)
            else:
                records.append((value, origin))
        # With as many partitions as the input, the input's own partitioner has chosen already.
        is_alike = topics.is_direct and output.partitions == topics.shards
        write(writer, output, records, batch.shard, is_alike)
    if outcome.rejects:
        letters = [dead_letter(reject, topics.dead_letters) for reject in outcome.rejects]
        write(writer, topics.dead_letters, letters, batch.shard, False)


def write(writer: Writer, topic: Topic, records: list[Any], shard: int, is_alike: bool) -> None:
    by_partition = {shard % topic.partitions: records}
    if topic.partitions > 1 and not is_alike:
        by_partition = {}
        for record in records:
            key = record[1] and record[1].key
            number = partition_for(key, topic.partitions) if key else shard % topic.partitions
            by_partition.setdefault(number, []).append(record)
    for number, some in by_partition.items():
        writer.pass_on(topic, number, some)


def size_of(origin: Any) -> int:
    """Of the key and the headers."""
    size = len(origin.key or b"")
    for name, value in origin.headers:
        size += len(name.encode()) + len(value or b"") + 10
    return size


def trimmed(line: dict[str, Any]) -> dict[str, Any]:
    best = sorted(line["proba"].items(), key=lambda item: -item[1])[:5]
    kept = {name: line[name] for name in ("id", "prediction", "label") if name in line}
    return kept | {"proba": dict(best), "trimmed": True}


def dead_letter(reject: Reject, topic: Topic) -> tuple[bytes, Any]:
    most, origin = topic.most_bytes - OVERHEAD, reject.origin
    origin = origin if origin is not None and size_of(origin) < most // 2 else None
    room = most - (0 if origin is None else size_of(origin))
    letter, kept = reject.encode(), room
    while len(letter) > room and kept:
        kept //= 2
        cause = (
            f"{reject.cause:.{kept}} (only the start of its {len(reject.record):,} bytes is here)"
        )
        letter = Reject(reject.place, cause, reject.record[:kept]).encode()
    return letter, origin
