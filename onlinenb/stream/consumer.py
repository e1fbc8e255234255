"""What happens to each record: predicted, learned, joined to its event, or set aside."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import cython
import msgspec
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.explain import explain
from cython.cimports.onlinenb.formats.events import Parser
from cython.cimports.onlinenb.stream.labels import Labels, Learner
from cython.cimports.onlinenb.stream.memory import Memory
from cython.cimports.onlinenb.stream.scorecard import Answer, Scorecard

from onlinenb.core.limits import LimitError
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import Batch, InputError, Notice, Reject
from onlinenb.formats.events import TOO_DEEP, Dialect, encode_event, flattened
from onlinenb.stream.evidence import against_runner_up
from onlinenb.stream.labels import LabelIsIdError, needs_case
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.waiting import Early, Waiting


@cython.final
@cython.cclass
class Consumer:
    """Predicts and learns with a model. The same records always lead to the same state."""

    engine = cython.declare(Engine, visibility="readonly")
    labels = cython.declare(Labels, visibility="readonly")
    memory = cython.declare(Memory, visibility="readonly")
    waiting = cython.declare(object, visibility="readonly")
    options = cython.declare(object, visibility="readonly")
    scorecard = cython.declare(Scorecard, visibility="public")
    own: Learner
    predictor: Learner
    parsers: list[Parser]  # remembered records keep the dialect that they came in
    parser: Parser
    dialect: Int
    answer: Answer
    delayed: Any
    delay: Int
    min_confidence: float
    explained: Int
    learns: cython.bint
    strict: cython.bint
    answers: cython.bint
    silent: cython.bint
    any_waiting: cython.bint
    # Of the batch at hand.
    outcome: Any
    predictions: list[Any]
    keys: Any
    problems: list[Any]
    at: Int
    events: Int
    labelled: Int
    unlabelled: Int

    def __init__(self, model: Any, options: Options | None = None, scorecard: Any = None) -> None:
        self.engine = model if isinstance(model, Engine) else model._started()
        self.labels = Labels(needs_case(self.engine))
        self.own = self.predictor = Learner(self.engine, self.labels)
        self.memory, self.waiting, self.delayed = Memory(0, 0, 0), Waiting(), deque()
        self.scorecard, self.answer = scorecard, Answer()
        self.parsers, self.problems = [], []
        self.configure(options or Options())

    def configure(self, options: Options) -> None:
        self.options = options
        self.parser = self.parser_for(options.dialect)
        self.dialect = self.parsers.index(self.parser)
        self.memory.bound(options.remember, options.remember_bytes, options.segment_bytes)
        self.delay, self.learns, self.strict = options.delay, options.learn, options.strict
        self.min_confidence, self.explained = options.min_confidence, options.explain
        self.answers = options.answer

    def parser_for(self, dialect: Dialect) -> Parser:
        for parser in self.parsers:
            if parser.dialect == dialect:
                return parser
        self.parsers.append(Parser(dialect, self.engine.settings))
        return self.parsers[-1]

    def predict_with(self, view: Engine) -> None:
        """Answer from a model that knows more than ours, and teach it what ours is taught."""
        self.predictor = self.own if view is self.engine else Learner(view, self.labels)

    def process(self, batch: Batch) -> Outcome:
        outcome = self.outcome = Outcome(batch, began=time.perf_counter())
        self.predictions, self.keys = outcome.predictions, batch.keys
        self.events = self.labelled = 0
        self.any_waiting = bool(self.waiting.labels)
        records: list[Any] = batch.records
        for notice in batch.notices:
            if self.strict and notice.kind == "value":
                records, outcome.failure = records[: notice.record], notice.text
                break
            outcome.notices.append(notice)
        with self.engine:
            numbered = self.engine.schema.numbered
            for engine in (self.engine, self.predictor.engine):
                engine.reader.problems = self.problems
                engine.schema.numbered |= isinstance(engine.columns, int)
            try:
                outcome.done = self.handle_all(records)
            finally:
                self.engine.reader.problems, self.engine.schema.numbered = None, numbered
        outcome.notices += self.labels.notices
        self.labels.notices = []
        outcome.counts.update(events=self.events, labels=self.labelled)
        return outcome

    @cython.cfunc
    def handle_all(self, records: list[Any]) -> Int:
        for i in range(len(records)):
            self.at, record = i, records[i]
            try:
                if type(record) is tuple:
                    self.event(record[0], record[1], record[2], None, None)
                elif type(record) is Reject:
                    raise InputError(record.cause)
                else:
                    self.handle(record)
            except (InputError, LimitError, LabelIsIdError, RecursionError) as error:
                self.problems.clear()
                cause = TOO_DEEP if isinstance(error, RecursionError) else str(error)
                if self.strict or isinstance(error, LabelIsIdError):
                    self.outcome.failure = f"{self.outcome.batch.place(i)}: {cause}"
                    return i
                self.reject(record, cause)
            if self.any_waiting:
                self.expire(self.memory.limit)
        return len(records)

    @cython.cfunc
    def reject(self, record: Any, cause: str) -> None:
        if type(record) is not Reject:
            raw = record if type(record) is bytes else printable(record)
            record = Reject(self.outcome.batch.place(self.at), cause, raw)
        record.key = self.keys[self.at] if self.keys else None
        self.outcome.rejects.append(record)

    @cython.cfunc
    def expire(self, limit: Int) -> None:
        size_limit = self.memory.size_limit // 2
        for reject in self.waiting.expire(self.memory.next, limit, size_limit):
            self.outcome.rejects.append(reject)
            self.outcome.counts["unmatched_labels"] += 1
        self.any_waiting = bool(self.waiting.labels)

    @cython.cfunc
    def handle(self, record: Any) -> None:
        if type(record) is not bytes:
            record = (
                record.encode(errors="replace") if type(record) is str else encode_event(record)
            )
        raw: bytes = record
        if len(raw) == 0 or (raw[0] != 123 and raw.isspace()):
            return
        parser = self.parser
        features = parser.parse(raw)
        id, label = parser.id, parser.label
        if not parser.has_features and (id is None or label is None):
            raise InputError("it has no features, and it is not an id with a label")
        if id is None or not (self.learns and (self.memory.limit or not parser.has_features)):
            if parser.has_features:
                self.event(id, label, features, None, None)
            else:
                self.notice("late label", "a late label is not scored here; `replay` scores those")
            return
        key: str = id.strip() if type(id) is str else str(id) if type(id) is int else as_text(id)
        serial = self.memory.find(key)
        if not parser.has_features:
            self.late_label(key, serial, label, raw)
        elif serial < 0:
            self.event(id, label, features, key, raw)
        else:
            self.seen_before(id, label, features, key, raw, serial)

    @cython.cfunc
    def event(self, id: Any, label: Any, features: Any, key: Any, raw: Any) -> None:
        """A new event. Nothing changes until it has been read without an error."""
        learns_now: cython.bint = label is not None and self.learns and not self.delay
        self.predictor.engine.reader.read(features, learns_now)
        if self.problems:
            self.report_problems()
        if not (self.learns or self.engine.schema.size or self.engine.empty):
            names = ", ".join([repr(name) for name in list(features)[:10]])
            self.notice("field", f"the model knows no value of the fields {names}")
        number: Int = -1 if label is None else self.labels.number(label)
        self.predict()
        self.emit(id, number, True)
        if number >= 0:
            self.score(number, -1)
        elif self.unlabelled < 100:
            self.unlabelled += 1
            self.outcome.fields += list(features)[:50]
        if learns_now:
            self.learn(features, number, -1, 0.0)
        elif self.delay:
            self.delayed.append((features, number))
            if len(self.delayed) > self.delay:
                self.learn_delayed()
        elif number >= 0:
            self.labels.arrive(number, -1)
        if key is not None:
            clock = self.engine.classes.events
            serial = self.memory.add(key, raw, self.dialect, self.answer, number, clock)
            self.memory.slot(serial).scored = number >= 0 and self.scorecard is not None
            if self.any_waiting and (early := self.waiting.take(key)) is not None:
                self.join(serial, early.label)

    @cython.cfunc
    def seen_before(
        self, id: Any, label: Any, features: Any, key: str, raw: bytes, serial: Int
    ) -> None:
        counts = self.outcome.counts
        ours, theirs = flattened(features), flattened(self.recall(serial))
        if ours == theirs:
            self.predictor.engine.reader.read(features, False)
            self.problems.clear()
            number: Int = -1 if label is None else self.labels.number(label)
            had_no_answer = self.answer.size <= 0
            if had_no_answer:
                self.predict()
            self.emit(id, number, had_no_answer)
            counts["redeliveries"] += 1
            if number >= 0:
                self.join(serial, number)
        elif label is not None and 2 * len(theirs.keys() - ours.keys()) >= len(theirs) > 0:
            self.late_label(key, serial, label, raw)
            counts["labels_with_extras"] += 1
            if len(ours) >= max(len(theirs), 2):
                self.notice("reused id", f"taken as a late label for {key!r:.60}; is --id right?")
        else:
            self.event(id, label, features, key, raw)
            counts["reused_ids"] += 1
            self.notice("reused id", f"another event takes over the id {key!r:.60}; is --id right?")

    @cython.cfunc
    def late_label(self, key: str, serial: Int, label: Any, raw: bytes) -> None:
        if self.keys is not None and self.keys[self.at] is None and self.options.dialect.keyed:
            raise InputError("a late label needs its event's key, to reach the same partition")
        number = self.labels.number(label)
        if serial >= 0:
            self.join(serial, number)
        else:
            place = self.outcome.batch.place(self.at)
            self.waiting.put(key, Early(number, self.memory.next, place, raw))
            self.any_waiting = True

    @cython.cfunc
    def join(self, serial: Int, label: Int) -> None:
        """Give a remembered event this label."""
        slot = self.memory.slot(serial)
        old: Int = slot.label
        if label == old:
            self.outcome.counts["repeated_labels"] += 1
            return
        features = self.recall(serial)
        self.predictor.engine.reader.read(features, True)
        self.problems.clear()
        self.outcome.counts["late_labels" if old < 0 else "corrections"] += 1
        if old < 0 or slot.scored:
            self.score(label, old)
            slot.scored = self.scorecard is not None
        self.learn(features, label, old, self.engine.classes.events - slot.clock)
        self.memory.relabel(serial, label, self.engine.classes.events)

    @cython.cfunc
    def recall(self, serial: Int) -> Any:
        raw, dialect = self.memory.recall(serial, self.answer)
        parser: Parser = self.parsers[dialect]
        return parser.parse(raw)

    @cython.cfunc
    def predict(self) -> None:
        """Fill `answer` for the event that was read."""
        answer, predictor, engine = self.answer, self.predictor, self.predictor.engine
        answer.majority, answer.previous = self.labels.majority, self.labels.previous
        answer.size, answer.top, answer.choice = -self.silent, -1, -1
        winner = -1 if self.silent else engine.predict()
        if winner >= 0:
            predictor.follow()
            answer.size, answer.top = len(self.labels.names), predictor.numbers[winner]
            for k in range(answer.size):
                answer.proba[k] = -1.0
            for k in range(engine.classes.visible):
                number = predictor.numbers[k]  # the classes 1 and "1" of a Python model share one
                answer.proba[number] = max(answer.proba[number], 0.0) + engine.proba[k]
            answer.choice = answer.top if engine.proba[winner] >= self.min_confidence else -1

    @cython.cfunc
    def emit(self, id: Any, label: Int, is_fresh: cython.bint) -> None:
        self.events += 1
        if not self.answers:
            return
        answer, predictor, names = self.answer, self.predictor, self.labels.names
        proba = {}
        for k in range(len(predictor.names) if is_fresh and answer.size > 0 else 0):
            proba[predictor.names[k]] = answer.proba[predictor.numbers[k]]
        if not is_fresh:
            predictor.follow()
            given = [(names[k], answer.proba[k]) for k in range(answer.size)]
            proba = {name: p for name, p in sorted(given) if p >= 0}
        choice = names[answer.choice] if answer.choice >= 0 else None
        line = {"id": id, "prediction": choice, "proba": proba}
        if label >= 0:
            line["label"] = names[label]
        if self.explained:
            parts = {name: list(part.values()) for name, part in explain(predictor.engine).items()}
            top = names[answer.top] if answer.top >= 0 else ""
            line["explain"] = against_runner_up(parts, predictor.names, proba, top, self.explained)
        self.predictions.append(line)
        if self.keys is not None:
            self.outcome.keys.append(self.keys[self.at])

    @cython.cfunc
    def score(self, label: Int, old: Int) -> None:
        self.labelled += 1
        if self.scorecard is not None and self.answer.size >= 0:
            if old >= 0:
                self.scorecard.add(self.answer, old, -1.0, False)
            self.scorecard.add(self.answer, label, 1.0, old < 0)

    @cython.cfunc
    def learn(self, features: Any, label: Int, old: Int, age: float) -> None:
        """The predictor has read the event already."""
        if self.predictor is not self.own:
            self.engine.reader.read(features, True)
            self.problems.clear()
            teach(self.predictor, label, old, age)
        teach(self.own, label, old, age)
        self.labels.arrive(label, old)

    @cython.cfunc
    def learn_delayed(self) -> None:
        features, label = self.delayed.popleft()
        if label >= 0:
            self.predictor.engine.reader.read(features, True)
            self.problems.clear()
            self.learn(features, label, -1, 0.0)

    @cython.cfunc
    def report_problems(self) -> None:
        for kind, text in self.problems:
            if self.strict and kind == "value":
                raise InputError(text)
            self.notice(kind, text)
        self.problems.clear()

    @cython.cfunc
    def notice(self, kind: str, text: str) -> None:
        self.outcome.notices.append(Notice(kind, f"{self.outcome.batch.place(self.at)}: {text}"))

    def finish(self) -> Outcome:
        """The stream is over for good: learn the delayed labels, and give up on waiting ones."""
        outcome = self.outcome = Outcome(Batch([]))
        with self.engine:
            self.engine.reader.problems = self.problems
            try:
                while self.delayed:
                    self.learn_delayed()
            finally:
                self.engine.reader.problems = None
        self.expire(-1)
        return outcome

    def replay(self, batch: Batch, knows_answers: bool = True) -> None:
        """Take in records that were answered before a restart."""
        scorecard, self.scorecard, self.silent = self.scorecard, None, not knows_answers
        self.answers = self.strict = False
        try:
            self.process(batch)
        finally:
            self.scorecard, self.silent, self.unlabelled = scorecard, False, 0
            self.configure(self.options)

    def state(self) -> dict[str, Any]:
        """All but the model and the memory's sealed segments."""
        return {
            "options": self.options,
            "dialects": [parser.dialect for parser in self.parsers],
            "labels": self.labels.state(),
            "memory": self.memory.state(),
            "waiting": self.waiting.state(),
        }

    def restore(self, state: dict[str, Any], load_segment: Callable[[int], Any]) -> None:
        self.labels = Labels(needs_case(self.engine))
        self.labels.restore(state["labels"])
        self.own = self.predictor = Learner(self.engine, self.labels)
        self.parsers = []
        for dialect in msgspec.convert(state["dialects"], list[Dialect]):
            self.parser_for(dialect)
        self.configure(msgspec.convert(state["options"], Options))
        count = len(self.labels.names)
        self.memory.restore(state["memory"], load_segment, count, len(self.parsers))
        self.waiting.restore(state["waiting"], count)


@cython.cfunc
def teach(learner: Learner, label: Int, old: Int, age: float) -> None:
    c = learner.class_of(label)
    if old >= 0:
        learner.engine.unlearn(learner.class_of(old), 1.0, age)
    learner.engine.learn(c, 1.0)


@cython.cfunc
def printable(record: Any) -> bytes:
    try:
        return encode_event(record)
    except InputError:
        return repr(record).encode(errors="replace")
