"""Legal input that must not stop a consumer, stall it, or lose its output."""

import copy
import fcntl
import json
import os
import pty
import signal
import subprocess
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import onlinenb
from onlinenb.core import limits
from onlinenb.core.describe import size_of
from onlinenb.core.spelling import normalised
from onlinenb.stream import Batch, Consumer, Outcome
from onlinenb.stream.durability import journal
from tests.support import COMMAND, as_lines, cli, parsed, quick, start, tickets


def consumed(events, consumer=None):
    return (consumer or Consumer(onlinenb.MixedNB())).process(Batch(events))


def test_an_event_is_answered_and_learned_when_the_model_has_all_its_fields():
    model = onlinenb.MixedNB()
    wide = dict.fromkeys(map(str, range(limits.MAX_INFERRED_FEATURES - 1)), 1)
    events = [wide | {"label": "a"}, {"sky": "dark", "label": "a"}]
    events += [{"sky": "blue", "items": {f"sku{i}": 1}, "label": "b"} for i in range(5)]
    outcome = consumed(events, Consumer(model))
    assert not outcome.rejects and outcome.predictions[-1]["prediction"] == "b"
    assert model.class_counts == {"a": 2, "b": 5}
    assert "'items.sku0' is passed over" in outcome.notices[0].text


@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.MixedNB])
def test_fields_seen_once_make_way_for_a_real_one(kind):
    model, rng = kind(), np.random.default_rng(0)
    consumer, y = Consumer(model), rng.integers(2, size=3300).tolist()
    events = [
        {"items": {f"sku{i}-{k}": k or "x" for k in range(4)}, "size": label + rng.normal(0, 0.2)}
        for i, label in enumerate(y)
    ]
    for event, label in zip(events[2600:], y[2600:], strict=True):
        event["late"] = "ab"[label]
    outcome = consumed([e | {"label": c} for e, c in zip(events, y, strict=True)], consumer)
    assert not outcome.rejects and len(model._engine.schema.fields) <= 10_000
    questions = [{"late": "a"}, {"late": "b"}, {"size": 0.0}, {"size": 1.0}]
    assert model.predict(questions).tolist() == [0, 1, 0, 1]
    twin = copy.deepcopy(model)
    more = [{"size": 0.1, f"new{i}": 1, "label": 0} for i in range(2500)]  # these are rehearsed
    assert consumed(more, consumer).predictions == consumed(more, Consumer(twin)).predictions
    assert model.predict(questions).tolist() == [0, 1, 0, 1]


def test_fields_in_use_do_not_make_way():
    model = onlinenb.MixedNB()
    wide = dict.fromkeys(map(str, range(limits.MAX_INFERRED_FEATURES)), 1)
    consumed([{"a": wide, "label": 0}] * 2 + [{"new": 1, "label": 0}], Consumer(model))
    assert len(model._engine.schema.fields) == limits.MAX_INFERRED_FEATURES


@pytest.mark.parametrize("model", ["adaptive", "gaussian"])
def test_a_restart_may_ignore_more_fields(model, tmp_path):
    events = [
        {
            "id": i,
            "items": {f"sku{i}": 1},
            "leak": i % 2,
            "itemsize": i % 2 + i / 500,
            "label": i % 2,
        }
        for i in range(100)
    ]
    cli("run", "--state", tmp_path, "--model", model, stdin=events[:80])
    later = [*events[80:], {"id": 0, "label": 1}, {"leak": 1, "itemsize": 0.1}]
    done = cli("run", "--state", tmp_path, "--ignore", "items", "--ignore", "leak", stdin=later)
    assert parsed(done.out)[-1]["prediction"] == "0"
    described = json.loads(cli("inspect", tmp_path, "--json").out)
    assert described["features"] == {"itemsize": "numeric", "items": "ignored", "leak": "ignored"}
    assert described["classes"] == {"0": 49, "1": 51}


