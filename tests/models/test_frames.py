import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import onlinenb
from tests.support import MODELS, blobs, tickets

LIBRARIES = [pd.DataFrame, pl.DataFrame, pa.table]


@pytest.mark.parametrize("make", LIBRARIES)
@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.MixedNB])
def test_mixed_columns_with_nulls_equal_dicts(make, kind):
    events = tickets(100)
    y = [event.pop("label") for event in events]
    for i, event in enumerate(events):
        event |= (
            {"vip": i % 3 == 0, ["body", "channel", "age"][i % 3]: None}
            if i % 5 == 0
            else {"vip": True}
        )
    frame = make({name: [event[name] for event in events] for name in events[0]})
    if make is pd.DataFrame:
        frame = frame.astype({"channel": "category", "age": "Float64"})
    if make is pl.DataFrame:
        frame = frame.cast({"channel": pl.Categorical})
    model = kind()
    model.learn_many(frame, y)
    proba = model.predict_proba_many(frame)
    assert type(proba) is type(frame)
    expected = kind().partial_fit(events, y).predict_proba(events)
    assert np.array(proba["bug"]) == approx(expected[:, 1])


@pytest.mark.parametrize("make", LIBRARIES)
@pytest.mark.parametrize("kind", MODELS)
def test_columns_go_by_name(make, kind):
    X, y = blobs(50, 3)
    columns = dict(zip("abc", abs(X).round().T, strict=True))
    model = kind().fit(make(columns), y)
    assert model.feature_names_in_.tolist() == ["a", "b", "c"]
    reordered = make(dict(reversed(columns.items())))
    assert model.predict_proba(reordered) == approx(model.predict_proba(make(columns)))


def test_results_keep_the_index_and_the_labels_type():
    frame, model = pd.DataFrame({"x": [0.0, 9.0]}, index=["p", "q"]), onlinenb.GaussianNB()
    assert model.predict_many(frame).isna().all()
    model.learn_many(frame, pd.Series([True, False], index=frame.index))
    assert model.predict_many(frame).to_dict() == {"p": True, "q": False}
    assert model.predict_proba_many(frame).loc["p", True] > 0.5


@pytest.mark.parametrize("make", [list, np.array, pd.Series, pl.Series, pa.array])
def test_strings_go_straight_into_a_text_model(make):
    model = onlinenb.MultinomialNB().fit(make(["win a prize", "lunch at noon"]), ["spam", "ham"])
    assert model.predict(make(["a prize"])).tolist() == ["spam"]
