import csv
import io
import json
import math
import os
import subprocess

import pytest
from pytest import approx

import onlinenb
from tests.support import (
    COMMAND,
    as_lines,
    ask,
    blobs,
    cli,
    counts,
    parsed,
    start,
    summary,
    tickets,
    write_table,
)


@pytest.mark.parametrize("model", ["adaptive", "mixed", "gaussian", "categorical", "bernoulli"])
def test_publish_into_run_predicts_what_replay_does(table, tmp_path, model):
    cli("replay", table, "--model", model, "--predictions", tmp_path / "out")
    assert (
        cli("run", "--model", model, stdin=cli("publish", table).stdout).out
        == (tmp_path / "out").read_text()
    )


@pytest.mark.parametrize("model", ["adaptive", "gaussian", "categorical", "multinomial"])
def test_so_does_a_table_of_numbers_with_gaps(tmp_path, model):
    X, y = blobs(1500)
    rows = [[*abs(x).round(i % 19), k] for i, (x, k) in enumerate(zip(X, y, strict=True))]
    rows[5][0], rows[700][1], rows[701][2], rows[702][3] = "", "NA", "oops", " 1 234 "
    path = write_table(tmp_path / "t.csv", "abcdy", rows)
    expected = cli("run", "--model", model, stdin=cli("publish", path).stdout).out
    assert cli("replay", path, "--model", model, "--predictions", "-").out == expected


def test_the_summary_is_the_same_from_a_file_a_pipe_and_json(table):
    found = summary(table)
    assert found["rows"] == 300 and found["accuracy"] > 0.75 > found["baselines"]["majority"]
    assert found["features"] == {"body": "text", "channel": "categorical", "age": "numeric"}
    assert (
        summary("-", stdin=table.read_bytes())
        == found
        == summary("-", stdin=cli("publish", table).stdout)
    )


