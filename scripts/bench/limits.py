"""Streams that press on the limits: garbage labels, ever-new keys, and ten times the size."""

import json
import subprocess

import numpy as np

from bench import data
from bench.harness import process, table
from bench.memory import CAPPED


def written(path, events):
    with path.open("w") as file:
        file.writelines(json.dumps(event) + "\n" for event in events)
    return path


def answers(path, *options):
    """Each prediction, as it is written: with 1,000 classes they do not fit in memory."""
    with path.open() as stdin:
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*CAPPED, "run", *options], **pipes) as child:
            for line in child.stdout:
                yield json.loads(line.partition(b',"proba"')[0] + b"}")["prediction"]


def sources(rows):
    """Four classes. The last comes only in the last fifth."""
    y = np.random.default_rng(0).integers(3, size=rows)
    y[rows * 4 // 5 :: 10] = 3
    rng = np.random.default_rng(1)
    X = rng.normal(size=(rows, 8)) + 0.7 * rng.normal(size=(4, 8))[y]
    yield "Numbers", data.events(X.round(3)), y
    ids = (20_000 ** rng.random((rows, 12))).astype(int) + y[:, None]
    yield "Text", [{"body": data.as_words(row)} for row in ids.tolist()], y


def garbage(options):
    rows = int(100_000 * options.scale)
    for name, events, y in sources(rows):
        cells = []
        for share in (0, 0.02):
            is_garbage = np.random.default_rng(2).random(rows) < share
            labels = [f"junk{i}" if is_garbage[i] else str(c) for i, c in enumerate(y)]
            labelled = (event | {"label": c} for event, c in zip(events, labels, strict=True))
            path = written(options.folder / "garbage.jsonl", labelled)
            right = np.array(list(answers(path)), object) == y.astype(str)
            cells.append(f"{100 * right.mean():.1f} / {100 * right[y == 3].mean():.1f}")
        yield name, *cells


def new_keys(options):
    for rows in (int(100_000 * options.scale), int(1_000_000 * options.scale)):
        X, y = data.numbers(rows, 2, 3)
        events = (
            {"x": a, "y": b, "items": {f"sku{i}": 1}, "label": c}
            for i, ((a, b), c) in enumerate(zip(X.tolist(), y.tolist(), strict=True))
        )
        path = written(options.folder / "keys.jsonl", events)
        usage = process([*CAPPED, "run", "--state", options.folder / f"keys-{rows}"], path, 1)
        answered = sum(1 for _ in answers(path))
        each = f"{1e6 * usage.cpu / rows:.0f} µs"
        yield f"{rows:,}", f"{answered:,}", each, f"{usage.megabytes:,.0f} MB"


def seconds(options, rows, classes, categories):
    rng = np.random.default_rng(0)
    rows = int(rows * options.scale)
    shops, x = rng.integers(categories, size=rows).tolist(), rng.normal(size=rows).tolist()
    events = (
        {"shop": f"s{shop}", "x": round(a + shop % classes, 3), "label": shop % classes}
        for shop, a in zip(shops, x, strict=True)
    )
    path = written(options.folder / "ten.jsonl", events)
    state = options.folder / f"ten-{rows}-{classes}-{categories}"
    return process([*CAPPED, "run", "--state", state, "--categorical", "shop"], path, 1).cpu


def ten_times(options):
    usual = seconds(options, 200_000, 10, 50_000)
    for name, shape in {
        "Events": (2_000_000, 10, 50_000),
        "Classes": (200_000, 100, 50_000),
        "Categories": (200_000, 10, 500_000),
        "Events and categories": (2_000_000, 10, 500_000),
    }.items():
        yield name, f"{seconds(options, *shape) / usual:.1f}x"


def run(options):
    title = "Accuracy on 100,000 events / on a class that comes late"
    table(title, ["Features", "Clean labels", "2% garbage"], garbage(options))
    header = ["Events", "Answered", "CPU for each", "Peak"]
    table("A new key in every event", header, new_keys(options))
    title = "Ten times 200,000 events, 10 classes or 50,000 categories"
    table(title, ["Ten times the", "CPU"], ten_times(options))
