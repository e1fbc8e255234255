"""What AdaptiveNB promises, on data that river and scikit-learn ship or generate."""

import functools

import numpy as np
import pytest
from river import datasets
from sklearn.datasets import load_digits

from onlinenb import AdaptiveNB, GaussianNB


@functools.cache
def stream(name):
    if name == "digits":
        X, y = load_digits(return_X_y=True)
    else:
        source = {
            "bananas": datasets.Bananas(),
            "segment": datasets.ImageSegments(),
            "phishing": datasets.Phishing(),
            "rbf": datasets.synth.RandomRBF(seed_model=2, seed_sample=2, n_classes=4).take(8000),
        }[name]
        X, y = map(np.array, zip(*[(list(x.values()), y) for x, y in source], strict=True))
    order = np.random.default_rng(0).permutation(len(y))
    return X[order].astype(float), y[order]


def hits(X, y):
    model = AdaptiveNB()
    proba = model.predict_then_learn(X, y)
    return (model.classes_[proba.argmax(axis=1)] == y) & proba.any(axis=1)


@pytest.mark.parametrize(
    "name, least", [("bananas", 0.87), ("segment", 0.94), ("digits", 0.9), ("phishing", 0.9)]
)
def test_accuracy_far_above_plain_naive_bayes(name, least):
    assert hits(*stream(name)).mean() > least


def with_copies(X, rng):
    return np.hstack([X, np.repeat(X[:, :1], 10, axis=1)])


def with_noise(X, rng):
    return np.hstack([X, rng.normal(size=(len(X), 50))])


def with_bookkeeping(X, rng):
    extras = [
        {"row": i, "time": 1.7e9 + 3.3 * i, "user": rng.bytes(8).hex()} for i in range(len(X))
    ]
    return [dict(enumerate(x)) | extra for x, extra in zip(X.tolist(), extras, strict=True)]


def with_a_wild_value(X, rng):
    X = X.copy()
    X[rng.integers(100), 0] = X[500, 1] = 1e12
    return X


@pytest.mark.parametrize("name", ["bananas", "segment", "rbf"])
@pytest.mark.parametrize("spoil", [with_copies, with_noise, with_bookkeeping, with_a_wild_value])
def test_junk_costs_little(name, spoil):
    X, y = stream(name)
    assert hits(spoil(X, np.random.default_rng(0)), y).mean() > hits(X, y).mean() - 0.015


def test_a_late_class_is_recognised_within_a_handful():
    X, y = stream("segment")
    old = np.resize(np.flatnonzero(y != "grass"), 5000)
    late = hits(np.vstack([X[old], X]), np.concatenate([y[old], y]))[5000:][y == "grass"]
    assert late[:5].any() and late[5:25].mean() >= 0.9


@pytest.mark.parametrize("name", ["bananas", "rbf"])
def test_accuracy_returns_soon_after_a_change_of_concept(name):
    X, y = stream(name)
    y = y.astype(int)
    right = hits(X, np.concatenate([y[:4000], (y[4000:] + 1) % (y.max() + 1)]))
    assert right[4200:4600].mean() > right[200:600].mean() - 0.03  # as a new model would be


@pytest.mark.parametrize("name", ["bananas", "segment", "digits"])
def test_frozen_it_beats_gaussian_even_from_sorted_rows(name):
    X, y = stream(name)
    order = 500 + np.argsort(y[500:], kind="stable")
    ours, plain = (
        kind().fit(X[order], y[order]).score(X[:500], y[:500]) for kind in (AdaptiveNB, GaussianNB)
    )
    assert ours > plain + 0.02


@pytest.mark.parametrize("name", ["bananas", "segment", "digits", "rbf"])
def test_sure_predictions_are_right(name):
    X, y = stream(name)
    sure = AdaptiveNB().predict_then_learn(X, y).max(axis=1) >= 0.99
    assert sure.sum() > 500 and hits(X, y)[sure].mean() > 0.988


@pytest.mark.parametrize("name", ["bananas", "rbf"])
def test_four_merged_quarters_match_the_whole(name):
    X, y = stream(name)
    quarters = [AdaptiveNB().partial_fit(X[2000 + k :: 4], y[2000 + k :: 4]) for k in range(4)]
    merged = functools.reduce(AdaptiveNB.merge, quarters)
    whole = AdaptiveNB().partial_fit(X[2000:], y[2000:])
    assert merged.score(X[:2000], y[:2000]) > whole.score(X[:2000], y[:2000]) - 0.01
