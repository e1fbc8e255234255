"""Every way into a model gives the same answers, under every kind of setting."""

import csv
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import sparse

from onlinenb.core.batch.routes import route
from onlinenb.core.engines import new_engine
from onlinenb.core.settings import MODELS, TEXT_KINDS, Settings
from onlinenb.formats.csv.reader import TableOptions, TableReader
from onlinenb.formats.files import Input
from onlinenb.models.base import model_of
from onlinenb.models.inputs import rows_of
from onlinenb.stream import Batch, Consumer
from tests.support import quick

NAMES = ["u", "v", "w"]
GIVEN = ["gaussian", "binned", "categorical", "multinomial", "bernoulli", "text", "ignore"]


@st.composite
def any_settings(draw, names):
    """`as_text` is how the commands make a model."""
    model = draw(st.sampled_from(MODELS))
    options = {"as_text": draw(st.booleans()), "alpha": draw(st.sampled_from([1.0, 0.1]))}
    options["max_values"] = draw(st.sampled_from([10**6, 10**6, 5]))
    if model != "adaptive":
        options["half_life"] = draw(st.sampled_from([None, None, 7.0]))
        options["fit_prior"] = draw(st.booleans())
    if model == "bernoulli":
        options["binarize"] = draw(st.sampled_from([None, 1.0, -0.5]))
    if model in ("adaptive", "mixed"):
        options["kinds"] = draw(st.dictionaries(st.sampled_from(names), st.sampled_from(GIVEN)))
    elif options["as_text"] and draw(st.booleans()):
        options["kinds"] = {names[1]: "ignore"}
    return Settings(model, **options)


def tables(least):
    row = st.lists(st.integers(0, 4), min_size=3, max_size=3)
    return st.lists(st.tuples(row, st.integers(0, 2)), min_size=least, max_size=30)


def batch_forms(names):
    named = {
        "dicts": lambda X: [dict(zip(names, row, strict=True)) for row in X],
        "floats": lambda X: [dict(zip(names, map(float, row), strict=True)) for row in X],
        "pandas": lambda X: pd.DataFrame(X, columns=names),
        "pandas objects": lambda X: pd.DataFrame(X, columns=names, dtype=object),
    }
    if names is NAMES:
        return named | {"polars": lambda X: pl.DataFrame(X, schema=names, orient="row")}
    return named | {
        "lists": lambda X: X,
        "array": np.array,
        "array by columns": lambda X: np.asfortranarray(X, float),
        "sparse": lambda X: sparse.csr_array(np.array(X)),
    }


def one_at_a_time(chosen, events, y):
    model = model_of(new_engine(chosen))
    for event, label in zip(events, y, strict=True):
        model.learn_one(event, label)
    return model


@pytest.mark.parametrize("names", [NAMES, [0, 1, 2]], ids=["named", "numbered"])
@settings(quick, max_examples=120)
@given(st.data(), tables(1))
def test_batches_of_any_form_and_size(names, data, table):
    chosen, forms = data.draw(any_settings(names)), batch_forms(names)
    X, y = map(list, zip(*table, strict=True))
    events = forms["dicts"](X)
    single = one_at_a_time(chosen, events, y)
    expected = np.array([[*single.predict_proba_one(event).values()] for event in events])
    for name, form in forms.items():
        model = model_of(new_engine(chosen)).partial_fit(form(X), y)
        assert model.class_counts == single.class_counts, name
        assert model.predict_proba(events) == approx(expected, abs=1e-7), name
        for size in (1, 8, 30):
            assert single.predict_proba(form(X[:size])) == approx(expected[:size], abs=1e-7), name
        assert single.score(form(X), y) == approx(single.score(events, y), abs=0.1), name


