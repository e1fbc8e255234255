"""Several topics, ids in keys, change records, a schema registry, and logins."""

import base64
import contextlib
import datetime
import decimal
import http.server
import io
import json
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections import Counter

import fastavro
import pytest
from kafka import TopicPartition
from kafka.admin import ScramMechanism, UserScramCredentialUpsertion

from onlinenb.formats.json.keys import id_in_key
from onlinenb.kafka.registry import Registry
from tests.kafka.support import PASSWORD
from tests.stream.test_envelopes import change
from tests.support import ROOT, cli, counts, tickets, wait_for


def put(scene, topic, value, key=None, **options):
    value = value if value is None or type(value) is bytes else json.dumps(value).encode()
    scene.producer.send(topic, value, key, **options)


def test_events_and_labels_meet_whatever_their_topics_keys_and_order(scene):
    other = scene.topic + "-2"
    scene.create(3)
    scene.create(1, other)
    scene.create(2, scene.labels, cleanup_policy="compact")
    options, events = ["--topic", other, "--label-topic", scene.labels], tickets(900)
    expected = Counter(event["label"] for event in events)
    workers = [scene.start(*options) for _ in range(2)]
    for third in range(3):
        some = events[300 * third : 300 * third + 300]
        labels = [(scene.labels, event | {"agent": "x", "body": "done"}) for event in some]
        plain = [((scene.topic, other)[e["id"] % 2], e | {"label": None}) for e in some]
        for k, (topic, value) in enumerate(labels + plain if third % 2 else plain + labels):
            put(scene, topic, value, f"key {third} {k}".encode(), headers=[("trace", b"t")])
        scene.answers(300 * third + 300)
        workers[third].kill()
        workers.append(scene.start(*options))
    put(scene, scene.labels, None, b"a tombstone")
    put(scene, scene.labels, {"id": 5}, b"no label")
    wait_for(lambda: counts(*scene.where) == expected)
    (letter,) = scene.read(scene.dead_letters, 1)
    assert f"topic {scene.labels}" in json.loads(letter.value)["place"]
    for worker in workers[3:]:
        scene.stop(scene.ready(worker))
    records = scene.read(scene.output)
    assert sorted(json.loads(record.value)["id"] for record in records) == list(range(900))
    assert all(r.key.startswith(b"key") and r.headers == [("trace", b"t")] for r in records)
    scene.stop(scene.ready(scene.start(*options)))
    assert counts(*scene.where) == expected


def test_a_group_that_gains_a_label_topic_carries_on(scene):
    scene.create(2)
    scene.create(1, scene.labels)
    events = [event | {"label": None} for event in tickets(80)]
    for event in events[:50]:
        put(scene, scene.topic, event, str(event["id"]).encode())
    worker = scene.start()
    scene.answers(50)
    scene.stop(worker)
    for event in events[50:]:
        put(scene, scene.topic, event, str(event["id"]).encode())
    for event in events:
        put(scene, scene.labels, {"id": event["id"], "label": "a"})
    worker = scene.start("--label-topic", scene.labels)
    wait_for(lambda: counts(*scene.where) == {"a": 80})
    scene.stop(worker)
    assert sorted(answer["id"] for answer in scene.answers(80)) == list(range(80))
    first = scene.admin.list_partition_offsets({TopicPartition(scene.intake, 0): -2})
    assert next(iter(first.values())).offset > 0  # what a snapshot covers is deleted


def test_changes_from_debezium_with_ids_in_keys(scene):
    scene.create(2, cleanup_policy="compact")
    for i in range(30):
        key = json.dumps({"schema": {}, "payload": {"ticket": i}}).encode()
        for k, team in enumerate([None, None, "bug", "bug", "sales" if i % 3 else "bug"]):
            put(scene, scene.topic, change("u" if k else "c", {"text": f"v{k}", "team": team}), key)
        put(scene, scene.topic, change("d", None), key)
        put(scene, scene.topic, None, key)
    worker = scene.start("--envelope", "debezium", "--id", "@key", "--label", "team")
    assert {answer["id"] for answer in scene.answers(150)} == set(range(30))
    scene.stop(worker)
    assert counts(*scene.where) == {"bug": 10, "sales": 20} and not scene.read(scene.dead_letters)


@pytest.mark.parametrize(
    "key, id",
    [
        (b"t-7", "t-7"),
        (b'"t-7"', "t-7"),
        (b'{"id": 7}', 7),
        (b'{"b": 1, "a": 2}', '{"a":2,"b":1}'),
        ((7).to_bytes(8), 7),
        (b"\xff" * 16, "ff" * 16),
    ],
)
def test_ids_in_keys(key, id):
    assert id_in_key(key) == id


