"""Naive Bayes: the log prior plus each feature's log likelihood."""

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
from onlinenb.core.facets import owner_of, spoken
from onlinenb.core.likelihoods.prior import Prior
from onlinenb.core.limits import MAX_CLASSES, LimitError
from onlinenb.core.making_way import PAUSE, spare_classes, spare_fields
from onlinenb.core.merger import Merger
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
        self.has_unlearned: bool = False
        self.lineage: list[bytes] = []  # see lineage.py
        self.next_field_try = self.next_class_try = 0.0  # to make way, in events

    def likelihoods(self) -> list[Likelihood]:
        return [self.prior, *[one for c in self.schema.channels() for one in c.likelihoods]]

    def widen(self, width: Int) -> None:
        """There will be a new class, and this much room for classes."""
        likelihood: Likelihood
        for likelihood in self.likelihoods():
            likelihood.widen(width)
        self.results.widen(width)
        self.scores, self.proba = self.results.data, self.results.data + self.results.width

    def class_of(self, label: Any) -> Int:
        classes = self.classes
        c = classes.find(label)
        if c < 0:
            self.make_room([label])
            count = classes.count + 1
            # Little waste, and few copies.
            width = classes.width if count <= classes.width else count + count // 8
            self.widen(width)
            classes.widen(width)
            c = classes.add(classes.spelled(label))
            self.schema.share_out()
        return c

    def check_room(self, labels: list[Any]) -> int:
        """Gives how many of these labels are new."""
        new = [label for label in labels if self.classes.find(label) < 0]
        surplus = self.classes.count + len(set(new)) - MAX_CLASSES
        if surplus > 0 and surplus > len(self.spare_classes(labels)):
            raise LimitError(
                f"the label {new[-1]!r:.60} would make more than {MAX_CLASSES:,} classes; "
                "is the label an id or a measurement?"
            )
        return len(set(new))

    def spare_classes(self, wanted: list[Any]) -> list[int]:
        classes = self.classes
        if classes.events < self.next_class_try or self.settings.class_prior:
            return []
        kept = classes.declared | {classes.find(label) for label in wanted}
        return spare_classes(classes.totals_by_number(), classes.events, kept)

    def make_room(self, labels: list[Any]) -> None:
        """For the classes of these labels. That may renumber the classes, but no rows."""
        if self.classes.count + len(labels) <= MAX_CLASSES:
            return
        if self.classes.count + self.check_room(labels) > MAX_CLASSES:
            gone = self.spare_classes(labels)
            self.drop_classes(gone)
            self.next_class_try = self.classes.events + PAUSE * (len(gone) < MAX_CLASSES // 50)
            self.schema.losses.add("classes", len(gone), f"the limit of {MAX_CLASSES:,}")

    def drop_classes(self, gone: list[int]) -> None:
        kept = np.ones(self.classes.count, bool)
        kept[gone] = False
        labels = [self.classes.labels[c] for c in np.flatnonzero(kept)]
        self.regroup(np.where(kept, np.cumsum(kept) - 1, -1).astype(np.intc), labels)

    def regroup(self, places: Any, labels: list[Any]) -> None:
        """Give each class a new number, which is no higher, or -1. `labels` names those numbers."""
        likelihood: Likelihood
        for likelihood in self.likelihoods():
            likelihood.regroup(places)
        self.classes.regroup(places, labels)
        self.smoothed = False
        self.schema.share_out()
        self.resort()

    def make_part(self, c: Int, share: float) -> None:
        """The class is about to be this share of a larger one, so it must be on a common clock."""
        clock = self.classes.clock
        for h in range(1, clock.horizons):
            self.rescale(h, c, c + 1, 1.0 / clock.gain_of(h, c))
            clock.set_gain(h, c, 1.0)

    def has_in_sample(self, event: Event, c: int) -> bool:
        return False

    def adjust_weights(self) -> None:
        """The counts have changed much at once."""

    def purge(self, everywhere: bool = False) -> None:
        """Let go of the tokens and fields that only unlearned events had, names and all."""
        if not (everywhere or self.has_unlearned):
            return
        self.has_unlearned, empty = False, []
        for field in self.schema.fields:
            channels = [c for c in field.channels() if everywhere or c.orphans is not None]
            for channel in channels:
                channel.purge(everywhere, self.schema.changes)
            is_empty = channels and not any([c.first.weight() for c in field.channels()])
            empty += [field] * bool(is_empty and type(field.name) is str and self.columns is None)
        self.follow_schema()
        self.drop_fields(empty)
        self.schema.bound()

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
        if self.schema.is_over():
            try:
                self.schema.bound()
            finally:
                self.follow_schema()
        if len(self.schema.fields) > self.schema.max_fields:
            self.make_way_for_fields(False)

    def make_way_for_fields(self, is_crowded: bool) -> None:
        schema, events = self.schema, self.classes.events
        if events >= self.next_field_try or not schema.has_room(0):
            gone = spare_fields(schema.fields, events, schema.max_fields, is_crowded)
            self.next_field_try = events + PAUSE * (len(gone) < schema.max_fields // 50)
            if gone:
                self.drop_fields(gone)
                schema.losses.add("fields", len(gone), schema.field_bound())

    def drop_fields(self, gone: list[Field]) -> None:
        """Not while an event that has been read is still to be learned: fields are renumbered."""
        if gone:
            names = {field.name for field in gone}
            gone = [f for f in self.schema.fields if f.name in names or owner_of(f.name) in names]
            self.schema.changes.extend([(one, False) for field in gone for one in field.channels()])
            self.follow_schema()
            self.move_fields(self.schema.close_up(set(gone)))

    def move_fields(self, places: list[int]) -> None:
        pass

    def change(self, **settings: Any) -> None:
        """New values for `BOUNDS`, `shards`, `kinds`, `label` or `id`."""
        self.settings = self.classes.settings = msgspec.structs.replace(self.settings, **settings)
        self.schema.kinds = self.settings.kinds or {}
        self.schema.share_out()
        self.keep_within_bounds()

    def ignore(self, names: list[Any]) -> None:
        """Forget these fields and those inside them, and pass over them from now on."""
        if names:
            starts = tuple([f"{name}.".casefold() for name in names])
            self.drop_fields(
                [f for f in self.schema.fields if f"{f.name}.".casefold().startswith(starts)]
            )
            self.change(kinds=self.schema.kinds | dict.fromkeys(names, "ignore"))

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
        if event.is_crowded or len(self.schema.fields) > self.schema.max_fields:
            self.make_way_for_fields(event.is_crowded)  # so that it gets in when it comes again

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
            field: Field = self.schema.field_of(event, event.entries + i)
            if field.facet >= 0 or (field.numbers and field.strings):
                continue  # the facet may be newer than the event, or the field read otherwise then
            if channel is None and (event.entries[i].scored or event.entries[i].role == NUMBER):
                return i
            for k in range(
                0 if channel is None or channel.was_pruned else len(channel.likelihoods)
            ):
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
        weights, self.has_unlearned = self.classes.weights.data, True
        for i in range(event.size):
            channel: Channel = self.schema.channel_of(event.entries + i)
            event.value(i, cython.address(value))
            if channel is not None:
                channel.unlearn(cython.address(value), c, stored)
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
        self.classes.is_lone = True
        try:
            self.score(event)
        finally:
            self.classes.is_lone = False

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
                names.append(spoken(channel.name))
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

    def merge_weights(self, other: Engine, merger: Merger, counts_only: bool) -> None:
        pass

    def forget_counts(self, recent_too: bool = False) -> None:
        """Clear the endless horizon, so that it can be merged afresh from shards."""
        for h in range(self.classes.clock.horizons if recent_too else 1):
            self.rescale(h, 0, self.classes.count, 0.0)
        for field in self.schema.fields:
            field.forget_tallies()
        self.classes.weights.view()[:] = 0
        self.classes.events, self.lineage = 0.0, []
        self.resort()

    def freeze(self) -> None:
        """The model is leaving its stream, so how it has fared there no longer counts."""

    def state(self) -> EngineState:
        self.purge()
        classes, prior, fields = self.classes.state(), self.prior.state(), self.schema.state()
        tries = self.next_field_try, self.next_class_try
        return EngineState(
            self.settings, classes, prior, fields, self.columns, None, tries, tuple(self.lineage)
        )

    def restore(self, state: EngineState) -> None:
        """Only `restore_engine` calls this, on an engine that is new."""
        self.classes.restore(state.classes)
        self.widen(self.classes.width)
        self.schema.share_out()
        self.next_field_try, self.next_class_try = state.next_tries
        self.lineage = list(state.lineage)
        self.prior.restore(state.prior, 1)
        self.schema.restore(state.fields)
        self.saw_columns(restored(state.columns))
        self.resort()
        counted = self.prior.totals.view().max() / self.classes.clock.gain
        require(not self.empty or counted < 1e-6, "it has events, but no class has any weight")
        self.restore_weights(state)
        self.schema.bound()
        self.follow_schema()
        self.keep_within_bounds()

    def restore_weights(self, state: EngineState) -> None:
        pass
