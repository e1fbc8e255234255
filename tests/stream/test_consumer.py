"""The table of what happens to each record."""

import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from onlinenb import AdaptiveNB, GaussianNB, MixedNB, MultinomialNB
from onlinenb.core.engines import new_engine
from onlinenb.core.settings import MODELS, Settings
from onlinenb.formats.decoder import Dialect
from onlinenb.formats.json.lines import json_lines
from onlinenb.storage.envelope import seal, unsealed
from onlinenb.storage.files import dump_engine, parse_engine
from onlinenb.stream import Batch, Consumer, Options
from onlinenb.stream.durability.journal import Journal, frames
from onlinenb.stream.metrics.totals import Totals
from onlinenb.stream.scorecard import Scorecard
from onlinenb.stream.state import ConsumerState
from tests.support import as_lines, quick, thorough, tickets

EVENT = {"id": "m1", "body": "win a prize now", "user": {"age": 2}}


def new(model="mixed", keep_case=False, **options):
    settings = Settings(model, as_text=True, keep_case=keep_case)
    return Consumer(new_engine(settings), Options(**options), Scorecard([Totals()]))


def feed(consumer, *records):
    return consumer.process(Batch(list(records)))


def classes(consumer):
    return consumer.engine.classes.totals()


def label(name, id="m1"):
    return {"id": id, "label": name}


@pytest.mark.parametrize(
    "records, answers, learned, counted",
    [
        ([EVENT, label("spam")], 1, {"spam": 1}, "late_labels"),
        ([EVENT, label("spam"), label("Spam ")], 1, {"spam": 1}, "repeated_labels"),
        ([EVENT, label("ham"), label("spam")], 1, {"spam": 1}, "corrections"),
        ([EVENT | label("ham"), label("spam")], 1, {"spam": 1}, "corrections"),
        ([label("spam"), EVENT], 1, {"spam": 1}, "late_labels"),
        ([EVENT | label("spam")] * 2, 2, {"spam": 1}, "redeliveries"),
        ([EVENT, dict(reversed(EVENT.items())) | label("spam")], 2, {"spam": 1}, "redeliveries"),
        ([EVENT, label("spam") | {"at": 17}], 1, {"spam": 1}, "labels_with_extras"),
        (
            [EVENT | label("a"), EVENT | {"body": "hi", "label": "b"}],
            2,
            {"a": 1, "b": 1},
            "reused_ids",
        ),
        ([EVENT | {"id": 7}, label(1.0, "7"), label("1", 7.0)], 1, {"1": 1}, "repeated_labels"),
        ([{"id": "m1", "body": None, "label": ""}, label(True)], 1, {"true": 1}, "late_labels"),
    ],
)
def test_late_labels_and_known_ids(records, answers, learned, counted):
    consumer = new()
    outcome = feed(consumer, *records)
    assert (len(outcome.predictions), classes(consumer), outcome.counts[counted]) == (
        answers,
        learned,
        1,
    )
    assert not outcome.rejects


def test_a_redelivery_gets_the_answer_that_it_had():
    consumer, events = new("adaptive"), tickets(50)
    assert feed(consumer, *events).predictions[1:] == feed(consumer, *events).predictions[1:]


@pytest.mark.parametrize("half_life", [None, 20.0])
def test_a_correction_equals_the_right_label_at_that_time(half_life):
    events = [{"id": e["id"], "age": e["age"], "label": e["label"]} for e in tickets(60)]
    ours, expected = GaussianNB(half_life=half_life), GaussianNB(half_life=half_life)
    feed(Consumer(ours), *events[:9], events[9] | {"label": "wrong"}, *events[10:], label("bug", 9))
    for event in events:
        expected.learn_one({"age": event["age"]}, event["label"], 1e-30 if event["id"] == 9 else 1)
    expected.learn_one({"age": events[9]["age"]}, "bug")
    assert ours.predict_proba_one({"age": 0.5}) == approx(expected.predict_proba_one({"age": 0.5}))


def test_accuracy_is_of_what_was_emitted():
    consumer = new()
    feed(consumer, {"x": "p", "label": "a"}, {"id": 1, "x": "q"}, *[{"x": "q", "label": "b"}] * 9)
    before = consumer.scorecard.summary([])["accuracy"] * 10
    feed(consumer, label("b", 1))
    assert consumer.scorecard.summary([])["accuracy"] * 11 == approx(before)
    feed(consumer, label("a", 1))
    assert consumer.scorecard.summary([])["accuracy"] * 11 == approx(before + 1)


