"""Bringing events and their labels together, from whatever topics and partitions they are on.

Recovery replays one log, and cannot follow several topics in an order that it does not know. So
their records are forwarded, by id and in the worker's transaction, to a topic of ours. They go as
plain JSON, so a replay never needs a schema registry.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import msgspec

from onlinenb.core.settings import Settings
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import InputError
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.json.decoder import JsonDecoder
from onlinenb.formats.json.keys import KEY, id_in_key
from onlinenb.kafka.client import Member, Place, Record, Writer, partition_for
from onlinenb.kafka.job import Job, Topics
from onlinenb.kafka.log import PACKED, Entry, pack
from onlinenb.kafka.outputs import OVERHEAD
from onlinenb.kafka.registry import RegistryAway
from onlinenb.kafka.shard import Position

PACKET = 200_000  # bytes of entries in a record
LEAD = 20_000  # records by which events may run ahead of their labels, or labels of their events
RETRY, RETELL = 1.0, 20.0  # seconds, while the registry is away


class Intake:
    def __init__(
        self,
        job: Job,
        topics: Topics,
        dialect: Dialect,
        settings: Settings,
        positions: dict[Place, Position],
        warn: Callable[[str], None],
    ) -> None:
        self.job, self.topics, self.positions, self.warn = job, topics, positions, warn
        self.decoder = JsonDecoder(dialect, settings)
        self.id_is_key, self.has_changes = dialect.id == KEY, dialect.envelope == "debezium"
        self.moved: set[Place] = set()
        self.times: dict[Place, int] = {}  # of the latest record
        self.leads = dict.fromkeys(positions, 0)
        self.paused: set[Place] = set()
        self.away_until = self.told_at = 0.0

    def forward(self, polled: dict[Place, list[Record]], member: Member, writer: Writer) -> None:
        packets: defaultdict[int, list[Entry]] = defaultdict(list)
        for place in sorted(self.positions.keys() & polled, key=lambda p: polled[p][0].timestamp):
            offset = member.position(place)
            for record in polled[place]:
                try:
                    if routed := self.routed(record):
                        packets[routed[0]].append(routed[1])
                except RegistryAway as error:
                    self.wait(error)
                    member.seek(place, offset := record.offset)
                    break
            self.times[place] = polled[place][-1].timestamp
            self.leads[place] += len(polled[place])
            self.positions[place].offset = offset
            self.moved.add(place)
        for shard, entries in packets.items():
            writer.send(self.topics.log.name, shard, [(None, one) for one in self.packed(entries)])
        self.keep_in_step(member)

    def wait(self, error: RegistryAway) -> None:
        self.away_until = time.monotonic() + RETRY
        if self.away_until > self.told_at + RETELL:
            self.warn(f"{error}; waiting")
            self.told_at = self.away_until

    def keep_in_step(self, member: Member) -> None:
        """In a backlog, neither kind may get so far ahead that the other is forgotten."""
        oldest = {True: float("inf"), False: float("inf")}
        for place, position in self.positions.items():
            if place not in self.paused and member.end(place) > position.offset + LEAD // 10:
                is_label = place.topic in self.job.label_topics
                oldest[is_label] = min(oldest[is_label], self.times.get(place, 0))
        is_away = time.monotonic() < self.away_until
        for place in self.positions:
            if self.times.get(place, 0) <= oldest[place.topic not in self.job.label_topics]:
                self.leads[place] = 0
            waits = is_away or self.leads[place] > LEAD
            if waits != (place in self.paused):
                self.paused ^= {place}
                member.pause(place, waits)

    def routed(self, record: Record) -> tuple[int, Entry] | None:
        """The shard that a record is for, and its entry. None if it teaches nothing."""
        is_label = record.topic in self.job.label_topics
        shard, cause = record.partition % self.topics.shards, None
        try:
            if not (opened := self.opened(record, is_label)):
                return None
            id, value = opened
            if id is not None and self.topics.shards > 1:
                shard = partition_for(as_text(id).encode(), self.topics.shards)
        except InputError as error:
            value, cause = record.value or b"", str(error)
        key, headers = (None, []) if is_label and not cause else (record.key, record.headers)
        where = record.topic, record.partition, record.offset
        return shard, Entry(value, key, headers, record.timestamp, *where, cause)

    def opened(self, record: Record, is_label: bool) -> tuple[Any, bytes] | None:
        value, key, registry = record.value, record.key, self.job.registry
        if value is None:
            if self.has_changes or self.topics.inputs[record.topic].is_compacted:
                return None
            raise InputError("a tombstone, which has no value")
        decoded = self.decoder.decode(registry.as_json(value) if registry else value)
        if decoded is None:
            return None
        id, has_key = decoded.id, self.id_is_key and key
        if has_key and key:
            id = id_in_key(registry.as_json(key) if registry else key)
        if is_label:
            return id, self.decoder.label_alone(decoded, id)
        return id, self.decoder.with_id(decoded.raw, id) if has_key else decoded.raw

    def packed(self, entries: list[Entry]) -> list[bytes]:
        most = self.topics.log.most_bytes - OVERHEAD
        packet = pack(entries)
        if len(entries) > 1 and (len(packet) > min(PACKET, most) or len(entries) > PACKED):
            half = len(entries) // 2
            return self.packed(entries[:half]) + self.packed(entries[half:])
        if len(packet) > most:
            cause = f"as JSON it has {len(packet):,} bytes, more than the intake topic takes"
            cut: Any = {"value": entries[0].value[: most // 8], "key": None, "headers": []}
            packet = pack([msgspec.structs.replace(entries[0], **cut, cause=cause)])
        return [packet]
