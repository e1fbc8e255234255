"""Laws that every model obeys. Sums differ by rounding; what is stored and restored does not."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse, special

import onlinenb
from tests.support import MODELS, TEXTBOOK, quick, thorough, tickets

cell = st.one_of(st.integers(0, 4), st.integers(0, 800).map(lambda n: n / 8), st.just(np.nan))
row = st.tuples(
    st.lists(cell, min_size=3, max_size=3), st.sampled_from("abc"), st.sampled_from([1, 0.5, 3])
)
rows = st.lists(row, min_size=1, max_size=40)
raw_values = st.sampled_from([None, 1.5, True, "7", "n/a", "refund", "it will not start", ["x"]])
PROBES = np.array([[0, 1, 2], [4, 0, 3], [50.5, 1, np.nan], [0, 0, 0]])
every_model = pytest.mark.parametrize("kind", MODELS)


def learned(model, data):
    for x, y, w in data:
        model.learn_one(dict(enumerate(x)), y, w)
    return model


def assert_alike(ours, theirs):
    assert ours.class_counts == approx(theirs.class_counts)
    assert ours.predict_proba(PROBES) == approx(theirs.predict_proba(PROBES), abs=1e-6)


@every_model
@quick
@given(
    rows,
    st.sampled_from([np.array, np.asfortranarray, lambda X: sparse.csr_array(np.array(X)), list]),
)
def test_a_batch_equals_one_at_a_time(kind, data, form):
    X, y, w = zip(*data, strict=True)
    single = learned(kind(), data)
    assert_alike(kind().partial_fit(form(X), y, sample_weight=w), single)
    one_by_one = [list(single.predict_proba_one(dict(enumerate(x))).values()) for x in X]
    assert single.predict_proba(form(X)) == approx(np.array(one_by_one), abs=1e-9)


@every_model
@quick
@given(rows)
def test_predict_then_learn_equals_the_loop(kind, data):
    X, y, _ = zip(*data, strict=True)
    batch, single = kind(), kind()
    for proba, x, label in zip(batch.predict_then_learn(np.array(X), y), X, y, strict=True):
        expected = single.predict_proba_one(dict(enumerate(x)))
        assert proba == approx([expected.get(c, 0) for c in batch.classes_], abs=1e-12)
        single.learn_one(dict(enumerate(x)), label)


@pytest.mark.parametrize("kind", TEXTBOOK)
@quick
@given(rows, rows)
def test_merging_the_parts_equals_learning_the_whole(kind, first, second):
    options = {"kinds": dict.fromkeys(range(3), "gaussian")} if kind is onlinenb.MixedNB else {}
    merged = learned(kind(**options), first).merge(learned(kind(**options), second))
    assert_alike(merged, learned(kind(**options), first + second))


@pytest.mark.parametrize("kind", TEXTBOOK)
@quick
@given(rows, st.lists(row, max_size=10))
def test_unlearning_undoes_learning(kind, kept, undone):
    model = learned(kind(), kept + undone)
    for x, y, w in undone:
        model.unlearn_one(dict(enumerate(x)), y, w)
    assert_alike(model, learned(kind(), kept))


@quick
@given(rows, rows)
def test_adaptive_counts_merge_and_unlearn(first, second):
    model = learned(onlinenb.AdaptiveNB(), first).merge(learned(onlinenb.AdaptiveNB(), second))
    assert model.class_counts == approx(learned(onlinenb.AdaptiveNB(), first + second).class_counts)
    for x, y, w in second:
        model.unlearn_one(dict(enumerate(x)), y, w)
    assert model.class_counts == approx(learned(onlinenb.AdaptiveNB(), first).class_counts)
    assert model.predict_proba(PROBES).sum(axis=1) == approx(1)


@every_model
@quick
@given(rows, rows)
def test_saving_and_predicting_change_nothing(kind, first, second):
    model = learned(kind(), first)
    copy = pickle.loads(pickle.dumps(model))
    model.predict_proba([{"unknown": 1, 0: 77}])
    assert (
        learned(copy, second).predict_proba(PROBES) == learned(model, second).predict_proba(PROBES)
    ).all()


@every_model
@quick
@given(rows, row)
def test_the_parts_add_up(kind, data, asked):
    model, x = learned(kind(), data), dict(enumerate(asked[0]))
    parts, proba = model.explain_one(x), model.predict_proba_one(x)
    sums = [sum(part[c] for part in parts.values()) for c in proba]
    assert special.softmax(sums) == approx(list(proba.values()), abs=1e-9)


@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.MixedNB])
@pytest.mark.parametrize("cut", [1, 20, 700, 1500])
def test_raw_events_go_on_alike_after_a_save(kind, cut, tmp_path):
    events = tickets(2600)
    y = [event.pop("label") for event in events]
    y[1400:] = [{"bug": "sales", "sales": "bug"}.get(label, label) for label in y[1400:]]
    model = kind(max_values=500).partial_fit(events[:cut], y[:cut])
    model.save(tmp_path / "model")
    copy = onlinenb.load(tmp_path / "model")
    assert (
        copy.predict_then_learn(events[cut:], y[cut:])
        == model.predict_then_learn(events[cut:], y[cut:])
    ).all()
    assert {"prior", "age", "channel", "body: card"} <= set(
        model.explain_one({**events[0], "body": "card"})
    )


@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.MixedNB])
@thorough
@given(st.lists(st.tuples(raw_values, raw_values, st.sampled_from("ab")), max_size=12))
def test_asking_about_any_value_leaves_no_trace(kind, steps):
    asked, unasked = kind(), kind()
    for question, value, label in steps:
        asked.predict_one({"f": question})
        for model in (asked, unasked):
            model.learn_one({"f": value}, label)
    for model in (asked, unasked) if steps else ():
        model._engine.freeze()  # AdaptiveNB keeps a record of how its answers fared
    assert pickle.dumps(asked) == pickle.dumps(unasked)
