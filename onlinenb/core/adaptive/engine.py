"""AdaptiveNB: the same sum of evidence, with a learned weight on each part."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double, ulonglong
from cython.cimports.libc.math import INFINITY, sqrt, pow
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.onlinenb.core.adaptive.pairs import Pairs
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.likelihood import Likelihood
from cython.cimports.onlinenb.core.table import Table

from onlinenb.core.settings import Settings
from onlinenb.core.adaptive.tune import P

RATE = cython.declare(cython.double, P.get("rate", 0.12))
PRATE = cython.declare(cython.double, P.get("prate", 0.12))
QRATE = cython.declare(cython.double, P.get("qrate", 0.12))
TRATE = cython.declare(cython.double, P.get("trate", 0.12))
SKIP = cython.declare(cython.double, P.get("skip", 0.002))
SHD = cython.declare(cython.double, P.get("shd", 0.999))
SHR = cython.declare(cython.double, P.get("shr", 0.0))
SHE = cython.declare(cython.double, P.get("she", 1.0))
SHLO = cython.declare(cython.double, P.get("shlo", 0.05))
SHHI = cython.declare(cython.double, P.get("shhi", 3.0))
FP = cython.declare(cython.double, P.get("fp", 0.5))


@cython.final
@cython.cclass
class AdaptiveEngine(Engine):
    pairs: Pairs
    residual: Table
    sharp_squares: float
    weighed: ulonglong  # the event whose evidence the likelihoods still hold, or 0

    def __init__(self, settings: Settings) -> None:
        self.residual = Table(1, 1, 1)
        Engine.__init__(self, settings)
        self.pairs = Pairs(self.classes, self.schema)
        self.prior.start_trusting(P.get('pr0', 1.0))
        self.sharpness = P.get('sh0', 1.0)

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
        likelihood: Likelihood
        for likelihood in channel.likelihoods:
            likelihood.weigh(channel, scores)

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
            code = stir(stir(code, cython.cast(ulonglong, cython.cast(cython.p_void, channel))), bits)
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
            features += channel.scored
            if not channel.learned:
                fresh = fresh or []
                fresh.append(channel)
        rival, error = c, 0.0
        if self.classes.weights.data[c] > 0:
            rival = self.train(c, w, features)
            error = self.residual.data[c]
        if fresh is not None:
            for channel in fresh:
                for likelihood in channel.likelihoods:
                    likelihood.start_trusting(min(1.0, P.get("init", 1.5) / pow(max(features, 1.0), P.get("ip", 0.5))))
            self.pairs.enlist(fresh)
        if fresh is not None or not error:
            self.pairs.locate()
        Engine.learn(self, c, w)
        stored = cython.declare(cython.double[3])
        for h in range(3):
            stored[h] = w * self.classes.gain[h]
        self.pairs.learn(c, stored, rival, error)
        self.weighed = 0

    @cython.cfunc
    def train(self, c: Int, w: float, features: float) -> Int:
        """Move every weight down the log loss of this event. Gives the strongest other class."""
        classes, residual = self.classes, self.residual.data
        channel: Channel
        likelihood: Likelihood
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
        if residual[c] < SKIP * importance:  # nothing to learn from an event that was plain
            return rival
        rate = pow(max(features, 1.0), -FP)
        self.prior.train(None, residual, PRATE)  # type: ignore[arg-type]
        for i in range(self.schema.size):
            channel = self.schema.active[i]
            if channel.scored and channel.learned:
                for likelihood in channel.likelihoods:
                    likelihood.train(channel, residual, TRATE if channel.is_bag else RATE * rate)
        self.pairs.train(residual, QRATE * rate)
        gradient = 0.0
        for k in range(classes.count):
            if residual[k] != 0:
                gradient += residual[k] * (self.scores[k] - self.scores[c])
        self.sharp_squares = SHD * self.sharp_squares + gradient * gradient
        self.sharpness = min(max(self.sharpness * (1 + SHR * gradient / sqrt(self.sharp_squares + SHE)), SHLO), SHHI)
        return rival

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
            self.pairs = self.pairs.merged(theirs.pairs, merger)

    def forget_counts(self, horizons: int = 1) -> None:
        """Pairs are not merged back, so they stay."""
        pairs, self.pairs = self.pairs, None  # type: ignore[assignment]
        Engine.forget_counts(self, horizons)
        self.pairs = pairs

    def state(self) -> dict[str, Any]:
        return {**Engine.state(self), "pairs": self.pairs.state()}

    def restore(self, state: dict[str, Any]) -> None:
        Engine.restore(self, state)
        self.pairs.restore(state["pairs"])


@cython.cfunc
@cython.inline
def stir(code: ulonglong, word: ulonglong) -> ulonglong:
    code = (code ^ word) * cython.cast(ulonglong, 0x9E3779B97F4A7C15)
    return code ^ code >> 32
