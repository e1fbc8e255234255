"""Answers to act on: thresholds, assumed labels, rare classes, probes and logs."""

import json
import re
import time
import urllib.error
import urllib.request

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import onlinenb
from onlinenb.report import probes
from tests.support import (
    as_lines,
    ask,
    cli,
    counts,
    parsed,
    start,
    summary,
    tickets,
    wait_for,
    write_table,
)


def rare_table(path, rows=6000, shift=1.5):
    rng = np.random.default_rng(0)
    y = rng.random(rows) < 0.02
    X = (rng.normal(size=(rows, 2)) + shift * y[:, None]).round(4)
    rows = [[*x, ["fine", "fraud"][c]] for x, c in zip(X.tolist(), y.tolist(), strict=True)]
    return write_table(path, ["a", "b", "verdict"], rows)


def test_top_echo_and_threshold(table):
    events = [event | {"user": {"name": f"u{event['id']}"}} for event in tickets(200)]
    plain = parsed(cli("run", "--ignore", "user", stdin=events).out)
    options = ["--top", 2, "--echo", "user.name", "--echo", "none", "--threshold", "Sales=0.05"]
    lines = parsed(cli("run", "--ignore", "user", *options, "--explain", 1, stdin=events).out)
    for line, before in list(zip(lines, plain, strict=True))[20:]:
        ranked = sorted(before["proba"].items(), key=lambda item: -item[1])
        assert list(line["proba"].items()) == ranked[:2]
        assert line["echo"] == {"user.name": f"u{line['id']}", "none": None}
        other = next(name for name, _ in ranked if name != "sales")
        assert line["prediction"] == ("sales" if before["proba"]["sales"] >= 0.05 else other)
    rows = "n,code,x,label\n7,007,1.5,a\n8,,2.5,b\n"
    echo = ["--ignore", "n,code", "--echo", "N", "--echo", "code", "--predictions", "-"]
    echoes = [line["echo"] for line in parsed(cli("replay", "-", *echo, stdin=rows).out)]
    assert echoes == [{"N": 7, "code": "007"}, {"N": 8, "code": None}]


def test_a_label_is_assumed_after_so_many_events_across_restarts(tmp_path):
    options = ["run", "--state", tmp_path, "--assume", "fine", "--after", 10]
    events = [{"id": i, "x": i % 7} if i % 5 else {"x": 1} for i in range(100)]
    cli(*options, stdin=[*events[:50], {"id": 48, "label": "fraud"}])
    cli(*options, stdin=[*events[50:], {"id": 3, "label": "fraud"}])
    assert counts(tmp_path) == {"fine": 88, "fraud": 2}


def test_no_event_is_forgotten_before_its_label_is_assumed(tmp_path):
    events = [{"id": i, "body": f"one two {'x' * 3000}"} for i in range(2000)]
    cli(
        "run",
        "--state",
        tmp_path,
        "--assume",
        "fine",
        "--after",
        "9h",
        "--remember-mb",
        1,
        stdin=events,
    )
    assert 2000 - 350 < counts(tmp_path)["fine"] < 2000


def test_a_label_is_assumed_by_time_once_across_a_kill(tmp_path):
    options = ["run", "--state", tmp_path, "--assume", "fine", "--after", "1s"]
    process = start(*options)
    for i in range(5):
        ask(process, {"id": i, "x": i})
    assert counts(tmp_path) in ({}, {"fine": 5})
    wait_for(lambda: counts(tmp_path) == {"fine": 5})
    ask(process, {"id": 5, "x": 5})
    process.kill()
    process.wait()
    process = start(*options)
    process.stdin.write(as_lines([{"id": 0, "label": "fraud"}]))
    wait_for(lambda: counts(tmp_path) == {"fine": 5, "fraud": 1})
    process.communicate()
    assert counts(tmp_path) == {"fine": 5, "fraud": 1}


