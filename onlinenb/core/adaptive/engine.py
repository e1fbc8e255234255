"""AdaptiveNB: the same sum of evidence, with a learned weight on each part."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, ulonglong
from cython.cimports.libc.math import INFINITY, pow, sqrt
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.adaptive.alarm import Alarm
from cython.cimports.onlinenb.core.adaptive.pairs import Pairs
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.table import Table

from onlinenb.core.settings import Settings

RATE = cython.declare(cython.double, 0.12)  # over √features, for all but the prior and text
TEXT_RATE = cython.declare(cython.double, 0.09)
SHARPNESS_RATE = cython.declare(cython.double, 0.08)
PLAIN = cython.declare(cython.double, 0.03)  # a smaller error is not worth a step
ODD = cython.declare(ulonglong, 0x9E3779B97F4A7C15)
KEPT = 0.3  # of the learned weights, at a change of concept


@cython.final
@cython.cclass
class AdaptiveEngine(Engine):
    pairs: Pairs
    alarm: Alarm
    residual: Table
    sharp_squares: float
    weighed: ulonglong  # the event whose evidence the likelihoods still hold, or 0

    def __init__(self, settings: Settings) -> None:
        self.residual = Table(1, 1, 1)
        Engine.__init__(self, settings)
        self.pairs = Pairs(self.classes, self.schema)
        self.alarm = Alarm()
        self.prior.start_trusting(1.0)

    def likelihoods(self) -> list[Likelihood]:
        return Engine.likelihoods(self) + ([] if self.pairs is None else self.pairs.pairs)

    def widen(self) -> None:
        Engine.widen(self)
        self.residual.widen(self.classes.width)
        self.weighed = 0

    def resort(self) -> None:
        Engine.resort(self)
        self.weighed = 0

    @cython.cfunc
    def score_prior(self, scores: p_double) -> None:
        self.weighed = 0
        self.prior.weigh(None, scores)  # type: ignore[arg-type]
        for c in range(self.classes.count):
            if self.classes.weights.data[c] == 0:
                scores[c] = -INFINITY

    @cython.cfunc
    def score_channel(self, channel: Channel, scores: p_double) -> None:
        channel.first.weigh(channel, scores)
        if channel.second is not None:
            channel.second.weigh(channel, scores)

    @cython.cfunc
    def score(self) -> None:
        """An event is often scored to predict it and again to learn it. The second time is free."""
        fingerprint = self.fingerprint()
        if fingerprint != self.weighed:
            Engine.score(self)
            self.pairs.weigh(self.scores)
            for c in range(self.classes.count):
                self.scores[c] *= self.sharpness
            self.weighed = fingerprint

    @cython.cfunc
    def fingerprint(self) -> ulonglong:
        channel: Channel
        code: ulonglong = 1
        bits: ulonglong = 0
        for i in range(self.schema.size):
            channel = self.schema.active[i]
            memcpy(cython.address(bits), cython.address(channel.number), 8)
            code = stir(
                stir(code, cython.cast(ulonglong, cython.cast(cython.p_void, channel))), bits
            )
            for k in range(channel.size):
                memcpy(cython.address(bits), channel.counts + k, 8)
                code = stir(stir(code, channel.rows[k]), bits)
        return code | 1

    def interactions(self) -> list[tuple[str, Any]]:
        return self.pairs.parts()

    @cython.cfunc
    def learn(self, c: Int, w: float) -> None:
        schema = self.schema
        channel: Channel
        likelihood: Likelihood
        features = 0.0
        fresh = None
        for i in range(schema.size):
            channel = schema.active[i]
            features += channel.scored * channel.voice * channel.voice
            if not channel.learned:
                fresh = fresh or []
                fresh.append(channel)
        rival, error = c, 0.0
        changed = False
        if self.classes.weights.data[c] > 0:  # the first of a class could not have been predicted
            rival = self.train(c, w, features)
            error = self.residual.data[c]
            changed = self.alarm.sounds(self.scores[rival] > self.scores[c])
        if fresh is not None:
            for channel in fresh:
                for likelihood in channel.likelihoods:
                    likelihood.start_trusting(min(0.5, 0.75 / sqrt(max(features, 1.0))))
            self.pairs.enlist(fresh)
        if fresh is not None or not error:
            self.pairs.locate()
        Engine.learn(self, c, w)
        stored = cython.declare(cython.double[3])
        for h in range(3):
            stored[h] = w * self.classes.gain[h]
        self.pairs.learn(c, stored, rival, error)
        self.weighed = 0
        if changed:
            self.start_over()

    def start_over(self) -> None:
        """The concept has changed. The long counts stay, but must earn their trust again."""
        self.pairs = Pairs(self.classes, self.schema)
        self.pairs.enlist(self.pairs.learned_channels())
        self.sharpness, self.sharp_squares = 1.0, 0.0
        for channel in self.schema.channels():
            for likelihood in channel.likelihoods:
                likelihood.start_over(KEPT)

    @cython.cfunc
    def train(self, c: Int, w: float, features: float) -> Int:
        """Move every weight down the log loss of this event. Gives the strongest other class."""
        classes, residual = self.classes, self.residual.data
        channel: Channel
        self.predict()
        mean_weight = 0.0
        for k in range(classes.count):
            mean_weight += classes.weights.data[k] / classes.events
            residual[k] = 0.0
        importance = min(w / mean_weight, 10.0)
        rival, strongest = c, -1.0
        for k in range(classes.visible):
            other: Int = classes.order[k]
            residual[other] = importance * ((other == c) - self.proba[k])
            if other != c and self.proba[k] > strongest:
                rival, strongest = other, self.proba[k]
        if residual[c] < PLAIN * importance:
            return rival
        rate = RATE / sqrt(max(features, 1.0))
        self.prior.train(None, residual, RATE)  # type: ignore[arg-type]
        for i in range(self.schema.size):
            channel = self.schema.active[i]
            if channel.scored and channel.learned:
                its_rate = TEXT_RATE if channel.is_bag else rate * channel.voice
                channel.first.train(channel, residual, its_rate)
                if channel.second is not None:
                    channel.second.train(channel, residual, its_rate)
        self.pairs.train(residual, rate)
        self.train_sharpness(c)
        return rival

    @cython.cfunc
    def train_sharpness(self, c: Int) -> None:
        """One factor on the whole sum, which mends overconfidence sooner than each weight can."""
        gradient, residual = 0.0, self.residual.data
        for k in range(self.classes.count):
            if residual[k] != 0:
                gradient += residual[k] * (self.scores[k] - self.scores[c])
        self.sharp_squares = 0.999 * self.sharp_squares + gradient * gradient
        step = SHARPNESS_RATE * gradient / sqrt(self.sharp_squares + 1.0)
        self.sharpness = min(max(self.sharpness * (1 + step), 0.05), 3.0)

    @cython.cfunc
    def unlearn(self, c: Int, w: float, age: float) -> None:
        stored = cython.declare(cython.double[3])
        for h in range(3):
            stored[h] = w * self.classes.gain[h] * pow(self.classes.growth[h], -age)
        self.pairs.unlearn(c, stored)
        Engine.unlearn(self, c, w, age)
        self.weighed = 0

    def merge_interactions(self, other: Engine, merger: Any) -> None:
        theirs: AdaptiveEngine = cython.cast(AdaptiveEngine, other)
        if merger.share:
            self.sharpness += merger.share * (theirs.sharpness - self.sharpness)
            self.sharp_squares += merger.share * (theirs.sharp_squares - self.sharp_squares)
            self.pairs = self.pairs.merged(theirs.pairs, merger)

    def forget_counts(self, horizons: int = 1) -> None:
        """Pairs are not merged back, so they stay."""
        pairs, self.pairs = self.pairs, None  # type: ignore[assignment]
        Engine.forget_counts(self, horizons)
        self.pairs = pairs

    def state(self) -> dict[str, Any]:
        return Engine.state(self) | {
            "pairs": self.pairs.state(),
            "alarm": self.alarm.state(),
            "sharpness": [self.sharpness, self.sharp_squares],
        }

    def restore(self, state: dict[str, Any]) -> None:
        Engine.restore(self, state)
        self.pairs.restore(state["pairs"])
        self.alarm.restore(state["alarm"])
        self.sharpness, self.sharp_squares = state["sharpness"]
        if not (0 < self.sharpness < 4 and self.sharp_squares >= 0):
            raise ValueError("the sharpness is out of range")


@cython.cfunc
@cython.inline
def stir(code: ulonglong, word: ulonglong) -> ulonglong:
    code = (code ^ word) * ODD
    return code ^ code >> 32
