"""Small inputs on which naive Bayes libraries tend to go wrong."""

import math
import pickle
import signal
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse
from sklearn import naive_bayes
from sklearn.datasets import load_digits, load_iris

from onlinenb import (
    AdaptiveNB,
    BernoulliNB,
    CategoricalNB,
    ComplementNB,
    GaussianNB,
    HybridNB,
    MixedNB,
    MultinomialNB,
)
from onlinenb.core import limits
from tests.support import MODELS, TEXT, TEXTBOOK, blobs, thorough

B = [({"x": x}, y) for x, y in zip(range(6), "aaabbb", strict=True)]
DOC = [({"u": 3, "v": 1}, "a"), ({"u": 4, "v": 2}, "a"), ({"v": 1, "w": 1}, "b")]
CAT = [({"k": k}, y) for k, y in zip([0, 0, 1, 1], "aaab", strict=True)]
AS_B = approx(0.8866674, abs=1e-7)


def trained(model, rows):
    for x, y in rows:
        model.learn_one(x, y)
    return model


def p(model, x, label="a"):
    return model.predict_proba_one(x)[label]


def numbers(**classes):
    return trained(GaussianNB(), [({"x": x}, y) for y, xs in classes.items() for x in xs])


@pytest.mark.parametrize(
    "model, rows, x, expected",
    [
        (GaussianNB(), B, {"x": 2}, 0.8866674),
        (GaussianNB(), B, {"x": 4}, 1 - 0.9979161),
        (MixedNB(), B, {"x": 2}, 0.8866674),
        (GaussianNB(variance_floor=0), B, {"x": 2}, 0.9046505),
        (GaussianNB(variance_floor=0), B, {"x": 4}, 1 - 0.9988305),
        (GaussianNB(), B, {"x": math.nan}, 0.5),
        (MultinomialNB(), DOC, {"u": 1, "w": 1}, 0.5420054),
        (BernoulliNB(), DOC, {"u": 1, "w": 1}, 0.5586207),
        (ComplementNB(), DOC, {"u": 1, "w": 1}, 0.3717472),
        (HybridNB(), DOC, {"u": 3, "w": 1}, 0.5420054),
        (MultinomialNB(), DOC, dict.fromkeys("uABCDE", 1), 0.8602151),
        (MultinomialNB(), [({"u": 1}, "a"), ({"v": 1}, "b")], {"u": 100001, "v": 100000}, 2 / 3),
        (CategoricalNB(), CAT, {"k": 0}, 0.84375),
        (CategoricalNB(), CAT, {"k": "never seen"}, 0.75),
    ],
)
def test_known_probabilities(model, rows, x, expected):
    assert p(trained(model, rows), x) == approx(expected, abs=1e-7)


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_batching_changes_nothing(size):
    model = GaussianNB()
    for start in range(0, 6, size):
        model.partial_fit(
            np.arange(6.0)[start : start + size, None], list("aaabbb")[start : start + size]
        )
    assert p(model, {0: 2}) == AS_B


@pytest.mark.parametrize("scale", [1e-9, 1e12])
def test_units_change_nothing(scale):
    model = trained(GaussianNB(), [({"x": x["x"] * scale}, y) for x, y in B])
    assert p(model, {"x": 2 * scale}) == AS_B


def test_classes_without_spread():
    assert p(numbers(a=[0, 0, 0], b=[1, 1, 1]), {"x": 1}, "b") == approx(0.9996646, abs=1e-7)
    assert p(numbers(a=[0, 1, 2], b=[5]), {"x": 5.1}, "b") == approx(0.9997136, abs=1e-7)
    assert p(numbers(a=[7, 7, 7], b=[7]), {"x": 7}) == approx(0.75)


def test_far_tails_keep_their_odds():
    assert p(trained(GaussianNB(), B), {"x": 12}) == approx(1.06e-17, rel=0.01, abs=0)


def test_a_feature_that_one_class_has_is_no_evidence():
    rows = [({**x, "z": x["x"]} if y == "a" else x, y) for x, y in B]
    assert p(trained(GaussianNB(), rows), {"x": 4, "z": 1}, "b") == approx(0.9979161, abs=1e-7)


@pytest.mark.parametrize("kind", MODELS)
def test_declared_and_undeclared_classes(kind):
    model = kind().partial_fit([[1.0], [2.0]], ["a", "new"], classes=["a", "unseen"])
    assert model.classes_.tolist() == ["a", "new", "unseen"]
    assert p(model, {0: 1.0}, "unseen") == 0


@pytest.mark.parametrize("kind", MODELS)
def test_a_label_is_one_class_through_any_call(kind):
    model = kind().partial_fit(np.ones((1, 1)), np.array([1]))
    model.learn_one({0: 1}, 1)
    assert model.class_counts == {1: 2}


