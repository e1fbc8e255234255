"""The default model on text, beside Vowpal Wabbit given words, word pairs and pieces of words."""

import csv
import itertools
import json
import subprocess

from bench.commands import replay
from bench.harness import ONLINENB, WABBIT, process, table, versus
from onlinenb.core.reading.tokeniser import tokens

TITLE = "Text, beside Vowpal Wabbit"
SAFE = str.maketrans(":|", "∶¦")


def features(text):
    """Made beforehand, so Vowpal Wabbit's time leaves out the tokenising that ours includes."""
    words = [word.translate(SAFE) for word in tokens(text)]
    spaced = [f"<{word}>" for word in words if word.isalnum() and word < "\u0e00"]
    pairs = map("_".join, itertools.pairwise(word for word in words if word < "\u0e00"))
    pieces = {word[k : k + 4]: None for word in spaced for k in range(max(len(word) - 3, 1))}
    return f"|w {' '.join(words)} |p {' '.join(pairs)} |c {' '.join(pieces)}"


def compare(path, options):
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    classes = {label: k for k, label in enumerate(sorted({row[1] for row in rows}), 1)}
    times = max(1, int(300_000 * options.scale) // len(rows))
    ours, theirs, out = (options.folder / name for name in ("t.csv", "t.vw", "t.out"))
    with ours.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows * times])
    theirs.write_text("".join(f"{classes[y]} {features(x)}\n" for x, y in rows) * times, "utf-8")
    command = [*WABBIT, "-d", theirs, "-p", out, "--oaa", len(classes), "-b", 24]
    its, our = process([*command, "--probabilities"], repeats=2), replay(ours, "adaptive", 2)
    process(command, repeats=1)
    answers = zip(out.read_text().split(), rows, strict=False)
    right = sum(int(answer) == classes[row[1]] for answer, row in answers)
    summary = subprocess.run([*ONLINENB, "replay", path, "--json"], capture_output=True).stdout
    each = len(rows) * times
    return (
        path.stem,
        f"{100 * json.loads(summary)['accuracy']:.2f}",
        f"{100 * right / len(rows):.2f}",
        versus(TITLE, our.wall / each, its.wall / each),
        f"{its.cpu / our.cpu:.1f}x",
    )


def is_text(path):
    with path.open(encoding="utf-8") as file:
        return file.readline().count(",") == 1


def run(options):
    if options.data:
        paths = filter(is_text, sorted(options.data.glob("*.csv")))
        header = ["File", "Accuracy", "Its accuracy", "A row, by the clock", "In CPU time"]
        table(TITLE, header, (compare(path, options) for path in paths))
