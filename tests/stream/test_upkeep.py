"""Taking labels back, erasing events, editing a model, and merging parts with a common past."""

import copy
import json
import signal
import subprocess
import sys

import pytest

import onlinenb
from onlinenb import AdaptiveNB, MixedNB
from onlinenb.stream import Batch, Consumer, Options
from tests.core.test_label_order import SETS, split
from tests.storage.test_files import LABELS, examples
from tests.support import ROOT, TEXTBOOK, ask, cli, counts, parsed, start, tickets

SECRET = {"id": "s", "body": "pay zebulon 4111222233334444 now", "channel": "zebulon-net"}
SECRET |= {"zebulon_key": 1.0, "label": "billing"}


def features(events):
    return [{k: v for k, v in e.items() if k not in ("id", "label")} for e in events]


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("way", ["retract", "correct", "unlearn_one"])
def test_500_wrong_labels_can_be_taken_back(name, way):
    rows, *test = split(name)
    good, bad = rows[:-500], rows[-500:]
    classes = sorted({label for _, label in rows})
    wrong = [classes[(classes.index(label) + 1) % len(classes)] for _, label in bad]
    clean = AdaptiveNB().partial_fit(*zip(*(rows if way == "correct" else good), strict=True))
    model = AdaptiveNB().partial_fit(*zip(*good, strict=True))
    if way == "unlearn_one":
        model.partial_fit([x for x, _ in bad], wrong)
        for (x, _), label in zip(bad, wrong, strict=True):
            model.unlearn_one(x, label)
    else:
        consumer = Consumer(model, Options(answer=False))
        events = [
            {"id": i, **{str(k): v for k, v in x.items()}, "label": wrong[i]}
            for i, (x, _) in enumerate(bad)
        ]
        labels = [
            {"id": i, "label": y if way == "correct" else None} for i, (_, y) in enumerate(bad)
        ]
        assert not consumer.process(Batch(events + labels)).rejects
    assert model.class_counts == clean.class_counts
    assert model.score(*test) > clean.score(*test) - 0.01


def test_a_restart_in_the_midst_of_taking_back_changes_nothing():
    rows, X, _ = split("orders")
    classes = sorted({label for _, label in rows})
    bad = [(x, classes[classes.index(label) - 1]) for x, label in rows[-300:]]
    model = AdaptiveNB().partial_fit(*zip(*rows[:-300], *bad, strict=True))
    twin = copy.deepcopy(model)
    for i, (x, label) in enumerate(bad):
        twin = copy.deepcopy(twin) if i % 40 == 20 else twin
        model.unlearn_one(x, label)
        twin.unlearn_one(x, label)
    assert model.predict_proba(X) == pytest.approx(twin.predict_proba(X), abs=0.02)


def test_a_sliding_window_keeps_a_real_change_of_concept():
    rows, X, y = split("bananas")
    other = dict(zip(sorted(set(y)), sorted(set(y), reverse=True), strict=True))
    rows = rows[:1500] + [(x, other[label]) for x, label in rows[1500:2500]]
    model = AdaptiveNB()
    for i, row in enumerate(rows):
        model.learn_one(*row)
        if i >= 900:
            model.unlearn_one(*rows[i - 900])
    assert model.score(X, [other[label] for label in y]) > 0.8


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
def test_what_was_pruned_or_read_otherwise_can_still_be_unlearned(kind):
    doors = ["2", "3", "4", "many"]
    events = [{"doors": doors[i % 4], "body": f"a note on w{i}x"} for i in range(400)]
    model = kind(max_values=100).fit(events, [i % 3 for i in range(400)])
    for i in range(200):
        model.unlearn_one(events[i], i % 3)
    assert sum(model.class_counts.values()) == 200


def test_a_correction_may_repeat_its_event_with_more_fields(tmp_path):
    event = {"id": 1, "x": 1, "y": "u", "label": "a"}
    done = cli("run", "--state", tmp_path, stdin=[event, event | {"by": "me", "label": "b"}])
    assert len(parsed(done.out)) == 1 and counts(tmp_path) == {"b": 1}


def holds_secret(folder):
    data = b"".join(path.read_bytes() for path in folder.iterdir())
    return any(part in data for part in (b"zebu", b"ulon", b"4111222233334444", b"<411"))


