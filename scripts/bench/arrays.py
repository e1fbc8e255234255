"""Arrays, sparse matrices and frames, beside scikit-learn and river's `_many` methods."""

import pandas as pd
import polars as pl
import river.naive_bayes
import sklearn.naive_bayes

import onlinenb
from bench import data
from bench.harness import seconds, shown, table, versus

NAMES = ["GaussianNB", "CategoricalNB", "MultinomialNB", "BernoulliNB", "ComplementNB"]
SHAPES = [
    (1, 10, 3),
    (1000, 10, 3),
    (300_000, 10, 3),
    (300_000, 2, 2),
    (10_000, 1000, 2),
    (30_000, 20, 200),
]


def named(X):
    return {f"f{j}": X[:, j] for j in range(X.shape[1])}


FORMS = {
    "arrays": lambda X: X,
    "pandas": lambda X: pd.DataFrame(named(X)),
    "polars": lambda X: pl.DataFrame(named(X)),
}


def cell(title, name, warm, X, y):
    """`partial_fit` / `predict_proba`."""
    times = []
    for library in (onlinenb, sklearn.naive_bayes):
        model = getattr(library, name)().fit(*warm)
        works = (lambda _, m=model: m.partial_fit(X, y)), (lambda _, m=model: m.predict_proba(X))
        times.append([seconds(work) for work in works])
    return " / ".join(versus(title, ours, theirs) for ours, theirs in zip(*times, strict=True))


def dense(title, form, shapes):
    for rows, features, classes in shapes:
        cells = []
        for name in NAMES:
            X, y = (data.numbers if name == "GaussianNB" else data.counts)(
                max(rows, 2000), features, classes
            )
            cells.append(cell(title, name, (form(X), y), form(X[:rows]), y[:rows]))
        yield f"{rows:,} × {features:,}, {classes} classes", *cells


def sparse(title):
    for rows, columns, classes in [
        (1, 100_000, 2),
        (1000, 1000, 2),
        (1000, 100_000, 2),
        (1000, 100_000, 20),
        (1000, 10**6, 2),
        (100_000, 100_000, 5),
    ]:
        X, y = data.documents(max(rows, 5000), columns, classes)
        yield (
            f"{rows:,} × {columns:,}, {classes} classes",
            *[cell(title, name, (X, y), X[:rows], y[:rows]) for name in NAMES[2:]],
        )


def many(title):
    for rows in (10, 1000, 100_000):
        cells = []
        for name in NAMES[:4]:  # river's ComplementNB fails on a dense frame
            X, y = (data.numbers if name == "GaussianNB" else data.counts)(rows, 10, 3)
            X, y, times = FORMS["pandas"](X), pd.Series(y), []
            for library in (onlinenb, river.naive_bayes):
                model = getattr(library, name)()
                works = (
                    (lambda _, m=model, X=X, y=y: m.learn_many(X, y)),
                    (lambda _, m=model, X=X: m.predict_proba_many(X)),
                )
                times.append([seconds(work) for work in works])
            cells.append(" / ".join(versus(title, *pair) for pair in zip(*times, strict=True)))
        yield f"{rows:,} × 10, 3 classes", *cells


def growth(options):
    """Ten times each dimension, for every model."""
    rows = int(20_000 * options.scale)
    for name in onlinenb.__all__[:-1]:
        costs = []
        for shape in [(rows, 10, 4), (10 * rows, 10, 4), (rows, 100, 4), (rows, 10, 40)]:
            X, y = (
                data.numbers
                if name in ("GaussianNB", "BinnedNB", "MixedNB", "AdaptiveNB")
                else data.counts
            )(*shape)
            costs.append(
                seconds(lambda m, X=X, y=y: m.predict_then_learn(X, y), getattr(onlinenb, name))
            )
        yield name, shown(costs[0] / rows), *[f"{cost / costs[0]:.1f}x" for cost in costs[1:]]


def routes():
    """`predict_then_learn` does the same work on the same array, but always row by row."""
    for name in ("GaussianNB", "CategoricalNB", "MultinomialNB", "BernoulliNB"):
        cells = []
        for rows in (16, 1000, 100_000):
            X, y = (data.numbers if name == "GaussianNB" else data.counts)(rows, 20, 3)
            model = getattr(onlinenb, name)().fit(X, y)
            routed = seconds(lambda _, m=model, X=X, y=y: m.partial_fit(X, y).predict_proba(X))
            by_row = seconds(lambda _, m=model, X=X, y=y: m.predict_then_learn(X, y))
            cells.append(f"{by_row / routed:.1f}x")
        yield name, *cells


def floor(options):
    for rows in (300_000, int(10**7 * options.scale)):
        X, y = data.numbers(rows, 10, 3)
        model = onlinenb.GaussianNB().fit(X, y)
        works = [
            lambda _, X=X: X.sum(),
            lambda _, X=X, y=y, m=model: m.partial_fit(X, y),
            lambda _, X=X, m=model: m.predict_proba(X),
        ]
        yield f"{rows:,} × 10", *[shown(seconds(work)) for work in works]


def run(options):
    header = ["`partial_fit` / `predict_proba`", *NAMES]
    shapes = [(max(1, int(rows * options.scale)), *rest) for rows, *rest in SHAPES]
    for name, form in FORMS.items():
        title = (
            f"{name.capitalize() if name == 'arrays' else f'Frames of {name}'}, beside scikit-learn"
        )
        table(title, header, dense(title, form, shapes if name == "arrays" else shapes[:3]))
    title = "Sparse matrices, beside scikit-learn"
    table(title, [header[0], *NAMES[2:]], sparse(title))
    title = "Frames of pandas, beside river"
    table(title, ["`learn_many` / `predict_proba_many`", *NAMES[:4]], many(title))
    table(
        "Growth of `predict_then_learn`",
        ["Model", "A row of 10, 4 classes", "10x rows", "10x features", "10x classes"],
        growth(options),
    )
    header = ["Learning and scoring 20 features", "16 rows", "1,000 rows", "100,000 rows"]
    table("The routes for a batch, beside row by row", header, routes())
    table(
        "Arrays against one pass over memory",
        ["GaussianNB", "`X.sum()`", "`partial_fit`", "`predict_proba`"],
        floor(options),
    )
