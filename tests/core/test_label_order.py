"""AdaptiveNB under labels that come grouped, wrong or late."""

import base64
import copy
import functools
import pickle

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

from onlinenb import AdaptiveNB
from onlinenb.stream import Batch, Consumer
from tests.core.test_adaptive import stream
from tests.support import orders

SETS = ["bananas", "segment", "digits", "orders"]


@functools.cache
def split(name):
    """Events and labels to teach, and to ask."""
    if name == "orders":
        X, y = orders(4000)
    else:
        X, y = stream(name)
        X, y = [{f"f{j}": v for j, v in enumerate(x)} for x in X.tolist()], [str(c) for c in y]
    cut = int(0.7 * len(y))
    return list(zip(X[:cut], y[:cut], strict=True)), X[cut:], y[cut:]


def taught(rows):
    return AdaptiveNB().partial_fit(*zip(*rows, strict=True))


@functools.cache
def shuffled_score(name):
    rows, X, y = split(name)
    return taught(rows).score(X, y)


def by_label(rows, reverse=False):
    return sorted(rows, key=lambda row: row[1], reverse=reverse)


def with_wrong_end(rows):
    labels = [y for _, y in rows]
    rarest = min(sorted(set(labels)), key=labels.count)
    return rows[:-20] + [(x, rarest) for x, _ in rows[-20:]]


