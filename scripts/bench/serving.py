"""`run --http` beside FastAPI, under one load generator, which takes the other core."""

import contextlib
import selectors
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from bench import data
from bench.harness import ONLINENB, shown, table, versus

TITLE = "HTTP: one labelled event of 10 numbers in each request"
HEAD = b"POST /events HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"


@contextlib.contextmanager
def serving(command):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    with subprocess.Popen([*map(str, command), str(port)], stderr=subprocess.DEVNULL) as child:
        time.sleep(3)
        yield port
        child.terminate()


def connected(port):
    connection = socket.create_connection(("127.0.0.1", port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def is_whole(connection):
    part = connection.recv(1 << 16)
    assert part.startswith((b"HTTP/1.1 200", b"{")), part
    return part.endswith(b"}")


def seconds_each(port, requests, clients=64):
    """Each client asks again as soon as it is answered."""
    began, rest, waiting = time.perf_counter(), iter(requests), clients
    with selectors.DefaultSelector() as selector:
        for _ in range(clients):
            selector.register(connection := connected(port), selectors.EVENT_READ)
            connection.send(next(rest))
        while waiting:
            for key, _ in selector.select():
                if is_whole(key.fileobj):
                    request = next(rest, None)
                    key.fileobj.send(request) if request else selector.unregister(key.fileobj)
                    waiting -= not request
    return (time.perf_counter() - began) / len(requests)


def latencies(port, requests, rate=1000):
    """From when each was due, so that a stall counts against all that it delays."""
    began, waits = time.perf_counter(), []
    with connected(port) as connection:
        for i, request in enumerate(requests):
            time.sleep(max(began + i / rate - time.perf_counter() - 2e-4, 0))
            due = min(began + i / rate, time.perf_counter())
            connection.send(request)
            while not is_whole(connection):
                pass
            waits.append(time.perf_counter() - due)
    return np.percentile(waits, [50, 99])


def run(options):
    count = int(100_000 * options.scale)
    lines = data.write(options.folder / "h.jsonl", count + 10_000).read_bytes().splitlines()
    requests = [HEAD + b"Content-Length: %d\r\n\r\n%s" % (len(line), line) for line in lines]
    commands = {
        "Ours: the default model, with `--state`": [
            *ONLINENB,
            "run",
            "--state",
            options.folder / "http",
            "--http",
        ],
        "FastAPI, uvicorn and river's Gaussian": [
            sys.executable,
            "-P",
            Path(__file__).with_name("web_peer.py"),
        ],
    }
    results = {}
    for name, command in commands.items():
        with serving(command) as port:
            results[name] = seconds_each(port, requests[:count]), *latencies(port, requests[count:])
    ours, theirs = (result[0] for result in results.values())
    each = [versus(TITLE, ours, theirs), shown(theirs)]
    rows = [
        [name, f"{1 / cost:,.0f}", time, *map(shown, waits)]
        for (name, (cost, *waits)), time in zip(results.items(), each, strict=True)
    ]
    header = ["Server", "Requests a second", "Each", "Median at 1,000 a second", "99th percentile"]
    table(TITLE, header, rows)