@settings(quick, max_examples=120)
@given(st.data(), tables(2))
def test_json_and_csv_through_a_consumer(tmp_path_factory, data, table):
    chosen = data.draw(any_settings(NAMES))
    X, y = [row for row, _ in table], [f"c{label}" for _, label in table]
    events = batch_forms(NAMES)["dicts"](X)
    expected = model_of(new_engine(chosen)).predict_then_learn(events, y)
    path = tmp_path_factory.getbasetemp() / "ways.csv"
    with path.open("w") as file:
        csv.writer(file).writerows(
            [[*NAMES, "label"], *[[*x, c] for x, c in zip(X, y, strict=True)]]
        )
    lines = [json.dumps(event | {"label": c}).encode() for event, c in zip(events, y, strict=True)]
    sources = [[Batch(lines)], [Batch([line]) for line in lines]]
    for compact in (True, False):
        with Input(str(path)) as source:
            sources.append(list(TableReader(source, TableOptions(header=True, compact=compact))))
    for source in sources:
        consumer = Consumer(new_engine(chosen))
        answers = [line for batch in source for line in consumer.process(batch).predictions]
        proba = [[line["proba"].get(c, 0) for c in sorted(set(y))] for line in answers]
        assert np.array(proba) == approx(expected, abs=1e-9)


@quick
@given(st.sampled_from(TEXT_KINDS), st.booleans(), tables(1))
def test_a_string_is_its_tokens_is_their_counts(model, as_text, table):
    chosen, y = Settings(model, as_text=as_text), [label for _, label in table]
    counts = [dict(zip(NAMES, row, strict=True)) for row, _ in table]
    tokens = [[name for name, count in bag.items() for _ in range(count)] for bag in counts]
    expected = one_at_a_time(chosen, counts, y).predict_proba(counts)
    for form in (tokens, [" ".join(words) for words in tokens]):
        trained = one_at_a_time(chosen, form, y)
        assert np.array([[*trained.predict_proba_one(x).values()] for x in form]) == approx(
            expected
        )


@pytest.mark.parametrize(
    "chosen, form, rows, learning, scoring",
    [
        (Settings("gaussian"), np.array, 9, "columns", "columns"),
        (Settings("gaussian"), np.array, 8, "rows", "rows"),
        (Settings("gaussian", as_text=True), pd.DataFrame, 9, "columns", "columns"),
        (Settings("gaussian", half_life=9.0), np.array, 9, "rows", "columns"),
        (Settings("categorical"), np.array, 9, "columns", "columns"),
        (Settings("categorical", as_text=True), np.array, 9, "rows", "rows"),
        (Settings("multinomial"), np.array, 9, "matrix", "matrix"),
        (Settings("bernoulli"), sparse.csr_array, 9, "matrix", "matrix"),
        (Settings("multinomial", max_values=2), np.array, 9, "rows", "matrix"),
        (Settings("adaptive"), np.array, 99, "rows", "rows"),
    ],
)
def test_batches_take_their_short_cuts(chosen, form, rows, learning, scoring):
    X, engine = form(np.ones((rows, 3))), new_engine(chosen)
    assert [route(engine, rows_of(X, chosen)[0], n) for n in (2, 0)] == [learning, scoring]
    model = model_of(engine).partial_fit(X, np.arange(rows) % 2)
    if learning != "rows":  # and the kernels do not fall back on the rows by themselves
        model.predict_proba(X)
        assert engine.reader.full_readings <= 3


@pytest.mark.parametrize("model", ["gaussian", "binned", "mixed", "adaptive"])
@pytest.mark.parametrize("form", ["floats", "dicts", "array"])
def test_numbers_under_the_same_names_are_not_read_in_full(model, form):
    engine, X = new_engine(Settings(model)), np.arange(300).reshape(-1, 3) % 7
    model_of(engine).predict_then_learn(batch_forms([0, 1, 2])[form](X.tolist()), X[:, 0] % 2)
    # A list of dicts is read once more, to be checked.
    assert engine.reader.full_readings <= (2 if form == "array" else 102)


def test_a_text_that_was_just_predicted_is_not_read_again():
    engine = new_engine(Settings("multinomial"))
    model = model_of(engine)
    for text in ["win a prize", "lunch at noon"] * 5:
        model.predict_one(text)
        model.learn_one(text, text[0])
    assert engine.reader.full_readings == 10 and model.feature_count_.sum() == 30
