"""Whatever is done to good input, the consumer and its journal answer it or refuse it."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import onlinenb
from onlinenb.storage.files import dump_engine, parse_engine
from onlinenb.stream import Batch, Consumer, Outcome
from onlinenb.stream.durability.journal import Journal, frames
from tests.support import FUZZ, quick, tickets

names = st.sampled_from(["id", "label", "a", "a.b", "b", "", "0"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | names
values = st.recursive(scalars, lambda v: st.lists(v, max_size=3) | st.dictionaries(names, v))
records = st.dictionaries(names, values, max_size=5).map(lambda event: json.dumps(event).encode())
edits = st.lists(
    st.tuples(st.integers(0, 5000), st.integers(0, 4), st.binary(max_size=4)), max_size=3
)


def edited(data, changes):
    for at, length, new in changes:
        at %= len(data) + 1
        data = data[:at] + new + data[at + length :]
    return data


@pytest.mark.parametrize("kind", [onlinenb.AdaptiveNB, onlinenb.GaussianNB, onlinenb.BernoulliNB])
@settings(quick, max_examples=120 * FUZZ)
@given(st.lists(records | st.builds(edited, records, edits), max_size=12))
def test_any_lines_leave_a_model_that_saves_and_answers(kind, lines):
    consumer = Consumer(kind())
    consumer.process(Batch([json.dumps(event).encode() for event in tickets(5)]))
    outcome = consumer.process(Batch(lines))
    assert outcome.done == len(lines) and not outcome.failure
    for line in outcome.predictions:
        assert sum(line["proba"].values()) == pytest.approx(1)
    saved = dump_engine(consumer.engine)
    assert dump_engine(parse_engine(saved, "it")) == saved


@quick
@given(edits)
def test_a_damaged_journal_gives_only_batches_that_were_written(tmp_path_factory, changes):
    path = tmp_path_factory.mktemp("journal") / "journal"
    written = [[json.dumps(event).encode() for event in tickets(3, seed)] for seed in range(10)]
    journal = Journal(path)
    for batch in written:
        journal.append(Outcome(Batch(batch), done=len(batch)))
    journal.file.close()
    found = [f.records for f in frames(edited(path.read_bytes(), changes)) if type(f) is Batch]
    assert found == [batch for batch in written if batch in found]
    assert len(found) >= len(written) - 2 * len(changes)
