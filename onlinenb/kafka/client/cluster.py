"""Connecting, and the topics' settings."""

import contextlib
import functools
import re
import ssl
import time
from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.net.sasl.oauth import AbstractTokenProvider

from onlinenb.kafka.client.errors import FAILURES, LOGIN, Interrupted, translated, within
from onlinenb.stream.durability.checkpoint import StateError

PATIENCE = 10  # seconds for one request
LAG = 20  # tenths of a second for which a broker may not have heard of a new topic
REGISTRY = ("basic_auth_user_info", "schema_registry_ssl_ca_location")  # settings that are not ours
_SERVER = re.compile(r"([\w.-]+|\[[0-9a-fA-F:.]+\])(:[0-9]{1,5})?")


Place: TypeAlias = TopicPartition  # noqa: UP040 - it is called too


class Topic(NamedTuple):
    name: str
    id: str | None
    partitions: int
    replicas: int
    settings: dict[str, str]

    @property
    def is_compacted(self) -> bool:
        return "compact" in self.settings["cleanup.policy"]

    @property
    def most_bytes(self) -> int:
        return int(self.settings["max.message.bytes"])


class Cluster:
    def __init__(self, servers: str, config: dict[str, Any]) -> None:
        self.servers = [server.strip() for server in servers.split(",")]
        if not all(map(_SERVER.fullmatch, self.servers)):
            raise ValueError(
                "--kafka takes HOST:PORT, or several with commas; logins go in --kafka-config"
            )
        self.security = dict(config)
        self.registry = [self.security.pop(name, None) for name in REGISTRY]
        self.session_ms: int = self.security.pop("session_timeout_ms", 10_000)
        self.transaction_ms: int = self.security.pop("transaction_timeout_ms", 15_000)
        self._admin: Any = None
        if self.security.get("sasl_oauth_token_provider"):
            AbstractTokenProvider.register(type(self.security["sasl_oauth_token_provider"]))
            self.security["sasl_oauth_token_provider"].token()  # the client would hide its error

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

    def described(self, topic: str) -> dict[str, Any]:
        (found,) = self.ask(f"topic {topic!r}", "describe_topics", [topic])
        error = errors.for_code(found["error_code"])
        if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
            with translated(f"topic {topic!r}"):
                raise error(topic)
        return dict(found)

    def partitions(self, topic: str) -> int:
        """0 if there is no such topic."""
        return len(self.described(topic)["partitions"])

    def topic_id(self, topic: str, led: bool = False) -> str | None:
        """With `led`, it is an interruption if a partition has no leader."""
        found = self.described(topic)
        for partition in found["partitions"] if led else ():
            if partition["leader_id"] < 0:
                raise Interrupted(
                    f"{topic!r} partition {partition['partition_index']} has no leader"
                )
        return str(found["topic_id"]) if found.get("topic_id") else None

    def topic(self, name: str) -> Topic:
        for _ in range(LAG):
            if partitions := self.described(name)["partitions"]:
                break
            time.sleep(0.1)
        else:
            raise Interrupted(f"the topic {name!r} is not known to all the brokers")
        replicas = min(len(partition["replica_nodes"]) for partition in partitions)
        return Topic(name, self.topic_id(name), len(partitions), replicas, self.settings(name))

    def settings(self, topic: str) -> dict[str, str]:
        resource = ConfigResource(ConfigResourceType.TOPIC, topic)
        for _ in range(LAG):
            found = self.ask(
                f"topic {topic!r}", "describe_configs", [resource], config_filter="all"
            )
            if settings := found.get("topic", {}).get(topic):
                break
            time.sleep(0.1)
        else:
            raise StateError(
                f"topic {topic!r}: not authorized; this login lacks the DescribeConfigs permission"
            )
        return {name: setting["value"] for name, setting in settings.items()}

    def ensure(
        self,
        name: str,
        partitions: int | None,
        needed: dict[str, str],
        wanted: dict[str, str],
        like: Topic | None = None,
    ) -> Topic:
        """Create the topic unless it exists, as safe as the one that it is `like`. The settings
        that are only `wanted` are left out if the cluster's policy refuses them."""
        safety = {"min.insync.replicas": like.settings.get("min.insync.replicas")} if like else {}
        safety = {setting: value for setting, value in safety.items() if value}
        shape = {
            "num_partitions": partitions or -1,
            "replication_factor": like.replicas if like else -1,
        }
        choices = [needed | safety | wanted, needed | safety, needed]
        while not self.partitions(name):
            admin, new = self.admin, {name: shape | {"configs": choices.pop(0)}}
            with translated(f"creating the topic {name!r}"):
                try:
                    within(PATIENCE, functools.partial(admin.create_topics, new))
                except errors.TopicAlreadyExistsError:
                    pass  # another worker was first
                except errors.PolicyViolationError, errors.InvalidConfigurationError:
                    if choices:
                        continue
                    raise
                within(2 * PATIENCE, lambda admin=admin: admin.wait_for_topics([name]))  # type: ignore[misc]
            break
        return self.topic(name)

    def offsets(
        self, places: Iterable[Place], first: bool = False, stable: bool = False
    ) -> dict[Place, int]:
        """Where each ends or, if `stable`, where its first open transaction starts."""
        asked = dict.fromkeys(places, OffsetSpec.EARLIEST if first else OffsetSpec.LATEST)
        isolation = "read_committed" if stable else "read_uncommitted"
        found = self.ask(f"topic {min(asked).topic!r}", "list_partition_offsets", asked, isolation)
        return {place: found[place].offset for place in asked}

    def span(self, place: Place) -> range:
        """The offsets that a partition holds, open transactions included."""
        return range(self.offsets([place], first=True)[place], self.offsets([place])[place])

    def has_members(self, group: str) -> bool:
        return bool(self.ask(f"group {group!r}", "describe_groups", [group])[group]["members"])

    def delete_before(self, offsets: dict[Place, int]) -> None:
        self.ask("trimming the intake topic", "delete_records", offsets)


def close_quietly(close: Any) -> None:
    with contextlib.suppress(Exception):  # it is being discarded, perhaps because it is broken
        within(3, close)
