"""The memory budget, packed tables, and classes and fields that make way."""

import copy
import io
import pickle
import tracemalloc

import numpy as np
import pytest

import onlinenb
from onlinenb import AdaptiveNB, GaussianNB, MixedNB
from onlinenb.core import limits
from onlinenb.core.describe import describe, size_of
from onlinenb.storage import envelope
from onlinenb.storage.files import dump_engine, parse_engine

COUNTING = ["AdaptiveNB", "MixedNB", "MultinomialNB", "BernoulliNB", "ComplementNB", "HybridNB"]


def texts(rows, classes, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(classes, size=rows)
    ids = (3000 ** rng.random((rows, 12))).astype(int) + y[:, None]
    return [[f"w{k}" for k in row] for row in ids.tolist()], y.tolist()


def events_for(model, bags):
    if type(model) in (AdaptiveNB, MixedNB):
        return [{"words": words, "first": words[0], "n": len(words[1])} for words in bags]
    return bags


def pack(model):
    tables = [one.cells for c in model._engine.schema.channels() for one in c.likelihoods]
    for table in filter(None, tables):
        table.pack()
    assert any(table.is_packed for table in filter(None, tables))
    return model


@pytest.mark.parametrize("name", COUNTING)
def test_packing_changes_no_answer(name):
    dense = getattr(onlinenb, name)(model_mb=1e5)
    bags, y = texts(1500, 30)
    X = events_for(dense, bags)
    packed = pack(copy.deepcopy(dense.partial_fit(X[:100], y[:100])))
    other = copy.deepcopy(dense).partial_fit(X[1200:], [c + 5 for c in y[1200:]])
    for model in (dense, packed):
        model.partial_fit(X[100:1200], y[100:1200])
        for i in range(200, 250):
            model.unlearn_one(X[i], y[i])
        model.merge(pack(copy.deepcopy(other)) if model is packed else other)
    for model in (packed, pickle.loads(pickle.dumps(packed))):
        assert model.predict_proba(X[::20]) == pytest.approx(dense.predict_proba(X[::20]), abs=1e-9)
    assert describe(packed._engine)["telling"] == describe(dense._engine)["telling"]


def test_a_small_table_stays_dense_for_quick_batches():
    model = onlinenb.MultinomialNB().fit([[1, 2, 3]] * 200, list(range(200)))
    assert not any(c.first.cells.is_packed for c in model._engine.schema.channels())


def test_memory_follows_the_pairs_that_were_seen():
    model = AdaptiveNB()
    for i in range(2000):
        model.learn_one({"words": [f"w{i}x{k}" for k in range(25)]}, i % 500)
    assert sum(c.memory() for c in model._engine.schema.channels()) < 50_000 * 400


def held_by(make):
    tracemalloc.start()
    try:
        kept = make()
        return kept, *tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()


MIXES = {
    "tokens": lambda i: {"words": [f"w{i}x{k}" for k in range(60)]},
    "long values": lambda i: {f"c{k}": f"{i // 2}" + "x" * 240 for k in range(20)},
    "fields": lambda i: {f"f{(i * 7 + k) % 5000}": i % 9 for k in range(5)},
    "text fields": lambda i: {f"f{(i * 7 + k) % 5000}": f"one two three {i}" for k in range(3)},
}


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@pytest.mark.parametrize("classes", [3, 150])
@pytest.mark.parametrize("mix", MIXES)
def test_the_budget_bounds_any_mix(kind, classes, mix):
    def learned():
        model = kind(model_mb=8)
        for i in range(3000):
            model.learn_one(MIXES[mix](i), i % classes)
        return model

    model, held, _ = held_by(learned)
    assert size_of(model._engine)["bytes"] <= 8 << 20 and held < 10 << 20
    assert model._engine.schema.losses.counts and sum(model.class_counts.values()) == 3000


def test_a_restored_model_prunes_at_the_same_events():
    bags, y = texts(3000, 40)
    X = [{"words": [*words, f"new{i}"], f"key{i}": 1} for i, words in enumerate(bags)]
    model = AdaptiveNB(model_mb=3)
    for x, c in zip(X[:1500], y, strict=False):
        model.learn_one(x, c)
    twin = copy.deepcopy(model)
    for one in (model, twin):
        one.partial_fit(X[1500:], y[1500:])
    assert set(twin._engine.schema.losses.counts) == {"values", "fields"}
    assert dump_engine(twin._engine) == dump_engine(model._engine)


def test_python_is_told_once(caplog):
    model = MixedNB(model_mb=1)
    for i in range(2000):
        model.learn_one({f"key{i}": 1.0, "x": i % 2}, i % 2)
    assert caplog.text.count("least used fields go, to keep to model_mb") == 1
    assert model.predict([{"x": 0}, {"x": 1}]).tolist() == [0, 1]


def test_an_array_that_cannot_fit_is_refused():
    with pytest.raises(
        ValueError, match="2,000 features with 100 classes do not fit in model_mb=8"
    ):
        GaussianNB(model_mb=8).fit(np.zeros((200, 2000)), np.arange(200) % 100)


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB, GaussianNB])
def test_classes_seen_once_make_way_in_python(kind):
    model = kind()
    for i in range(3600):
        model.learn_one({"x": i % 3 + i % 7 / 20}, f"junk{i}" if i % 3 == 2 else i % 3)
    for i in range(60):
        model.learn_one({"x": 9 + i / 60}, "new")
    counts = model.class_counts
    assert (counts[0], counts[1], counts["new"]) == (1200, 1200, 60)
    assert len(counts) < limits.MAX_CLASSES and "junk2" not in counts and "junk3599" in counts
    for one in (model, copy.deepcopy(model)):
        assert [one.predict_one({"x": x}) for x in (0.1, 1.1, 9.5)] == [0, 1, "new"]


def test_saving_and_loading_need_little_beyond_the_model(tmp_path):
    model = onlinenb.MultinomialNB()
    for i in range(3000):
        model.learn_one([f"w{(i * 31 + k) % 20_000}" for k in range(2000)], i % 300)
    _, _, peak = held_by(lambda: model.save(tmp_path / "model"))
    size = (tmp_path / "model").stat().st_size
    assert size > 32 << 20 and peak < size / 4
    loaded, held, peak = held_by(lambda: onlinenb.load(tmp_path / "model"))
    assert peak - held < size / 4 and dump_engine(loaded._engine) == dump_engine(model._engine)


def test_damage_to_a_piece_is_noticed(monkeypatch):
    monkeypatch.setattr(envelope, "IN_BODY", 0)
    bags, y = texts(60, 8)
    data = dump_engine(pack(AdaptiveNB().fit(events_for(AdaptiveNB(), bags), y))._engine)
    assert dump_engine(parse_engine(io.BytesIO(data), "it")) == data
    start = envelope.HEADER.size + envelope.HEADER.unpack_from(data)[2]
    for at in range(start, len(data), 97):
        for bad in (data[:at], data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :], data + b"x"):
            with pytest.raises(envelope.DamagedError):
                parse_engine(bad, "it")


def test_the_short_horizon_of_a_category_fades_and_comes_back():
    model = AdaptiveNB(kinds={"shop": "categorical"})
    for i in range(7000):
        model.learn_one({"shop": "rare" if i in (0, 5000) else f"s{i % 5}"}, i % 2)
        if i in (4999, 6999):
            (channel,) = model._engine.schema.channels()
            recent = channel.first.table.view()[:, 2, 0] / channel.first.totals.view()[0, 2, 0]
            assert recent.sum() == pytest.approx(1) and recent[0] < 1e-30
