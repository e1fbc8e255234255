"""What many tests use: the command as a real process, and data."""

import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from hypothesis import settings

import onlinenb

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "onlinenb"]
MODELS = [getattr(onlinenb, name) for name in onlinenb.__all__ if name != "load"]
TEXTBOOK = [model for model in MODELS if model is not onlinenb.AdaptiveNB]
TEXT = [onlinenb.MultinomialNB, onlinenb.HybridNB, onlinenb.BernoulliNB, onlinenb.ComplementNB]

FUZZ = int(os.environ.get("FUZZ", 1))  # times as many examples
quick = settings(max_examples=40 * FUZZ, derandomize=True, deadline=None, database=None)
thorough = settings(quick, max_examples=300 * FUZZ)


def cli(*arguments, stdin=b"", status=0, env=None):
    """`stdin` is bytes, text or a list of events."""
    if not isinstance(stdin, bytes):
        stdin = stdin.encode() if isinstance(stdin, str) else as_lines(stdin)
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        timeout=120,
        env=os.environ | (env or {}),
    )
    done.out, done.err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status and "Traceback" not in done.err, done.err
    return done


def start(*arguments, command=COMMAND, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([*command, *map(str, arguments)], bufsize=0, **pipes | options)


def ask(process, event):
    """Send one event to a running consumer, and wait for its answer."""
    process.stdin.write(as_lines([event]))
    assert select.select([process.stdout], [], [], 30)[0], "no answer"
    return json.loads(process.stdout.readline())


def as_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events).encode()


def parsed(text):
    return [json.loads(line) for line in text.splitlines()]


def summary(*arguments, **options):
    return json.loads(cli("replay", *arguments, "--json", **options).out)


def counts(*where):
    return json.loads(cli("inspect", *where, "--json").out)["classes"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.05)
    return result


def blobs(rows, width=4, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    return rng.normal(size=(rows, width)) + 1.5 * rng.normal(size=(classes, width))[y], y


def tickets(count, seed=0, first=0):
    """Labelled events with a number, a category and text."""
    rng = np.random.default_rng(seed)
    words = {
        "billing": "charge refund card",
        "bug": "crash error blank",
        "sales": "quote plan seats",
    }
    events = []
    for i, k in enumerate(rng.integers(3, size=count), first):
        label = list(words)[k]
        body = " ".join(rng.choice(f"{words[label]} please help my the now error".split(), 4))
        channel = str(rng.choice(["web", "mail", "phone"]))
        age = round(rng.normal(k), 3)
        events.append({"id": i, "body": body, "channel": channel, "age": age, "label": label})
    return events


def orders(count, seed=0):
    """Events and labels in which a pair of numbers, a category, a text and tags all matter."""
    rng, X, y = np.random.default_rng(seed), [], []
    for _ in range(count):
        a, b, c = rng.normal(size=3).round(3).tolist()
        label = ["fine", "late", "lost"][(a * b > 0.2) + (a * b > 0.2 and c > 0.5)]
        pool = f"{label} {label}r box the at my door again now".split()
        words = [pool[k] for k in rng.integers(2 * (rng.random() < 0.7), len(pool), size=4)]
        depot = f"d{rng.integers(4) + (label == 'lost')}"
        X.append({"a": a, "b": b, "c": c, "d": round(c + a, 1), "depot": depot})
        X[-1] |= {"note": " ".join(words), "tags": words[:1]}
        y.append(label)
    return X, y


def write_table(path, header, rows):
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    return path
