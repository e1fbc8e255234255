"""One event at a time, beside river."""

import csv

from river import feature_extraction, forest, naive_bayes

import onlinenb
from bench import data
from bench.harness import seconds, table, versus

TITLE = "One event at a time, beside river"
NUMBERS = [(2, 2), (10, 3), (54, 7), (1000, 2), (20, 200)]
TEXTS = [(1000, 2), (100_000, 2), (1_000_000, 20)]


def learn(model, X, y):
    for x, label in zip(X, y, strict=True):
        model.learn_one(x, label)


def both(model, X, y):
    for x, label in zip(X, y, strict=True):
        model.predict_proba_one(x)
        model.learn_one(x, label)


def predict(model, X, y):
    for x in X:
        model.predict_proba_one(x)


def cost(make, work, X, y):
    """Seconds an event, after 2,000 have been learned. A slow model is given fewer."""
    model = make()
    learn(model, X[:2000], y[:2000])
    first = seconds(lambda _: work(model, X[2000:2003], y[2000:2003]), budget=0) / 3
    some = slice(2000, 2000 + max(3, min(len(y) - 2000, int(0.05 / first))))
    return seconds(lambda _: work(model, X[some], y[some])) / len(y[some])


def cells(ours, theirs, X, y, works=(learn, predict, both)):
    return [versus(TITLE, cost(ours, work, X, y), cost(theirs, work, X, y)) for work in works]


def worded(peer):
    return lambda: feature_extraction.BagOfWords() | peer()


def rows(options):
    peers = dict.fromkeys(("GaussianNB", "BinnedNB", "MixedNB"), naive_bayes.GaussianNB)
    peers |= {
        "CategoricalNB": naive_bayes.CategoricalNB,
        "AdaptiveNB": lambda: forest.ARFClassifier(seed=1),
    }
    for name, peer in peers.items():
        for features, classes in NUMBERS:
            X, y = (data.counts if name == "CategoricalNB" else data.numbers)(
                5000, features, classes
            )
            shape = f"{features:,} features, {classes} classes"
            yield name, shape, *cells(getattr(onlinenb, name), peer, data.events(X), y.tolist())
    for name in ("MultinomialNB", "HybridNB", "BernoulliNB", "ComplementNB"):
        peer = worded(getattr(naive_bayes, name.replace("Hybrid", "Multinomial")))
        for words, classes in TEXTS:
            shape = f"text from {words:,} words, {classes} classes"
            yield (
                name,
                shape,
                *cells(getattr(onlinenb, name), peer, *data.texts(5000, words, classes)),
            )
    for path in options.data.glob("sms*.csv") if options.data else []:
        X, y = zip(*list(csv.reader(path.open(encoding="utf-8")))[1:], strict=True)
        yield (
            "MultinomialNB",
            path.stem,
            *cells(onlinenb.MultinomialNB, worded(naive_bayes.MultinomialNB), X, y),
        )


def run(options):
    table(TITLE, ["Model", "Input", "`learn_one`", "`predict_proba_one`", "Both"], rows(options))
