"""Timing, and tables."""

import gc
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

ONLINENB = [sys.executable, "-m", "onlinenb"]
PEER_PYTHON = Path(sys.prefix, "peers/bin/python")
WABBIT = [PEER_PYTHON, "-m", "vowpalwabbit", "--quiet", "--loss_function", "logistic"]
RATIOS = {}  # by the table's title


def seconds(work, setup=lambda: None, budget=0.15):
    """The best of several runs of `work(setup())`: at least two, and as many as fit the budget."""
    times, deadline = [], time.perf_counter() + budget
    gc.disable()
    while len(times) < 2 or time.perf_counter() < deadline:
        subject = setup()
        began = time.perf_counter()
        work(subject)
        times.append(time.perf_counter() - began)
    gc.enable()
    return min(times)


class Usage(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


# A child's peak memory starts from its parent's, so a small process stands in between.
MEASURE = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
wall, cpu = time.perf_counter() - began, usage.ru_utime + usage.ru_stime
os.write(int(sys.argv[1]), b"%f %f %f" % (wall, cpu, usage.ru_maxrss / 1024))
sys.exit(status > 0)
"""


def process(command, stdin=os.devnull, repeats=3, before=lambda: None):
    """The quickest of several runs of a whole process."""
    runs = []
    for _ in range(repeats):
        before()
        reading, writing = os.pipe()
        with open(stdin) as source, open(reading) as report:
            arguments = [sys.executable, "-S", "-c", MEASURE, *map(str, [writing, *command])]
            pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "pass_fds": [writing]}
            done = subprocess.run(arguments, stdin=source, **pipes)
            os.close(writing)
            if done.returncode:
                sys.exit(f"{command} failed: {done.stderr.decode()[-2000:]}")
            runs.append(Usage(*map(float, report.read().split())))
    return min(runs)


def shown(time):
    unit, name = next((u, n) for u, n in ((1, "s"), (1e-3, "ms"), (0, "µs")) if time >= u)
    return f"{float(f'{time / (unit or 1e-6):.3g}'):g} {name}"


def versus(title, ours, theirs):
    """A cell: our time, and how many times faster that is. Under 2x is bold."""
    ratio = theirs / ours
    RATIOS.setdefault(title, []).append(ratio)
    text = f"{ratio:.1f}x" if ratio < 20 else f"{ratio:.0f}x" if ratio < 300 else "over 300x"
    return f"{shown(ours)}, " + (f"**{text}**" if ratio < 2 else text)


def table(title, header, rows):
    print(f"### {title}\n\n| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
