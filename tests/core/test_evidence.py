"""The default model finds the evidence in a field without being told its kind."""

import copy
import csv
import datetime
import io
import uuid

import numpy as np
import pandas as pd
import pytest

import onlinenb
from onlinenb import AdaptiveNB, MixedNB
from onlinenb.core.describe import describe
from onlinenb.core.engines import restore_engine
from onlinenb.core.reading import moments
from onlinenb.models.base import model_of
from tests.support import cli, parsed, summary, write_table

MONDAY = datetime.datetime(2025, 3, 3)


def stream(make, rows, seed=0):
    rng = np.random.default_rng(seed)
    return list(zip(*[make(rng, i) for i in range(rows)], strict=True))


def accuracy(X, y, model=None, start=0):
    model, right = model or AdaptiveNB(), []
    for x, label in zip(X, y, strict=True):
        right.append(model.predict_one(x) == label)
        model.learn_one(x, label)
    return np.mean(right[start:])


def features(model):
    return describe(model._engine)["features"]


@pytest.mark.parametrize(
    "form", ["{} {}", "{}{}", "https://example.org/{}/{}", "{}.{}@example.org", "{1}-{0}"]
)
@pytest.mark.parametrize("by_label", [False, True])
def test_a_string_with_a_changing_number_is_read_by_its_pieces(form, by_label):
    def make(rng, i):
        k = rng.integers(6)
        shop = ["Fernway", "Cabby", "Brewly", "Gasgo", "Tramly", "Mugs"][k]
        return {"payee": form.format(shop, rng.integers(10**4, 10**5))}, int(k % 3)

    X, y = stream(make, 1000)
    order = np.argsort(y[:700], kind="stable") if by_label else range(700)
    model = AdaptiveNB().partial_fit([X[i] for i in order], [y[i] for i in order])
    assert model.score(X[700:], y[700:]) > 0.97 and features(model) == {"payee": "text"}
    assert set(model.explain_one(X[0])) <= {"prior", "payee"}


USELESS = {
    "uuid": lambda rng, i: str(uuid.UUID(bytes=rng.bytes(16))),
    "order": lambda rng, i: f"ORD-{i:06}",
    "row": lambda rng, i: i,
    "account": lambda rng, i: int(rng.integers(10**9)),
    "created_at": lambda rng, i: 1_700_000_000 + 97 * i,
    "clock": lambda rng, i: (MONDAY + datetime.timedelta(minutes=7 * i)).isoformat(),
    "noise": lambda rng, i: int(rng.integers(300)) if rng.random() < 0.5 else None,
}


@pytest.mark.parametrize("name", USELESS)
def test_ids_clocks_and_noise_cost_little(name):
    def make(rng, i):
        label = int(rng.integers(3))
        return {"x": rng.normal(label), name: USELESS[name](rng, i)}, label

    X, y = stream(make, 3000)
    model = AdaptiveNB()
    assert accuracy(X, y, model) > accuracy([{"x": x["x"]} for x in X], y) - 0.015
    if name in ("uuid", "order"):
        assert "never repeat" in describe(model._engine)["ignored"][name]


@pytest.mark.parametrize("share", [0.2, 0.8])
def test_whether_a_field_is_there_is_evidence(share):
    def make(rng, i):
        is_there = bool(rng.random() < share)
        return {"x": rng.normal(), "fee": rng.normal() if is_there else None}, is_there

    assert accuracy(*stream(make, 600)) > 0.97


@pytest.mark.parametrize("is_added", [False, True])
def test_a_field_that_is_added_or_dropped_does_no_lasting_harm(is_added):
    def make(rng, i):
        label = int(rng.integers(3))
        extra = {"version": "web", "n": rng.normal()} if (i >= 3000) == is_added else {}
        return {"x": rng.normal(label), **extra}, label

    X, y = stream(make, 5000)
    plain = accuracy([{"x": x["x"]} for x in X], y, start=3000)
    assert accuracy(X, y, start=3000) > plain - 0.015


