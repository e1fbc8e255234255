"""Hold-out accuracy after teaching in each order, beside river's forest and Vowpal Wabbit."""

import re
import subprocess
import tempfile
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import onlinenb
from bench.accuracy import PEERS, events_of, one_hot, ours, public
from bench.harness import WABBIT, table
from onlinenb.stream import Batch, Consumer

ORDERS = [
    "Shuffled",
    "Sorted",
    "Reversed",
    "Half grouped",
    "As late labels",
    "20 wrong",
    "Corrected",
]


def lessons(rows, order):
    """Ids and labels, in the order in which they are taught."""
    taught = [(i, y) for i, (_, y) in enumerate(rows)]
    labels, half = [y for _, y in rows], len(rows) // 2
    if order in ("Sorted", "Reversed"):
        return sorted(taught, key=lambda lesson: lesson[1], reverse=order == "Reversed")
    if order in ("Half grouped", "As late labels"):
        return taught[:half] + sorted(taught[half:], key=lambda lesson: lesson[1])
    if order == "Shuffled":
        return taught
    rarest = min(sorted(set(labels)), key=labels.count)
    wrong = taught[:-20] + [(i, rarest) for i, _ in taught[-20:]]
    return wrong + taught[-20:] * (order == "Corrected")


def consumer(rows, order, X):
    """Through the loop of `onlinenb run`, which answers the held-out events too."""
    known = set(range(len(rows) // 2, len(rows)) if order == "As late labels" else ())
    waiting, records = [rows[i][0] | {"id": i} for i in sorted(known)], []
    for i, y in lessons(rows, order):
        if i in known:
            records, waiting = records + waiting if waiting else records, []
        records.append({"id": i, "label": y} | ({} if i in known else rows[i][0]))
        known.add(i)
    lines = Consumer(onlinenb.AdaptiveNB()).process(Batch(records + X)).predictions
    return [line["prediction"] for line in lines[-len(X) :]]


def forest(rows, order, X):
    coded = [x for x, _ in one_hot(rows + [(x, None) for x in X])]
    model = PEERS["Forest"]()
    for i, y in lessons(rows, order):
        model.learn_one(coded[i], y)
    return [model.predict_one(x) for x in coded[len(rows) :]]


def wabbit(rows, order, X):
    """Numbers are standardised for it, and Chinese is split into characters."""
    classes = sorted({y for _, y in rows})
    numeric = [k for k, v in rows[0][0].items() if not isinstance(v, str)]
    columns = {k: np.array([x[k] for x, _ in rows if k in x]) for k in numeric}
    scales = {k: (values.mean(), values.std() or 1) for k, values in columns.items()}
    places = {k: j for j, k in enumerate({k: 0 for x in [x for x, _ in rows] + X for k in x})}

    def features(x):
        for k, v in x.items():
            if k in scales:
                yield f"{places[k]}_:{(v - scales[k][0]) / scales[k][1]}"
            else:
                yield from (f"{places[k]}_{w}" for w in re.findall(r"[a-z0-9]+|[^\s:|]", v.lower()))

    lines = [
        f"{classes.index(y) + 1} | {' '.join(features(rows[i][0]))}"
        for i, y in lessons(rows, order)
    ]
    lines += [f"| {' '.join(features(x))}" for x in X]
    with tempfile.NamedTemporaryFile("r") as answers:
        command = [*WABBIT, "--oaa", str(len(classes)), "-b", "22", "-p", answers.name]
        subprocess.run(command, input="\n".join([*lines, ""]).encode(), check=True)
        return [classes[int(answer) - 1] for answer in answers.read().split()[-len(X) :]]


def scores(job):
    path, teach = job
    events = events_of(path)
    events = [events[i] for i in np.random.default_rng(0).permutation(len(events))[:20_000]]
    cut = int(0.7 * len(events))
    X, y = [x for x, _ in events[cut:]], np.array([y for _, y in events[cut:]], object)
    return [100 * np.mean(teach(events[:cut], order, X) == y) for order in ORDERS]


def rows(paths):
    texts = [path for path in paths if "text" in ours(path, "In order")[2].values()]
    tables = [path for path in paths if path not in texts]
    for name, group, peers in [("tables", tables, [forest, wabbit]), ("texts", texts, [wabbit])]:
        jobs = [(path, teach) for path in group for teach in [consumer, *peers]]
        with ProcessPoolExecutor() as pool:
            found = np.reshape(
                list(pool.map(scores, jobs)), (len(group), 1 + len(peers), len(ORDERS))
            )
        names = [*(path.stem for path in group), f"Mean of {name}"]
        for title, row in zip(names, [*found, found.mean(axis=0)] if group else [], strict=False):
            yield title, *[" / ".join(f"{value:.1f}" for value in cell) for cell in row.T]


def run(options):
    if options.data:
        header = ["Ours / forest / Vowpal Wabbit", *ORDERS]
        table("Hold-out accuracy by the order of the labels", header, rows(public(options.data)))
