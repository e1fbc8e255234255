"""The compiled likelihoods against scikit-learn, and against slow, obvious arithmetic."""

import math
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from sklearn import naive_bayes

import onlinenb
from tests.support import blobs, tickets


def close(ours, theirs):
    assert_allclose(ours, theirs, rtol=0, atol=1e-9)


@pytest.mark.parametrize("half_life", [None, 0.8, 30])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(
    "name", ["Gaussian", "Categorical", "Multinomial", "Bernoulli", "Complement"]
)
def test_agrees_with_scikit_learn(name, form, half_life):
    rng = np.random.default_rng(1)
    X, y = blobs(400, 60)
    X = X if name == "Gaussian" else (abs(X) // 1.5 + (rng.random(X.shape) < 0.1)) % 3
    weights = rng.uniform(0.5, 2, 400)
    faded = weights * 0.5 ** (np.arange(400)[::-1] / (half_life or math.inf))
    if name == "Gaussian" and half_life == 0.8:
        half_life, faded = 8, weights * 0.5 ** (np.arange(400)[::-1] / 8)
    options = (
        [{"variance_floor": 0}, {"var_smoothing": 0}]
        if name == "Gaussian"
        else [{"alpha": 0.5}] * 2
    )
    ours = getattr(onlinenb, f"{name}NB")(half_life=half_life, **options[0]).fit(
        form(X), y, weights
    )
    theirs = getattr(naive_bayes, f"{name}NB")(**options[1]).fit(X, y, faded)
    close(ours.predict_proba(form(X)), theirs.predict_proba(X))
    close([*ours.predict_proba_one(dict(enumerate(X[0]))).values()], theirs.predict_proba(X[:1])[0])


def test_bernoulli_stays_exact_while_it_learns_a_large_vocabulary():
    rng = np.random.default_rng(0)
    X, y = rng.random((600, 400)) < 1 / np.arange(2, 402), rng.integers(3, size=600)
    X[0] = True
    ours = onlinenb.BernoulliNB().predict_then_learn(X, y)
    for i in (50, 333, 599):
        close(ours[i], naive_bayes.BernoulliNB().fit(X[:i], y[:i]).predict_proba(X[i : i + 1])[0])


def posterior(y, log_likelihood):
    return special.softmax(
        [math.log(n / len(y)) + log_likelihood(c) for c, n in sorted(Counter(y).items())]
    )


def counted(bags, y, c, asked):
    vocabulary = {token for bag in bags for token in bag}
    own = Counter(token for bag, label in zip(bags, y, strict=True) if label == c for token in bag)
    return sum(
        math.log((own[t] + 1) / (own.total() + len(vocabulary))) for t in asked if t in vocabulary
    )


def test_hybrid_scores_each_token_once():
    bags, y = zip(*[(e["body"].split(), e["label"]) for e in tickets(80)], strict=True)
    asked = ["card", "card", "error", "unknown"]
    expected = posterior(y, lambda c: counted(bags, y, c, set(asked)))
    close(onlinenb.HybridNB().fit(bags, y).predict_proba([asked])[0], expected)


def test_mixed_adds_each_kind_and_one_prior():
    events = tickets(80)
    y = [event.pop("label") for event in events]
    ages = np.array([event["age"] for event in events])

    def log_likelihood(c):
        own = ages[np.array(y) == c]
        spread = math.sqrt(max(own.var(), ages.var() / (len(own) + 1)))
        words = counted([e["body"].split() for e in events], y, c, ["card", "card", "now"])
        category = counted([[e["channel"]] for e in events], y, c, ["web"])
        return stats.norm.logpdf(0.3, own.mean(), spread) + words + category

    model = onlinenb.MixedNB().fit(events, y)
    asked = {"body": "card card now", "channel": "web", "age": 0.3}
    close(model.predict_proba([asked])[0], posterior(y, log_likelihood))


def test_binned_counts_cells_on_a_power_of_two_grid():
    X, y = blobs(500, 1)
    x, width = X[:, 0], 2.0**-30
    while len(set(x // width)) > 64:
        width *= 2
    cells, model = x // width, onlinenb.BinnedNB().fit(X, y)
    for i in range(20):

        def log_likelihood(c, cell=cells[i]):
            own = cells[y == c]
            near = (own == cell).sum() + 0.5 * (abs(own - cell) == 1).sum()
            return math.log((near + 1) / (2 * len(own) + len(set(cells))))

        close(model.predict_proba(X[i : i + 1])[0], posterior(y, log_likelihood))
