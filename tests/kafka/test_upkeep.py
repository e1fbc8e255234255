"""HTTP, assumed labels, erasure and edits, on a group."""

import re

import zstandard

from onlinenb.kafka.state import decode_chunk
from tests.http.test_server import call
from tests.stream.test_upkeep import SECRET
from tests.support import cli, counts, wait_for


def test_http_answers_from_the_view_and_takes_no_events(scene):
    scene.create(2)
    scene.send_more(300)
    worker = scene.start("--http", 0)
    scene.answers()
    port = int(re.search(r"serving at \S+:(\d+)", worker.log())[1])
    assert call(port, "/predict", {"body": "refund my card"})[1]["prediction"] == "billing"
    assert [call(port, "/events", {"x": 1})[0], call(port, "/readyz")[0]] == [405, 200]
    scene.verify()


def test_labels_assumed_by_time_are_learned_once_across_takeovers(scene):
    scene.create(2)
    options = ["--assume", "fine", "--after", "2s"]
    for first in (0, 50, 100):
        worker = scene.start(*options)
        scene.send([{"id": i, "x": i} for i in range(first, first + 50)])
        scene.answers()
        wait_for(lambda: counts(*scene.where).get("fine", 0) >= 50)
        worker.kill()
    scene.start(*options)
    scene.send([{"id": 7, "label": "fraud"}])
    wait_for(lambda: counts(*scene.where) == {"fine": 149, "fraud": 1})


def test_a_group_is_edited_when_it_is_stopped_and_an_erased_event_leaves_its_state(scene, tmp_path):
    def live_state():
        latest = {record.key: record.value for record in scene.read(scene.state)}
        blobs = [bytes(decode_chunk(value).data) for value in latest.values() if value]
        return b"".join(zstandard.ZstdDecompressor().stream_reader(blob).read() for blob in blobs)

    scene.create(2)
    scene.send([SECRET])
    scene.send_more(3000)
    worker = scene.start()
    scene.answers()
    assert "live workers" in cli("edit", *scene.where, "--drop", "bug", status=1).err
    scene.stop(worker)
    before = counts(*scene.where)
    assert b"zebulon" in live_state()
    assert "merged 'bug' into 'sales'" in cli("edit", *scene.where, "--rename", "bug=sales").out
    scene.send([{"id": "s", "_forget": True}])
    worker = scene.start()
    expected = {"billing": before["billing"] - 1, "sales": before["bug"] + before["sales"]}
    wait_for(lambda: counts(*scene.where) == expected)
    scene.stop(worker)
    assert b"zebulon" not in live_state()
    cli("replay", "-", "--save", tmp_path / "new", stdin=[{"x": 1, "label": "new"}] * 4)
    cli("edit", *scene.where, "--replace-with", tmp_path / "new")
    scene.send([{"id": 9, "label": "late"}, {"id": "last", "x": 1}])
    scene.start()
    assert len(scene.answers()) == 3002
    wait_for(lambda: counts(*scene.where) == {"new": 4, "late": 1})