@contextlib.contextmanager
def serving(answer):
    """`answer` takes a request, and gives a status and a body."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = answer(self)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def registry(scene):
    command = [sys.executable, ROOT / "scripts" / "registry", "--port=0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield process.stdout.readline().decode().strip()
        process.terminate()


def register(url, subject, schema, kind="AVRO"):
    """Gives a function that writes a value in the wire format."""
    body = {"schema": schema if type(schema) is str else json.dumps(schema), "schemaType": kind}
    headers = {"Content-Type": "application/vnd.schemaregistry.v1+json"}
    request = urllib.request.Request(
        f"{url}/subjects/{subject}/versions", json.dumps(body).encode(), headers
    )
    with urllib.request.urlopen(request) as reply:
        head = b"\0" + json.load(reply)["id"].to_bytes(4)

    def write(value):
        if kind != "AVRO":
            return head + json.dumps(value).encode()
        fastavro.schemaless_writer(out := io.BytesIO(), schema, value)
        return head + out.getvalue()

    return write


def record_of(**fields):
    return {
        "type": "record",
        "name": "Ticket",
        "fields": [{"name": n, "type": t} for n, t in fields.items()],
    }


def test_avro_and_json_schema_through_a_real_registry_that_goes_away(scene, registry):
    money = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
    old = {"body": "string", "label": ["null", "string"]}
    new = old | {"fee": money, "at": {"type": "long", "logicalType": "timestamp-millis"}}
    key = register(registry, "key", record_of(number="long"))
    writers = [register(registry, "value", record_of(**fields)) for fields in (old, new)]
    writers.append(
        register(
            registry,
            "json",
            {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"},
            "JSON",
        )
    )
    proto = register(
        registry, "proto", 'syntax = "proto3"; message T { string a = 1; }', "PROTOBUF"
    )
    more = {"fee": decimal.Decimal("1.25"), "at": datetime.datetime.now(datetime.UTC)}
    is_away = threading.Event()

    def proxy(request):
        if (
            request.headers["Authorization"]
            != "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
        ):
            return 401, b""
        try:
            with urllib.request.urlopen(registry + request.path) as reply:
                return (404, b"") if is_away.is_set() else (200, reply.read())
        except urllib.error.HTTPError as error:
            return error.code, b""

    def send(which):
        for i in range(20 * which, 20 * which + 20):
            event = {"body": "my card was charged", "label": "ab"[i % 2]} | (
                more if which == 1 else {}
            )
            put(scene, scene.topic, writers[which](event), key({"number": i}))

    scene.create(2)
    with serving(proxy) as host:
        options = ["--id", "@key", "--schema-registry"]
        send(0)
        wrong = cli(*scene.run, *options, f"http://me:not-{PASSWORD}@{host}", status=1).err
        assert "refused the login" in wrong and PASSWORD not in wrong
        worker = scene.start(*options, f"http://me:{PASSWORD}@{host}")
        scene.answers(20)
        is_away.set()
        send(1), send(2)
        wait_for(lambda: "; waiting" in worker.log())
        is_away.clear()
        for bad in (proto({}), b"\0\0\0\x7f\x7fabc", writers[0]({"body": "x", "label": "a"})[:-2]):
            put(scene, scene.topic, bad, partition=0)
        assert sorted(answer["id"] for answer in scene.answers(60)) == list(range(60))
        causes = [json.loads(r.value)["cause"] for r in scene.read(scene.dead_letters, 3)]
    assert len(causes) == 3 and "Protobuf" in causes[0] and "does not have" in causes[1]
    model = json.loads(cli("inspect", *scene.where, "--json").out)  # with no registry
    assert model["classes"] == {"a": 30, "b": 30} and PASSWORD not in worker.log()
    assert model["features"] == {"body": "text", "fee": "numeric", "at": "time"}


@pytest.mark.parametrize("mechanism", ["SCRAM-SHA-512", "OAUTHBEARER"])
def test_logging_in(scene, own_broker, mechanism):
    def token(request):
        if PASSWORD.encode() not in base64.b64decode(request.headers["Authorization"].split()[1]):
            return 401, b""
        request.rfile.read(int(request.headers["Content-Length"]))
        claims = [
            {"alg": "none"},
            {"sub": "worker", "iat": time.time() - 9, "exp": time.time() + 600},
        ]
        parts = [
            base64.urlsafe_b64encode(json.dumps(c).encode()).decode().rstrip("=") for c in claims
        ]
        return 200, json.dumps({"access_token": ".".join(parts) + ".", "expires_in": 600}).encode()

    user = UserScramCredentialUpsertion(
        "worker", ScramMechanism.SCRAM_SHA_512, PASSWORD, iterations=4096
    )
    scene.admin.alter_user_scram_credentials([user])
    scene.create()
    scene.send_more(10)
    with serving(token) as host:
        settings = {"SECURITY_PROTOCOL": "SASL_SSL", "SASL_MECHANISM": mechanism}
        settings |= {"SSL_CA_LOCATION": str(own_broker.certificate)}
        secret = "SASL_PASSWORD" if "SCRAM" in mechanism else "SASL_OAUTHBEARER_CLIENT_SECRET"
        settings |= (
            {"SASL_USERNAME": "worker"}
            if "SCRAM" in mechanism
            else {
                "SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL": f"http://{host}/token",
                "SASL_OAUTHBEARER_CLIENT_ID": "worker",
            }
        )
        good, bad = (
            {f"ONLINENB_KAFKA_{name}": v for name, v in (settings | {secret: value}).items()}
            for value in (PASSWORD, "not-the-secret")
        )
        secure = ["--kafka", f"127.0.0.1:{own_broker.secure_port}"]
        error = cli(*scene.run, *secure, env=bad, status=1).err
        assert ("401" in error or "refused" in error) and "not-the-secret" not in error
        scene.start(*secure, env=good)
        scene.verify()


def test_a_registry_that_has_just_come_back_is_asked_again():
    replies = iter([(404, b""), (200, b'["AVRO"]'), (200, b'{"schema": "1"}')])
    with serving(lambda request: next(replies)) as host:
        assert Registry(f"http://{host}", None, None).get("/schemas/ids/1", "it") == {"schema": "1"}
