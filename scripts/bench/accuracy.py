"""Accuracy in three orders, beside river's Gaussian, Hoeffding tree and adaptive random forest."""

import csv
import json
import math
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from river import datasets, feature_extraction, forest, naive_bayes, tree
from sklearn.datasets import load_breast_cancer, load_digits, make_classification

from bench.harness import ONLINENB, table

ORDERS = {"In order": [], "Labels 100 late": ["--delay", "100"], "Shuffled": ["--shuffle"]}
PEERS = {
    "Forest": lambda: forest.ARFClassifier(seed=1),
    "Tree": tree.HoeffdingTreeClassifier,
    "Gaussian": naive_bayes.GaussianNB,
}


def generated(folder):
    """Streams from river's generators and scikit-learn."""
    arrays = {
        "digits": load_digits(return_X_y=True),
        "breast_cancer": load_breast_cancer(return_X_y=True),
        "40_classes": make_classification(
            4000,
            16,
            n_informative=10,
            n_classes=40,
            n_clusters_per_class=1,
            class_sep=1.5,
            random_state=7,
        ),
        "70_features": make_classification(3000, 70, n_informative=12, n_classes=3, random_state=7),
    }
    streams = {
        name: [[*x, label] for x, label in zip(X.tolist(), y, strict=True)]
        for name, (X, y) in arrays.items()
    }
    synth = datasets.synth
    sources = {
        "waveform": synth.Waveform(seed=7),
        "led_drift": synth.LEDDrift(
            seed=7, noise_percentage=0.1, irrelevant_features=True, n_drift_features=4
        ),
        "rbf_drift": synth.RandomRBFDrift(7, 7, n_classes=4, change_speed=0.001),
        "sine": synth.Sine(2, seed=7),
    }
    streams |= {
        name: [[*map(float, x.values()), y] for x, y in source.take(5000)]
        for name, source in sources.items()
    }
    for name, rows in streams.items():
        with (folder / f"{name}.csv").open("w") as file:
            csv.writer(file).writerows(
                [[*(f"f{j}" for j in range(len(rows[0]) - 1)), "label"], *rows]
            )
        yield folder / f"{name}.csv"


def public(folder):
    return [path for path in sorted(folder.glob("*.csv")) if path.read_bytes().count(b"\n") > 500]


def events_of(path):
    published = subprocess.run([*ONLINENB, "publish", path], capture_output=True, check=True).stdout
    events = [json.loads(line) for line in published.splitlines()]
    return [
        ({k: v for k, v in e.items() if k not in ("id", "label") and v is not None}, e["label"])
        for e in events
    ]


def ours(path, order, *options):
    found = json.loads(
        subprocess.run(
            [*ONLINENB, "replay", path, "--json", *ORDERS[order], *options], capture_output=True
        ).stdout
    )
    return 100 * found["accuracy"], found["log_loss"], found["features"]


def score(model, events, delay=0):
    right = loss = 0
    for i, (x, y) in enumerate(events):
        proba = model.predict_proba_one(x)
        right += max(proba, key=proba.get, default=None) == y
        loss -= math.log(max(proba.get(y, 0), 1e-15))
        if i >= delay:
            model.learn_one(*events[i - delay])
    return 100 * right / len(events), loss / len(events)


def one_hot(events):
    """river's peers need numbers."""
    zeros = {f"{k}={v}": 0.0 for x, _ in events for k, v in x.items() if isinstance(v, str)}
    codes = [
        dict((f"{k}={v}", 1.0) if isinstance(v, str) else (k, v) for k, v in x.items())
        for x, _ in events
    ]
    return [(zeros | x, y) for x, (_, y) in zip(codes, events, strict=True)]


def theirs(job):
    path, order, peer = job
    events = one_hot(events_of(path))
    if order == "Shuffled":
        events = [events[i] for i in np.random.default_rng(0).permutation(len(events))]
    return score(PEERS[peer](), events, 100 * (order == "Labels 100 late"))


def accuracies(paths):
    jobs = [(path, order, peer) for path in paths for order in ORDERS for peer in PEERS]
    with ProcessPoolExecutor() as pool:
        peers = dict(zip(jobs, pool.map(theirs, jobs), strict=True))
    rows = []
    for path in paths:
        own = {order: ours(path, order) for order in ORDERS}
        scores = [
            [own[order][0], *(peers[path, order, peer][0] for peer in PEERS)] for order in ORDERS
        ]
        rows.append([*np.ravel(scores), own["In order"][1], peers[path, "In order", "Forest"][1]])
    for name, row in zip(
        [*(path.stem for path in paths), "Mean"], [*rows, np.mean(rows, axis=0)], strict=True
    ):
        cells = [" / ".join(f"{value:.1f}" for value in row[k : k + 4]) for k in (0, 4, 8)]
        marked = [
            f"**{cell}**" if row[k] < max(row[k : k + 4]) else cell
            for k, cell in zip((0, 4, 8), cells, strict=True)
        ]
        yield name, *marked, f"{row[12]:.3f} / {row[13]:.3f}"


def texts(paths):
    for path in paths:
        events = [(" ".join(map(str, x.values())), y) for x, y in events_of(path)]
        river = score(feature_extraction.BagOfWords() | naive_bayes.MultinomialNB(), events)
        results = ours(path, "In order"), ours(path, "In order", "--model", "multinomial"), river
        yield path.stem, *[f"{result[0]:.2f}, {result[1]:.3f}" for result in results]


def run(options):
    header = ["Ours / forest / tree / Gaussian", *ORDERS, "Log loss, ours / forest"]
    table(
        "Accuracy on generated and bundled streams",
        header,
        accuracies(list(generated(options.folder))),
    )
    if options.data:
        paths = public(options.data)
        kinds = {path: set(ours(path, "In order")[2].values()) for path in paths}
        table(
            "Accuracy on public streams",
            header,
            accuracies([p for p in paths if "text" not in kinds[p]]),
        )
        table(
            "Accuracy and log loss on text",
            ["Stream", "AdaptiveNB", "MultinomialNB", "river's"],
            texts([p for p in paths if "text" in kinds[p]]),
        )
