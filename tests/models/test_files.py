import contextlib
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinenb
from onlinenb.models import files
from onlinenb.models.base import model_of
from tests.support import MODELS, TEXT, thorough, tickets

EVENTS = [
    {"body": e["body"], "channel": e["channel"], "age": e["age"], "n": e["id"] % 7}
    for e in tickets(90)
]
LABELS = [event["label"] for event in tickets(90)]


def examples(kind):
    if kind in TEXT:
        return [event["body"] for event in EVENTS]
    numbers_only = kind in (onlinenb.GaussianNB, onlinenb.BinnedNB)
    return [{"age": event["age"]} if numbers_only else event for event in EVENTS]


SAVED = {kind: files.dump_engine(kind().fit(examples(kind), LABELS)._engine) for kind in MODELS}


def test_labels_and_names_keep_their_types(tmp_path):
    model = onlinenb.MixedNB(alpha=0.5)
    for label in ["1", 2, 3.0, False]:
        model.learn_one({("a", 1): label, 7: 0.5}, label)
    model.save(tmp_path / "model")
    loaded = onlinenb.MixedNB.load(tmp_path / "model")
    assert repr(loaded.classes_.tolist()) == "[False, 2, 3.0, '1']" and loaded.alpha == 0.5
    assert loaded.explain_one({("a", 1): 2, 7: 1}) == model.explain_one({("a", 1): 2, 7: 1})


@pytest.mark.parametrize(
    "spoil, cause",
    [
        (lambda data: data[:-1], "cut off"),
        (lambda data: data[:10], "cut off"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "checksum"),
        (lambda data: data[:8] + b"\x09" + data[9:], "newer"),
        (lambda data: b"x,y\n1,2\n", "not an onlinenb model"),
        (lambda data: b"", "not an onlinenb model"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, spoil, cause):
    (tmp_path / "model").write_bytes(spoil(SAVED[onlinenb.GaussianNB]))
    with pytest.raises(ValueError, match=cause):
        onlinenb.load(tmp_path / "model")


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@thorough
@given(st.sampled_from(MODELS), st.data())
def test_a_forged_file_is_refused_or_harmless(kind, data):
    """The checksum is right, so this reaches the checks behind it."""
    content = msgspec.msgpack.decode(SAVED[kind][files.HEADER.size :])
    node, key = data.draw(st.sampled_from(list(places(content))))
    old = node[key]
    others = [None, -1, 0, 10**9, 1e300, "x", [], b"", [0] * 5, float("nan")]
    if isinstance(old, bytes | list):
        others += [old[:-8], old[:-1], old * 2, old[::-1]]
    node[key] = data.draw(st.sampled_from(others))
    try:
        model = model_of(files.parse_engine(files.seal(content), "the file"))
    except files.DamagedError as error:
        assert "the file is damaged" in str(error)
        return
    with contextlib.suppress(ValueError):
        assert len(model.predict_then_learn(examples(kind), LABELS)) == len(LABELS)


@pytest.mark.parametrize("kind", MODELS)
def test_format_1_keeps_opening(kind):
    model = kind.load(Path(__file__).parent.parent / "stored" / "1" / f"{kind._name}.model")
    assert model.class_counts == {label: LABELS.count(label) for label in LABELS}
    stored = msgspec.json.decode(
        (Path(__file__).parent.parent / "stored" / "1" / "answers.json").read_bytes()
    )
    assert model.predict_proba_one(examples(kind)[0]) == pytest.approx(stored[kind._name])
