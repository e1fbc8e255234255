"""Whole processes, by the wall clock: `replay` and `run`, beside Vowpal Wabbit, MOA and river."""

import os
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import msgspec

from bench import data
from bench.harness import ONLINENB, WABBIT, process, seconds, shown, table, versus

GLUE = [sys.executable, "-P", Path(__file__).with_name("glue.py")]
REPLAY = "`replay --predictions`, beside Vowpal Wabbit and MOA"
RUN = "`run` on stdin"


def wabbit(path, classes):
    return [
        *WABBIT,
        "-d",
        path,
        "-p",
        path.with_suffix(".out"),
        "--oaa",
        classes,
        "--probabilities",
    ]


def moa(path):
    jars = runpy.run_path(str(Path(__file__).parent.parent / "broker"))["jars"]
    task = (
        f"EvaluatePrequential -l bayes.NaiveBayes -s (ArffFileStream -f {path}) -i -1 -f 1000000000"
    )
    task += (
        f" -q 1000000000 -e BasicClassificationPerformanceEvaluator -o {path.with_suffix('.out')}"
    )
    path.with_suffix(".out").unlink(missing_ok=True)
    return [
        "java",
        "-cp",
        jars("moa", [("nz.ac.waikato.cms.moa", "moa", "2024.07.0")]),
        "moa.DoTask",
        task,
    ]


def replay(path, model, repeats=3):
    return process(
        [*ONLINENB, "replay", path, "--model", model, "--predictions", path.with_suffix(".out")],
        repeats=repeats,
    )


def replays(options):
    for rows, features, classes in [
        (10**6, 10, 3),
        (10**6, 2, 2),
        (20_000, 1000, 2),
        (50_000, 20, 200),
        (10_000, 10, 3),
    ]:
        rows, repeats = int(rows * options.scale), 2
        paths = {
            suffix: data.write(options.folder / f"t.{suffix}", rows, features, classes)
            for suffix in ("csv", "vw", "arff")
        }
        ours = replay(paths["csv"], "gaussian", repeats)
        peers = [
            wabbit(paths["vw"], classes),
            *([moa(paths["arff"])] if shutil.which("java") else []),
        ]
        walls = [process(peer, repeats=repeats).wall for peer in peers]
        shape = f"{rows:,} × {features:,}, {classes} classes"
        yield (
            shape,
            versus(REPLAY, ours.wall, min(walls)),
            f"{ours.megabytes:.0f} MB",
            *[*map(shown, walls), "no Java"][:2],
        )


def messy(options):
    clean = data.write(options.folder / "t.csv", int(10**6 * options.scale))
    text, base = clean.read_text(), replay(clean, "gaussian").wall
    semicolons = "Title;;\r\n\r\n" + text.replace(",", "; ").replace(".", ",").replace("\n", "\r\n")
    kinds = {
        "Title, semicolons, decimal commas, padding, CRLF": semicolons,
        "One cell in 20 is NA": "".join(
            line if i % 2 == 0 else "NA" + line[line.index(",") :]
            for i, line in enumerate(text.splitlines(True))
        ),
        "Every cell quoted": '"' + text.replace(",", '","').replace("\n", '"\n"')[:-1],
    }
    for name, content in kinds.items():
        (options.folder / "messy.csv").write_text(content, newline="")
        yield name, f"{replay(options.folder / 'messy.csv', 'gaussian').wall / base:.2f}x"


def runs(options):
    rows, few = int(10**6 * options.scale), int(10**5 * options.scale)
    river = process(GLUE, data.write(options.folder / "few.jsonl", few), 1).wall / few
    numbers, texts = (
        data.write(options.folder / "n.jsonl", rows),
        data.write_texts(options.folder / "w.jsonl", rows),
    )
    vw = process(wabbit(data.write(options.folder / "n.vw", rows), 3), repeats=2).wall / rows
    vw_text = (
        process(wabbit(data.write_texts(options.folder / "w.vw", rows), 2), repeats=2).wall / rows
    )
    for path, peer, models in [
        (numbers, vw, ["gaussian", "binned", "mixed", "adaptive"]),
        (texts, vw_text, ["multinomial", "hybrid", "bernoulli", "complement", "adaptive"]),
    ]:
        lines = path.read_bytes().splitlines()[:100_000]
        decoding = seconds(lambda _, lines=lines: all(map(msgspec.json.decode, lines))) / len(lines)
        for model in models:
            ours = process([*ONLINENB, "run", "--model", model], path, 2).wall / rows
            kind, glued = (
                ("10 numbers", f"{river / ours:.0f}x") if path is numbers else ("20 words", "")
            )
            yield model, kind, versus(RUN, ours, peer), glued, shown(decoding)


def first_answer(_):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    began, child = time.perf_counter(), subprocess.Popen([*ONLINENB, "run"], **pipes)
    os.write(child.stdin.fileno(), b'{"x": 1}\n')
    child.stdout.readline()
    took = time.perf_counter() - began
    child.communicate()
    return took


def run(options):
    table(
        REPLAY,
        ["Gaussian, rows × features", "Ours, to the faster", "Memory", "Vowpal Wabbit", "MOA"],
        replays(options),
    )
    table("A messy file against a clean one", ["Trouble", "Time"], messy(options))
    table(
        RUN,
        [
            "Model",
            "Event",
            "An event, to Vowpal Wabbit",
            "To `json` and river",
            "JSON decoding alone",
        ],
        runs(options),
    )
    code = "from time import time; t = time(); import river.naive_bayes; print(time() - t)"
    river = min(float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5))
    ours = versus("Start-up", min(map(first_answer, range(5))), river)
    table(
        "Start-up",
        ["First prediction from `run`", "`import river.naive_bayes`"],
        [[ours, shown(river)]],
    )
