"""Naive Bayes: the log prior plus each feature's log likelihood."""

from __future__ import annotations

from typing import Any

import cython
import msgspec
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_void
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.libc.math import INFINITY, exp
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.event import CATEGORY, NUMBER, STRAY, Value
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.likelihoods.counts import subtract
from cython.cimports.onlinenb.core.likelihoods.likelihood import Likelihood
from cython.cimports.onlinenb.core.lock import Lock
from cython.cimports.onlinenb.core.sizes import HORIZONS

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.event import Event
from onlinenb.core.likelihoods.prior import Prior
from onlinenb.core.merger import Merger, check_compatible
from onlinenb.core.reading.reader import Reader
from onlinenb.core.schema import Recipe, Schema
from onlinenb.core.settings import Settings
from onlinenb.core.spelling import restored, storable
from onlinenb.core.state import EngineState, require
from onlinenb.core.storage.table import Table


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def channel_for(event: Event, i: Int, fields: list[Field], value: cython.pointer[Value]) -> p_void:
    """An entry's channel, or null, and its value. A bare pointer spares the reference counts."""
    entry = event.entries + i
    field = PyList_GET_ITEM(fields, entry.field)
    channel = cython.cast(p_void, cython.cast(Field, field).number)
    value.number = entry.number
    if entry.role != NUMBER:
        event.value(i, value)
        channel = cython.cast(p_void, cython.cast(Field, field).text)
        if entry.role == CATEGORY:
            channel = cython.cast(p_void, cython.cast(Field, field).category)
    return cython.NULL if entry.role == STRAY or channel == cython.cast(p_void, None) else channel


