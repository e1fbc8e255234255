"""`run --http`, as a real process on loopback."""

import contextlib
import http.client
import json
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import as_lines, cli, counts, parsed, start, tickets, wait_for

JSON, LINES = ({"Content-Type": f"application/{form}"} for form in ("json", "x-ndjson"))


def call(port, path, body=None, headers=JSON):
    """The status and the body, as JSON if it is one object."""
    with contextlib.closing(
        http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    ) as connection:
        data = json.dumps(body) if type(body) is dict else body
        connection.request("GET" if body is None else "POST", path, data, headers)
        reply = connection.getresponse()
        text = reply.read().decode()
    return reply.status, json.loads(text) if reply.getheader(
        "Content-Type"
    ) == "application/json" else text


@pytest.fixture
def serve():
    processes = []

    def started(*options, **more):
        process = start("run", "--http", 0, *options, **more)
        processes.append(process)
        process.port = int(re.search(r":(\d+)$", process.stderr.readline().decode().strip())[1])
        wait_for(lambda: call(process.port, "/readyz")[0] == 200)
        return process

    yield started
    for process in processes:
        process.kill()
        process.communicate()


def test_the_answers_are_those_of_stdin_and_every_record_gets_a_reply(serve):
    port, events = serve().port, tickets(200)
    one_by_one = [call(port, "/events", event)[1] for event in events[:100]]
    assert call(port, "/predict", events[150])[1]["prediction"]
    rest = parsed(call(port, "/events", as_lines(events[100:]), LINES)[1])
    assert one_by_one + rest == parsed(cli("run", stdin=events).out)
    steps = [{"id": "a", "age": 1}, *({"id": "a", "label": c} for c in ("x", "x", "y", None))]
    steps += [{"id": "b", "label": "x"}, *[{"id": "a", "_forget": True}] * 2, [1]]
    _, *replies, bad = parsed(call(port, "/events", as_lines(steps), LINES)[1])
    statuses = ["learned", "repeated", "corrected", "retracted", "waiting", "forgotten", "unknown"]
    assert [reply["status"] for reply in replies] == statuses and "array" in bad["error"]
    assert call(port, "/events", b"{")[0] == call(port, "/predict", b" ")[0] == 400
    assert sum(call(port, "/model")[1]["classes"].values()) == 200
    wait_for(lambda: 'onlinenb_recent_recall{class="bug"}' in call(port, "/metrics")[1])
    assert 'onlinenb_predictions_total{class="bug"}' in call(port, "/metrics")[1]


@pytest.mark.parametrize("stop", ["kill", "terminate"])
def test_what_was_acknowledged_survives(serve, stop, tmp_path):
    process, done = serve("--state", tmp_path), []

    def client(events):
        with contextlib.suppress(OSError, http.client.HTTPException):
            for event in events:
                done.extend([event] * (call(process.port, "/events", event)[0] == 200))

    with ThreadPoolExecutor(8) as pool:
        pool.map(client, [tickets(1500, k, 1500 * k) for k in range(8)])
        wait_for(lambda: len(done) > 400)
        getattr(process, stop)()
    assert process.wait(20) == (0 if stop == "terminate" else -9)
    learned = sum(counts(tmp_path).values())
    assert len(done) <= learned <= len(done) + 8 * (stop == "kill")
    assert f"{len(done):,} redeliveries" in cli("run", "--state", tmp_path, stdin=done).err


def test_a_web_page_can_neither_post_nor_read(serve):
    port = serve().port
    assert call(port, "/events", {"x": 1}, {"Content-Type": "text/plain"})[0] == 415
    assert call(port, "/events", {"x": 1}, JSON | {"Origin": "https://example.org"})[0] == 403
    assert call(port, "/model", None, {"Host": f"example.org:{port}"})[0] == 403
    assert [call(port, path)[0] for path in ("/nowhere", "/events", "/healthz")] == [404, 405, 200]


def test_a_token_is_needed_beyond_loopback_and_then_for_all_but_the_probes(serve, monkeypatch):
    assert "ONLINENB_HTTP_TOKEN" in cli("run", "--http", "0.0.0.0:0", status=1).err
    monkeypatch.setenv("ONLINENB_HTTP_TOKEN", "open sesame")
    port = serve().port
    for given, status in [("", 401), ("Bearer open sesam", 401), ("Bearer open sesame", 200)]:
        headers = JSON | {"Authorization": given, "Host": "router.example.org"}
        assert call(port, "/events", {"x": 1}, headers)[0] == status
        assert call(port, "/metrics", None, headers)[0] == status
        assert call(port, "/healthz", None, headers)[0] == 200


def test_bounds_and_slow_clients(serve):
    port = serve().port
    assert call(port, "/events", b"{}\n" * 10_001, LINES)[0] == 413
    head = b"POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    with contextlib.ExitStack() as stack:

        def sent(data):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), 10))
            connection.sendall(data)
            return connection

        assert b" 413 " in sent(head + b"Content-Length: 9000000\r\n\r\n").recv(99)
        heavy = [
            sent(head + b"Content-Length: 8000000\r\n\r\n" + b" " * 7_900_000) for _ in range(9)
        ]
        assert b" 429 " in heavy[-1].recv(99)
        for _ in range(800):
            sent(head)
        began = time.monotonic()
        assert call(port, "/events", {"x": 1})[0] == 200 and time.monotonic() - began < 8