@pytest.mark.parametrize("by_label", [False, True])
def test_a_whole_number_that_repeats_is_also_a_category(by_label):
    classes = np.random.default_rng(1).integers(3, size=300).tolist()
    X, y = stream(lambda rng, i: ({"code": 4000 + (k := int(rng.integers(300)))}, classes[k]), 6000)
    order = np.argsort(y[:4000], kind="stable") if by_label else range(4000)
    model = AdaptiveNB().partial_fit([X[i] for i in order], [y[i] for i in order])
    assert model.score(X[4000:], y[4000:]) > 0.97 and accuracy(X, y) > 0.9
    twin = copy.deepcopy(model).partial_fit(X[4000:], y[4000:])
    assert (twin.predict_proba(X) == model.partial_fit(X[4000:], y[4000:]).predict_proba(X)).all()


SPELLINGS = {
    "datetime": lambda t: t,
    "numpy": np.datetime64,
    "pandas": pd.Timestamp,
    "iso": lambda t: t.isoformat() + "Z",
    "us": lambda t: f"{t:%m/%d/%Y %I:%M %p}",
    "german": lambda t: f"{t:%d.%m.%Y %H:%M}",
    "mail": lambda t: f"{t:%a, %d %b %Y %H:%M:%S} +0100",
    "seconds": lambda t: t.replace(tzinfo=datetime.UTC).timestamp(),
    "milliseconds": lambda t: int(1000 * t.replace(tzinfo=datetime.UTC).timestamp()),
}


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_time_gives_its_hour_and_weekday(kind, spelling):
    def make(rng, i):
        t = MONDAY + datetime.timedelta(minutes=int(rng.integers(500_000)))
        return {"createdAt": SPELLINGS[spelling](t)}, t.weekday() < 5 and 9 <= t.hour < 17

    X, y = stream(make, 1500)
    model = kind()
    assert accuracy(X, y, model, 700) > 0.97 and features(model) == {"createdAt": "time"}
    assert {"createdAt (hour)", "createdAt (weekday)"} <= set(model.explain_one(X[0]))


@pytest.mark.parametrize(
    "text, parts",
    [
        ("2025-03-08", (-1, 5)),
        ("8 March 2025 at 12:05 am", (0, 5)),
        ("Mar 8, 25", (-1, 5)),
        ("2025年3月8日", (-1, 5)),
        ("13/03/2025", (-1, 3)),
        ("08/03/2025 17:00", (17, -1)),
        ("21:30", (21, -1)),
        *[(text, None) for text in ("2025-03", "1.2.10", "25:00", "2025-02-31", "10-14")],
    ],
)
def test_spellings_of_times(text, parts):
    assert moments.parts_of_text(text, moments.UNKNOWN) == parts


@pytest.mark.parametrize(
    "spell",
    [
        str,
        "${:,.2f}".format,
        "{} kg".format,
        lambda x: f"{abs(x)} {'DR' if x < 0 else 'CR'}",
        lambda x: f"{'- ' * (x < 0)}${abs(x)}",
        lambda x: f"{x:.2f}".replace(".", ","),
    ],
)
def test_python_json_and_csv_read_a_number_alike(spell, tmp_path):
    X, y = stream(lambda rng, i: (round(rng.normal(900 * (i % 2), 700), 2), "ab"[i % 2]), 200)
    expected = AdaptiveNB().predict_then_learn([{"v": x} for x in X], y)[-1, 0]
    events = [{"v": spell(x), "label": label} for x, label in zip(X, y, strict=True)]
    text = io.StringIO()
    csv.writer(text).writerows([["v", "label"], *[event.values() for event in events]])
    assert AdaptiveNB().predict_then_learn([{"v": spell(x)} for x in X], y)[-1, 0] == expected
    for done in (
        cli("run", stdin=events),
        cli("replay", "-", "--predictions", "-", stdin=text.getvalue()),
    ):
        assert parsed(done.out)[-1]["proba"]["a"] == pytest.approx(expected)


