"""Files that earlier versions really wrote. They are never made again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import onlinenb
from tests.storage.test_files import LABELS, examples
from tests.support import MODELS, orders

STORED = Path(__file__).parent.parent / "stored"
VERSIONS = sorted(path.name for path in STORED.iterdir())


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", MODELS)
def test_every_format_keeps_opening(kind, version):
    model = kind.load(STORED / version / f"{kind._name}.model")
    assert model.class_counts == {label: LABELS.count(label) for label in LABELS}
    stored = json.loads((STORED / version / "answers.json").read_text())[kind._name]
    # AdaptiveNB now scores in single precision.
    close = 1e-3 if (version, kind) == ("1", onlinenb.AdaptiveNB) else 1e-6
    assert model.predict_proba_one(examples(kind)[0]) == approx(stored, rel=close)


def grown():
    """It learned the first 3,000 `orders`, and has pairs, bins, a text and each given kind."""
    return pickle.loads((STORED / "1" / "grown.pickle").read_bytes())


def test_an_old_pickle_gains_the_newer_parameters():
    assert grown().set_params(alpha=2.0).get_params()["model_mb"] == 512


def test_a_grown_model_answers_as_it_did():
    stored = np.array(json.loads((STORED / "1" / "grown.json").read_text()))
    assert grown().predict_proba(orders(3100)[0][3000:]) == approx(stored, abs=2e-3)


@pytest.mark.parametrize("taught", ["mixed", "one class", "sorted", "wrong"])
def test_a_grown_model_stays_good_whatever_it_is_taught_next(taught):
    X, y = orders(6000)
    model, more = grown(), list(range(3000, 4000))
    before = model.score(X[4000:], y[4000:])
    if taught == "wrong":
        model.partial_fit(X[3000:3020], ["late"] * 20)
    else:
        more = [i for i in more if y[i] == "late"] if taught == "one class" else more
        more.sort(key=y.__getitem__ if taught == "sorted" else None)
        model.partial_fit([X[i] for i in more], [y[i] for i in more])
    assert pickle.loads(pickle.dumps(model)).score(X[4000:], y[4000:]) > before - 0.015


@pytest.mark.parametrize("old_first", [True, False])
def test_an_old_model_merges_with_a_new_one(old_first):
    X, y = orders(6000)
    old = grown()
    before, new = old.score(X[4000:], y[4000:]), old.clone().fit(X[3000:4000], y[3000:4000])
    merged = old.merge(new) if old_first else new.merge(old)
    assert sum(merged.class_counts.values()) == 4000
    assert merged.score(X[4000:], y[4000:]) > before - 0.015
