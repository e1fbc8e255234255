"""Whether the live weights have earned a say, by the answers that were really given."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_char, p_const_double, p_double, p_float, ulonglong
from cython.cimports.libc.math import fabs, log
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.adaptive.arithmetic import softmax
from cython.cimports.onlinenb.core.adaptive.optimiser import descend
from cython.cimports.onlinenb.core.adaptive.record import Situation
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY
from cython.cimports.onlinenb.core.sizes import OPEN_QUESTIONS, SITUATIONS, WEIGHT_SETS
from cython.cimports.onlinenb.core.storage.table import load_floats

from onlinenb.core.classes import Classes
from onlinenb.core.state import QuestionState, RecordState, require
from onlinenb.core.storage.floats import Floats
from onlinenb.core.storage.table import Table

MARGIN = cython.declare(cython.double, 3.0)  # nats by which the blend must have led
MOST_ADVANTAGE = cython.declare(cython.double, 60.0)
MEMORY = cython.declare(cython.double, 0.999)
STAKE = cython.declare(cython.double, 0.2 / 1024)  # nats for each 1/1024 of disagreement
RATE = cython.declare(cython.double, 0.05)
OFFSET = cython.declare(cython.double, 0.01)  # so that no one answer decides the advantage


class TrackRecord:
    """An answer is a blend of the two sets' scores where that has done better than the steady set
    alone in a like `Situation`: with labels grouped or not, and as many questions after the newest
    learned event. A label that comes with its event is a situation of its own.

    A question stays open until its label comes. Meanwhile the blend is charged a stake for
    disagreeing, so that it cannot win on a biased few labels, and traffic that has outrun its
    labels soon gets the steady answers.

    Questions have serial numbers. Those from `oldest` to `asked` may be open, and `newest` is the
    latest that has been learned.
    """

    def __init__(self, classes: Classes) -> None:
        self.classes = classes
        self.situations: Any
        self.questions: Any
        self.stakes: list[int]
        self.answers, self.width = Floats(1), 1  # each open question's scores, by set and class
        self.work = Table(5, 1, 1)  # two sets of scores, the blend's, and two of probabilities
        self.inherited = 0.0  # the live set's say without a record, after an upgrade
        self.clear()
        self.widen(classes.width)

    def clear(self) -> None:
        memset(self.situations, 0, SITUATIONS * cython.sizeof(Situation))
        for k in range(SITUATIONS):
            self.situations[k].shares[STEADY] = self.situations[k].shares[LIVE] = 0.5
            self.stakes[k] = 0
        self.asked = self.oldest = 0
        self.newest = -1
        self.answered = 0.0  # questions whose labels have come
        self.may_repeat = False

    def widen(self, width: Int) -> None:
        self.work.widen(width)
        if width > self.width:
            rows: Int = self.answers.size // self.width
            wider = Floats(rows * width)
            for row in range(rows):
                memcpy(
                    wider.data + row * width, self.answers.data + row * self.width, 4 * self.width
                )
            self.answers, self.width = wider, width

    def fall_back(self, blend: p_double) -> cython.void:
        blend[STEADY], blend[LIVE] = 1.0 - self.inherited, self.inherited

    def choose(self, situation: Int, blend: p_double) -> cython.void:
        its = self.situations + situation
        if its.advantage - STAKE * self.stakes[situation] > MARGIN:
            blend[STEADY], blend[LIVE] = its.shares[STEADY], its.shares[LIVE]
        else:
            self.fall_back(blend)

    def limit(
        self, most: float, steady: p_const_double, live: p_const_double, blend: p_double
    ) -> cython.void:
        """Scale the blend so that the best class leads the next by less than `most` nats."""
        best = second = -1e30
        for c in range(self.classes.count):
            if self.classes.weights.data[c] > 0:
                score = blend[STEADY] * steady[c] + blend[LIVE] * live[c]
                best, second = max(best, score), max(second, min(best, score))
        if best - second > most and second > -1e30:
            blend[STEADY] *= most / (best - second)
            blend[LIVE] *= most / (best - second)

    def blended(
        self,
        situation: cython.pointer[Situation],
        steady: p_const_double,
        live: p_const_double,
        count: Int,
    ) -> cython.void:
        """Leave the blend's probabilities and the steady set's in the last two rows of `work`."""
        width, allowed = self.work.width, self.classes.weights.data
        scores = self.work.data + 2 * width
        for c in range(count):
            scores[c] = situation.shares[STEADY] * steady[c] + situation.shares[LIVE] * live[c]
        softmax(scores, allowed, count, self.work.data + 3 * width)
        softmax(steady, allowed, count, self.work.data + 4 * width)

    def ask(
        self,
        mark: ulonglong,
        grouped: bool,
        steady: p_const_double,
        live: p_const_double,
        blend: p_double,
    ) -> None:
        """Open a question, and choose its blend. Asking the same again is one question."""
        if self.may_repeat and self.questions[(self.asked - 1) % OPEN_QUESTIONS].mark == mark:
            self.close(self.asked - 1)
            self.asked -= 1
            self.oldest = min(self.oldest, self.asked)
        distance: Int = self.asked - 1 - self.newest
        delay: Int = 0 if self.may_repeat else distance  # labels are coming, this much late
        self.may_repeat = False
        if self.asked - self.oldest == OPEN_QUESTIONS:  # its label has not come: the stake is lost
            question = self.questions + self.oldest % OPEN_QUESTIONS
            its = self.situations + question.situation
            its.advantage = max(its.advantage - STAKE * question.stake, -MOST_ADVANTAGE)
            self.close(self.oldest)
        count, width, answers = self.classes.count, self.work.width, self.answers_of(self.asked)
        situation: Int = 2 + grouped
        while distance and situation < SITUATIONS - 2:  # 0, 1 to 3, 4 to 15...
            situation, distance = situation + 2, distance >> 2
        self.choose(situation, blend)
        if distance:  # further behind than any record goes
            self.fall_back(blend)
        if delay and grouped:
            # Runs go wrong a whole delay at a time, so each delay counts as one trial, and the
            # odds are no better than the rule of succession allows.
            self.limit(log(3 + self.answered / delay), steady, live, blend)
        self.blended(self.situations + situation, steady, live, count)
        disagreement = 0.0
        for c in range(count):
            answers[c], answers[self.width + c] = steady[c] - steady[0], live[c] - live[0]
            disagreement += fabs(self.work.data[3 * width + c] - self.work.data[4 * width + c])
        question = self.questions + self.asked % OPEN_QUESTIONS
        question.mark, question.situation, question.classes = mark, situation, count
        question.stake = (
            cython.cast(cython.int, 512 * min(disagreement, 2.0)) if disagreement > 0 else 0
        )
        self.stakes[situation] += question.stake
        self.asked += 1
        self.may_repeat = True

    def answers_of(self, serial: Int) -> p_float:
        start = serial % OPEN_QUESTIONS * WEIGHT_SETS * self.width
        if start + WEIGHT_SETS * self.width > self.answers.size:
            self.answers.grow(
                min(4 * start + 64 * self.width, OPEN_QUESTIONS * WEIGHT_SETS * self.width)
            )
        return self.answers.data + start

    def close(self, serial: Int) -> cython.void:
        question = self.questions + serial % OPEN_QUESTIONS
        self.stakes[question.situation] -= question.stake
        question.situation = -1
        while (
            self.oldest < self.asked and self.questions[self.oldest % OPEN_QUESTIONS].situation < 0
        ):
            self.oldest += 1

    def close_all(self) -> None:
        """Their scores are of classes that are about to be renumbered."""
        while self.oldest < self.asked:
            self.close(self.oldest)
        self.may_repeat = False

    def settle(self, mark: ulonglong, c: Int) -> None:
        """An event is being learned. Of several alike, it is taken as the first that was asked."""
        self.may_repeat = False
        self.inherited = 0.9 * self.inherited if self.inherited > 0.01 else 0.0
        for serial in range(self.oldest, self.asked):
            question = self.questions + serial % OPEN_QUESTIONS
            if question.mark == mark and question.situation >= 0:
                answers, steady = self.answers_of(serial), self.work.data
                for k in range(question.classes):
                    steady[k], steady[self.work.width + k] = answers[k], answers[self.width + k]
                self.judge(
                    question.situation, steady, steady + self.work.width, question.classes, c
                )
                self.newest = max(self.newest, serial)
                self.answered += 1
                self.close(serial)
                return
        for k in range(SITUATIONS):  # nobody asked, so the record grows stale
            self.situations[k].advantage *= 0.99

    def settle_now(
        self, grouped: bool, steady: p_const_double, live: p_const_double, c: Int
    ) -> cython.void:
        """An event that came with its label."""
        self.may_repeat, self.newest = False, self.asked - 1
        self.inherited = 0.9 * self.inherited if self.inherited > 0.01 else 0.0
        self.judge(grouped, steady, live, self.classes.count, c)

    def judge(
        self, situation: Int, steady: p_const_double, live: p_const_double, count: Int, c: Int
    ) -> cython.void:
        """Score the blend against the steady set, and improve it."""
        if c >= count or self.classes.weights.data[c] == 0:
            return
        its, proba = self.situations + situation, self.work.data + 3 * self.work.width
        self.blended(its, steady, live, count)
        gain = log((proba[c] + OFFSET) / (proba[self.work.width + c] + OFFSET))
        its.advantage = MEMORY * its.advantage + min(gain, 2.0)
        its.advantage = min(max(its.advantage, 0.0), MOST_ADVANTAGE)
        for which in range(WEIGHT_SETS):
            scores, gradient = steady if which == STEADY else live, 0.0
            for k in range(count):
                gradient += proba[k] * (scores[c] - scores[k])
            gradient = min(max(gradient, -20.0), 20.0)
            descend(its.shares + which, its.squares + which, gradient, RATE)
            its.shares[which] = min(max(its.shares[which], 0.0), 2.0)

    def state(self) -> RecordState:
        questions = []
        for serial in range(self.oldest, self.asked):
            question = self.questions + serial % OPEN_QUESTIONS
            if question.situation >= 0:
                answers = cython.cast(p_char, self.answers_of(serial))
                scores = answers[: 4 * question.classes]
                scores += answers[4 * self.width : 4 * (self.width + question.classes)]
                mark = cython.cast(p_char, cython.address(question.mark))[:8]
                age = self.asked - 1 - serial
                questions.append(
                    QuestionState(age, mark, question.situation, question.stake, scores)
                )
        situations = cython.cast(p_char, self.situations)[: SITUATIONS * cython.sizeof(Situation)]
        distance = self.asked - 1 - self.newest
        return RecordState(
            situations, questions, distance, self.inherited, self.may_repeat, self.answered
        )

    def restore(self, state: RecordState) -> None:
        self.inherited, self.answered = state.inherited, state.answered
        if not state.situations:
            return
        table = Table(SITUATIONS, 1, cython.sizeof(Situation) // 8)
        table.load(state.situations, SITUATIONS, table.width, -MOST_ADVANTAGE, 1e15)
        require(table.view()[:, 0, :-1].min() >= 0, "a share of the answer is negative")
        memcpy(self.situations, table.data, SITUATIONS * cython.sizeof(Situation))
        self.asked = self.oldest = state.distance + OPEN_QUESTIONS
        self.newest = OPEN_QUESTIONS - 1
        for k in range(OPEN_QUESTIONS):
            self.questions[k].situation = -1
        for saved in reversed(state.questions):
            serial: Int = self.asked - 1 - min(saved.age, OPEN_QUESTIONS)
            count: Int = len(saved.scores) // 8
            fits = saved.situation < SITUATIONS and count <= self.classes.count
            is_open = self.asked - OPEN_QUESTIONS <= serial < self.oldest
            require(fits and is_open, "an open question is out of range")
            answers, question = self.answers_of(serial), self.questions + serial % OPEN_QUESTIONS
            load_floats(answers, saved.scores[: 4 * count], count, -1e38, 1e38)
            load_floats(answers + self.width, saved.scores[4 * count :], count, -1e38, 1e38)
            question.mark = int.from_bytes(saved.fingerprint, "little")
            question.situation, question.stake, question.classes = (
                saved.situation,
                saved.stake,
                count,
            )
            self.stakes[question.situation] += question.stake
            self.oldest = serial
        self.may_repeat = (
            state.may_repeat and self.questions[(self.asked - 1) % OPEN_QUESTIONS].situation >= 0
        )
