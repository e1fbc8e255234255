"""Answering an event, and writing the answer as a prediction."""

from operator import itemgetter
from typing import Any

from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.onlinenb.core.explain import explain

from onlinenb.core.event import Event
from onlinenb.formats.json.decoder import parsed, value_at
from onlinenb.stream.evidence import against_runner_up
from onlinenb.stream.learner import Learner
from onlinenb.stream.outcome import Options
from onlinenb.stream.scorecard import Answer


class Answerer:
    """`answer` is of the event at hand: just made, or recalled."""

    def __init__(self, predictor: Learner, options: Options) -> None:
        self.predictor, self.answer = predictor, Answer()
        self.min_confidence, self.explained = options.min_confidence, options.explain
        self.top, self.echo = options.top, options.echo
        self.threshold: Any = None  # a folded label
        self.least = 0.0  # probability for it
        if options.threshold:
            self.threshold = predictor.labels.key_of(options.threshold[0])
            self.least = options.threshold[1]
        self.source: Any = None  # the row or the JSON at hand

    def pass_over(self) -> None:
        """What was said of the event is not known."""
        answer, labels = self.answer, self.predictor.labels
        answer.majority, answer.previous = labels.majority, labels.previous
        answer.size = answer.top = answer.choice = -1

    def predict(self, event: Event, in_stream: bool, labelled: bool) -> None:
        """`in_stream` if it is the next event of a stream that the model is learning."""
        engine = self.predictor.engine
        if engine.empty:
            self.pass_over()
            self.answer.size = 0
            return
        if in_stream:
            engine.ask(event, labelled)
        else:
            engine.score(event)
        self.adopt(engine.scores)

    def adopt(self, scores: p_double) -> None:
        """Answer from these scores, which go by the engine's classes."""
        answer, predictor, engine = self.answer, self.predictor, self.predictor.engine
        self.pass_over()
        winner = engine.normalise(scores, engine.proba)
        predictor.follow()
        answer.size, answer.top = len(predictor.labels.names), predictor.numbers[winner]
        for k in range(answer.size):
            answer.proba[k] = -1.0
        for k in range(engine.classes.visible):
            number = predictor.numbers[k]  # the classes 1 and "1" of a Python model share one
            answer.proba[number] = max(answer.proba[number], 0.0) + engine.proba[k]
        answer.choice = answer.top if engine.proba[winner] >= self.min_confidence else -1
        if self.threshold is not None:
            self.choose_by_threshold()

    def choose_by_threshold(self) -> None:
        answer = self.answer
        wanted: Int = self.predictor.labels.numbers.get(self.threshold, -1)
        if wanted < 0 or answer.proba[wanted] < 0:
            return
        best: Int = wanted
        if answer.proba[wanted] < self.least:
            best = -1
            for k in range(self.predictor.engine.classes.visible):
                other: Int = self.predictor.numbers[k]
                if other != wanted and (best < 0 or answer.proba[other] > answer.proba[best]):
                    best = other
            best = best if best >= 0 and answer.proba[best] >= self.min_confidence else -1
        answer.choice = best

    def echoed(self) -> dict[str, Any]:
        if type(self.source) is tuple:
            return self.source[3]  # type: ignore[no-any-return]
        event = parsed(self.source)
        return {path: value_at(event, path) for path in self.echo}

    def line(self, id: Any, label: Int, event: Event, is_fresh: bool) -> dict[str, Any]:
        answer, predictor, names = self.answer, self.predictor, self.predictor.labels.names
        proba = {}
        for k in range(len(predictor.names) if is_fresh and answer.size > 0 else 0):
            proba[predictor.names[k]] = answer.proba[predictor.numbers[k]]
        if not is_fresh:
            predictor.follow()
            given = [(names[k], answer.proba[k]) for k in range(answer.size)]
            proba = {name: p for name, p in sorted(given) if p >= 0}
        choice = names[answer.choice] if answer.choice >= 0 else None
        line = {"id": id, "prediction": choice, "proba": proba}
        if self.top:
            line["proba"] = dict(sorted(proba.items(), key=itemgetter(1), reverse=True)[: self.top])
        if label >= 0:
            line["label"] = names[label]
        if self.echo:
            line["echo"] = self.echoed()
        if self.explained:
            if not (is_fresh or predictor.engine.empty):
                predictor.engine.score(event)
            parts = explain(predictor.engine, event)
            scores = {name: list(part.values()) for name, part in parts.items()}
            top = choice or (names[answer.top] if answer.top >= 0 else "")
            line["explain"] = against_runner_up(scores, predictor.names, proba, top, self.explained)
        return line