def test_the_models_of_streams_merge_past_the_limit_on_fields(tmp_path):
    for name in "ab":
        wide = {f"{name}{i}": 1 for i in range(6000)}
        cli("run", "--state", tmp_path / name, stdin=[wide | {"label": name}] * 2)
    done = cli("merge", tmp_path / "a", tmp_path / "b", "--output", tmp_path / "model")
    assert "2,000 fields, such as 'b4000', are past the limit" in done.err
    assert onlinenb.load(tmp_path / "model").class_counts == {"a": 2, "b": 2}
    cli("merge", tmp_path / "b", "--output", tmp_path / "other")
    with pytest.raises(ValueError, match="10,000 features"):  # Python has no way to give notice
        onlinenb.load(tmp_path / "model").merge(onlinenb.load(tmp_path / "other"))


def test_an_event_is_answered_when_the_model_has_all_its_classes():
    events = [{"x": i % 1000, "label": i % 1000} for i in range(2500)]
    outcome = consumed([*events, {"id": "last", "x": 3, "label": "one more"}])
    assert outcome.predictions[-1]["id"] == "last" and outcome.predictions[-1]["prediction"]
    assert ["answered, but cannot be learned" in r.cause for r in outcome.rejects] == [True]


def test_labels_whose_events_never_come_use_up_no_class(tmp_path):
    garbage = [{"id": f"g{i}", "label": f"garbage {i}"} for i in range(1500)]
    early = [{"id": "early", "label": "Third"}, {"id": "huge", "label": 10**30}]
    cli("run", "--state", tmp_path, stdin=[{"x": 1, "label": "a"}, *garbage, *early])
    cli("run", "--state", tmp_path, stdin=[{"id": "early", "x": 2}, {"id": "huge", "x": 2}])
    classes = json.loads(cli("inspect", tmp_path, "--json").out)["classes"]
    assert classes == {"a": 1, "Third": 1, str(10**30): 1}


@pytest.mark.parametrize(
    "inner", [1, dict.fromkeys(map(str, range(9000)), 1)], ids=["flat", "nested"]
)
def test_a_huge_name_is_rejected(inner):
    events = [
        {"id": 1, "x": 1, "label": "a"},
        {"id": 1, "x": 2, "k" * 500_000: inner, "label": "a"},
    ]
    outcome = consumed([*events, {"k" * 500_000: inner, "label": "a"}, {"x": 1}])
    assert ["1,000 characters" in reject.cause for reject in outcome.rejects] == [True, True]
    assert len(outcome.predictions) == 2


@pytest.mark.parametrize("pair", ["\u0301\u0316", "\u0301\uff9e"])
def test_a_million_combining_marks_are_answered(pair):
    """Sorted as one run, they would take many minutes."""
    text = "a" + pair[0] * 500_000 + pair[1] * 500_000
    events = [{"body": "see you at lunch", "kind": "x", "label": "a"}]
    events.append({"body": text, "kind": text, "label": "a"})
    lines = "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events)
    assert len(parsed(cli("run", stdin=lines).out)) == 2


@quick
@given(st.lists(st.text(max_size=8), min_size=60, max_size=80))
def test_ordinary_text_is_normalised_as_ever(words):
    text = " ".join(words) + " e\u0301" + "-…" * 200
    assert normalised(text) == unicodedata.normalize("NFKC", text).replace("\u034f", "")


@pytest.mark.parametrize("trouble", ["non-blocking", "stopped"])
def test_every_prediction_is_written(trouble, tmp_path):
    (tmp_path / "input").write_bytes(as_lines(tickets(20_000)))
    reading, writing = os.pipe()
    if trouble == "non-blocking":
        fcntl.fcntl(writing, fcntl.F_SETFL, os.O_NONBLOCK)
    with (tmp_path / "input").open() as stdin:
        env = os.environ | {"PYTHONUNBUFFERED": "1"}
        process = start("run", stdin=stdin, stdout=writing, env=env)
    os.close(writing)
    lines = 0
    with open(reading, "rb", buffering=0) as output:
        while chunk := output.read(20_000):
            lines += chunk.count(b"\n")
            for number in (signal.SIGSTOP, signal.SIGCONT) * (trouble == "stopped"):
                os.kill(process.pid, number)
    assert (lines, process.wait(20)) == (20_000, 0)