ORDERS = {
    "sorted": by_label,
    "reversed": functools.partial(by_label, reverse=True),
    "half grouped": lambda rows: rows[: len(rows) // 2] + by_label(rows[len(rows) // 2 :]),
    "wrong end": with_wrong_end,
    "shifted end": lambda rows: rows[:-20] + [(rows[-i][0], rows[-i - 1][1]) for i in range(1, 21)],
}


@pytest.mark.parametrize("order", ORDERS)
def test_no_order_of_labels_wrecks_it(order):
    losses = [
        shuffled_score(n) - taught(ORDERS[order](split(n)[0])).score(*split(n)[1:]) for n in SETS
    ]
    assert np.mean(losses) < 0.015 and max(losses) < 0.04


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("way", ["predict_one", "with events", "late labels"])
def test_however_it_was_taught_and_is_asked(order, way):
    rows, X, y = split("segment")
    rows, model = ORDERS[order](rows), AdaptiveNB()
    if way == "predict_one":
        for x, label in rows:
            model.predict_one(x)
            model.learn_one(x, label)
        answers = [model.predict_one(x) for x in X]
    else:
        records = [x | {"label": label} for x, label in rows]
        if way == "late labels":
            records = [x | {"id": i} for i, (x, _) in enumerate(rows)]
            records += [{"id": i, "label": label} for i, (_, label) in enumerate(rows)]
        lines = Consumer(model).process(Batch(records + X)).predictions
        answers = [line["prediction"] for line in lines[-len(X) :]]
        assert answers == model.predict(X).tolist()
    assert np.mean(np.array(answers) == y) > shuffled_score("segment") - 0.04


@pytest.mark.parametrize("name", SETS)
def test_a_correction_mends_the_counts_and_the_sample(name):
    rows, X, y = split(name)
    model, wrong = AdaptiveNB(), with_wrong_end(rows)
    records = [x | {"id": i, "label": label} for i, (x, label) in enumerate(wrong)]
    records += [{"id": i, "label": rows[i][1]} for i in range(len(rows) - 20, len(rows))]
    Consumer(model).process(Batch(records))
    assert model.class_counts == taught(rows).class_counts
    if len(rows) < 4096:
        kept = sorted(len(slots) for slots in model._engine.sample.by_class if slots)
        assert kept == sorted(model.class_counts.values())
    assert model.score(X, y) > shuffled_score(name) - 0.01


def test_a_run_of_a_new_class_leaves_the_others_alone():
    rows, X, y = split("segment")
    model = taught([row for row in rows if row[1] != "grass"])
    X, y = zip(
        *[(x, label) for x, label in zip(X, y, strict=True) if label != "grass"], strict=True
    )
    before = model.score(X, y)
    model.partial_fit([x for x, label in rows if label == "grass"][:20], ["grass"] * 20)
    assert model.score(X, y) > before - 0.01


def test_models_of_one_class_each_merge_into_a_good_one():
    rows, X, y = split("digits")
    parts = [taught([row for row in rows if row[1] == label]) for label in sorted(set(y))]
    assert functools.reduce(AdaptiveNB.merge, parts).score(X, y) > shuffled_score("digits") - 0.03


def in_runs(count):
    """A stream whose labels really do follow one another."""
    rng = np.random.default_rng(0)
    y = np.repeat(rng.integers(2, size=count), 12)[:count]
    return [{"x": x} for x in (rng.normal(size=count) + 0.5 * y).tolist()], y.tolist()


def answered(model, X, y, delay):
    answers = []
    for i, x in enumerate(X):
        answers.append(model.predict_proba_one(x))
        if i >= delay:
            model.learn_one(X[i - delay], y[i - delay])
    return answers


def accuracy(answers, y):
    return np.mean([max(p, key=p.get, default=None) == c for p, c in zip(answers, y, strict=True)])


def test_live_weights_answer_only_where_they_have_earned_it():
    X, y = in_runs(5000)
    model = AdaptiveNB()
    assert accuracy(answered(model, X, y, 0), y) > 0.8
    assert np.mean(model.predict_proba(X[:500]).max(axis=1) > 0.9) < 0.02  # a batch
    late = answered(AdaptiveNB(), X, y, 100)
    assert accuracy(late, y) > 0.55 and np.mean([max(p.values()) > 0.95 for p in late[500:]]) < 0.01


@pytest.mark.parametrize("delay", [0, 3, 100])
def test_saving_changes_nothing_while_questions_are_open(delay):
    X, y = in_runs(6000)
    model = AdaptiveNB()
    answered(model, X[:4500], y, delay)
    twin = copy.deepcopy(model)
    rest = X[4500 - delay :], y[4500 - delay :], delay
    assert answered(twin, *rest) == answered(model, *rest)
    assert pickle.dumps(twin) == pickle.dumps(model)


def test_asking_the_same_again_is_one_question():
    X, y = in_runs(2000)
    model = AdaptiveNB()
    answered(model, X, y, 0)
    first = model.predict_proba_one(X[0])
    parts = model.explain_one(X[0]).values()
    assert model.predict_proba_one(dict(X[0])) == first
    assert sum(part[1] - part[0] for part in parts) == approx(np.log(first[1] / first[0]))


@pytest.mark.parametrize("batch", [None, 1, 3000])
def test_a_rare_class_gets_its_true_probability(batch):
    X, y = make_classification(30_000, 8, n_informative=4, weights=[0.99], flip_y=0, random_state=1)
    model, p = AdaptiveNB(), []
    if batch is None:
        p = model.fit(X[:20_000], y[:20_000]).predict_proba(X)[:, 1]
    for i, x in enumerate([] if batch is None else X.tolist()):
        p.append(model.predict_proba_one(dict(enumerate(x))).get(1, 0))
        if y[i]:
            model.learn_one(dict(enumerate(x)), 1)
        if (i + 1) % batch == 0 and (rows := [k for k in range(i + 1 - batch, i + 1) if not y[k]]):
            model.partial_fit(X[rows], y[rows])
    p, y = np.array(p[20_000:]), y[20_000:]
    assert 1 / 1.5 < p.mean() / y.mean() < 1.5 and roc_auc_score(y, p) > 0.85


def test_one_huge_text_does_not_swamp_its_class():
    rng = np.random.default_rng(0)
    y = np.where(rng.random(4000) < 0.15, "spam", "ham")
    words = rng.zipf(1.3, (4000, 15)) % 5000  # spam has words of its own, now and then
    words += 5000 * ((y == "spam")[:, None] & (rng.random(words.shape) < 0.25))
    letters = str.maketrans("0123456789", "abcdefghij")
    X = [{"body": " ".join(f"w{word}" for word in row).translate(letters)} for row in words]
    model = AdaptiveNB().partial_fit(X[:3000], y[:3000])
    caught = model.predict(X[3000:]) == "spam"
    model.learn_one({"body": base64.b64encode(rng.bytes(750_000)).decode()}, "spam")
    assert caught.sum() > 100 and np.mean(model.predict(X[3000:])[caught] == "spam") > 0.98


def test_the_sample_is_bounded_in_events_and_bytes():
    rng = np.random.default_rng(0)
    for rows, width in [(9000, 2), (2000, 1000)]:
        sample = (
            AdaptiveNB().fit(rng.normal(size=(rows, width)), np.arange(rows) % 2)._engine.sample
        )
        assert 500 < sample.size <= 4096 and sample.memory <= 16 << 20
