"""Reading numbers without dicts, and writing JSON without dicts, change no result."""

import json
import random

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinenb import AdaptiveNB, GaussianNB, MixedNB, MultinomialNB
from onlinenb.formats.decoder import Dialect
from onlinenb.stream import Batch, Consumer, Options
from tests.support import cli

KINDS = {"n": "categorical", "x": "ignore"}
ODD = [None, True, "7", "", [1], {"k": 1}, -3, 2**53 + 1, 10**400, 1e200, float("nan")]


def lines(seed, count=3000):
    """Mostly numbers under the same names, with every kind of exception among them."""
    rng = random.Random(seed)
    for i in range(count):
        label = rng.choice(["a", 'b"', 3, "新"])
        event = {
            "id": i,
            "x": rng.random() * len(str(label)),
            "n": rng.randrange(5),
            "label": label,
        }
        if rng.random() < 0.04:
            event[rng.choice([*event, "more", "_forget", "team"])] = rng.choice(ODD)
        elif rng.random() < 0.1:
            del event[rng.choice(["id", "label", "label", "x"])]
        line = json.dumps(event).encode()
        yield from [line[:-1]] if rng.random() < 0.003 else [line] * (1 + (rng.random() < 0.02))
        if rng.random() < 0.1:
            yield json.dumps({"id": rng.randrange(i + 1), "label": label}).encode()


VALUES = st.text('0123456789.-+eE"\\ ,}xinfa[]\0', max_size=8) | st.floats().map(repr)


@given(st.lists(st.tuples(VALUES, VALUES | st.just("7")), min_size=1, max_size=30))
def test_any_text_in_a_values_place_is_read_as_the_parser_reads_it(values):
    usual = [b'{"x": 0.%d, "id": %d, "label": "%d"}' % (i, i, i % 2) for i in range(20)]
    batch = Batch(usual + [f'{{"x": {x}, "id": {id}, "label": "0"}}'.encode() for x, id in values])
    ours, expected = (
        Consumer(GaussianNB(), Options(Dialect(envelope=envelope))).process(batch)
        for envelope in (None, "connect")
    )
    assert (ours.predictions, ours.rejects) == (expected.predictions, expected.rejects)


@pytest.mark.parametrize(
    "make",
    [
        AdaptiveNB,
        GaussianNB,
        MultinomialNB,
        lambda: MixedNB(kinds=KINDS),
    ],
)
@pytest.mark.parametrize("options", [{}, {"min_confidence": 0.4}, {"top": 2}, {"delay": 5}])
def test_the_short_cuts_give_the_same_bytes(make, options):
    batch = Batch(list(lines(len(options))))
    quick = Consumer(make(), Options(**options))
    quick.write_json()
    # No shape is looked for inside envelopes, and a record without one is read as it is.
    plain = Consumer(make(), Options(Dialect(envelope="connect"), **options))
    ours, expected = quick.process(batch), plain.process(batch)
    assert ours.json.splitlines() == list(map(msgspec.json.encode, expected.predictions))
    assert (ours.rejects, ours.counts) == (expected.rejects, expected.counts)
    assert len(expected.predictions) > 2500 and expected.rejects


@pytest.mark.parametrize("alpha", [1e-100, 1e-30, 1.0, 1e40])
@pytest.mark.parametrize("weight", [1e-20, 1.0, 1e30])
def test_a_long_text_scores_alone_as_it_does_in_a_batch(alpha, weight):
    rng, model = random.Random(0), MultinomialNB(alpha=alpha)
    texts = [" ".join(f"w{int(300 ** rng.random())}" for _ in range(400)) for _ in range(6)]
    for i, text in enumerate(texts[1:]):
        model.learn_one(text, i % 3, weight)
    alone = list(model.predict_proba_one(texts[0]).values())
    assert alone == pytest.approx(model.predict_proba(texts[:1])[0].tolist(), rel=1e-7, abs=1e-300)


def test_a_long_run_of_numbers_is_published_as_it_came():
    events = [{"n": 3, "team": "a"}] * 700
    assert cli("publish", "-", "--label", "team", stdin=events).out.count('"n":3,') == 700


def test_the_label_may_be_called_id():
    events = [{"x": i, "id": i % 2} for i in range(700)]
    assert cli("run", "--label", "id", stdin=events).out.count('"label"') == 700


def test_long_decimals_are_rounded_as_python_rounds_them():
    rng = random.Random(0)
    texts = [repr(rng.gauss(0, 10 ** rng.randint(-6, 12))) for _ in range(3000)]
    texts += [f"{rng.random() * 10 ** rng.randint(-9, 3):.{rng.randint(14, 30)}f}" for _ in texts]
    texts += [f"{2**52 + k}.{end}" for k in range(20) for end in ("5", "499", "501")]
    rows = [[f'"x{j}":{x}' for j, x in enumerate(texts[i : i + 60])] for i in range(0, 6060, 60)]
    for row in rows:
        model = GaussianNB()
        lines = [f'{{{",".join(row)},"label":"a"}}'.encode()] * 16
        Consumer(model).process(Batch(lines))
        assert model.theta_[0].tolist() == [float(cell.partition(":")[2]) for cell in row]