@pytest.mark.parametrize("model", ["adaptive", "mixed", "multinomial"])
def test_an_erased_event_is_in_no_file(model, tmp_path):
    state, run = tmp_path / "state", ["run", "--state", tmp_path / "state", "--model", model]
    padded = [event | {"pad": "x" * 900} for event in tickets(6000, 1, 300)]
    cli(*run, "--ignore", "pad,age", stdin=[*tickets(300), SECRET, *padded])
    assert holds_secret(state) and (state / "events-0").exists()
    process = start(*run)
    process.stdin.write(b'{"id": "s", "_forget": true}\n')
    ask(process, {"body": "hello"})
    process.kill()
    process.wait()
    cli("merge", state, "--output", state / "export")
    assert "none is forgotten" in cli(*run, stdin=[{"id": "s", "_forget": True}]).err
    assert not holds_secret(state) and sum(counts(state).values()) == 6300
    cli(*run, stdin=[{"id": 5, "label": "other"}])
    assert counts(state)["other"] == 1


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
@pytest.mark.parametrize("place", [0, 20, 400])
def test_unlearning_leaves_no_text_in_the_model(kind, place, tmp_path):
    events = tickets(400)
    events.insert(place, SECRET)
    model = kind().fit(features(events), [event["label"] for event in events])
    model.unlearn_one(*features([SECRET]), "billing")
    model.save(tmp_path / "model")
    assert not holds_secret(tmp_path)


@pytest.mark.parametrize("kind", TEXTBOOK)
def test_merging_and_dropping_classes_equals_training_that_way(kind):
    X = examples(kind)
    joined = kind().fit(X, ["sales" if y == "bug" else y for y in LABELS])
    edited = kind().fit(X, LABELS).rename_classes({"bug": "sales"})
    assert edited.predict_proba(X) == pytest.approx(joined.predict_proba(X))
    kept = [i for i, y in enumerate(LABELS) if y != "bug"]
    without = kind().fit([X[i] for i in kept], [LABELS[i] for i in kept])
    dropped = copy.deepcopy(kind().fit(X, LABELS).drop_classes(["bug"]))
    assert dropped.class_counts == without.class_counts
    if kind is not onlinenb.BinnedNB:  # whose bins do not grow finer again
        assert dropped.predict_proba(X) == pytest.approx(without.predict_proba(X))


@pytest.mark.parametrize("name", ["segment", "digits", "orders"])
def test_the_default_model_stays_within_a_point_after_merging_classes(name):
    rows, X, y = split(name)
    first, *_, last = sorted(set(y))

    def joined(labels):
        return [first if label == last else label for label in labels]

    features, labels = zip(*rows, strict=True)
    edited = AdaptiveNB().fit(features, labels).rename_classes({last: first})
    assert (
        edited.score(X, joined(y))
        > AdaptiveNB().fit(features, joined(labels)).score(X, joined(y)) - 0.01
    )


def test_remembered_events_and_waiting_labels_follow_an_edit(tmp_path):
    events = [{"id": c, "x": i, "tag": c, "label": c} for i, c in enumerate("abcde")]
    cli(
        "run",
        "--state",
        tmp_path,
        stdin=[*events, {"id": "w", "label": "A"}, {"id": "v", "label": "e"}],
    )
    changes = ["--rename", "a=b", "--rename", "c=d", "--rename", "d=c", "--drop", "e"]
    told = cli("edit", tmp_path, *changes, "--ignore", "tag", "--model-mb", 64).out
    assert "merged 'a' into 'b', with 1 events" in told and "dropped 'e'" in told
    assert counts(tmp_path) == {"b": 2, "c": 1, "d": 1}
    later = [{"id": "a", "label": "z"}, {"id": "c", "label": "d"}, {"id": "e", "label": "z"}]
    cli("run", "--state", tmp_path, stdin=[*later, {"id": "w", "x": 1}, {"id": "v", "x": 1}])
    assert counts(tmp_path) == {"b": 2, "c": 1, "d": 1, "z": 2}
    assert "no class 'q'" in cli("edit", tmp_path, "--drop", "q", status=1).err
    process = start("run", "--state", tmp_path)
    ask(process, {"x": 1})
    assert "in use" in cli("edit", tmp_path, "--drop", "z", status=1).err
    process.communicate()


def test_a_promoted_model_takes_late_labels_and_no_harm_from_old_corrections(tmp_path):
    events = tickets(50)
    cli("run", "--state", tmp_path / "s", stdin=[*events, {"id": "open", "body": "a b c"}])
    new = MixedNB().fit(features(tickets(30, 5)), [e["label"] for e in tickets(30, 5)])
    new.save(tmp_path / "new")
    assert (
        "with the mixed model of 30"
        in cli("edit", tmp_path / "s", "--replace-with", tmp_path / "new").out
    )
    labels = [{"id": "open", "label": "x"}, {"id": 0, "label": "x"}, {"id": 1, "label": None}]
    cli("run", "--state", tmp_path / "s", stdin=[*labels, {"id": 2, "_forget": True}])
    assert counts(tmp_path / "s") == new.class_counts | {"x": 2}


