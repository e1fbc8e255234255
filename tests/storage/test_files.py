import contextlib
import struct
import zlib
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinenb
from onlinenb.models.base import model_of
from onlinenb.storage import envelope, files
from tests.core.test_budget import pack
from tests.support import FUZZ, MODELS, TEXT, thorough, tickets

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


def saved(kind):
    model = kind().fit(examples(kind), LABELS)
    model.predict_one(examples(kind)[0])  # so that a question is open
    return files.dump_engine(model._engine)


SAVED = {kind: saved(kind) for kind in MODELS}
PACKED = {
    kind: files.dump_engine(pack(kind().fit(examples(kind), [*LABELS[5:], *"abcde"]))._engine)
    for kind in MODELS
    if kind not in (onlinenb.GaussianNB, onlinenb.BinnedNB)
}
FORMS = st.sampled_from([1, 2, "packed"])
FORMAT_1 = Path(__file__).parent.parent / "stored" / "1"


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


def resealed(content, version):
    body = msgspec.msgpack.encode(content)
    return struct.pack("<8sIQI", b"onlinenb", version, len(body), zlib.crc32(body)) + body


def original(kind, version):
    data = PACKED.get(kind, SAVED[kind]) if version == "packed" else SAVED[kind]
    data = (FORMAT_1 / f"{kind._name}.model").read_bytes() if version == 1 else data
    return msgspec.msgpack.decode(data[envelope.HEADER.size :])


def assert_refused_or_harmless(kind, content, version):
    """The checksum is right, so this reaches the checks behind it."""
    try:
        with np.errstate(all="ignore"):
            model = model_of(
                files.parse_engine(resealed(content, 1 if version == 1 else 2), "the file")
            )
    except envelope.DamagedError as error:
        assert str(error).startswith(("the file is damaged", "the file is cut off"))
        return
    with contextlib.suppress(ValueError, TypeError), np.errstate(all="ignore"):
        model.predict_proba(examples(kind))
        model.explain_one(examples(kind)[0])
        assert len(model.predict_then_learn(examples(kind), sorted(LABELS))) == len(LABELS)
        model.merge(model)


@settings(thorough, max_examples=600 * FUZZ)
@given(st.sampled_from([*MODELS, *[onlinenb.AdaptiveNB] * 8]), FORMS, st.data())
def test_a_file_with_a_forged_structure_is_refused_or_harmless(kind, version, data):
    content = original(kind, version)
    node, key = data.draw(st.sampled_from(list(places(content))))
    old = node[key]
    others = [None, -1, 0, 1, 2, 10**9, 2**63 - 1, 1e300, "x", [], b"", [0] * 5, float("nan")]
    if isinstance(old, bytes | list):
        others += [old[:-8], old[:-1], old * 2, old[::-1]]
    node[key] = data.draw(st.sampled_from(others))
    assert_refused_or_harmless(kind, content, version)


FORGED_VALUES = [
    *(
        struct.pack("<d", x)
        for x in (0, -1, 1e-320, 0.5, 3, 1e9, 1e99, 1e249, 1e308, np.inf, np.nan)
    ),
    *(struct.pack("<f", x) for x in (-1, 1e29, 3e38, np.nan)),
    *(struct.pack("<i", x) for x in (-2, -1, 1, 3, 1000, 2**31 - 1)),
    *(struct.pack("<H", x) for x in (0, 2, 9, 2**16 - 1)),
    struct.pack("<q", 2**63 - 1),
]


@settings(thorough, max_examples=900 * FUZZ)
@given(st.sampled_from([*MODELS, *[onlinenb.AdaptiveNB] * 16]), FORMS, st.data())
def test_a_file_with_forged_values_is_refused_or_harmless(kind, version, data):
    content = original(kind, version)
    tables = [(node, key) for node, key in places(content) if isinstance(node[key], bytes)]
    node, key = data.draw(st.sampled_from(tables))
    old, value = node[key], data.draw(st.sampled_from(FORGED_VALUES))
    count = len(old) // len(value)
    at = len(value) * data.draw(st.integers(0, max(count - 1, 0)))
    one, every = old[:at] + value + old[at + len(value) :], value * count
    node[key] = data.draw(st.sampled_from([one, every]))
    assert_refused_or_harmless(kind, content, version)


@pytest.mark.parametrize("weight", [0.0, -1.0])
@pytest.mark.parametrize("kind", MODELS)
def test_a_model_with_events_but_no_class_weight_is_damaged(kind, weight):
    content = original(kind, 1)
    content["model"]["classes"]["weights"] = struct.pack("<3d", *[weight] * 3)
    with pytest.raises(ValueError, match="damaged"):
        files.parse_engine(resealed(content, 1), "the file")


def test_a_clock_that_would_overflow_is_damage():
    content = original(onlinenb.AdaptiveNB, 1)
    content["model"]["pairs"][3][0] = 2**63 - 1
    with pytest.raises(ValueError, match="damaged"):
        files.parse_engine(resealed(content, 1), "the file")