def test_half_a_line_at_sigterm_is_a_reject(tmp_path):
    process = start("run", "--state", tmp_path)
    process.stdin.write(b'{"x": 1}\n{"x": ')
    process.stdout.readline()
    process.terminate()
    assert process.wait(20) == 0
    (reject,) = parsed((tmp_path / "rejects.jsonl").read_text())
    assert (reject["place"], reject["record"]) == ("line 2", '{"x": ')


def shell(command, *arguments):
    script = ["bash", "-c", f'"$@" {command}', "bash", *COMMAND, *map(str, arguments)]
    return subprocess.run(script, input=as_lines(tickets(3)), capture_output=True, timeout=60)


def test_closed_streams(tmp_path):
    done = shell(">&-", "run")
    assert done.returncode == 1 and done.stderr.endswith(b"error: stdout is closed\n")
    done = shell("2>&-", "run", "--state", tmp_path)
    assert done.returncode == 0 and len(parsed(done.stdout)) == 3
    assert shell("<&-", "run").returncode == 0


def test_a_model_and_a_report_can_go_to_a_pipe(table, tmp_path):
    assert b"</html>" in shell("--report >(cat)", "replay", table, "--save", tmp_path / "m").stdout
    (tmp_path / "copy").write_bytes(shell("--output /dev/stdout", "merge", tmp_path / "m").stdout)
    assert (
        onlinenb.load(tmp_path / "copy").class_counts == onlinenb.load(tmp_path / "m").class_counts
    )


@pytest.mark.parametrize("command", ["run", "predict --format csv", "inspect --json"])
def test_data_cannot_control_a_terminal(command, tmp_path):
    wild = "a\x1b[2J\x9b\u202eb"
    events = [{"id": wild, "x": 1, "label": wild}] * 2
    cli("run", "--state", tmp_path, stdin=events)
    ours, its = pty.openpty()
    process = start(*command.split(), *[tmp_path] * (command != "run"), stdout=its)
    process.communicate(as_lines(events), timeout=30)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours), os.close(its)
    assert "a\\u001b[2J\\u009b\\u202eb" in shown and not set(shown) & set("\x1b\x9b\u202e")


def test_a_sync_during_a_write_does_not_count_the_frame_as_synced(tmp_path, monkeypatch):
    log, write = journal.Journal(tmp_path / "journal"), journal.write_whole
    monkeypatch.setattr(journal, "write_whole", lambda *what: (log.sync(), write(*what)))
    log.append(Outcome(Batch([b"{}"]), done=1))
    log.file.close()
    assert log.synced == 0 < log.size


def test_running_out_of_memory_is_a_clear_exit_and_loses_nothing(tmp_path):
    cli("run", "--state", tmp_path, stdin=tickets(50))
    events = [{"id": f"m{i}", "x": 1, "label": i % 600} for i in range(1200)]
    events += [{f"f{i}": dict.fromkeys(map(str, range(500)), 1), "label": 0} for i in range(19)]
    script = ["bash", "-c", 'ulimit -v 900000; "$@"', "bash", *COMMAND, "run", "--state", tmp_path]
    script += ["--model-mb", "100000"]
    done = subprocess.run(script, input=as_lines(events), capture_output=True, timeout=120)
    assert done.returncode == 1 and b"out of memory" in done.stderr.splitlines()[-1]
    subprocess.run([*script[:-1], "64"], stdin=subprocess.DEVNULL, check=True, timeout=120)
    model = json.loads(cli("inspect", tmp_path, "--json").out)
    assert sum(model["classes"].values()) >= 50 + len(parsed(done.stdout))
    assert (tmp_path / "snapshot").stat().st_size < 64 << 20


