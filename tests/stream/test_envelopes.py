import json

import pytest

import onlinenb
from tests.support import cli, counts, parsed, tickets


def change(op, row):
    return {"before": None, "after": row, "op": op, "source": {"db": "desk"}, "ts_ms": 1}


def wrapped(payload):
    return {"schema": {"type": "struct"}, "payload": payload}


@pytest.mark.parametrize(
    "envelope, wrap",
    [
        ("connect", wrapped),
        ("debezium", lambda row: change("c", row)),
        ("debezium", lambda row: wrapped(change("r", json.dumps(row)))),
    ],
)
def test_an_envelope_changes_no_answer_and_is_named_if_it_is_not_asked_for(envelope, wrap):
    events = tickets(40)
    inside = [wrap(event) for event in events]
    expected = cli("run", stdin=events).out
    assert cli("run", "--envelope", envelope, stdin=inside).out == expected
    assert (
        cli("replay", "-", "--envelope", envelope, "--predictions", "-", stdin=inside).out
        == expected
    )
    assert f"give --envelope {envelope}" in cli("run", stdin=inside).err


def test_a_row_is_learned_once_as_it_now_stands(tmp_path):
    final, changes = tickets(60), []
    for event in final:
        draft = event | {"body": "to be written later", "age": 50.0}
        steps = [draft | {"label": None}, draft | {"label": "wrong"}, draft | {"label": None}]
        changes += [change("u" if k else "c", row) for k, row in enumerate([*steps, event, event])]
    changes += [change("d", None), None, wrapped(None)]
    options = ["run", "--state", tmp_path / "state", "--envelope", "debezium", "--model", "mixed"]
    first, second = cli(*options, stdin=changes[:152]), cli(*options, stdin=changes[152:])
    assert " 0 rejects" in second.err and len(parsed(first.out + second.out)) == 300
    cli("merge", tmp_path / "state", "--output", tmp_path / "model")
    X = [{name: event[name] for name in ("body", "channel", "age")} for event in final]
    offline = onlinenb.MixedNB().fit(X, [event["label"] for event in final])
    assert onlinenb.load(tmp_path / "model").predict_proba(X) == pytest.approx(
        offline.predict_proba(X)
    )


def test_only_the_first_answer_is_scored_and_a_label_from_elsewhere_stays(tmp_path):
    rows = [
        {"id": 1, "x": "u", "label": "a"},
        {"id": 2, "x": "v", "label": "b"},
        {"id": 3, "x": "u"},
    ]
    changes = [change("c", row) for row in rows] + [{"id": 3, "label": "b"}]
    changes += [change("u", {"id": 3, "x": "v"})]
    done = cli("run", "--state", tmp_path, "--envelope", "debezium", stdin=changes)
    assert "accuracy 0.00%" in done.err and counts(tmp_path) == {"a": 1, "b": 2}


def test_decimals_are_read_by_their_schema():
    fixed = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    fields = [fixed | {"field": name} for name in ("price", "refund", "plain", "odd", "absent")]
    fields.append({"field": "rate", "name": "io.debezium.data.VariableScaleDecimal"})
    row = {"price": "EBg=", "refund": "/w==", "plain": 1.5, "odd": "?"}
    row["rate"] = {"scale": 3, "value": "ew=="}
    schema = {"fields": [{"field": "op"}, {"field": "after", "fields": fields}]}
    record = {"schema": schema, "payload": change("c", row)}
    (line,) = parsed(
        cli("run", "--envelope", "debezium", *[f"--echo={k}" for k in row], stdin=[record]).out
    )
    assert line["echo"] == {"price": 41.2, "refund": -0.01, "plain": 1.5, "odd": "?", "rate": 0.123}
