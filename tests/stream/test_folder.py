"""Real processes, killed and restarted on a state folder."""

import itertools
import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from onlinenb.storage.files import dump_engine
from onlinenb.stream.durability.recovery import read_model
from tests.support import COMMAND, as_lines, ask, cli, counts, parsed, start, tickets

DYING = [sys.executable, Path(__file__).with_name("dying.py")]


def with_late_labels(count):
    """Every third label comes five events late, and one in ten just before its event."""
    records, late = [], []
    for event in tickets(count):
        label = {"id": event["id"], "label": event["label"]}
        if event["id"] % 10 == 1:
            records += [label, event | {"label": None}]
        elif event["id"] % 3 == 0:
            records.append(event | {"label": None})
            late.append(label)
        else:
            records.append(event)
        records += [late.pop(0)] if late and late[0]["id"] < event["id"] - 5 else []
    return records + late


def unanswered(records, output):
    """What a sender resends: all after the last answered event."""
    answers = parsed(output[: output.rfind(b"\n") + 1].decode())
    if not answers:
        return records, []
    last = next(i for i, r in enumerate(records) if r["id"] == answers[-1]["id"] and "body" in r)
    return records[last + 1 :], answers


def model(folder):
    return dump_engine(read_model(folder, pytest.fail))


def test_a_kill_at_each_step_loses_and_repeats_nothing(tmp_path):
    records = with_late_labels(70)
    (tmp_path / "input").write_bytes(as_lines(records))
    expected = parsed(cli("run", "--state", tmp_path / "whole", stdin=records).out)
    for step in itertools.count(1):
        folder = tmp_path / f"killed{step}"
        with (tmp_path / "input").open() as stdin:
            process = start(step, "run", "--state", folder, command=DYING, stdin=stdin)
        rest, answers = unanswered(records, process.communicate()[0])
        answers += parsed(cli("run", "--state", folder, stdin=rest).out)
        assert model(folder) == model(tmp_path / "whole"), step
        assert answers[2:] == expected[2:], step  # the first two had nothing to say
        if process.returncode == 0:
            break
        assert process.returncode == -signal.SIGKILL
    assert step > 40


def test_kills_at_random_moments(tmp_path):
    rest = records = with_late_labels(30_000)
    cli("run", "--state", tmp_path / "whole", stdin=records)
    rng, folder, answered = random.Random(0), tmp_path / "killed", 0
    for _ in range(8):
        (tmp_path / "input").write_bytes(as_lines(rest))
        with (tmp_path / "input").open() as stdin:
            process = start("run", "--state", folder, stdin=stdin)
        output = b""
        while len(output) < rng.randrange(1, 600_000) and (more := process.stdout.read(9999)):
            output += more
        time.sleep(rng.random() / 200)
        process.kill()
        rest, answers = unanswered(rest, output + process.communicate()[0])
        answered += len(answers)
        assert sum(counts(folder).values()) >= answered - 3  # all but the labels still to come
    assert rest
    cli("run", "--state", folder, stdin=rest)
    assert model(folder) == model(tmp_path / "whole")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT, "end of input", "closed output"])
def test_every_ending_is_clean(tmp_path, ending):
    process = start("run", "--state", tmp_path)
    ask(process, {"x": 1, "label": "a"})
    if ending == "closed output":
        process.stdout.close()
        process.stdin.write(as_lines([{"x": 2}]))
    elif ending == "end of input":
        process.stdin.close()
    else:
        process.send_signal(ending)
    assert process.wait(20) == 0 and b"Traceback" not in process.stderr.read()
    assert counts(tmp_path) == {"a": 1}
    assert [path.stat().st_size for path in tmp_path.glob("journal-*")] == [0]


def test_a_stuck_reader_does_not_block_sigterm(tmp_path):
    (tmp_path / "input").write_bytes(as_lines(tickets(5000)))
    with (tmp_path / "input").open() as stdin:
        process = start("run", "--state", tmp_path / "state", stdin=stdin)
    process.stdout.read(1)
    process.terminate()
    assert process.wait(20) == 1 and counts(tmp_path / "state")
    assert b"predictions were not written" in process.stderr.read()


