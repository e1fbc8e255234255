import pytest
from river import (
    base,
    checks,
    datasets,
    drift,
    ensemble,
    evaluate,
    feature_extraction,
    metrics,
    preprocessing,
)

import onlinenb
from tests.support import MODELS, TEXT, tickets


@pytest.mark.parametrize("kind", MODELS)
def test_estimator_checks(kind):
    checks.check_estimator(kind())
    assert isinstance(kind(), base.Classifier) and isinstance(kind(), base.Base)
    assert not kind()._unit_test_skips()


def accuracy(model, rows, **options):
    return evaluate.progressive_val_score(rows, model, metrics.Accuracy(), **options).get()


@pytest.mark.parametrize("kind", TEXT)
@pytest.mark.parametrize("words", [feature_extraction.BagOfWords, feature_extraction.TFIDF])
def test_text_pipelines(kind, words):
    assert accuracy(words() | kind(), [(e["body"], e["label"]) for e in tickets(400)]) > 0.7


@pytest.mark.parametrize("kind", [onlinenb.GaussianNB, onlinenb.AdaptiveNB])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: preprocessing.StandardScaler() | model,
        lambda model: ensemble.BaggingClassifier(model, n_models=3, seed=1),
        lambda model: drift.DriftRetrainingClassifier(model),
    ],
)
def test_wrappers_learn_and_their_clones_start_afresh(kind, wrap):
    model, (x, _) = wrap(kind()), next(iter(datasets.Phishing()))
    assert accuracy(model, datasets.Phishing(), delay=10) > 0.8
    assert model.predict_proba_one(x) and not model.clone().predict_proba_one(x)
