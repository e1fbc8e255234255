"""Connecting, and the topics' settings."""

from __future__ import annotations

import contextlib
import re
import ssl
from typing import Any

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec

from onlinenb.kafka.client.errors import FAILURES, LOGIN, Interrupted, translated, within
from onlinenb.stream.durability.checkpoint import StateError

PATIENCE = 10  # seconds for one request
_SERVER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?")


class Cluster:
    def __init__(self, servers: str, config: dict[str, Any]) -> None:
        self.servers = [server.strip() for server in servers.split(",")]
        if not all(map(_SERVER.fullmatch, self.servers)):
            raise ValueError(
                "--kafka takes HOST:PORT, or several with commas; logins go in --kafka-config"
            )
        self.security = dict(config)
        self.session_ms: int = self.security.pop("session_timeout_ms", 10_000)
        self.transaction_ms: int = self.security.pop("transaction_timeout_ms", 15_000)
        self._admin: Any = None

    def connect(self, kind: Any, wait_ms: int = 4000, **options: Any) -> Any:
        where = f"Kafka at {','.join(self.servers)}"
        FAILURES.causes = []
        shared = {
            "client_id": "onlinenb",
            "bootstrap_timeout_ms": wait_ms,
            "reconnect_backoff_max_ms": 1000,
        }
        with translated(where):
            try:
                return kind(bootstrap_servers=self.servers, **self.security, **shared, **options)
            except ssl.SSLError as error:
                raise StateError(f"the TLS files cannot be used: {error}") from None
            except errors.KafkaTimeoutError:
                cause = FAILURES.likeliest()
                if isinstance(cause, LOGIN):
                    raise cause from None
                protocol = self.security.get("security_protocol", "PLAINTEXT")
                # A broker hangs up on a bad login, and the client may see that before the reason.
                hung_up = "SASL" in protocol and "disconnected" in str(cause)
                if wait_ms == 4000 and (
                    hung_up or not isinstance(cause, errors.KafkaConnectionError)
                ):
                    return self.connect(kind, 8000, **options)  # not refused, so perhaps only slow
                raise Interrupted(
                    f"cannot reach {where}: {cause or 'no answer'}. Is a broker there, and does "
                    f"that port speak {protocol}, with no other TLS or SASL settings?"
                ) from None

    @property
    def admin(self) -> Any:
        self._admin = self._admin or self.connect(
            KafkaAdminClient, request_timeout_ms=1000 * PATIENCE
        )
        return self._admin

    def close(self) -> None:
        admin, self._admin = self._admin, None
        close_quietly(admin.close if admin else lambda: None)

    def ask(self, doing: str, method: str, *arguments: Any, **options: Any) -> Any:
        call = getattr(self.admin, method)
        with translated(doing):
            return within(PATIENCE, lambda: call(*arguments, **options))

    def partitions(self, topic: str) -> int:
        """0 if there is no such topic."""
        (found,) = self.ask(f"topic {topic!r}", "describe_topics", [topic])
        error = errors.for_code(found["error_code"])
        if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
            with translated(f"topic {topic!r}"):
                raise error(topic)
        return len(found["partitions"])

    def settings(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResourceType.TOPIC, topic)
        found = self.ask(f"topic {topic!r}", "describe_configs", [resource], config_filter="all")
        settings = found.get("topic", {}).get(topic)
        if not settings:
            raise StateError(
                f"topic {topic!r}: not authorized; this login lacks the DescribeConfigs permission"
            )
        return {name: setting["value"] for name, setting in settings.items()}

    def ensure(self, topic: str, partitions: int | None, settings: dict[str, str]) -> int:
        """Create the topic unless it exists, and give its number of partitions."""
        if not self.partitions(topic):
            new = {topic: {"num_partitions": partitions or -1, "configs": settings}}
            admin = self.admin
            with translated(f"creating the topic {topic!r}"):
                with contextlib.suppress(
                    errors.TopicAlreadyExistsError
                ):  # another worker was first
                    within(PATIENCE, lambda: admin.create_topics(new))
                within(2 * PATIENCE, lambda: admin.wait_for_topics([topic]))
        return self.partitions(topic)

    def span(self, topic: str, partition: int) -> range:
        """The offsets that a partition holds, open transactions included."""
        place = TopicPartition(topic, partition)
        first, end = (
            self.ask(f"topic {topic!r}", "list_partition_offsets", {place: spec})[place].offset
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        return range(first, end)


def close_quietly(close: Any) -> None:
    with contextlib.suppress(Exception):  # it is being discarded, perhaps because it is broken
        within(3, close)