def test_a_live_folder_can_be_read_but_not_shared(tmp_path):
    process = start(
        0, "run", "--state", tmp_path, "--remember", 50, command=DYING, stdout=subprocess.DEVNULL
    )
    done = threading.Event()

    def send():
        for first in itertools.takewhile(lambda _: not done.is_set(), itertools.count(0, 20)):
            process.stdin.write(as_lines(tickets(20, first, first)))
            time.sleep(0.002)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        while not (tmp_path / "snapshot").exists():
            time.sleep(0.01)
        assert "in use" in cli("run", "--state", tmp_path, status=1).err
        seen = [
            sum(read_model(tmp_path, pytest.fail).classes.totals().values()) for _ in range(200)
        ]
        assert seen == sorted(seen) and seen[-1] > seen[0]
        assert (
            parsed(cli("predict", tmp_path, stdin=[{"body": "refund card"}]).out)[0]["prediction"]
            == "billing"
        )
    finally:
        done.set()
        sender.join()
        process.communicate()
    assert len(list(tmp_path.iterdir())) < 12


def killed_after(folder, events, *options):
    process = start("run", "--state", folder, *options)
    for event in events:
        ask(process, event)
    process.kill()
    process.communicate()


def test_the_journal_is_replayed_with_its_own_options(tmp_path):
    killed_after(
        tmp_path, [{"key": 1, "x": 1}, {"x": 2, "team": "a"}], "--id", "key", "--label", "team"
    )
    cli("run", "--state", tmp_path, "--strict", stdin=[{"id": 1, "label": "b"}])
    description = json.loads(cli("inspect", tmp_path, "--json").out)
    assert description["classes"] == {"a": 1, "b": 1} and list(description["features"]) == ["x"]


def test_a_damaged_journal_costs_only_the_damage(tmp_path):
    killed_after(tmp_path, [{"x": 1, "label": name} for name in "abc"])
    journal = tmp_path / "journal-1"
    journal.write_bytes(journal.read_bytes().replace(b'"b"', b'"z"') + journal.read_bytes()[:30])
    assert "damaged" in cli("run", "--state", tmp_path).err
    assert counts(tmp_path) == {"a": 1, "c": 1} and (tmp_path / "damaged-journal").exists()


@pytest.mark.parametrize(
    "spoil", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9] + b"123456789")]
)
def test_a_damaged_snapshot_is_never_a_fresh_model(tmp_path, spoil):
    cli("run", "--state", tmp_path, stdin=tickets(5))
    spoil(tmp_path / "snapshot")
    for _ in range(2):
        done = cli("run", "--state", tmp_path, stdin=tickets(5), status=1)
        assert "snapshot" in done.err and not done.out


def test_a_full_disk_is_an_error_and_loses_no_answered_event(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    command = [*COMMAND, "run", "--state", tmp_path]
    done = subprocess.run(
        command, input=as_lines(tickets(9000)), capture_output=True, preexec_fn=limit
    )
    assert done.returncode == 1 and b"journal-1: File too large" in done.stderr
    assert sum(counts(tmp_path).values()) == done.stdout.count(b"\n") > 0


def test_model_options_are_kept_and_conflicts_named(tmp_path):
    cli("run", "--state", tmp_path, "--model", "mixed", "--alpha", 2, stdin=tickets(5))
    cli("run", "--state", tmp_path, stdin=tickets(5, first=5))
    for option, named in [
        ("--alpha=3", "--alpha 2.0, not --alpha 3.0"),
        ("--model=gaussian", "mixed"),
        ("--text=age", "--text"),
    ]:
        assert named in cli("run", "--state", tmp_path, option, status=1).err
    assert sum(counts(tmp_path).values()) == 10


def test_init_counts_once(tmp_path, table):
    cli("replay", table, "--save", tmp_path / "model")
    for first in (0, 5):
        cli(
            "run",
            "--state",
            tmp_path / "state",
            "--init",
            tmp_path / "model",
            stdin=tickets(5, first=first),
        )
    assert sum(counts(tmp_path / "state").values()) == 310


@pytest.mark.parametrize("version", "12")
def test_every_format_keeps_opening(version, tmp_path):
    """Its first 40 tickets are in the snapshot or its segments, and five more in the journal."""
    folder = shutil.copytree(
        Path(__file__).parent.parent / "stored" / version / "state", tmp_path / "state"
    )
    late = [
        {"id": 0, "label": "corrected"},
        {"id": 44, "label": "corrected"},
        {"id": "early", "age": 1},
    ]
    cli("run", "--state", folder, stdin=late)
    learned = counts(folder)
    assert (sum(learned.values()), learned["corrected"], learned["waited"]) == (46, 2, 1)
