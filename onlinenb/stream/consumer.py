"""What happens to each record: decoded, matched, answered and learned, or set aside."""

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.batch.prequential import Prequential
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.event import Event
from cython.cimports.onlinenb.core.reading.reader import NumberRow
from cython.cimports.onlinenb.formats.decoder import Record
from cython.cimports.onlinenb.stream.answering import Answerer
from cython.cimports.onlinenb.stream.joining.entries import GONE
from cython.cimports.onlinenb.stream.joining.joiner import (
    LABEL_WITH_EXTRAS,
    LATE_LABEL,
    REDELIVERY,
    REUSED_ID,
    UNJOINED,
    UPDATE,
    Joiner,
)
from cython.cimports.onlinenb.stream.labels import Labels
from cython.cimports.onlinenb.stream.learner import Learner
from cython.cimports.onlinenb.stream.teaching import Teaching
from cython.cimports.onlinenb.stream.writing import Lines

from onlinenb.core.limits import LimitError
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import TOO_DEEP, Batch, InputError, Reject, Tick
from onlinenb.formats.json.envelopes import envelope_of
from onlinenb.stream.joining.joiner import flattened
from onlinenb.stream.joining.patience import Patience
from onlinenb.stream.labels import LabelIsIdError, needs_case
from onlinenb.stream.outcome import Options, Outcome
from onlinenb.stream.state import ConsumerState

TURN = cython.declare(Int, 64)  # records, after which other threads may use the model
FEW = cython.declare(Int, 8)  # rows that are not worth a block