def test_a_row_of_no_weight_is_nothing():
    model = trained(GaussianNB(), B)
    model.learn_one({"x": 1e6}, "a", w=0)
    assert p(model, {"x": 2}) == AS_B


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("bad", [1e200, math.inf, -math.inf, 10**400, object()])
def test_a_bad_value_is_named_and_changes_nothing(kind, bad):
    model = kind().fit([[1, 2, 3], [3, 2, 1]], ["a", "b"])
    before = pickle.dumps(model)
    with pytest.raises((ValueError, TypeError), match="odd"):
        model.learn_one({0: 5, "new": 1, "odd": bad, 2: 1}, "c")
    with pytest.raises((ValueError, TypeError), match="feature 1"):
        model.partial_fit([[1, 1, 1]] * 20 + [[1, bad, 1]], ["c"] * 21)
    assert pickle.dumps(model) == before


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("weight", [-1, math.inf, math.nan])
def test_a_bad_weight_changes_nothing(kind, weight):
    model = kind()
    with pytest.raises(ValueError, match="weight"):
        model.learn_one({"x": 1}, "a", w=weight)
    with pytest.raises(ValueError, match="weight"):
        model.partial_fit([[1], [2]], ["a", "b"], sample_weight=[1, weight])
    assert model.predict_one({"x": 1}) is None and model.predict_proba_one({"x": 1}) == {}


@pytest.mark.parametrize("kind", TEXT)
def test_counts_cannot_be_negative(kind):
    with pytest.raises(ValueError, match="'u'"):
        kind().learn_one({"u": -1}, "a")


@pytest.mark.parametrize("kind", TEXT)
def test_only_empty_documents_give_the_prior(kind):
    model = trained(kind(), [("", y) for y in "aaab"])
    assert p(model, "anything") == approx(0.5 if kind is ComplementNB else 0.75)


@pytest.mark.parametrize("kind", TEXT)
def test_a_tie_with_huge_counts_goes_to_the_first_class(kind):
    model = trained(kind(), [({"u": 1e17, "v": 1e17}, y) for y in "ba"])
    assert model.predict_proba_one({"u": 1e17}) == {"a": 0.5, "b": 0.5}
    assert model.predict_one({"u": 1e17}) == "a"


def test_unlearning_restores_the_counts():
    model = trained(MultinomialNB(), [*DOC, ({"u": 2}, "b")])
    model.unlearn_one({"u": 2}, "b")
    with pytest.raises(ValueError, match="negative"):
        model.unlearn_one({"v": 1, "never": 1}, "a")
    assert p(model, {"u": 1, "w": 1}) == approx(0.5420054, abs=1e-7)


@pytest.mark.parametrize("kind", [GaussianNB, MixedNB, AdaptiveNB])
def test_unlearning_an_outlier_leaves_a_sensible_curve(kind):
    values = np.random.default_rng(0).normal(size=1000)
    model = trained(kind(), [({"x": v + 5 * (i % 2)}, "ab"[i % 2]) for i, v in enumerate(values)])
    model.learn_one({"x": 4294967295}, "a")
    model.unlearn_one({"x": 4294967295}, "a")
    assert p(model, {"x": 0}) > 0.9 and p(model, {"x": 5}) < 0.1


