"""AdaptiveNB: the same sum of evidence, with learned weights on its parts.

There are two sets of weights. The live set learns from each event as it comes, and so follows runs
of one label. The steady set does so only while the labels look like their long-run mix, and
otherwise rehearses events from the sample. The steady set answers, unless the live one has earned
a say in the `TrackRecord`.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, ulonglong
from cython.cimports.libc.math import INFINITY
from cython.cimports.onlinenb.core.adaptive.change import ChangeDetector
from cython.cimports.onlinenb.core.adaptive.evidence.pairs import Pairs
from cython.cimports.onlinenb.core.adaptive.mix import LabelMix
from cython.cimports.onlinenb.core.adaptive.parts import evidence_by_feature
from cython.cimports.onlinenb.core.adaptive.record import TrackRecord
from cython.cimports.onlinenb.core.adaptive.sample import Member, Sample, fingerprint
from cython.cimports.onlinenb.core.adaptive.term import LIVE, STEADY, Query
from cython.cimports.onlinenb.core.adaptive.terms import Terms
from cython.cimports.onlinenb.core.adaptive.weights import WeightSets
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.engine import Engine
from cython.cimports.onlinenb.core.event import Event, Value
from cython.cimports.onlinenb.core.sizes import HORIZONS, WEIGHT_SETS

from onlinenb.core.adaptive.evidence.priors import Priors
from onlinenb.core.adaptive.evidence.token_scores import clear_orphans, score_table
from onlinenb.core.adaptive.facet_search import FacetSearch
from onlinenb.core.adaptive.fallback import NO_END, Fallback
from onlinenb.core.adaptive.renumbering import follow_merge, net_changes
from onlinenb.core.adaptive.sample_state import restore_sample, sample_state
from onlinenb.core.adaptive.terms import adaptive_likelihoods, blend
from onlinenb.core.adaptive.weights import KEPT
from onlinenb.core.schema import Recipe
from onlinenb.core.settings import Settings
from onlinenb.core.state import AdaptiveState, EngineState, require

NEVER = cython.declare(cython.longlong, -(1 << 40))  # as a step
MOST_TOKENS = 1024  # distinct ones that are read of a text
LEAST_CHANGE = 32  # wrong answers in a burst. Fewer may be one bulk mistake in the labels.
YOUNG = cython.declare(Int, 1000)  # events, until which mistakes are worth rehearsing for
SMALL_CLASS = cython.declare(cython.double, 300)  # events. A larger class needs fewer rehearsals.
MOST_REHEARSALS = cython.declare(cython.double, 16)  # after one event
UNDOING = cython.declare(Int, 5)  # rehearsals after an event is unlearned
BLAME = 16  # how much further a wrong label moves the scores than a right one
MOST_OWED = cython.declare(cython.double, 8192)


@cython.final
@cython.cclass
class AdaptiveEngine(Engine):
    query: Query
    terms: Terms
    priors: Any
    pairs = cython.declare(Pairs, visibility="readonly")
    sample = cython.declare(Sample, visibility="readonly")
    fallback: Any
    undone: Int  # events taken back since the scores last shrank
    doubt: ChangeDetector  # of the steady set, also while it takes no steps
    mix: LabelMix
    record: TrackRecord
    changes: tuple[ChangeDetector, ChangeDetector]
    weights: WeightSets
    shares = cython.declare(cython.double[WEIGHT_SETS])  # of each set, in the last answer
    owed: float  # rehearsals
    observed: Event  # whose evidence the terms still hold, if `is_observed`
    is_observed: cython.bint
    mark: ulonglong  # its fingerprint, if `is_marked`
    is_marked: cython.bint
    came_labelled: cython.bint
    member: Member

    def __init__(self, settings: Settings) -> None:
        Engine.__init__(self, settings, Recipe(adaptive_likelihoods, MOST_TOKENS, True))
        self.query, self.mix = Query(self.classes), LabelMix(self.classes)
        self.priors, self.pairs = Priors(self.query, self.mix), Pairs(self.query, self.schema)
        self.terms = Terms(self.query, self.schema, [self.priors, self.pairs])
        self.sample, self.record = Sample(self.schema), TrackRecord(self.classes)
        self.changes = ChangeDetector(LEAST_CHANGE), ChangeDetector(0.0)
        self.doubt = ChangeDetector(LEAST_CHANGE)
        self.weights = WeightSets(self.query, self.terms)
        self.observed = Event()

    def samples(self) -> list[Any]:
        return [self.sample] if self.fallback is None else [self.sample, self.fallback.sample]

    def widen(self, width: Int) -> None:
        self.is_observed = False
        Engine.widen(self, width)
        self.query.widen(width)
        self.terms.widen(width)
        sample: Sample
        for sample in self.samples():
            sample.widen(width)
        if self.fallback is not None:
            self.fallback.widen(width)
        self.record.widen(width)
        self.mix.recent.widen(width)
        self.weights.sums.widen(width)

    def regroup(self, places: Any, labels: list[Any]) -> None:
        self.is_observed = self.came_labelled = False
        self.fallback = None
        for term in self.terms.all():
            term.regroup(places)
        self.sample.regroup(places.tolist())
        self.record.close_all()
        self.mix.recent.regroup(places)
        self.mix.last = max(places[self.mix.last], 0)
        Engine.regroup(self, places, labels)

    def make_part(self, c: Int, share: float) -> None:
        Engine.make_part(self, c, share)
        for term in self.terms.all():
            term.make_part(c, share)

    def has_in_sample(self, event: Event, c: int) -> bool:
        mark = fingerprint(self.schema, event)
        return any([sample.find(mark, c) >= 0 for sample in self.samples()])

    def adjust_weights(self) -> None:
        if self.sample.weigh_classes():
            self.rehearse(2 * self.sample.size)
            self.review()
            self.rehearse(self.sample.size if self.sample.weigh_classes() else 0)

    def resort(self) -> None:
        self.is_observed = False
        Engine.resort(self)

    @cython.cfunc
    @cython.exceptval(check=False)
    def is_suspicious(self) -> cython.bint:
        steady: ChangeDetector = self.changes[STEADY]
        return steady.is_suspicious()

    @cython.cfunc
    def observe(self, event: Event, steady_only: cython.bint) -> None:
        """An event is often scored to predict it and again to learn it. The second time is free."""
        if self.is_observed and self.observed.equals(event):
            self.query.event = event
            return
        self.is_observed, self.query.steady_only, self.query.held_out = False, steady_only, -1
        self.is_marked = False
        self.terms.observe(event)
        for which in range(1 if steady_only else WEIGHT_SETS):
            self.weights.score(which)
        if not steady_only:
            self.observed.assign(event)
            self.is_observed = True

    @cython.cfunc
    @cython.exceptval(check=False)
    def combine(self) -> cython.void:
        steady, live = self.weights.sums_of(STEADY), self.weights.sums_of(LIVE)
        for c in range(self.classes.count):
            self.scores[c] = self.shares[STEADY] * steady[c]
            self.scores[c] += self.shares[LIVE] * live[c] if self.shares[LIVE] else 0.0
            self.scores[c] = self.scores[c] if self.classes.weights.data[c] > 0 else -INFINITY

    @cython.cfunc
    def score(self, event: Event) -> None:
        self.record.fall_back(self.shares)
        self.observe(event, self.shares[LIVE] == 0)
        self.combine()

    @cython.cfunc
    def ask(self, event: Event, labelled: cython.bint) -> None:
        self.observe(event, False)
        self.came_labelled, grouped = labelled, self.mix.is_grouped()
        if labelled:
            self.record.choose(grouped, self.shares)
        else:
            self.mark = fingerprint(self.schema, event)
            self.is_marked = event.is_known
            steady, live = self.weights.sums_of(STEADY), self.weights.sums_of(LIVE)
            self.record.ask(self.mark, grouped, steady, live, self.shares)
        self.combine()

    @cython.cfunc
    def learn(self, event: Event, c: Int, w: float) -> None:
        classes, member = self.classes, cython.address(self.member)
        came_labelled, self.came_labelled = self.came_labelled, False
        is_foreseeable = classes.weights.data[c] > 0  # the first of a class could not have been
        if is_foreseeable:
            self.observe(event, False)
        has_mark = self.is_observed and self.is_marked and is_foreseeable
        mark = self.mark if has_mark else fingerprint(self.schema, event)
        self.is_observed = False
        self.schema.commit(event)
        if came_labelled:
            steady, live = self.weights.sums_of(STEADY), self.weights.sums_of(LIVE)
            self.record.settle_now(self.mix.is_grouped(), steady, live, c)
        else:
            self.record.settle(mark, c)
        self.mix.add(c, w)
        member.label = member.rival = c
        member.error, member.step, member.serial = 0.0, NEVER, self.sample.added
        self.sample.added += 1
        changed: Int = self.train(c, w) if is_foreseeable else -1
        if classes.weights.data[c] == w:  # a class's second event, since one may be a slip
            self.pairs.hasten()
        if self.schema.changes or not is_foreseeable:
            self.terms.features = event.size
            self.follow_schema()
            self.terms.bind(event)
            self.pairs.locate()
        self.count(event, c, w, member.stored)
        is_due = self.pairs.count(c, member.stored, self.sample.add(event, mark, member))
        self.settle(event)
        if changed >= 0:
            self.start_over(changed)
        self.catch_up(c)
        if is_due and changed != STEADY:
            self.review()
        if is_due or self.sample.added < 64 or self.sample.added % 64 == 0:
            self.review_facets(is_due)

    @cython.cfunc
    def train(self, c: Int, w: float) -> Int:
        """Step on the event that was observed. Gives a set whose concept has changed, or -1."""
        classes, everything = self.classes, 0.0
        for k in range(classes.count):
            everything += classes.weights.data[k]
        importance = min(w * max(classes.events, 1.0) / everything, 10.0)
        changed: Int = -1
        if self.doubt.update(self.weights.is_wrong(STEADY, c)):
            self.keep_weights(self.doubt.length)
        for which in range(WEIGHT_SETS - 1, 0 if self.mix.is_grouped() else -1, -1):
            wrong = self.weights.judge(which, c, classes.weights.data)
            if which == STEADY:
                self.note_error(cython.address(self.member))
            if which == LIVE or not self.is_suspicious():
                self.weights.step(which, c, importance)
            if cython.cast(ChangeDetector, self.changes[which]).update(wrong):
                changed = which
        if changed == STEADY and self.fallback and self.fallback.is_undoing(self.sample.added):
            return LIVE
        return changed

    @cython.cfunc
    @cython.exceptval(check=False)
    def note_error(self, member: cython.pointer[Member]) -> cython.void:
        """Pairs are chosen by where the steady set has lately been wrong."""
        self.sample.steps += 1
        member.error, member.rival = self.weights.error, self.weights.rival
        member.step = self.sample.steps

    @cython.cfunc
    def catch_up(self, c: Int) -> None:
        """Rehearse in place of the steps that the steady set did not take.

        While there is only one class the debt piles up, so that a short last group of labels
        still gets the steps that it needs.
        """
        if self.mix.is_grouped() or self.classes.present < 2 or self.is_suspicious():
            steps_due = min(max(2 * SMALL_CLASS / self.classes.weights.data[c], 0.25), 2.0)
            self.owed = min(self.owed + steps_due, MOST_OWED)
        elif self.pairs.events < YOUNG:
            self.owed += 6 * self.member.error
        if self.owed >= 1 and self.sample.weigh_classes():
            steps: Int = cython.cast(Int, min(self.owed, MOST_REHEARSALS))
            self.owed -= steps
            self.rehearse(steps)

    @cython.cfunc
    def rehearse(self, steps: Int) -> None:
        """Each event is left out of the counts while it is scored, as if it were new."""
        query, sample = self.query, self.sample
        self.is_observed, query.steady_only = False, True
        for _ in range(steps):
            slot = sample.draw()
            member = sample.members + slot
            query.held_out = member.label
            for h in range(HORIZONS):
                query.held[h] = member.stored[h]
            self.terms.observe(sample.events[slot])
            self.weights.score(STEADY)
            self.weights.judge(STEADY, member.label, sample.chances.data)
            self.note_error(member)
            self.weights.step(STEADY, member.label, sample.importance)
        query.held_out = -1

    def review(self) -> None:
        """Not from a sample that a run of one label has only begun to fill."""
        if self.sample.weigh_classes() and (
            self.sample.coverage > 0.8 or not self.mix.is_grouped()
        ):
            for axis, strength in zip(
                self.pairs.axes, self.pairs.review(self.sample), strict=False
            ):
                self.terms.judge(axis.channel, strength < 1.5)

    def review_facets(self, thoroughly: bool) -> None:
        if self.fallback is not None and self.fallback.is_stale(self.sample.added):
            self.fallback = None
        search = FacetSearch(self.schema, self.sample)
        search.review_presence()
        is_turn = (
            self.pairs.interval < 1024 or self.pairs.events < 4096 or self.pairs.turn % 192 < 48
        )
        if thoroughly and is_turn and self.classes.present > 1:
            search.review_values(self.pairs.axes)
        for owner, facet in search.opening:
            if self.schema.has_room(1):
                search.open(owner, facet)
        if search.opening:
            self.sample.renumber({})
            self.follow_schema()
            self.pairs.has_cells = False
        self.drop_fields(search.closing)
        self.keep_within_bounds()

    def keep_weights(self, burst: Int) -> None:
        """The latest `burst` labels are unlikely. A second burst ends the doubtful ones."""
        start, fallback = max(self.sample.added - burst, 0), self.fallback
        if fallback is None or (fallback.pairs is None and start > fallback.end):
            self.fallback = Fallback(self.terms, start)
            self.fallback.keep(self.weights)
        elif start > fallback.start + 4 * LEAST_CHANGE:
            fallback.end = min(fallback.end, start)

    def start_over(self, which: Int) -> None:
        """The concept has changed. The long counts stay, but must earn their trust again."""
        burst: Int = cython.cast(ChangeDetector, self.changes[STEADY]).length
        if which == STEADY:
            self.keep_weights(burst)
        for one in range(which, WEIGHT_SETS):
            self.weights.start_over(one)
        if which == STEADY:
            channels = [axis.channel for axis in self.pairs.axes]
            self.rescale(1, 0, self.classes.count, KEPT)
            self.sample.move(-NO_END, self.sample.added - burst, self.fallback.sample)
            self.owed += 4 * self.sample.size
            self.pairs = self.terms.shared[1] = Pairs(self.query, self.schema)
            self.pairs.enlist(channels)
            self.pairs.events, self.pairs.has_cells = self.sample.size, False
            self.terms.is_bound = False
            self.review()

    @cython.cfunc
    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        sample: Sample
        Engine.rescale(self, h, first, end, factor)
        if factor:  # or the counts are about to be merged afresh, which pairs are not
            self.pairs.rescale(h, first, end, factor)
            for sample in self.samples():
                sample.rescale(h, first, end, factor)

    @cython.cfunc
    def unlearn(self, event: Event, c: Int, w: float, age: float) -> None:
        """The sample knows how far its events have faded. For others, the age gives a guess."""
        member = cython.declare(Member)
        classes = self.classes
        self.is_observed = False
        mark = fingerprint(self.schema, event)
        fallback, address = self.fallback, cython.address(member)
        is_found = self.sample.take(mark, c, w, address)
        is_aside: cython.bint = not is_found and fallback is not None
        is_aside = is_aside and cython.cast(Sample, fallback.sample).take(mark, c, w, address)
        if not (is_found or is_aside):
            share = classes.weights.data[c] / max(classes.weights.view().sum(), 1e-300)
            classes.clock.stored(c, w, age * max(share, 1e-9), member.stored)
        self.mix.remove(c, w, age)
        if not is_aside:
            self.terms.bind(event)
            self.pairs.locate()
            self.pairs.discount(c, member.stored)
        self.discount(event, c, w, member.stored)
        clear_orphans(self.schema, event)
        if fallback is not None and (is_found or is_aside) and fallback.is_due(member.serial):
            fallback.end = min(fallback.end, self.sample.added)
            self.pairs = self.terms.shared[1] = fallback.put_back(self.weights, self.sample)
            self.record.clear()
            self.owed = self.mix.surprise = 0.0
        elif is_aside and fallback.pairs is None:  # the weights are from before it
            self.rehearse(fallback.rehearsals() if self.sample.weigh_classes() else 0)
        else:
            self.let_go()

    @cython.cfunc
    def let_go(self) -> None:
        """The weights may have been trained on a wrong label. Tokens' scores learn such labels by
        heart, so they all shrink in step with what is taken back, and rehearsal mends the rest."""
        self.undone += 1
        if self.undone >= 8:
            share = self.undone / max(self.classes.events, 1.0)
            for channel in self.schema.channels():
                if table := score_table(channel):
                    table.shrink(max(1 - BLAME * share, 0.3))
            self.undone = 0
        if self.sample.weigh_classes():
            self.rehearse(UNDOING)

    @cython.ccall
    def follow_schema(self) -> None:
        channels, moved = net_changes(self.schema.changes)
        self.is_observed = self.terms.is_bound = False
        if moved:
            for sample in self.samples():
                sample.renumber(moved)
            self.pairs.renumber(moved)
            if self.fallback is not None:
                self.fallback.renumber(moved)
        self.schema.changes.clear()
        if gone := {channel for channel in moved if moved[channel] is None}:
            self.terms.dismiss(gone)
        self.terms.enlist(channels, self.terms.features)
        self.pairs.enlist(channels)

    def move_fields(self, places: list[int]) -> None:
        self.is_observed = self.terms.is_bound = False
        for sample in self.samples():
            sample.move_fields(places)

    @cython.cfunc
    def score_bag(self, channel: Channel, value: cython.pointer[Value], scores: p_double) -> None:
        factors = cython.declare(cython.double[WEIGHT_SETS])
        self.set_factors(factors)
        self.is_observed = False
        self.terms.score_bag(channel, value, factors, scores)

    @cython.cfunc
    def set_factors(self, factors: p_double) -> None:
        for which in range(WEIGHT_SETS):
            factors[which] = self.shares[which] * self.weights.sharpness.data[2 * which]

    @cython.cfunc
    def parts(self, event: Event) -> Any:
        factors = cython.declare(cython.double[WEIGHT_SETS])
        self.set_factors(factors)
        self.observe(event, False)
        self.combine()
        return evidence_by_feature(self.terms, event, factors)

    def merge_weights(self, other: Engine, merger: Any, counts_only: bool) -> None:
        theirs: AdaptiveEngine = cython.cast(AdaptiveEngine, other)
        new = {channel for channel, change in self.schema.changes if change is True}
        follow_merge(self.schema.changes, merger)
        self.follow_schema()
        self.terms.merge(theirs.terms, merger, new)
        if counts_only or not merger.share:
            return
        for lane, stored in enumerate(theirs.priors.state()):
            blend(self.priors, lane, 1, np.frombuffer(stored, np.float32), merger.share)
        sharpness = self.weights.sharpness.view()
        sharpness += merger.share * (theirs.weights.sharpness.view() - sharpness)
        self.mix.merge(theirs.mix, merger)
        self.record.inherited += merger.share * (theirs.record.inherited - self.record.inherited)
        guests = self.sample.translated(theirs.sample, merger)
        self.pairs.merge(theirs.pairs, merger, self.sample, guests)
        self.sample.absorb(guests)
        self.terms.is_bound = False
        if merger.share < 1 and self.sample.weigh_classes():  # to suit the counts together
            self.rehearse(min(self.sample.size, 1024))

    def forget_counts(self, recent_too: bool = False) -> None:
        Engine.forget_counts(self, recent_too)
        if recent_too:
            self.sample.move(-NO_END, NO_END, None)
            self.fallback = None
            self.mix.recent.view()[:] = 0

    def freeze(self) -> None:
        self.record.clear()

    def state(self) -> EngineState:
        if self.schema.changes:
            self.follow_schema()
        state = Engine.state(self)
        state.adaptive = AdaptiveState(
            self.terms.lane_states(self.terms.all_weights()),
            self.priors.state(),
            self.pairs.state(),
            self.weights.sharpness.dump(2),
            self.mix.state(),
            (self.changes[STEADY].state(), self.changes[LIVE].state()),
            sample_state(self.sample),
            self.record.state(),
            self.owed,
            (self.weights.carry[STEADY], self.weights.carry[LIVE]),
            self.doubt.state(),
            self.fallback and self.fallback.state(),
            self.undone,
        )
        return state

    def restore_weights(self, state: EngineState) -> None:
        require(state.adaptive, "it lacks its weights")
        saved: Any = state.adaptive
        self.schema.changes.clear()
        self.terms.hold(self.terms.stored_lanes(saved.lanes))
        self.priors.restore(saved.priors)
        self.pairs.restore(saved.pairs)
        self.weights.restore(saved.sharpness, saved.carry)
        self.mix.restore(saved.mix)
        restore_sample(self.sample, saved.sample)
        self.doubt.restore(saved.doubt or saved.changes[STEADY])
        if saved.fallback is not None:
            self.fallback = Fallback(self.terms, 0)
            self.fallback.restore(saved.fallback)
        self.record.restore(saved.record)
        self.owed, self.undone = saved.credit, saved.undone
        for which in range(WEIGHT_SETS):
            self.changes[which].restore(saved.changes[which])