@pytest.mark.parametrize("model, shift", [("adaptive", 1.5), ("adaptive", 0.1), ("gaussian", 5)])
def test_ranking_scores_are_scikit_learns(model, shift, tmp_path):
    table = rare_table(tmp_path / "t.csv", shift=shift)
    classes = summary(table, "--model", model, "--predictions", tmp_path / "p")["classes"]
    lines = parsed((tmp_path / "p").read_text())
    for name, scores in classes.items():
        truth, p = [x["label"] == name for x in lines], [x["proba"].get(name, 0) for x in lines]
        assert scores["auc"] == pytest.approx(roc_auc_score(truth, p), abs=0.003)
        assert scores["average_precision"] == pytest.approx(
            average_precision_score(truth, p), abs=0.01
        )


def test_a_hold_out_test_leads_with_the_rare_class_and_compares_like_with_like(tmp_path):
    table, model = rare_table(tmp_path / "t.csv"), tmp_path / "model"
    assert cli("replay", table, "--save", model).out.startswith("The rare class 'fraud' is 2.")
    predict = ["predict", model, table, "--output", tmp_path / "p"]
    done = cli(*predict, "--json", "--min-confidence", 0.99, "--report", tmp_path / "r.html")
    assert list(json.loads(done.out)["baselines"]) == ["majority"]
    assert "does not beat" not in done.err or "on the rows that it answered" in done.err
    page = (tmp_path / "r.html").read_text()
    assert all(
        part in page for part in ("hold-out", "Thresholds for fraud", "Commonest confusions")
    )
    assert "no class 'x'" in cli(*predict, "--threshold", "x=0.1", status=1).err
    onlinenb.GaussianNB().fit([{"a": 0, "b": 0}, {"a": 1, "b": 1}], ["fine", "fraud"]).save(model)
    assert "give --label 'verdict'" in cli(*predict).err


def test_run_names_the_models_own_label_and_an_unused_init(table, tmp_path):
    cli("replay", table, "--save", tmp_path / "m")
    run = ["run", "--state", tmp_path / "state", "--init", tmp_path / "m"]
    error = cli(*run, stdin=[{"body": "hello"}]).err
    assert "no label has come yet in the field 'team'" in error and "--init" not in error
    assert "edit --replace-with" in cli(*run).err
    late = [{"id": i, "x": i} for i in range(5)] + [{"id": i, "label": i % 2} for i in range(5)]
    assert "majority" not in cli("run", stdin=late).err


def test_options_come_from_the_environment_and_logs_may_be_json(tmp_path):
    env = {"STATE": str(tmp_path), "LOG_FORMAT": "json", "IGNORE": "a b,age", "TOP": "3"}
    env = {
        f"ONLINENB_{name}": v for name, v in (env | {"METRICS_PORT": "tcp://10.0.0.1:9"}).items()
    }
    done = cli("run", "--top", 1, stdin=as_lines(tickets(30)) + b"bad\n", env=env)
    assert len(parsed(done.out)[-1]["proba"]) == 1 and sum(counts(tmp_path).values()) == 30
    logs = parsed(done.err) + parsed(cli("run", "--top", 0, env=env, status=2).err)
    assert {line["level"] for line in logs} == {"info", "warning", "error"}
    assert all(list(line) == ["time", "level", "message"] for line in logs)


def test_healthz_fails_while_nothing_reads_the_predictions(tmp_path):
    (tmp_path / "input").write_bytes(as_lines(tickets(5000)))
    with (tmp_path / "input").open() as stdin:
        process = start("run", "--metrics-port", 0, stdin=stdin)
    url = re.search(r"(http\S+)/metrics", process.stderr.readline().decode())[1]
    try:
        assert urllib.request.urlopen(f"{url}/healthz").read() == b"ok\n"
        time.sleep(probes.STUCK + 2)
        assert urllib.request.urlopen(f"{url}/readyz").status == 200
        with pytest.raises(urllib.error.HTTPError, match="503"):
            urllib.request.urlopen(f"{url}/healthz")
    finally:
        process.kill()
        process.communicate()