@pytest.mark.parametrize("kind", MODELS)
def test_threads_share_a_model(kind):
    X, y = blobs(1500)
    X, model, sums = abs(X), kind().fit(abs(X[:10]), y[:10]), []

    def learn(part):
        for i in range(part, 1500, 2):
            model.learn_one(dict(enumerate(X[i])), int(y[i]) + i // 100)

    def predict():
        for i in range(100):
            sums.extend([*model.predict_proba(X[i : i + 20]).sum(axis=1)])

    threads = [threading.Thread(target=f) for f in (lambda: learn(0), lambda: learn(1), predict)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sum(model.class_counts.values()) == 1510
    assert sums == approx([1] * 2000)


@pytest.mark.parametrize("kind", [*TEXT, CategoricalNB, MixedNB, AdaptiveNB])
def test_endless_values_are_bounded_and_the_common_ones_stay(kind):
    model = kind(max_values=100)
    for i in range(3000):
        event = {"common": "ab"[i % 2] * 3, "rare": f"v{i}"}
        model.learn_one(list(event.values()) if kind in TEXT else event, "ab"[i % 2])
    assert sum(channel.size() for channel in model._engine.schema.channels()) <= 100
    assert model.predict_one(["bbb"] if kind in TEXT else {"common": "bbb"}) == "b"


def test_an_id_as_the_label_and_a_batch_of_endless_features_are_refused():
    model = trained(MixedNB(), [({}, i) for i in range(limits.MAX_CLASSES)])
    with pytest.raises(ValueError, match="1,000 classes"):
        model.learn_one({}, "one more")
    many = [{i: 1.0} for i in range(limits.MAX_INFERRED_FEATURES + 1)]
    with pytest.raises(ValueError, match="10,000 features"):
        MixedNB().fit(many, ["a"] * len(many))


def test_digits_one_at_a_time():
    X, y = load_digits(return_X_y=True)
    model = GaussianNB()
    for i in range(400):
        model.partial_fit(X[i : i + 1], y[i : i + 1])
    assert model.score(X[400:600], y[400:600]) == approx(0.77, abs=0.02)


@pytest.mark.parametrize("kind, right", [(GaussianNB, 144), (MultinomialNB, 143)])
def test_iris(kind, right):
    X, y = load_iris(return_X_y=True)
    assert (kind().fit(X, y).predict(X) == y).sum() == right


@pytest.mark.parametrize("kind", TEXTBOOK)
def test_a_model_that_fades_cannot_unlearn(kind):
    with pytest.raises(ValueError, match="half_life"):
        trained(kind(half_life=10), B).unlearn_one(*B[0])


@pytest.mark.parametrize(
    "values, kind",
    [
        (["ok", *["please call me back today"] * 5], "text"),
        ([None, "n/a", 1.5, 2.5, 3.5], "numeric"),
        (["red", "green"] * 10, "categorical"),
        (["0", "1", "3+", "2", "3+"] * 10, "categorical"),
        ([f"u{i:05}" for i in range(300)], "ignored"),
    ],
)
def test_no_single_value_decides_a_kind(values, kind):
    model = trained(MixedNB(), [({"f": value}, i % 2) for i, value in enumerate(values)])
    assert model._engine.schema.find("f").summary() == kind


ODD_VALUES = [1.0, 2, "12e345", "1e5", "a", "b c d e", "\ud800", 2**70, 1e200, ["x"], [1], None]


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@thorough
@given(st.lists(st.sampled_from(ODD_VALUES), min_size=1, max_size=14), st.integers(0, 14))
def test_a_batch_is_learned_whole_or_not_at_all(kind, values, cut):
    model, learned = kind(), 0
    for some in (values[:cut], values[cut:]):
        try:
            model.partial_fit([{"a": value} for value in some], [0] * len(some))
            learned += len(some)
        except TypeError, ValueError:
            pass
        assert sum(model.class_counts.values()) == learned


@pytest.mark.parametrize("kind", [AdaptiveNB, GaussianNB, CategoricalNB])
def test_ctrl_c_leaves_a_sound_model_of_the_first_rows(kind):
    X, y = blobs(400_000 if kind is AdaptiveNB else 3_000_000, 4)
    X, model = X.round(), kind()

    def interrupt(*_):
        if not model._engine.empty:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGINT)

    model._started()
    before = signal.signal(signal.SIGALRM, interrupt)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.0001, 0.0001)  # so that it comes as the fields are made
    with pytest.raises(KeyboardInterrupt):
        model.partial_fit(X, y)
    signal.signal(signal.SIGALRM, before)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    count = int(sum(model.class_counts.values()))
    assert (
        0 < count < len(y) and list(model.class_counts.values()) == np.bincount(y[:count]).tolist()
    )
    expected = kind().partial_fit(X[:count], y[:count]).predict_proba(X[:50])
    copy = pickle.loads(pickle.dumps(model))
    assert copy.predict_proba(X[:50]) == approx(expected, abs=1e-9)


def test_pruning_leaves_the_pairs_whole():
    rng = np.random.default_rng(0)

    def events(count):
        bits = rng.integers(2, size=(count, 2))
        return [{"a": f"a{a}", "b": f"b{b}"} for a, b in bits], bits.sum(axis=1) % 2

    model = AdaptiveNB(max_values=16)
    model.partial_fit([{"a": f"rare{i}", "b": f"odd{i}"} for i in range(3)], [0, 1, 0])
    model.partial_fit(*events(1500))
    for i in range(30):
        model.learn_one({"other": f"v{i}"}, i % 2)
    assert model.score(*events(200)) == 1


@pytest.mark.parametrize("kind", TEXT)
def test_a_sparse_matrix_may_be_wider_than_an_int(kind):
    y = np.arange(200) % 2
    X = sparse.csr_array((np.ones(200), 2**32 - 2 - y, np.arange(201)), (200, 2**32 - 1))
    assert kind().fit(X, y).score(X, y) == 1


def test_complement_has_scikit_learns_priors_and_does_not_use_them():
    X, y = load_iris(return_X_y=True)
    for prior in (None, [0.7, 0.2, 0.1]):
        ours = ComplementNB(class_prior=prior).fit(X[20:], y[20:])
        theirs = naive_bayes.ComplementNB(class_prior=prior).fit(X[20:], y[20:])
        assert ours.class_log_prior_ == approx(theirs.class_log_prior_)
        assert ours.predict_proba(X) == approx(theirs.predict_proba(X))
    with pytest.raises(ValueError, match="Number of priors"):
        ComplementNB(class_prior=[0.5, 0.5]).fit(X, y)


@pytest.mark.parametrize(
    "model", [GaussianNB(priors=[0, 0, 1]), MultinomialNB(class_prior=[0, 0, 1])], ids=str
)
def test_priors_of_zero_on_every_class_seen_say_nothing(model):
    X = np.array([[1.0, 0], [2, 0], [0, 8], [0, 9]] * 10)
    model.partial_fit(X, [0, 0, 1, 1] * 10, classes=[0, 1, 2])
    assert model.predict_proba(X)[:4] == approx(model.predict_proba(X[:4]))
    assert model.predict(X)[:4].tolist() == [0, 0, 1, 1]
