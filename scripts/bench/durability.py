"""What `--state` costs, how long an answer takes, and whether a long run stays level."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np

from bench import data
from bench.harness import ONLINENB, process, shown, table


def start(*options, stdin=subprocess.PIPE):
    command = [*ONLINENB, "run", *map(str, options)]
    return subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def costs(options, state):
    rows = int(2 * 10**6 * options.scale)
    numbers, texts = (
        data.write(options.folder / "n.jsonl", rows),
        data.write_texts(options.folder / "w.jsonl", rows),
    )
    for model, path in [("gaussian", numbers), ("adaptive", numbers), ("adaptive", texts)]:
        command = [*ONLINENB, "run", "--model", model]
        plain = process(command, path, 2).wall
        kept = process(
            [*command, "--state", state], path, 2, lambda: shutil.rmtree(state, True)
        ).wall
        yield (
            f"{model}, {'numbers' if path is numbers else 'text'}",
            f"{rows / plain:,.0f}",
            f"{rows / kept:,.0f}",
            f"{1 - plain / kept:.0%}",
        )


def soak(options, state):
    """Ever-new words and ids. Ends with a kill, for `latency` to recover from."""
    rows = int(10**7 * options.scale)
    shutil.rmtree(state, True)
    with data.write_texts(options.folder / "w.jsonl", rows + 10**5, None).open() as stdin:
        child = start("--state", state, stdin=stdin)
    answered, last = 0, (0, time.perf_counter())
    for fifth in range(1, 6):
        while answered < rows * fifth // 5:
            answered += os.read(child.stdout.fileno(), 1 << 20).count(b"\n")
        rate, last = (
            (answered - last[0]) / (time.perf_counter() - last[1]),
            (answered, time.perf_counter()),
        )
        peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{child.pid}/status").read_text())[1])
        folder = (
            subprocess.run(["du", "-sm", state], capture_output=True).stdout.split()[0].decode()
        )
        yield f"{rows * fifth // 5:,}", f"{rate:,.0f}", f"{peak / 1024:.0f} MB", f"{folder} MB"
    child.kill()
    child.communicate()


def latency(options, state):
    """70 s take in a snapshot. Timed from when each line was due, so a stall counts in full."""
    lines = (
        data.write_texts(options.folder / "w.jsonl", int(70_000 * options.scale))
        .read_bytes()
        .splitlines(True)
    )
    began, child, waits = time.perf_counter(), start("--state", state), []
    for i, line in enumerate(lines):
        due = began + i / 1000
        while time.perf_counter() < due:
            pass
        os.write(child.stdin.fileno(), line)
        child.stdout.readline()
        waits.append(time.perf_counter() - due)
        began = time.perf_counter() if i == 0 else began
    child.communicate()
    yield shown(waits[0]), *map(shown, np.percentile(waits[1:], [50, 99, 100]))


def run(options):
    state = options.folder / "state"
    table(
        "The cost of `--state`",
        ["Events a second", "Without", "With", "Cost"],
        costs(options, state),
    )
    table(
        "A long run of text with ever-new words and ids",
        ["Events", "A second", "Peak memory", "Folder"],
        soak(options, state),
    )
    table(
        "Then `kill -9`, a restart, and 1,000 events a second",
        ["First answer", "Median", "99th percentile", "Slowest"],
        latency(options, state),
    )
