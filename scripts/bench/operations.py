"""Explaining, unlearning, merging, saving and loading. The peers can only do the last two."""

import copy
import os
import pickle

from river import forest, naive_bayes

import onlinenb
from bench import data
from bench.events import learn, worded
from bench.harness import seconds, shown, table, versus

TITLE = "Other operations; saving and loading beside a pickle of river's model"


def dump(model, path):
    """Flushed to disk, as `save` does."""
    with path.open("wb") as file:
        pickle.dump(model, file)
        file.flush()
        os.fsync(file.fileno())


def row(kind, peer, X, y, path):
    model = kind().partial_fit(X, y)
    learn(peer, X, y)

    def unlearn(twin):
        for x, label in zip(X[:200], y[:200], strict=True):
            twin.unlearn_one(x, label)

    own = [
        seconds(lambda _: [model.explain_one(x) for x in X[:200]]) / 200,
        seconds(unlearn, lambda: copy.deepcopy(model)) / 200,
        seconds(lambda twin: twin.merge(model), lambda: copy.deepcopy(model)),
    ]
    saving = (
        seconds(lambda _: model.save(path)),
        seconds(lambda _: dump(peer, path.with_suffix(".pickle"))),
    )
    loading = (
        seconds(lambda _: onlinenb.load(path)),
        seconds(lambda _: pickle.loads(path.with_suffix(".pickle").read_bytes())),
    )
    return *map(shown, own), versus(TITLE, *saving), versus(TITLE, *loading)


def rows(options):
    path = options.folder / "saved.model"
    for name in ("GaussianNB", "BinnedNB", "MixedNB", "CategoricalNB", "AdaptiveNB"):
        for features, classes in [(10, 3), (300, 20)]:
            X, y = (data.counts if name == "CategoricalNB" else data.numbers)(
                3000, features, classes
            )
            peer = (
                forest.ARFClassifier(seed=1)
                if name == "AdaptiveNB"
                else getattr(naive_bayes, name, naive_bayes.GaussianNB)()
            )
            yield (
                name,
                f"{features} features, {classes} classes",
                *row(getattr(onlinenb, name), peer, data.events(X), y.tolist(), path),
            )
    for name in ("MultinomialNB", "HybridNB", "BernoulliNB", "ComplementNB"):
        for words, count in [(1000, 3000), (10**6, int(200_000 * options.scale))]:
            peer = worded(getattr(naive_bayes, name, naive_bayes.MultinomialNB))()
            yield (
                name,
                f"text from {words:,} words",
                *row(getattr(onlinenb, name), peer, *data.texts(count, words, 2), path),
            )


def run(options):
    table(
        TITLE,
        ["Model", "Input", "`explain_one`", "`unlearn_one`", "`merge`", "`save`", "`load`"],
        rows(options),
    )
