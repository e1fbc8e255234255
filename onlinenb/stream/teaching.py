"""What labels do: they are learned, corrected, assumed and taken back."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.stream.joining.entries import GONE, INHERITED

from onlinenb.core.event import Event
from onlinenb.core.limits import LimitError
from onlinenb.core.spelling import as_text
from onlinenb.formats.batch import InputError, Reject
from onlinenb.formats.decoder import Record
from onlinenb.stream.answering import Answerer
from onlinenb.stream.joining.joiner import Joiner
from onlinenb.stream.joining.patience import Patience
from onlinenb.stream.labels import Labels
from onlinenb.stream.learner import Learner


class Teaching:
    """The half of a `Consumer` that deals in labels. `at` is the record at hand in `outcome`."""

    options: Any
    labels: Labels
    joiner: Joiner
    scorecard: Any
    patience: Patience
    learner: Learner
    answerer: Answerer
    learns: bool
    assumes: bool
    delay: int
    layout: int  # of the model's classes, when the labels were last collected
    outcome: Any
    at: int
    labelled: int

    def notice(self, kind: str, text: str) -> None:
        self.outcome.notice(self.at, kind, text)

    def reply(self, id: Any, status: str) -> None:
        if self.outcome.batch.origins is not None:
            self.outcome.statuses.append((self.at, id, status))

    def collect_labels(self) -> None:
        """Let go of the labels whose classes have made way, or that never had one."""
        own, view = self.learner.engine.classes, self.answerer.predictor.engine.classes
        self.layout = own.layout
        self.joiner.log.unlabel(self.labels.other_than(own.labels))
        unused = self.labels.other_than(own.labels + view.labels)
        if not self.learns:  # a test's commoner labels stay, though the model lacks them
            unused = [
                k for k in unused if self.labels.counts.data[cython.cast(Int, k)] < 2
            ] or unused
        if unused and self.scorecard is not None:
            self.scorecard.forget(unused)
        self.labels.release(unused, self.joiner.log.next)

    def number_to_learn(self, label: Any) -> Int:
        number: Int = self.labels.number(label)
        if self.learns and not self.delay and self.learner.find(number) < 0:
            self.learner.engine.check_room([self.learner.spelling(number)])
        return number

    def number_if_room(self, label: Any, early: Any) -> Int:
        """Or -1, with the label's record set aside. An event is answered all the same."""
        try:
            return self.number_to_learn(label)
        except LimitError as error:
            if self.options.strict:
                raise
            if early is None:
                cause = f"it was answered, but cannot be learned: {error}"
                self.outcome.reject(self.outcome.batch, self.at, cause)
            else:
                self.outcome.rejects.append(Reject(early.place, str(error), early.record))
            return -1

    def late_label(self, record: Record) -> None:
        batch, joiner = self.outcome.batch, self.joiner
        if batch.origins and self.options.dialect.keyed and batch.origins[self.at].key is None:
            raise InputError("a late label needs its event's key, to reach the same partition")
        if record.label is None or record.forgets:
            self.withdraw(record)
        elif joiner.serial >= 0:
            self.reply(record.id, self.join(joiner.serial, self.number_to_learn(record.label)))
        else:
            self.labels.key_of(as_text(record.label))  # which may refuse it
            joiner.keep_waiting(record, batch.place(self.at))
            self.outcome.counts["early_labels"] += 1
            self.reply(record.id, "waiting")

    def join(self, serial: Int, label: Int) -> str:
        """Give a remembered event this label. Gives what that was."""
        log, classes = self.joiner.log, self.learner.engine.classes
        slot = log.slot(serial)
        old: Int = slot.label
        if label == old:
            self.outcome.counts["repeated_labels"] += 1
            return "repeated"
        features = self.joiner.recall(serial, self.answerer.answer)
        self.labels.mask(self.answerer.answer, serial)
        event = self.answerer.predictor.read_quietly(features, True)
        self.outcome.counts["late_labels" if old < 0 else "corrections"] += 1
        if old < 0 or slot.scored:
            self.score(label, old, True)
            slot.scored = self.scorecard is not None
        learned: Int = -1 if slot.clock == INHERITED else old
        self.learn(event, features, label, learned, classes.events - slot.clock)
        if serial >= log.first:
            log.relabel(serial, label, classes.events)
        return "learned" if old < 0 else "corrected"

    def take_back(self, serial: Int) -> None:
        """A remembered event's label, if it has one. Leaves what was said of it in the answer."""
        answer, slot = self.answerer.answer, self.joiner.log.slot(serial)
        features = self.joiner.recall(serial, answer)
        self.labels.mask(answer, serial)
        if slot.label < 0:
            return
        if slot.scored and self.scorecard is not None and answer.size >= 0:
            self.scorecard.add(answer, slot.label, -1.0, False, True)
        if slot.clock != INHERITED:
            age = self.learner.engine.classes.events - slot.clock
            if self.answerer.predictor is not self.learner:
                self.answerer.predictor.unteach(features, slot.label, age)
            self.learner.unteach(features, slot.label, age)
        self.labels.leave(slot.label)
        slot.scored = False
        self.joiner.log.relabel(serial, -1, INHERITED if slot.clock == INHERITED else 0.0)

    def withdraw(self, record: Record) -> None:
        """Retract a label or, if the record `forgets`, erase every event that has had its id."""
        joiner, log = self.joiner, self.joiner.log
        is_known = joiner.early_label() is not None or joiner.serial >= 0
        serial = joiner.serial
        while serial >= 0:
            if log.slot(serial).label != GONE:
                self.take_back(serial)
                if record.forgets and serial >= log.first and log.slot(serial).clock == INHERITED:
                    features = joiner.recall(serial, self.answerer.answer)
                    if self.answerer.predictor is not self.learner:
                        self.answerer.predictor.erase_traces(features)
                    self.learner.erase_traces(features)
            if record.forgets:
                log.erase(serial)
            serial = log.find(joiner.key) if record.forgets else -1
        done = "forgotten" if record.forgets else "retracted"
        self.reply(record.id, done if is_known else "unknown")
        self.outcome.counts[f"{done}_events" if is_known else "unknown_ids"] += 1
        if not is_known:
            self.notice(
                "unknown id", f"no event {joiner.key!r:.60} is remembered, so none is {done}"
            )

    def assume(self) -> None:
        """Label the events that have waited long enough, or are about to be forgotten."""
        log, patience, options = self.joiner.log, self.patience, self.options
        due: Int = log.next - options.after if options.after else patience.due
        due = min(max(due, log.at_risk()), log.next)
        serial: Int = max(patience.done, log.first)
        while serial < due:
            if log.slot(serial).label == -1:
                try:
                    self.join(serial, self.labels.known_number(options.assume))
                    self.outcome.counts.update(assumed_labels=1, late_labels=-1)
                except LimitError as error:
                    self.notice("limit", f"a label could not be assumed: {error}")
            serial = max(serial + 1, log.first)
        patience.done = serial

    def score(self, label: Int, old: Int, late: cython.bint) -> None:
        answer = self.answerer.answer
        self.labelled += 1
        if self.scorecard is not None and answer.size >= 0:
            if old >= 0:
                self.scorecard.add(answer, old, -1.0, False, late)
            self.scorecard.add(answer, label, 1.0, old < 0, late)

    def learn(self, event: Event, features: Any, label: Int, old: Int, age: float) -> None:
        """`event` is the features as the predictor has read them."""
        if self.answerer.predictor is not self.learner:
            own = self.learner.read_quietly(features, True)
            try:  # noqa: SIM105 - `suppress` would cost as much as the learning
                self.answerer.predictor.teach(event, label, old, age)
            except LimitError:  # the view is full of other shards' classes
                pass
            event = own
        self.learner.teach(event, label, old, age)
        self.labels.arrive(label, old)
        if self.learner.engine.classes.layout != self.layout:
            self.collect_labels()
