"""Naive Bayes: the log prior plus each feature's log likelihood."""

from __future__ import annotations

import time
from typing import Any

import cython
import msgspec
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import INFINITY, exp, pow
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.counts import subtract

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.likelihood import Likelihood
from onlinenb.core.merger import Merger, check_compatible
from onlinenb.core.prior import Prior
from onlinenb.core.reader import Reader
from onlinenb.core.schema import Schema
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import restored, storable
from onlinenb.core.table import Table


class Engine:
    """Read an event with `reader`, then `predict`, `learn` or `unlearn` it.

    Whoever shares an engine between threads holds it with `with engine:`, or with `acquire` and
    then clearing `busy`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.classes = Classes(settings)
        self.schema = Schema(self.classes)
        self.reader = Reader(self.schema)
        self.prior: Likelihood = Prior(self.classes)
        self.columns: Any = None  # of the first array (its width) or frame (its names)
        self.results = Table(2, 1, 1)
        self.var_smoothing = settings.var_smoothing
        self.busy = self.smoothed = False
        self.empty = True
        self.sharpness = 1.0  # what the summed scores are multiplied by
        self.widen()

    def acquire(self) -> None:
        # Testing and setting the flag cannot be interrupted while we hold the GIL, and costs a
        # twentieth of a lock. Another thread gets in only where we call back into Python.
        while self.busy:
            time.sleep(1e-5)
        self.busy = True

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *error: object) -> None:
        self.busy = False

    def likelihoods(self) -> list[Likelihood]:
        return [self.prior, *[one for c in self.schema.channels() for one in c.likelihoods]]

    def widen(self) -> None:
        likelihood: Likelihood
        for likelihood in self.likelihoods():
            likelihood.widen()
        self.results.widen(self.classes.width)
        self.scores: p_double = self.results.data
        self.proba: p_double = self.results.data + self.results.width

    def class_of(self, label: Any) -> Int:
        c = self.classes.find(label)
        if c < 0:
            c = self.classes.add(label)
            self.widen()
        return c

    def declare(self, labels: list[Any]) -> None:
        """List these classes even while they have no events."""
        for label in labels:
            c = self.class_of(label)
            if c not in self.classes.declared:
                self.classes.declared.add(c)
                self.resort()

    def saw_columns(self, columns: Any) -> None:
        """Keep the first array's width or, until there is one, the first frame's names."""
        if isinstance(columns, int):
            self.columns = columns
        elif columns is not None and self.columns is None:
            self.columns = [storable(name, "a feature's name") for name in columns]

    def resort(self) -> None:
        self.classes.sort()
        self.empty = not self.classes.weights.view().any()
        self.prior.changed()

    def tick(self) -> None:
        """An event passes, and all before it fade."""
        classes = self.classes
        classes.events += 1
        for h in range(classes.horizons if classes.fading else 0):
            classes.gain[h] *= classes.growth[h]
            if classes.gain[h] > 1e60:
                self.rescale(h, 1.0 / classes.gain[h])
                classes.gain[h] = 1.0

    def rescale(self, h: int, factor: float) -> None:
        for likelihood in self.likelihoods():
            likelihood.rescale(h, factor)

    def credit(self, c: Int, w: float) -> None:
        self.smoothed = False
        self.classes.weights.data[c] += w
        if self.classes.weights.data[c] == w:
            self.resort()

    def learn(self, c: Int, w: float) -> None:
        schema = self.schema
        channel: Channel
        stored = cython.declare(cython.double[3])
        self.tick()
        for h in range(3):
            stored[h] = w * self.classes.gain[h]
        schema.commit()
        self.prior.learn(None, c, stored)  # type: ignore[arg-type]
        for i in range(schema.size):
            channel = schema.active[i]
            channel.learn(c, stored)
        self.credit(c, w)
        schema.settle()
        schema.stamp += 1

    def holds(self, c: Int, w: float) -> bool:
        """Whether the event could have been learned, with no fading."""
        channel: Channel
        likelihood: Likelihood
        if self.classes.weights.data[c] < w * (1 - 1e-9):
            return False
        for channel in self.schema.active[: self.schema.size]:
            for likelihood in channel.likelihoods:
                if not likelihood.holds(channel, c, w):
                    return False
        return True

    def unlearn(self, c: Int, w: float, age: float) -> None:
        """Take back an event that `age` others have followed. What was pruned is passed over."""
        classes = self.classes
        channel: Channel
        likelihood: Likelihood
        stored = cython.declare(cython.double[3])
        for h in range(3):
            stored[h] = w * classes.gain[h] * pow(classes.growth[h], -age)
        self.prior.unlearn(None, c, stored)  # type: ignore[arg-type]
        for i in range(self.schema.size):
            channel = self.schema.active[i]
            for likelihood in channel.likelihoods:
                likelihood.unlearn(channel, c, stored)
        classes.weights.data[c] = subtract(classes.weights.data[c], w)
        self.smoothed = False
        if classes.weights.data[c] == 0:
            self.resort()

    def smooth(self) -> None:
        """scikit-learn's `var_smoothing` is a share of the largest variance of any feature."""
        if self.var_smoothing and not self.smoothed:
            largest = max([likelihood.pooled_variance() for likelihood in self.likelihoods()])
            self.classes.extra_variance = self.var_smoothing * largest
            self.smoothed = True

    def score_prior(self, scores: p_double) -> None:
        self.smooth()
        self.prior.score(None, scores)  # type: ignore[arg-type]

    def log_prior(self) -> Any:
        """In the order of the sorted classes."""
        scores = Table(1, 1, self.classes.width)
        self.score_prior(scores.data)
        return scores.view()[0, 0, self.classes.columns()]

    def score_channel(self, channel: Channel, scores: p_double) -> None:
        channel.first.score(channel, scores)

    def score(self) -> None:
        """Fill `scores`, which goes by class number."""
        channel: Channel
        memset(self.scores, 0, 8 * self.classes.count)
        self.score_prior(self.scores)
        for i in range(self.schema.size):
            channel = self.schema.active[i]
            if channel.scored and channel.learned:
                self.score_channel(channel, self.scores)

    def best(self, scores: p_double) -> Int:
        """The winner's place among the sorted classes. A tie goes to the first."""
        order = self.classes.order
        winner: Int = 0
        top = -INFINITY
        for k in range(self.classes.visible):
            winner = k if scores[order[k]] > top else winner
            top = max(top, scores[order[k]])
        return winner

    def normalise(self, scores: p_double, proba: p_double) -> Int:
        """Probabilities in the order of the sorted classes. Gives the winner's place."""
        order, visible = self.classes.order, self.classes.visible
        winner = self.best(scores)
        top, total = scores[order[winner]], 0.0
        for k in range(visible):
            gap = scores[order[k]] - top
            proba[k] = exp(gap) if gap > -745.0 else 0.0
            total += proba[k]
        if total == 0:  # every class has a fixed prior of zero, or a model file was forged
            proba[winner] = total = 1.0
        for k in range(visible):
            proba[k] /= total
        return winner

    def predict(self) -> Int:
        """Fill `proba`, and give the winner's place, or -1 while nothing is learned."""
        if self.empty:
            return -1
        self.score()
        return self.normalise(self.scores, self.proba)

    def interactions(self) -> list[tuple[str, Any]]:
        """The scores that belong to no single feature, by name."""
        return []

    def merge(self, other: Engine, counts_only: bool = False) -> None:
        """With `counts_only`, AdaptiveNB keeps its own weights and short memories."""
        check_compatible(self.settings, other.settings)
        labels = self.classes.match(other.classes)
        self.classes.check_room(labels)
        self.schema.check_room([field.name for field in other.schema.fields[: other.schema.kept]])
        if len(set(labels)) < len(labels):
            raise ValueError("cannot merge: two of the other's classes are one class here")
        columns = np.array([self.class_of(label) for label in labels], np.int64)
        factors = np.array([self.classes.gain[h] / other.classes.gain[h] for h in range(3)])
        share = other.classes.events / max(self.classes.events + other.classes.events, 1.0)
        if counts_only:
            factors[1:], share = 0.0, 0.0
        merger = Merger(columns, factors, share, self.classes.width)
        self.prior.merge(other.prior, merger)
        self.prior.blend(other.prior, merger, share)
        self.schema.merge(other.schema, merger)
        self.merge_interactions(other, merger)
        self.classes.weights.view()[:] += merger.aligned(other.classes.weights.view())
        self.classes.declared.update([columns[c].item() for c in other.classes.declared])
        self.classes.events += other.classes.events
        self.columns = self.columns or other.columns
        self.smoothed = False
        self.resort()

    def merge_interactions(self, other: Engine, merger: Merger) -> None:
        pass

    def forget_counts(self, horizons: int = 1) -> None:
        """Clear the longest horizons, so that they can be merged afresh from shards."""
        self.schema.begin()
        for h in range(min(horizons, self.classes.horizons)):
            self.rescale(h, 0.0)
        for field in self.schema.fields:
            field.forget_tallies()
        self.classes.weights.view()[:] = 0
        self.classes.events = 0.0
        self.resort()

    def state(self) -> dict[str, Any]:
        return {
            "settings": msgspec.structs.asdict(self.settings),
            "classes": self.classes.state(),
            "prior": self.prior.state(),
            "fields": self.schema.state(),
            "columns": self.columns,
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.classes.restore(state["classes"])
        self.widen()
        self.prior.restore(state["prior"], 1)
        self.schema.restore(state["fields"])
        self.saw_columns(restored(state["columns"]))
        self.resort()