def test_an_edit_is_whole_or_not_there_after_a_kill_at_any_step(tmp_path):
    for step in range(1, 60):
        state = tmp_path / str(step)
        if step == 1:
            cli("run", "--state", tmp_path / "first", stdin=tickets(30))
            before = counts(tmp_path / "first")
        subprocess.run(["cp", "-r", tmp_path / "first", state], check=True)
        edit = ["edit", state, "--rename", "bug=billing", "--drop", "sales"]
        done = subprocess.run(
            [sys.executable, ROOT / "tests/stream/dying.py", str(step), *edit], capture_output=True
        )
        cli("run", "--state", state)
        assert counts(state) in (before, {"billing": before["bug"] + before["billing"]})
        if done.returncode != -signal.SIGKILL:
            break
    assert done.returncode == 0 and step > 5 and len(counts(state)) == 1


@pytest.mark.parametrize("model", ["adaptive", "mixed", "binned", "bernoulli"])
def test_parts_that_began_from_one_model_count_it_once(model, tmp_path):
    events = tickets(450)
    if model in ("binned", "bernoulli"):
        events = [
            {k: e[k] for k in ("age" if model == "binned" else "body", "label")} for e in events
        ]
    paths = {name: tmp_path / name for name in ("base", "a", "b", "whole", "sum")}
    for name, some in (("base", events[:150]), ("whole", events)):
        cli("replay", "-", "--model", model, "--save", paths[name], stdin=some)
    cli("run", "--state", paths["a"], "--init", paths["base"], stdin=events[150:300])
    cli("run", "--state", paths["b"], "--init", paths["base"], stdin=events[300:])
    merge = ["merge", paths["a"], paths["b"], "--output", paths["sum"]]
    assert "--base" in cli(*merge, status=1).err and cli(*merge, "--base", paths["whole"], status=1)
    cli(*merge, "--base", paths["base"])
    assert json.dumps(counts(paths["sum"])) == json.dumps(counts(paths["whole"]))
    ours, whole = (onlinenb.load(paths[name]) for name in ("sum", "whole"))
    if model == "adaptive":  # whose weights depend on the order of the events
        test = tickets(3000, 9)
        X, y = features(test), [event["label"] for event in test]
        assert ours.score(X, y) > whole.score(X, y) - 0.015
    else:
        X = features(events)
        assert ours.predict_proba(X) == pytest.approx(whole.predict_proba(X))


@pytest.mark.parametrize("kind", [AdaptiveNB, MixedNB])
def test_an_unlearned_token_is_no_evidence_before_saving_either(kind):
    events = [*tickets(200), *[SECRET | {"label": "bug"}] * 3, *tickets(50, 1)]
    model = kind().fit(features(events), [event["label"] for event in events])
    for _ in range(3):
        model.unlearn_one(*features([SECRET]), "bug")
    before = model.predict_proba(features([SECRET]))
    assert copy.deepcopy(model).predict_proba(features([SECRET])) == pytest.approx(before)


@pytest.mark.parametrize("model", ["adaptive", "mixed", "multinomial", "bernoulli"])
@pytest.mark.parametrize("first", [[], [{"id": "s", "label": None}]])
def test_an_event_is_erased_from_a_promoted_model_that_has_learned_it(model, first, tmp_path):
    state = tmp_path / "state"
    cli("run", "--state", state, "--model", model, "--ignore", "age", stdin=[*tickets(300), SECRET])
    cli("merge", state, "--output", tmp_path / "export")
    cli("edit", state, "--replace-with", tmp_path / "export")
    cli("run", "--state", state, stdin=[*first, {"id": "s", "_forget": True}])
    assert not holds_secret(state) and sum(counts(state).values()) == 300


def test_a_consumer_and_a_fork_of_its_export_count_that_once(tmp_path):
    live, fork, base, both = (tmp_path / name for name in ("live", "fork", "base", "both"))
    cli("run", "--state", live, stdin=[{"x": 1, "label": "a"}])
    cli("merge", live, "--output", base)
    cli("run", "--state", live, stdin=[{"x": 2, "label": "b"}])
    cli("run", "--state", fork, "--init", base, stdin=[{"x": 3, "label": "c"}])
    cli("merge", live, fork, "--base", base, "--output", both)
    assert counts(both) == {"a": 1, "b": 1, "c": 1}
    cli("run", "--state", tmp_path / "apart", stdin=[{"y": 1, "label": "a"}])
    cli("merge", tmp_path / "apart", fork, "--base", base, "--output", both)
    assert counts(both) == {"a": 2, "c": 1}
    assert "state folder" in cli("merge", both, "--output", live / "snapshot", status=2).err


def test_a_retraction_may_have_extra_fields_and_a_misspelled_erasure_is_refused(tmp_path):
    events = [{"id": i, "x": i, "label": "a"} for i in (1, 2)]
    events += [{"id": 1, "label": None, "by": "desk"}, {"id": 2, "_forget": "true", "why": "asked"}]
    done = cli("run", "--state", tmp_path, stdin=events)
    assert len(parsed(done.out)) == 2 and counts(tmp_path) == {"a": 1}
    assert "_forget must be true" in done.err