def test_spellings():
    spelled = [1, 1.0, "1", "Spam", "spam ", "ＳＰＡＭ", "01", "1.10", "1.1"]
    consumer, kept = new(), new(keep_case=True)
    outcome = feed(consumer, *[{"x": 1, "label": name} for name in spelled])
    assert classes(consumer) == {"01": 1, "1": 3, "1.1": 1, "1.10": 1, "Spam": 3}
    assert "'spam' is taken as 'Spam'" in outcome.notices[0].text
    feed(kept, *[{"x": 1, "label": name} for name in ("Spam", "spam")])
    assert classes(kept) == {"Spam": 1, "spam": 1}


def test_dotted_paths():
    consumer = new(dialect=Dialect("meta.key", "meta.team"))
    outcome = feed(
        consumer, {"meta": {"key": 5}, "id": "a feature"}, {"meta": {"key": 5, "team": "a"}}
    )
    assert [line["id"] for line in outcome.predictions] == [5] and classes(consumer) == {"a": 1}


def test_old_events_are_forgotten_and_their_labels_rejected():
    consumer = new(remember=3)
    feed(consumer, *[{"id": i, "x": i} for i in range(5)], label("a", 1), label("b", 2))
    assert classes(consumer) == {"b": 1}
    (reject,) = feed(consumer, *[{"id": i, "x": i} for i in range(5, 9)]).rejects
    assert json.loads(reject.record) == label("a", 1) and "found no event" in reject.cause


def test_remembered_events_have_a_cap_in_bytes():
    consumer = new(remember_bytes=80_000)
    feed(
        consumer,
        *[{"id": i, "x": "long " * 200} for i in range(1000)],
        label("a", 0),
        label("b", 999),
    )
    assert classes(consumer) == {"b": 1} and consumer.joiner.log.size <= 80_000


@pytest.mark.parametrize(
    "line, cause",
    [
        (b"hello", "not JSON"),
        (b'{"x": 1', "not JSON"),
        (b"[1, 2]", "not a JSON object"),
        (b'{"x": "caf\xe9"}', "not UTF-8"),
        (b'{"x": "\\ud83d"}', "surrogate"),
        (b'{"x": 1, "label": ["a"]}', "label is a list"),
        (b'{"x": 1, "id": {}}', "id is an object"),
        (b'{"id": 1}', "no features"),
        (b'{"x":' * 40 + b"1" + b"}" * 40, "nested"),
        (b'{"x":' * 100_000 + b"1" + b"}" * 100_000, "nested"),
        (json.dumps(dict.fromkeys(range(10_001), 1)).encode(), "10,000 features"),
    ],
    ids=range(11),
)
def test_an_unusable_record_is_set_aside_whole(line, cause):
    consumer = new()
    outcome = feed(consumer, line, b" ", EVENT | label("a"))
    (reject,) = outcome.rejects
    assert (reject.place, reject.record) == ("record 1", line) and cause in reject.cause
    assert classes(consumer) == {"a": 1}


@pytest.mark.parametrize("bad", [b"1e200", b"1e999", b"Infinity", b'"oops"', b"[1]"])
def test_an_unusable_value_is_missing_and_reported(bad):
    ours, expected = new("adaptive"), new("adaptive")
    outcome = feed(
        ours,
        *tickets(30),
        b'{"age": %s, "channel": "web", "label": "bug"}' % bad,
        *tickets(5, 1, 40),
    )
    assert "record 31: field 'age'" in outcome.notices[0].text
    clean = feed(expected, *tickets(30), {"channel": "web", "label": "bug"}, *tickets(5, 1, 40))
    assert outcome.predictions == clean.predictions


def test_a_label_that_is_an_id_is_named():
    outcome = feed(new("gaussian"), *[{"x": 1, "label": i} for i in range(1100)])
    assert "looks like an id" in outcome.notices[0].text and "looks like an id" in outcome.failure
    assert outcome.done == 1000


def test_a_python_model_keeps_its_labels_and_columns():
    model = GaussianNB().fit([[0.0], [9.0]], [0, 1])
    outcome = feed(Consumer(model), {"0": 8.0, "label": "1"}, {"0": 20.0, "label": 2})
    assert outcome.predictions[0]["prediction"] == "1" and model.class_counts == {0: 1, 1: 2, 2: 1}


