import joblib
import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import naive_bayes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import onlinenb
from tests.support import MODELS, TEXT, blobs, tickets

TEXTS, LABELS = zip(*[(event["body"], event["label"]) for event in tickets(300)], strict=True)
ORDER = "AdaptiveNB depends on order, so a weight is not a repeated row"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", MODELS)
def test_estimator_checks(kind, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    weights = [f"check_sample_weight_equivalence_on_{form}_data" for form in ("dense", "sparse")]
    excused = dict.fromkeys(weights if kind is onlinenb.AdaptiveNB else [], ORDER)
    results = check_estimator(kind(), expected_failed_checks=excused)
    assert {r["check_name"] for r in results if r["status"] != "passed"} == set(excused)


@pytest.mark.parametrize("kind", TEXT)
@pytest.mark.parametrize(
    "vectorizer", [CountVectorizer(), HashingVectorizer(alternate_sign=False), "passthrough"]
)
def test_text_pipelines(kind, vectorizer):
    assert (
        cross_val_score(make_pipeline(vectorizer, kind()), list(TEXTS), list(LABELS), cv=3).min()
        > 0.65
    )


def test_search_calibration_and_joblib(tmp_path):
    X, y = blobs(300)
    search = GridSearchCV(onlinenb.GaussianNB(), {"variance_floor": [1e6, 1.0]}).fit(X, y)
    assert search.best_params_ == {"variance_floor": 1.0}
    calibrated = CalibratedClassifierCV(onlinenb.AdaptiveNB()).fit(X, y)
    joblib.dump(calibrated, tmp_path / "model")
    assert joblib.load(tmp_path / "model").score(X, y) == calibrated.score(X, y) > 0.85


COUNTS = ["class_count_", "class_log_prior_", "feature_log_prob_"]


@pytest.mark.parametrize(
    "name, options, attributes",
    [
        (
            "GaussianNB",
            {"priors": [0.2, 0.3, 0.5], "var_smoothing": 0.01},
            ["theta_", "var_", "class_prior_", "epsilon_"],
        ),
        ("MultinomialNB", {"class_prior": [0.2, 0.3, 0.5]}, [*COUNTS, "feature_count_"]),
        ("BernoulliNB", {"binarize": 1.5, "fit_prior": False}, [*COUNTS, "feature_count_"]),
        ("ComplementNB", {"norm": True}, ["feature_log_prob_", "feature_all_"]),
        ("CategoricalNB", {}, [*COUNTS, "category_count_", "n_categories_"]),
    ],
)
def test_parameters_and_attributes_match(name, options, attributes):
    X, y = blobs(300)
    X = abs(X).astype(int) % 3
    ours, theirs = (
        getattr(library, name)(**options).fit(X, y) for library in (onlinenb, naive_bayes)
    )
    for attribute in [*attributes, "n_features_in_", "classes_"]:
        assert_allclose(getattr(ours, attribute), getattr(theirs, attribute), err_msg=attribute)
    assert_allclose(ours.predict_log_proba(X), theirs.predict_log_proba(X), atol=1e-9)


@pytest.mark.parametrize("kind", MODELS)
def test_any_dtype_order_or_sparse_format(kind):
    X, y = blobs(60)
    X = abs(X).round()
    expected = kind().fit(X, y).predict_proba(X)
    forms = [X.astype(dtype) for dtype in (np.float32, np.uint8, ">f8", object)]
    forms += [sparse.coo_array(X).asformat(form) for form in ("csc", "coo", "lil", "dok", "bsr")]
    for form in [*forms, np.repeat(X, 2, axis=1)[:, ::2], X[::-1].copy()[::-1]]:
        assert_allclose(kind().fit(form, y).predict_proba(form), expected, atol=1e-12)


def test_sparse_input_stays_sparse():
    X = sparse.eye_array(20_000, 50_000_000, format="csr")  # 8 TB if dense
    y = np.arange(20_000) % 2
    assert onlinenb.MultinomialNB().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kind", MODELS)
def test_mistakes_are_errors(kind):
    with pytest.raises(NotFittedError):
        kind().predict([[1]])
    with pytest.raises(ValueError, match="max_values"):
        kind(max_values=0).learn_one({"x": 1}, "a")
    with pytest.raises(ValueError, match="only other"):
        kind().fit([{"x": 1}], ["a"]).predict(np.ones((1, 1)))


def test_fixed_priors_are_checked_before_anything_is_learned():
    model = onlinenb.GaussianNB(priors=[0.9, 0.1])
    model.predict_then_learn([[0], [1], [5]], list("aab"))
    with pytest.raises(ValueError, match="2 priors for 3 classes"):
        model.predict_then_learn([[0], [1], [5]], list("abc"))
    assert model.class_counts == {"a": 2, "b": 1}


def test_new_kinds_need_a_new_fit():
    model = onlinenb.MixedNB().fit([[0], [1]], [0, 1]).set_params(kinds={0: "categorical"})
    with pytest.raises(ValueError, match="call fit"):
        model.predict([[0]])
    assert model.fit([[0], [1]], [0, 1]).predict_proba([[0]])[0, 0] == pytest.approx(2 / 3)


def test_no_value_or_label_is_changed_by_its_neighbours():
    big = [[2**60, 1.0], [2**60 + 1, 1.0]]
    assert onlinenb.CategoricalNB().fit(big, [2**63, -1]).predict(big).tolist() == [2**63, -1]
    assert onlinenb.MixedNB().fit([[False, 1.0], [True, 1.0]], [0, 1]).predict_one({0: True}) == 1
    assert onlinenb.MultinomialNB().fit(["a prize", None], [0, 1]).class_counts == {0: 1, 1: 1}


@pytest.mark.parametrize("kind", MODELS)
def test_a_declared_class_changes_no_probability(kind):
    X, y = blobs(300)
    plain, declared = (kind().partial_fit(abs(X), y, classes) for classes in (None, {9}))
    assert_allclose(declared.predict_proba(abs(X))[:, :3], plain.predict_proba(abs(X)), atol=1e-9)


def test_metadata_is_routed_as_to_scikit_learns_own():
    X, y = blobs(90)
    weights = 1.0 * (y > 0)
    with sklearn.config_context(enable_metadata_routing=True):
        plain = make_pipeline(onlinenb.GaussianNB()).fit(X, y)
        assert plain.score(X, y) == plain[0].score(X, y)
        asked = onlinenb.GaussianNB().set_fit_request(sample_weight=True)
        weighted = sklearn.clone(make_pipeline(asked)).fit(X, y, sample_weight=weights)
        assert weighted.classes_.tolist() == [1, 2]
        with pytest.raises(ValueError, match="sample_weight"):
            plain.fit(X, y, sample_weight=weights)