def test_models_are_compared_in_one_pass_and_a_loss_is_said_plainly(tmp_path):
    path = write_table(
        tmp_path / "t.csv", ["x", "y"], [[i * 7 % 13, "ab"[i // 8 % 2]] for i in range(200)]
    )
    options = ["--model", "gaussian", "--model", "binned"]
    assert summary(path, *options)["models"]["binned"] == summary(path, "--model", "binned")
    done = cli("replay", path, *options)
    assert (
        "gaussian model does not beat the baseline of repeating" in done.out and "'y'" in done.err
    )


def test_a_sorted_file_is_noticed_and_does_not_spoil_the_model(tmp_path):
    X, y = blobs(600)
    rows = sorted(
        [[*x, label] for x, label in zip(X.tolist(), y, strict=True)], key=lambda row: row[-1]
    )
    path = write_table(tmp_path / "t.csv", "abcdy", rows)
    assert "--shuffle" in cli("replay", path, "--save", tmp_path / "sorted").err
    assert "--shuffle" not in cli("replay", path, "--shuffle", "--save", tmp_path / "shuffled").err
    assert (tmp_path / "sorted").read_bytes() == (tmp_path / "shuffled").read_bytes()
    piped = ["replay", "-", "--save", tmp_path / "piped"]
    fading = ["--model", "mixed", "--half-life", "50"]
    assert "--shuffle" in cli(*piped, *fading, stdin=path.read_bytes(), status=1).err
    assert not (tmp_path / "piped").exists()
    assert "--shuffle" in cli(*piped, stdin=path.read_bytes()).err
    X, y = [dict(zip("abcd", x, strict=True)) for x in X.tolist()], [str(label) for label in y]
    models = [onlinenb.load(tmp_path / name) for name in ("piped", "shuffled")]
    assert models[0].score(X, y) > models[1].score(X, y) - 0.02 > 0.6


@pytest.mark.parametrize("order", ["sorted", "shuffled", "one class"])
def test_run_says_when_the_labels_flatter_its_score(order):
    events = tickets(1500)
    if order == "sorted":
        events.sort(key=lambda event: event["label"])
    elif order == "one class":
        events = [event | {"label": "bug"} for event in events]
    said = cli("run", stdin="".join(json.dumps(event) + "\n" for event in events).encode()).err
    assert ("flatter" in said) == (order == "sorted")
    assert ("every label so far has been 'bug'" in said) == (order == "one class")


def test_predict_is_the_hold_out_test(table, tmp_path):
    model = tmp_path / "model"
    cli("replay", table, "--save", model)
    saved = model.read_bytes()
    events = tickets(100, seed=9)
    rows = [[e["label"], e["age"], e["body"], e["channel"], "extra"] for e in events]
    done = cli(
        "predict",
        model,
        write_table(tmp_path / "new.csv", ["TEAM", "Age", "body", "channel", "note"], rows),
    )
    expected = onlinenb.load(model).predict(
        [{k: e[k] for k in ("age", "body", "channel")} for e in events]
    )
    assert [line["prediction"] for line in parsed(done.out)] == expected.tolist()
    assert "100 rows scored" in done.err and model.read_bytes() == saved
    assert [
        line["prediction"] for line in parsed(cli("predict", model, stdin=events).out)
    ] == expected.tolist()
    assert (
        "none of the model's features"
        in cli("predict", model, "-", stdin="a,b\n1,x\n", status=1).err
    )


def test_a_model_from_a_table_carries_on_over_json(tmp_path):
    text = "key,body,created,team\nk1,refund it,2024-01-01,a\nk2,it crashes,2024-01-02,b\n"
    cli("replay", "-", "--id", "key", "--save", tmp_path / "m", stdin=text)
    event = {"key": "k3", "body": "hi", "created": "2024-01-03", "team": "c"}
    done = cli("run", "--init", tmp_path / "m", "--state", tmp_path / "s", stdin=[event])
    description = json.loads(cli("inspect", tmp_path / "s", "--json").out)
    assert parsed(done.out)[0]["id"] == "k3" and list(description["classes"]) == ["a", "b", "c"]
    assert description["features"] == {"body": "text", "created": "time"}
    assert parsed(cli("predict", tmp_path / "m", stdin=text).out)[0]["id"] == "k1"
    assert "'Body'" in cli("predict", tmp_path / "m", stdin=[{"Body": "refund it"}]).err


def test_publish_applies_its_options_to_json():
    options = ["--label", "team", "--id", "k", "--ignore", "a"]
    done = cli("publish", "-", *options, stdin=[{"a": 1, "b": 2, "k": 5, "team": "x"}])
    assert parsed(done.out) == [{"id": 5, "b": 2, "label": "x"}]


def test_csv_output_holds_no_formula(tmp_path):
    cli("run", "--state", tmp_path, stdin=[{"x": 1, "label": "=1+1"}])
    out = cli(
        "predict",
        tmp_path,
        "--format",
        "csv",
        stdin=[{"id": "@SUM(A1)", "x": 1}, {"id": -3, "x": 1}],
    ).out
    assert list(csv.reader(io.StringIO(out))) == [
        ["id", "prediction", "label", "p(=1+1)"],
        ["'@SUM(A1)", "'=1+1", "", "1.0"],
        ["-3", "'=1+1", "", "1.0"],
    ]


def test_a_model_from_a_table_without_a_header_takes_arrays(tmp_path):
    X, y = blobs(100)
    (tmp_path / "t.csv").write_text(
        "".join(f"{a},{b},{c},{d},{k}\n" for (a, b, c, d), k in zip(X, y, strict=True))
    )
    cli(
        "replay",
        tmp_path / "t.csv",
        "--no-header",
        "--ignore",
        3,
        "--model",
        "gaussian",
        "--save",
        tmp_path / "m",
    )
    assert onlinenb.load(tmp_path / "m").predict_proba(X) == approx(
        onlinenb.GaussianNB().fit(X[:, :3], y).predict_proba(X[:, :3])
    )


def test_merge_and_inspect(table, tmp_path):
    cli("replay", table, "--save", tmp_path / "a")
    cli(
        "run",
        "--state",
        tmp_path / "b",
        stdin=[e | {"label": e["label"].upper()} for e in tickets(100, 1)],
    )
    cli("merge", tmp_path / "a", tmp_path / "b", "--output", tmp_path / "both")
    assert list(counts(tmp_path / "both")) == ["billing", "bug", "sales"]
    description = json.loads(cli("inspect", tmp_path / "both", "--json").out)
    assert sum(description["classes"].values()) == 400
    assert {"has charge", "has refund", "has card"} <= {
        clue["detail"] for clue in description["telling"]["billing"][:4]
    }
    assert "has refund" in cli("inspect", tmp_path / "both").out


def test_explanations_add_up_and_unsure_answers_are_null(table):
    done = cli(
        "replay", table, "--explain", 2, "--min-confidence", 0.9, "--predictions", "-", "--json"
    )
    lines = parsed(done.out)[10:]
    for line in lines:
        why, (second, first) = line["explain"], sorted(line["proba"].values())[-2:]
        assert sum(piece["score"] for piece in why["evidence"]) + why["rest"] == approx(
            math.log(first / second)
        )
        assert len(why["evidence"]) <= 2 and (line["prediction"] is None) == (first < 0.9)
    assert "body: refund" in {
        piece["name"] for line in lines for piece in line["explain"]["evidence"]
    }
    found = summary(table, "--min-confidence", 0.9)
    assert 0.3 < found["coverage"] < 0.9 < found["answered_accuracy"]


def test_one_line_on_an_open_pipe_is_answered_at_once():
    with start("run") as process:
        assert ask(process, {"id": "m1", "x": 1, "label": "a"})["prediction"] is None
        assert ask(process, {"id": "m2", "x": 1}) == {
            "id": "m2",
            "prediction": "a",
            "proba": {"a": 1},
        }


def test_bad_lines_are_kept_counted_and_rate_limited(tmp_path):
    stdin = b"\xff\n" * 500 + as_lines([*tickets(3), {"id": "lost", "label": "a"}])
    done = cli("run", "--rejects", tmp_path / "rejects", stdin=stdin)
    rejects = parsed((tmp_path / "rejects").read_text())
    assert len(parsed(done.out)) == 3 and len(rejects) == 501 and "501 rejects" in done.err
    assert (rejects[1]["place"], rejects[1]["base64"]) == ("line 2", "/w==") and done.err.count(
        "\n"
    ) < 20


@pytest.mark.parametrize("bad", [b"oops\n", b'{"age": 1e200}\n'])
def test_strict_stops_at_the_first_and_keeps_what_came_before(tmp_path, bad):
    done = cli(
        "run",
        "--strict",
        "--state",
        tmp_path,
        stdin=as_lines(tickets(3)) + bad + as_lines(tickets(9)),
        status=1,
    )
    assert "error: line 4" in done.err and len(parsed(done.out)) == 3 == sum(
        counts(tmp_path).values()
    )


def test_a_huge_line_is_never_held():
    process = start("run")
    for _ in range(400):
        process.stdin.write(b"x" * 2**20)
    process.stdin.write(b"\n")
    assert ask(process, {"id": 2, "x": 1})["id"] == 2
    with open(f"/proc/{process.pid}/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak < 150_000 and b"line 1 is set aside" in process.communicate()[1]


def test_a_stream_without_labels_names_its_fields():
    assert "'body', 'team'" in cli("run", stdin=[{"body": "hi", "team": "a"}]).err
    assert "no record was usable" in cli("run", stdin="a,b\n1,2\n", status=1).err


def test_users_text_cannot_drive_the_terminal(tmp_path):
    path = write_table(
        tmp_path / "t.csv", ["\x1b[2J[red]x", "y"], [["a", "\x1b]0;\x07"], ["b", "[/bold]"]] * 9
    )
    shown = [cli("replay", path, "--save", tmp_path / "m"), cli("inspect", tmp_path / "m")]
    assert all("\x1b" not in done.out + done.err and "[/bold]" in done.out for done in shown)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("replay nothing.csv", 1, "nothing.csv: No such file"),
        ("replay {table} --predictions {table}", 2, "written over"),
        ("replay {table} --save no/such/model", 1, "folder does not exist"),
        ("replay {table} --half-life 5", 2, "--half-life"),
        ("replay {table} --encoding rot13", 2, "no text encoding"),
        ("replay {table} --alpha nan", 2, "nan"),
        ("inspect {table}", 1, "not an onlinenb model"),
        ("inspect", 2, "either MODEL or --kafka"),
        ("run --topic events", 2, "needs --kafka"),
        ("run --kafka 127.0.0.1:1 --topic t --group g --state s", 2, "do not go with"),
    ],
)
def test_a_mistake_gets_one_clear_message(table, arguments, status, message):
    assert message in cli(*arguments.format(table=table).split(), status=status).err


def test_version_help_and_completion():
    assert cli("--version").out == f"onlinenb {onlinenb.__version__}\n"
    for command in ["replay", "run", "publish", "predict", "inspect", "merge"]:
        assert f"onlinenb {command}" in cli(command, "--help").out.partition("Examples:")[2]
    asking = {
        "_ONLINENB_COMPLETE": "bash_complete",
        "COMP_WORDS": "onlinenb run --model gau",
        "COMP_CWORD": "3",
    }
    assert subprocess.check_output(COMMAND, env=os.environ | asking) == b"plain,gaussian\n"