@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.MixedNB, onlinenb.MultinomialNB])
def test_the_rarest_values_make_way_as_classes_come(kind):
    model = kind(model_mb=2)
    events = [
        {"words": [f"class{i // 30}", *(f"w{i}x{k}" for k in range(20))], "label": i // 30}
        for i in range(1500)
    ]
    outcome = consumed(events, Consumer(model))
    assert outcome.counts["pruned_values"] > 5_000 and "--model-mb" in outcome.notices[-1].text
    assert size_of(model._engine)["bytes"] < 2 << 20
    answers = consumed([{"words": [f"class{c}"]} for c in range(49)], Consumer(model)).predictions
    assert [line["prediction"] for line in answers] == [str(c) for c in range(49)]


def test_one_record_cannot_overrun_the_budget():
    model = onlinenb.MultinomialNB(model_mb=8)
    events = [{"body": "hello", "label": i % 200} for i in range(400)]
    events.append({"body": " ".join(f"w{i}" for i in range(200_000)), "label": 0})
    assert len(consumed(events, Consumer(model)).predictions) == 401
    assert size_of(model._engine)["bytes"] < 8 << 20


def with_garbage(rows):
    """Every third label is garbage, and every other one comes late."""
    for i in range(rows):
        label = f"junk{i}" if i % 3 == 2 else "ab"[i % 3]
        yield {"id": i, "x": i % 3 + i % 7 / 20} | ({} if i % 2 else {"label": label})
        if i % 2:
            yield {"id": i, "label": label}


def test_garbage_labels_make_way_and_a_restart_changes_nothing(tmp_path):
    events = [*with_garbage(5000), *({"x": 9 + i / 20, "label": "new"} for i in range(20))]
    events += [{"id": 2, "label": "a"}, {"id": 5, "x": 2.25}, {"id": 1, "x": 1.05}, {"x": 9.5}]
    whole = cli("run", "--state", tmp_path / "whole", "--model", "mixed", stdin=events)
    assert "classes that were seen once and long ago go" in whole.err and " 0 rejects" in whole.err
    for part in (events[:5000], events[5000:-3], events[-3:]):
        done = cli("run", "--state", tmp_path / "parts", "--model", "mixed", stdin=part)
    last = parsed(done.out)
    assert last == parsed("\n".join(whole.out.splitlines()[-3:]))
    assert last[2]["prediction"] == "new" and set(last[1]["proba"]) == {"a"}
    assert last[0]["prediction"] and "junk2" not in last[0]["proba"]
    classes = json.loads(cli("inspect", tmp_path / "parts", "--json").out)["classes"]
    assert (classes["a"], classes["b"], classes["new"]) == (1668, 1667, 20)


@pytest.mark.parametrize("options", [[], ["--delay", "50"]])
def test_a_table_with_garbage_labels_is_scored(options, tmp_path):
    rows = [f"{i % 3 + i % 7 / 20},{f'junk{i}' if i % 3 == 2 else i % 3}\n" for i in range(7000)]
    (tmp_path / "t.csv").write_text("x,label\n" + "".join(rows))
    saving = ["--model", "gaussian", "--save", tmp_path / "m", *options]
    for command in (["replay", tmp_path / "t.csv", *saving], ["predict", tmp_path / "m"]):
        command += [tmp_path / "t.csv", "--output", os.devnull] * (command[0] == "predict")
        summary = json.loads(cli(*command, "--json").out)
        assert (summary["rows"], summary["rejected"]) == (7000, 0)
        assert summary["classes"]["0"]["support"] == 2334 and summary["accuracy"] > 0.6


def test_models_merge_past_the_limit_on_classes(tmp_path):
    for name in "ab":
        junk = [{"x": 5, "s": "no", "label": f"{name}{i}"} for i in range(600)]
        cli(
            "run", "--state", tmp_path / name, stdin=[{"x": 1, "s": name, "label": name}] * 9 + junk
        )
    done = cli("merge", tmp_path / "a", tmp_path / "b", "--output", tmp_path / "model")
    model = onlinenb.load(tmp_path / "model")
    assert "202 rare classes" in done.err and len(model.class_counts) == 1000
    assert model.predict([{"x": 1, "s": "a"}, {"x": 1, "s": "b"}]).tolist() == ["a", "b"]


def test_input_that_is_resent_after_a_kill_is_rejected_once(tmp_path):
    lines = b'{"id": 1, "x": 1}\nbad\nbad\n'
    process = start("run", "--state", tmp_path)
    process.stdin.write(lines)
    process.stdout.readline()
    process.kill()
    process.wait()
    for expected in (["bad", "bad", "worse"], ["bad", "bad", "worse"] * 2):
        cli("run", "--state", tmp_path, stdin=(lines + b"worse\n").decode())
        assert [r["record"] for r in parsed((tmp_path / "rejects.jsonl").read_text())] == expected