def test_a_duration_is_a_number():
    for span in (datetime.timedelta(minutes=2), np.timedelta64(2, "m"), pd.Timedelta("2min")):
        model = MixedNB().fit([{"t": 100}, {"t": 130}, {"t": 900}], [0, 0, 1])
        assert model.predict_proba_one({"t": span}) == model.predict_proba_one({"t": 120})


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@pytest.mark.parametrize("spell", [float, str])
@pytest.mark.parametrize("words_first", [True, False])
def test_a_kind_follows_the_stream(kind, spell, words_first):
    def make(rng, i):
        label = int(rng.integers(2))
        is_word = (i < 10_000) == words_first
        return {"v": ["low", "high"][label] if is_word else spell(rng.normal(6 * label))}, label

    model = kind()
    assert accuracy(*stream(make, 12_000), model, 11_000) > 0.97
    assert features(model) == {"v": "categorical" if not words_first else "numeric"}


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@pytest.mark.parametrize(
    "items",
    [
        lambda rng, c: [{"sku": f"s{c}"}, {"sku": "bag", "tags": ["x"]}],
        lambda rng, c: [{"price": rng.normal(6 * c)} for _ in range(rng.integers(1, 4))],
        lambda rng, c: [int(k) for k in rng.permutation([[1, 9], [4, 6]][c])],
        lambda rng, c: rng.normal([6 * c, -6 * c]).tolist(),
    ],
)
def test_a_list_is_a_bag_of_what_it_holds(kind, items):
    X, y = stream(lambda rng, i: ({"items": items(rng, c := int(rng.integers(2)))}, c), 400)
    assert accuracy(X, y, kind(), 100) > 0.97


@pytest.mark.parametrize(
    "known, asked",
    [
        *[("refund", f"re{mark}fund") for mark in "\u200b\u00ad\u200c\u200d\ufeff"],
        ("refund", "refund2024"),
        ("iade", "İade"),
        ("kırık", "KIRIK"),
        ("επιστροφή", "ΕΠΙΣΤΡΟΦΗ"),
        ("إرجاع", "اِرجـاع"),
        ("crédit", "credit"),
        ("crédit", "cr&eacute;dit"),
        ("refunded", "refunding"),
    ],
)
def test_a_word_is_known_in_another_spelling(known, asked):
    texts = [f"about the {known} now", "about the login now"] * 20
    model = AdaptiveNB().fit([{"body": text} for text in texts], ["yes", "no"] * 20)
    assert model.predict_proba_one({"body": f"about {asked}"})["yes"] > 0.75


def test_pairs_of_words_tell_a_negation_and_explanations_keep_to_words():
    texts = ["it was not bad", "it was not good", "it was very good", "it was very bad"] * 50
    model = AdaptiveNB().fit(pd.Series(texts, name="text"), ["up", "down"] * 100)
    assert min(model.predict_proba(texts[:4]).max(axis=1)) > 0.9
    assert model.predict(pd.Series(texts[:4])).tolist() == ["up", "down"] * 2
    parts = model.explain_one(pd.DataFrame({"text": ["not goodish bad"]}).iloc[0])
    assert set(parts) == {"prior", "text: not", "text: goodish", "text: bad"}
    assert parts["text: goodish"]["up"] != 0 and "text: not bad" in model.explain_one("not bad")


def test_words_from_the_released_tokeniser_are_still_found():
    model = AdaptiveNB().fit([{"body": ["mp3", "play"]}, {"body": ["pdf", "open"]}] * 9, [0, 1] * 9)
    state = model._engine.state()
    state.fields[0].has_plain_words = True
    released = model_of(restore_engine(state))
    assert released.predict_proba_one("an MP3")[0] > 0.75 > model.predict_proba_one("an MP3")[0]


def test_an_event_with_no_known_field_gets_a_notice_and_is_counted():
    done = cli("run", stdin=[{"x": 1, "label": "a"}, {"payload": {"x": 1}}])
    assert "'payload.x'" in done.err and "1 events with no known field" in done.err


def test_ignoring_a_field_of_json_is_as_in_a_table(tmp_path):
    events = [{"agent": i % 2, "USER": {"id": i}, "x": i % 3, "label": i % 2} for i in range(50)]
    cli("run", "--state", tmp_path, "--ignore", "Agent,user", stdin=events)
    cli("merge", tmp_path, "--output", tmp_path / "m")
    assert features(onlinenb.load(tmp_path / "m")) == {
        "x": "numeric",
        "Agent": "ignored",
        "user": "ignored",
    }


def test_another_unit_is_refused(tmp_path):
    for unit in ("kg", "g"):
        write_table(tmp_path / unit, ["w", "label"], [[f"{i}.5 {unit}", i % 2] for i in range(30)])
    assert summary(tmp_path / "kg", "--save", tmp_path / "m")["features"] == {"w": "numeric"}
    done = cli("predict", tmp_path / "m", tmp_path / "g", status=1)
    assert "is in g, but the model learned it in kg" in done.err
    assert "a number in kg; got '3 g'" in cli("predict", tmp_path / "m", stdin=[{"w": "3 g"}]).err