class Engine(Lock):
    """Scores, learns and unlearns `Event`s, which `reader` or another `Reader` makes.

    Whoever shares an engine between threads holds it meanwhile: it is a `Lock`.
    """

    def __init__(self, settings: Settings, recipe: Recipe) -> None:
        self.settings = settings
        self.classes = Classes(settings)
        self.schema = Schema(self.classes, recipe)
        self.reader = Reader(self.schema)
        self.prior = Prior(self.classes)
        self.columns: Any = None  # of the first array (its width) or frame (its names)
        self.results = Table(2, 1, 1)
        self.scores: p_double = self.results.data  # by class number
        self.proba: p_double = self.results.data + 1  # in the order of the sorted classes
        self.var_smoothing = settings.var_smoothing
        self.smoothed = False
        self.empty = True

    def likelihoods(self) -> list[Likelihood]:
        return [self.prior, *[one for c in self.schema.channels() for one in c.likelihoods]]

    def widen(self, width: Int) -> None:
        """There will be a new class, and this much room for classes."""
        likelihood: Likelihood
        for likelihood in self.likelihoods():
            likelihood.widen(width)
        self.schema.reckon(width)
        self.results.widen(width)
        self.scores, self.proba = self.results.data, self.results.data + self.results.width

    def class_of(self, label: Any) -> Int:
        classes = self.classes
        c = classes.find(label)
        if c < 0:
            classes.check_room([label])
            count = classes.count + 1
            # Little waste, and few copies.
            width = classes.width if count <= classes.width else count + count // 8
            self.widen(width)
            classes.widen(width)
            c = classes.add(classes.spelled(label))
        return c

    def declare(self, labels: list[Any]) -> None:
        """List these classes even while they have no events."""
        for label in labels:
            c = self.class_of(label)
            if c not in self.classes.declared:
                self.classes.declared.add(c)
                self.resort()
            self.keep_within_bounds()

    def keep_within_bounds(self) -> None:
        """Not while an event that has been read is still to be learned: rows may be renumbered."""
        if self.schema.load > self.schema.max_values:
            try:
                self.schema.bound()
            finally:
                self.follow_schema()

    def drop_fields(self, gone: list[Field]) -> None:
        """Not while an event that has been read is still to be learned: fields are renumbered."""
        if gone:
            self.schema.changes.extend([(one, False) for field in gone for one in field.channels()])
            self.follow_schema()
            self.move_fields(self.schema.close_up(set(gone)))

    def move_fields(self, places: list[int]) -> None:
        pass

    def set_bounds(self, bounds: dict[str, Any]) -> None:
        """New values for some of `BOUNDS`."""
        self.settings = self.classes.settings = msgspec.structs.replace(self.settings, **bounds)
        self.schema.reckon(self.classes.width)
        self.keep_within_bounds()

    def ignore(self, names: list[Any]) -> None:
        """Forget these fields and those inside them, and pass over them from now on."""
        if names:
            kinds = self.schema.kinds | dict.fromkeys(names, "ignore")
            self.settings = self.classes.settings = msgspec.structs.replace(
                self.settings, kinds=kinds
            )
            self.schema.kinds = kinds
            starts = tuple([f"{name}." for name in names])
            self.drop_fields([f for f in self.schema.fields if f"{f.name}.".startswith(starts)])

    def saw_columns(self, columns: Any) -> None:
        """Keep the first array's width or, until there is one, the first frame's names."""
        if isinstance(columns, int):
            self.columns = columns
        elif columns is not None and self.columns is None:
            self.columns = [storable(name, "a feature's name") for name in columns]

    def resort(self) -> None:
        self.classes.sort()
        self.empty = not self.classes.present
        self.prior.changed()

    def tick(self, c: Int) -> None:
        """An event of this class passes, and those before it fade."""
        clock = self.classes.clock
        self.classes.events += 1
        h: Int = clock.tick(c) if clock.fades else -1
        if h >= 0:
            self.rescale(
                h, c if h else 0, c + 1 if h else self.classes.count, 1.0 / clock.gain_of(h, c)
            )
            clock.set_gain(h, c, 1.0)

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        likelihood: Likelihood
        for likelihood in self.likelihoods():
            likelihood.rescale(h, first, end, factor)

    def credit(self, c: Int, w: float, stored: p_double) -> None:
        """Add weight to the class itself."""
        self.smoothed = False
        self.prior.count_in(0, c, stored)
        self.classes.weights.data[c] += w
        if self.classes.weights.data[c] == w or self.empty:
            self.resort()

    def learn(self, event: Event, c: Int, w: float) -> None:
        stored = cython.declare(cython.double[HORIZONS])
        self.schema.commit(event)
        self.count(event, c, w, stored)
        self.settle(event)

    def count(self, event: Event, c: Int, w: float, stored: p_double) -> None:
        """Add a committed event to the statistics, and leave its weights in `stored`."""
        value = cython.declare(Value)
        fields = self.schema.fields
        self.tick(c)
        self.classes.clock.stored(c, w, 0.0, stored)
        self.credit(c, w, stored)
        for i in range(event.size):
            channel = channel_for(event, i, fields, cython.address(value))
            if channel and cython.cast(Channel, channel).second is None:
                cython.cast(Channel, channel).first.learn(cython.address(value), c, stored)
            elif channel:
                cython.cast(Channel, channel).learn(cython.address(value), c, stored)

    def settle(self, event: Event) -> None:
        try:
            self.schema.settle(event)
        finally:
            if self.schema.changes:
                self.follow_schema()

    def follow_schema(self) -> None:
        """Deal with `schema.changes`."""
        self.schema.changes.clear()

    def lacks(self, event: Event, c: Int, w: float) -> Int:
        """The first entry that cannot have been learned, with no fading; or -1."""
        value = cython.declare(Value)
        likelihood: Likelihood
        for i in range(event.size):
            channel: Channel = self.schema.channel_of(event.entries + i)
            event.value(i, cython.address(value))
            if channel is None and (event.entries[i].scored or event.entries[i].role == NUMBER):
                return i
            for k in range(0 if channel is None else len(channel.likelihoods)):
                likelihood = channel.likelihoods[k]
                if not likelihood.holds(cython.address(value), c, w):
                    return i
        return -1

    def unlearn(self, event: Event, c: Int, w: float, age: float) -> None:
        """Take back an event that `age` others have followed. What was pruned is passed over."""
        stored = cython.declare(cython.double[HORIZONS])
        self.classes.clock.stored(c, w, age, stored)
        self.discount(event, c, w, stored)

    def discount(self, event: Event, c: Int, w: float, stored: p_double) -> None:
        value = cython.declare(Value)
        likelihood: Likelihood
        weights = self.classes.weights.data
        for i in range(event.size):
            channel: Channel = self.schema.channel_of(event.entries + i)
            event.value(i, cython.address(value))
            for k in range(0 if channel is None else len(channel.likelihoods)):
                likelihood = channel.likelihoods[k]
                likelihood.unlearn(cython.address(value), c, stored)
        self.prior.count_out(0, c, stored, 1.0)
        weights[c] = subtract(weights[c], w)
        self.smoothed = False
        if weights[c] == 0:
            self.resort()

    def smooth(self) -> None:
        """scikit-learn's `var_smoothing` is a share of the largest variance of any feature."""
        if self.var_smoothing and not self.smoothed:
            largest = max([likelihood.pooled_variance() for likelihood in self.likelihoods()])
            self.classes.extra_variance = self.var_smoothing * largest
            self.smoothed = True

    def log_prior(self) -> Any:
        """In the order of the sorted classes."""
        self.smooth()
        return self.prior.logs()

    def score(self, event: Event) -> None:
        """Fill `scores`. The engine is not `empty`."""
        value = cython.declare(Value)
        fields = self.schema.fields
        memset(self.scores, 0, 8 * self.classes.count)
        self.smooth()
        self.prior.add_to(self.scores)
        for i in range(event.size):
            if event.entries[i].scored and event.entries[i].field >= 0:
                channel = channel_for(event, i, fields, cython.address(value))
                if channel:
                    cython.cast(Channel, channel).first.score(cython.address(value), self.scores)

    def ask(self, event: Event, labelled: bool) -> None:
        """`score`, for the next event of a stream, whose label comes with it or may come later."""
        self.score(event)

    def score_bag(self, channel: Channel, value: cython.pointer[Value], scores: p_double) -> None:
        """Add the evidence of a bag, or a part of one, to the event that was last scored."""
        channel.first.score(value, scores)

    def parts(self, event: Event) -> Any:
        """Names, and a table with a row of scores for each: all but the prior and the bags.

        Leaves the whole in `scores`.
        """
        value = cython.declare(Value)
        names: list[Any] = []
        table: Table = Table(event.size, 1, self.classes.count)
        self.score(event)
        for i in range(event.size):
            channel: Channel = self.schema.channel_of(event.entries + i)
            if channel is not None and event.entries[i].scored and not channel.is_bag:
                event.value(i, cython.address(value))
                channel.first.score(cython.address(value), table.data + len(names) * table.width)
                names.append(channel.name)
        return names, table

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
            proba[k] = 1.0 if k == winner else exp(gap) if -745.0 < gap <= 0 else 0.0
            total += proba[k]
        for k in range(visible):
            proba[k] /= total
        return winner

    def merge(self, other: Engine, counts_only: bool = False, what_fits: bool = False) -> None:
        """With `counts_only`, AdaptiveNB keeps its own weights and short memories.

        With `what_fits`, fields past the limit are left out rather than refused.
        """
        classes, theirs = self.classes, other.classes
        check_compatible(self.settings, other.settings)
        labels = classes.match(theirs)
        classes.check_room(labels)
        if not what_fits:
            self.schema.check_room([field.name for field in other.schema.fields])
        if len(set(labels)) < len(labels):
            raise ValueError("cannot merge: two of the other's classes are one class here")
        columns = np.zeros(len(labels), np.int64)
        for place, label in enumerate(labels):
            columns[place] = self.class_of(label)
            self.keep_within_bounds()
        factors = np.zeros((classes.clock.horizons, classes.width))
        for h in range(1 if counts_only else classes.clock.horizons):
            for k in range(theirs.count):
                c: Int = columns[k]
                factors[h, c] = classes.clock.gain_of(h, c) / theirs.clock.gain_of(h, k)
        share = 0.0 if counts_only else theirs.events / max(classes.events + theirs.events, 1.0)
        merger = Merger(columns, factors, share, classes.width)
        self.prior.merge(other.prior, merger)
        classes.weights.view()[:] += merger.aligned(theirs.weights.view())
        classes.declared.update([columns[k].item() for k in theirs.declared])
        classes.events += theirs.events
        self.columns = self.columns or other.columns
        self.smoothed = False
        self.resort()
        try:
            self.schema.merge(other.schema, merger)
            self.merge_weights(other, merger, counts_only)
            self.schema.bound()
        finally:
            self.follow_schema()

    def merge_weights(self, other: Engine, merger: Merger, counts_only: bool) -> None:
        pass

    def forget_counts(self, recent_too: bool = False) -> None:
        """Clear the endless horizon, so that it can be merged afresh from shards."""
        for h in range(self.classes.clock.horizons if recent_too else 1):
            self.rescale(h, 0, self.classes.count, 0.0)
        for field in self.schema.fields:
            field.forget_tallies()
        self.classes.weights.view()[:] = 0
        self.classes.events = 0.0
        self.resort()

    def freeze(self) -> None:
        """The model is leaving its stream, so how it has fared there no longer counts."""

    def state(self) -> EngineState:
        classes, prior, fields = self.classes.state(), self.prior.state(), self.schema.state()
        return EngineState(self.settings, classes, prior, fields, self.columns)

    def restore(self, state: EngineState) -> None:
        """Only `restore_engine` calls this, on an engine that is new."""
        self.classes.restore(state.classes)
        self.widen(self.classes.width)
        self.prior.restore(state.prior, 1)
        self.schema.restore(state.fields)
        self.saw_columns(restored(state.columns))
        self.resort()
        counted = self.prior.totals.view().max() / self.classes.clock.gain
        require(not self.empty or counted < 1e-6, "it has events, but no class has any weight")
        self.restore_weights(state)
        self.schema.bound()
        self.follow_schema()

    def restore_weights(self, state: EngineState) -> None:
        pass
