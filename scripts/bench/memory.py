"""Text with many classes under a 4 GB cap: through a run, a restart and an export."""

import json
import subprocess

from bench import data
from bench.harness import ONLINENB, process, table

CAPPED = ["bash", "-c", 'ulimit -v 4194304; exec "$@"', "bash", *ONLINENB]
CASES = [(200, []), (1000, []), (100, ["--model-mb", "64", "--remember", "0"])]


def write(path, rows, classes):
    ids, y = data.token_ids(rows, 1_000_000, classes, length=40)
    with path.open("w") as file:
        for i, (row, label) in enumerate(zip(ids.tolist(), y.tolist(), strict=True)):
            body = data.as_words(row)
            print(json.dumps({"id": i, "body": body, "label": label}), file=file)
    return path


def accuracy(path, *options):
    done = subprocess.run([*ONLINENB, "replay", path, "--json", *options], capture_output=True)
    return f"{100 * json.loads(done.stdout)['accuracy']:.1f}"


def rows(options):
    for classes, given in CASES:
        path = write(options.folder / "many.jsonl", int(100_000 * options.scale), classes)
        state = options.folder / f"state-{classes}"
        command = [*CAPPED, "run", "--state", state, *given]
        first, again = process(command, path, 1), process(command, repeats=1)
        export = process([*CAPPED, "merge", state, "--output", state / "model"], repeats=1)
        peaks = [f"{usage.megabytes:,.0f} MB" for usage in (first, again, export)]
        scores = accuracy(path, *given[:2])
        if classes <= 200:
            scores += f" / {accuracy(path, '--model-mb', '100000')}"
        yield " ".join([f"{classes:,} classes", *given]), *peaks, scores


def run(options):
    header = ["40 words each", "Run", "Restart", "Export", "Accuracy / with no budget"]
    table("Peak memory for 100,000 texts with many classes", header, rows(options))