@pytest.mark.parametrize(
    "kind, part",
    [(AdaptiveNB, lambda e: e), (MixedNB, lambda e: e), (MultinomialNB, lambda e: e["body"])],
)
def test_the_consumer_predicts_what_the_model_does(kind, part):
    events = [
        {name: e[name] for name in ("body", "age")[: 1 + (kind is not MultinomialNB)]}
        for e in tickets(200)
    ]
    labels = [event["label"] for event in tickets(200)]
    lines = feed(
        new(kind._name), *[x | {"label": y} for x, y in zip(events, labels, strict=True)]
    ).predictions
    assert (
        list(lines[-1]["proba"].values())
        == kind().predict_then_learn(list(map(part, events)), labels)[-1].tolist()
    )


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("xy"), inner),
    max_leaves=4,
)
objects = st.dictionaries(st.sampled_from(["x", "y", "x.y", "0", "id", "label"]), values)
small = st.fixed_dictionaries(
    {"id": st.integers(0, 9)}, optional={"x": values, "label": st.sampled_from("abc")}
)
records = st.lists(
    (objects | small).map(lambda event: json.dumps(event).encode()) | st.binary(max_size=20),
    max_size=25,
)


@thorough
@given(st.sampled_from(MODELS), records, records)
def test_any_input_is_survived_and_a_restored_consumer_goes_on_alike(model, first, second):
    consumer = new(model, remember=5, remember_bytes=2000, explain=2)
    feed(consumer, *first)
    with unsealed(seal(consumer.state()), "the state", ConsumerState) as state:
        segments = consumer.joiner.log.sealed()
        engine = parse_engine(dump_engine(consumer.engine), "the model")
        copy = Consumer.restored(engine, state, lambda n: segments[n].tobytes())
    ours, theirs = feed(consumer, *second), feed(copy, *second)
    assert repr((ours.predictions, ours.rejects, classes(consumer))) == repr(
        (theirs.predictions, theirs.rejects, classes(copy))
    )
    assert all(sum(line["proba"].values()) <= 1 + 1e-9 for line in ours.predictions)


@quick
@given(
    st.lists(st.tuples(st.integers(0, 150), st.sampled_from([None, "a", "b"])), max_size=400),
    st.integers(1, 200),
)
def test_memory_agrees_with_a_list(steps, limit):
    consumer, remembered, labels = new(remember=limit, segment_bytes=300), [], {}
    for serial, (id, name) in enumerate(steps):
        known = [at for at, its in remembered[-limit:] if its == id]
        if name is None:
            feed(consumer, {"id": id, "x": serial})
            remembered.append((serial, id))
        elif known:
            feed(consumer, label(name, id))
            labels[known[-1]] = name
    assert classes(consumer) == {
        name: list(labels.values()).count(name) for name in labels.values()
    }


@quick
@given(st.lists(st.integers(1, 200), max_size=20))
def test_lines_are_the_same_however_they_arrive(sizes):
    data = rest = as_lines(tickets(8)).rstrip()
    chunks = []
    for size in [*sizes, len(data)]:
        chunks, rest = [*chunks, rest[:size] or None], rest[size:]
    found = [
        pair
        for batch in json_lines([*chunks, b""])
        for pair in zip(batch.places, batch.records, strict=True)
    ]
    assert found == list(enumerate(data.split(b"\n"), 1))


def test_labels_reach_a_model_whose_parameters_have_changed():
    model = MixedNB()
    consumer = Consumer(model)
    feed(consumer, EVENT, {"x": 1, "label": "a"})
    model.set_params(alpha=2.0)
    feed(consumer, label("b"), {"x": 2, "label": "a"})
    assert model.class_counts == {"a": 2, "b": 1}


def test_another_thread_gets_its_turn_in_the_midst_of_a_batch():
    model, seen = AdaptiveNB(), set()
    consumer = threading.Thread(
        target=feed, args=[Consumer(model), *[e | {"id": None} for e in tickets(2000)] * 100]
    )
    consumer.start()
    while consumer.is_alive():
        model.predict_one({"age": 1.0})
        seen.add(sum(model.class_counts.values()))
    assert seen - {0, 200_000}


def test_a_delayed_event_that_passes_a_limit_costs_no_other_event():
    wide = [{f"{name}{i}": 1 for i in range(6000)} | {"label": "a"} for name in "xy"]
    outcome = feed(new(delay=1), *wide, {"x1": 1, "label": "a"})
    assert not outcome.rejects and len(outcome.predictions) == 3


def test_a_record_may_hold_line_breaks_and_still_be_journalled(tmp_path):
    journal, records = Journal(tmp_path / "journal"), [b'{\n"x": 1,\n"label": "a"\n}', b"", b"{}"]
    journal.append(feed(new(), *records))
    journal.file.close()
    assert [batch.records for batch in frames(journal.path.read_bytes())] == [records]