@cython.final
@cython.cclass
class Consumer(Teaching):
    """Predicts and learns with a model. The same records always lead to the same state."""

    model: Any
    delayed: Any
    answers: cython.bint
    knows_answers: cython.bint
    events: Int  # in the batch at hand
    unlabelled: Int
    lines: Lines
    block: Prequential

    def __init__(self, model: Any, options: Options | None = None, scorecard: Any = None) -> None:
        self.model, self.scorecard, self.options = model, scorecard, options or Options()
        self.labels = Labels(needs_case(self.engine))
        self.learner = Learner(self.engine, self.labels)
        self.joiner = Joiner(self.engine.settings, self.options)
        self.delayed, self.knows_answers, self.patience = deque(), True, Patience()
        self.configure(self.options)
        self.labels.collect, self.layout = self.collect_labels, self.engine.classes.layout

    @property
    def engine(self) -> Engine:
        """A public model makes a new one when its parameters change, and when it is `fit`."""
        return self.model if isinstance(self.model, Engine) else self.model._started()

    def configure(self, options: Options) -> None:
        self.options = options
        self.joiner.configure(options)
        self.answerer = Answerer(
            self.learner if self.answerer is None else self.answerer.predictor, options
        )
        self.learns, self.answers, self.delay = options.learn, options.answer, options.delay
        self.assumes = options.assume is not None

    def write_json(self) -> None:
        """From now on outcomes have `json` in place of `predictions`, which is quicker."""
        self.lines = Lines()

    def predict_with(self, view: Engine) -> None:
        """Answer from a model that knows more than ours, and teach it what ours is taught."""
        is_ours = view is self.learner.engine
        self.answerer.predictor = self.learner if is_ours else Learner(view, self.labels)

    @cython.cfunc
    def hold(self) -> None:
        """Take the model's lock."""
        while True:
            engine: Engine = self.engine
            if engine is not self.learner.engine:
                self.learner = self.answerer.predictor = Learner(engine, self.labels)
            engine.acquire()
            if self.model is engine or self.model._engine is engine:
                break
            engine.busy = False
        if self.answerer.predictor is not self.learner:
            self.answerer.predictor.engine.acquire()

    @cython.cfunc
    def release(self) -> None:
        self.answerer.predictor.engine.busy = False
        self.learner.engine.make_way()

    def process(self, batch: Batch) -> Outcome:
        outcome = self.outcome = Outcome(batch, began=time.perf_counter())
        self.events = self.labelled = 0
        records: list[Any] = batch.records
        if self.scorecard is not None:
            self.scorecard.use(self.labels.names)
        for notice in batch.notices:
            if self.options.strict and notice.kind == "value":
                records, outcome.failure = records[: notice.record], notice.text
                break
            outcome.notices.append(notice)
        self.joiner.decoder.foresee(records)
        for start in range(0, len(records), TURN):
            self.hold()
            try:
                outcome.done = self.handle_some(records, start, min(start + TURN, len(records)))
            finally:
                self.release()
            if self.learns:
                self.tell_of_losses()
            if outcome.done < min(start + TURN, len(records)):
                break
        if self.lines is not None:
            outcome.json = self.lines.take()
        outcome.classes = self.answerer.predictor.engine.classes.shown
        outcome.label = self.learner.engine.settings.label
        outcome.notices += self.labels.notices
        self.labels.notices = []
        outcome.counts.update(events=self.events, labels=self.labelled)
        return outcome

    @cython.cfunc
    def tell_of_losses(self) -> None:
        for kind, count, text in self.learner.engine.schema.losses.take_news():
            self.outcome.counts[f"pruned_{kind}"] += count
            self.notice("pruning", text)

    @cython.cfunc
    def handle_some(self, records: list[Any], start: Int, end: Int) -> Int:
        if type(records[start]) is tuple and end - start >= FEW:
            start += self.handle_block(records, start, end)
        for i in range(start, end):
            self.at, record = i, records[i]
            try:
                if type(record) is bytes:
                    self.handle(self.joiner.decoder.decode_at(records, i))
                elif type(record) is tuple:
                    self.answerer.source = record
                    self.answer_and_learn(record[0], record[1], record[2])
                elif type(record) is Tick:
                    self.patience.tick(record.time, self.joiner.log.next, self.options.seconds)
                elif type(record) is Reject:
                    raise InputError(record.cause)
                else:
                    self.handle(self.joiner.decoder.decode(record))
            except (InputError, LimitError, LabelIsIdError, RecursionError) as error:
                self.answerer.predictor.reader.problems.clear()
                cause = TOO_DEEP if isinstance(error, RecursionError) else str(error)
                if self.options.strict or isinstance(error, LabelIsIdError):
                    self.outcome.failure = f"{self.outcome.batch.place(i)}: {cause}"
                    return i
                self.outcome.reject(self.outcome.batch, i, cause)
            if self.assumes:
                self.assume()
            if self.joiner.any_waiting:
                self.expire(self.joiner.log.limit)
        return end

    @cython.cfunc
    def handle_block(self, records: list[Any], start: Int, end: Int) -> Int:
        """The first of these rows, for as long as they suit `Prequential`. Gives how many."""
        learner, answerer, first = self.learner, self.answerer, records[start][2]
        if type(first) is not NumberRow or self.delay or answerer.explained or not self.learns:
            return 0
        if self.block is None or self.block.engine is not learner.engine:
            self.block = Prequential(learner.engine)
        block = self.block
        if not block.begin(cython.cast(NumberRow, first).names):
            return 0
        for record in records[start:end]:
            if type(record) is not tuple or type(record[2]) is not NumberRow:
                break
            row: NumberRow = record[2]
            number = self.labels.spellings.get(record[1])
            if number is None or row.names is not block.names:
                break
            if not block.add(row.values, learner.find(number)):
                break
        if block.size < FEW:
            return 0
        block.run()
        for i in range(block.size):
            self.at, answerer.source = start + i, records[start + i]
            label: Int = self.labels.number(answerer.source[1])
            answerer.adopt(block.scores_of(i))
            self.emit(answerer.source[0], label, learner.reader.event, True)
            self.score(label, -1, False)
            self.labels.arrive(label, -1)
        return block.size

    @cython.cfunc
    def handle(self, record: Record | None) -> None:
        if record is None:
            return
        if not record.has_features and (record.id is None or not record.speaks_of_label):
            what = "an id to forget" if record.forgets else "an id with a label"
            raise InputError(f"it has no features, and it is not {what}")
        self.answerer.source = record.raw
        if (
            record.id is None
            and record.label is None
            and type(record.features) is dict
            and (envelope := envelope_of(record.features))
        ):
            self.notice("envelope", f"this looks like an envelope; give --envelope {envelope}")
        joiner = self.joiner
        kind = joiner.match(record, self.answerer.answer) if self.learns else UNJOINED
        if kind == REDELIVERY:
            self.answer_again(record)
        elif kind == UPDATE:
            self.update(record)
        elif kind in (LATE_LABEL, LABEL_WITH_EXTRAS):
            self.late_label(record)
        elif not record.has_features:
            if self.outcome.batch.origins is not None:
                raise InputError("it has no features to predict from")
            self.notice("late label", "a late label is not scored here; `replay` scores those")
        elif kind == UNJOINED:
            self.answer_and_learn(record.id, record.label, record.features)
        else:
            self.remember(record, self.answer_and_learn(record.id, record.label, record.features))
        if kind == LABEL_WITH_EXTRAS:
            self.outcome.counts["labels_with_extras"] += 1
            if joiner.is_doubtful:
                self.notice(
                    "reused id", f"taken as a late label for {joiner.key!r:.60}; is --id right?"
                )
        elif kind == REUSED_ID:
            self.outcome.counts["reused_ids"] += 1
            self.notice(
                "reused id", f"another event takes over the id {joiner.key!r:.60}; is --id right?"
            )

    @cython.cfunc
    def answer_and_learn(self, id: Any, label: Any, features: Any) -> Int:
        """A new event. Nothing changes until it has been read. Gives its label's number, or -1."""
        predictor = self.answerer.predictor
        learns_now: cython.bint = label is not None and self.learns and not self.delay
        event = predictor.reader.read(features, label is not None and self.learns)
        if predictor.reader.problems:
            self.report(predictor.reader.problems)
        if predictor.reader.knows_nothing and not predictor.engine.empty:
            self.outcome.counts["unknown_events"] += 1
            names = ", ".join([repr(name) for name in list(flattened(features))[:10]])
            self.notice("field", f"the model knows no value of the fields {names}")
        number: Int = -1 if label is None else self.number_if_room(label, None)
        learns_now = learns_now and number >= 0
        if self.knows_answers:
            self.answerer.predict(event, self.learns, learns_now)
        else:
            self.answerer.pass_over()
        self.emit(id, number, event, True)
        if number >= 0:
            self.score(number, -1, False)
        elif label is None and self.unlabelled < 100:
            self.unlabelled += 1
            self.outcome.fields += list(features)[:50]
        if learns_now:
            self.learn(event, features, number, -1, 0.0)
        elif self.delay:
            given = self.labels.given[number] if number >= 0 else None
            self.delayed.append((features, given, self.outcome.batch, self.at))
            if len(self.delayed) > self.delay:
                self.learn_delayed()
        elif number >= 0:
            self.labels.arrive(number, -1)
        return number

    @cython.cfunc
    def remember(self, record: Record, label: Int) -> None:
        joiner, clock = self.joiner, self.learner.engine.classes.events
        serial = joiner.remember(record, self.answerer.answer, label, clock)
        joiner.log.slot(serial).scored = label >= 0 and self.scorecard is not None
        early = joiner.early_label()
        if early is not None:
            label = self.number_if_room(early.given, early)
            if label >= 0:
                self.join(serial, label)

    @cython.cfunc
    def answer_again(self, record: Record) -> None:
        """A redelivery gets the answer that it had, if it had one."""
        event = self.answerer.predictor.read_quietly(record.features, False)
        number: Int = -1 if record.label is None else self.number_if_room(record.label, None)
        self.labels.mask(self.answerer.answer, self.joiner.serial)
        had_no_answer = self.answerer.answer.size <= 0
        if had_no_answer:
            self.answerer.predict(event, False, False)
        self.emit(record.id, number, event, had_no_answer)
        self.outcome.counts["redeliveries"] += 1
        if number >= 0:
            self.join(self.joiner.serial, number)

    @cython.cfunc
    def update(self, record: Record) -> None:
        """The event takes the place of what it was. It is answered afresh, but stays on the
        scorecard with its first answer. A label that came apart from it stays with it."""
        joiner, serial, answer = self.joiner, self.joiner.serial, self.answerer.answer
        event = self.answerer.predictor.reader.read(record.features, False)
        self.report(self.answerer.predictor.reader.problems)
        label: Int = -1 if record.label is None else self.number_if_room(record.label, None)
        self.answerer.predict(event, False, False)
        self.emit(record.id, label, event, True)
        self.outcome.counts["updates"] += 1
        old: Int = joiner.log.slot(serial).label
        self.take_back(serial)
        label = old if record.label is None and not joiner.was_labelled else label
        joiner.log.relabel(serial, GONE, 0.0)
        serial = joiner.remember(record, answer, -1, 0.0)
        if label >= 0:
            self.join(serial, label)
            self.outcome.counts["late_labels"] -= 1
            self.labelled -= label == old

    @cython.cfunc
    def emit(self, id: Any, label: Int, event: Event, is_fresh: cython.bint) -> None:
        self.events += 1
        if not self.answers:
            return
        if self.lines is None:
            outcome = self.outcome
            outcome.predictions.append(self.answerer.line(id, label, event, is_fresh))
            if outcome.batch.origins is not None:
                outcome.answered.append(self.at)
        else:
            self.lines.add(self.answerer, id, label, event, is_fresh)

    @cython.cfunc
    def learn_delayed(self) -> None:
        """If it passes a limit by now, the fault is its own, not that of the record at hand."""
        features, label, batch, at = self.delayed.popleft()
        if label is not None:
            try:
                event = self.answerer.predictor.read_quietly(features, True)
                self.learn(event, features, self.labels.known_number(label), -1, 0.0)
            except LimitError as error:
                if self.options.strict:
                    self.outcome.failure = self.outcome.failure or f"{batch.place(at)}: {error}"
                else:
                    self.outcome.reject(
                        batch, at, f"it was answered, but cannot be learned: {error}"
                    )

    @cython.cfunc
    def expire(self, limit: Int) -> None:
        rejects = self.joiner.expire(limit)
        if rejects:
            self.outcome.rejects += rejects
            self.outcome.counts["unmatched_labels"] += len(rejects)

    @cython.cfunc
    def report(self, problems: list[tuple[str, str]]) -> None:
        for kind, text in problems:
            if self.options.strict and kind in ("value", "limit"):
                raise InputError(text)
            self.notice(kind, text)
        problems.clear()

    def finish(self) -> Outcome:
        """The stream is over for good: learn the delayed labels, and give up on waiting ones."""
        outcome = self.outcome = Outcome(Batch([]))
        self.hold()
        try:
            while self.delayed:
                self.learn_delayed()
        finally:
            self.release()
        self.expire(-1)
        return outcome

    def replay(self, batch: Batch, knows_answers: bool = True) -> None:
        """Take in records that were answered before a restart."""
        options, scorecard = self.options, self.scorecard
        self.options = options.silenced()
        self.scorecard, self.answers, self.knows_answers = None, False, knows_answers
        try:
            self.process(batch)
        finally:
            self.options, self.scorecard, self.answers = options, scorecard, options.answer
            self.knows_answers, self.unlabelled = True, 0

    def wants_tick(self, now: float) -> bool:
        seconds = self.options.seconds
        return bool(seconds and self.patience.wants_tick(now, self.joiner.log.next, seconds))

    def rename(self, names: dict[str, str | None]) -> None:
        """The model's classes with these folded labels have been renamed, or with None dropped."""
        labels, log = self.labels, self.joiner.log
        self.joiner.waiting.rename(lambda label: names.get(labels.key_of(as_text(label)), label))
        moves = labels.rename(names)
        log.move_labels(moves)
        labels.release(list(moves), log.next)

    def handed_to(self, engine: Engine) -> Consumer:
        """A consumer with all our events, whose model has learned none of them."""
        self.joiner.log.disown()
        segments = self.joiner.log.sealed()
        return Consumer.restored(engine, self.state(), segments.__getitem__)  # type: ignore[no-any-return]

    def state(self) -> ConsumerState:
        joiner = self.joiner
        labels, waiting = self.labels.state(), joiner.waiting.state()
        patience = self.patience.done, self.patience.due, list(self.patience.marks)
        memory = joiner.log.state()
        return ConsumerState(self.options, joiner.dialects(), labels, memory, waiting, patience)

    @staticmethod
    def restored(engine: Engine, state: ConsumerState, load_segment: Callable[[str], Any]) -> Any:
        """The consumer as it was, old options included, ready to replay its log."""
        consumer: Consumer = Consumer(engine, state.options)
        consumer.labels = Labels(needs_case(engine))
        consumer.labels.restore(state.labels)
        consumer.patience.done, consumer.patience.due, marks = state.patience
        consumer.patience.marks.extend(marks)
        consumer.labels.collect = consumer.collect_labels
        consumer.joiner.restore(state, load_segment, consumer.labels.given)
        consumer.learner = consumer.answerer.predictor = Learner(engine, consumer.labels)
        return consumer
