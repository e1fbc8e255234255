"""The weights from before a burst of unlikely labels, in case those labels are taken back.

Unlearning makes the counts exact again, but gradient steps cannot be undone.
"""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.adaptive.evidence.pairs import Pairs
from cython.cimports.onlinenb.core.adaptive.sample import Sample
from cython.cimports.onlinenb.core.adaptive.term import Term
from cython.cimports.onlinenb.core.adaptive.terms import Terms
from cython.cimports.onlinenb.core.adaptive.weights import WeightSets
from cython.cimports.onlinenb.core.channel import Channel
from cython.cimports.onlinenb.core.sizes import SAMPLE_SIZE

from onlinenb.core.adaptive.evidence.priors import Priors
from onlinenb.core.adaptive.evidence.token_scores import SCORE, score_table
from onlinenb.core.adaptive.mix import LabelMix
from onlinenb.core.adaptive.sample_state import restore_sample, sample_state
from onlinenb.core.state import FallbackState, KeptScores, KeptWeights, require

ENOUGH = 32  # events taken back, to be a mistake in bulk
MOST_REHEARSALS = 32  # after one of them
NO_END = 1 << 60


class Fallback:
    """The doubtful events have serials from `start` to `end`. Once most of those up to the `newest`
    that was taken back are `undone`, the weights return, and the rest wait unrehearsed in
    `sample`. Until then, that has the events which a change of concept has put aside.

    Taking back as many `earlier` events is a sliding window, and no mistake.
    """

    def __init__(self, terms: Any, start: int) -> None:
        its: Terms = terms
        self.terms, self.sample = terms, Sample(its.schema)
        self.start, self.end, self.newest = start, NO_END, start
        self.undone = self.earlier = 0
        self.pairs: Any = None  # unless it has weights
        self.lanes: list[tuple[str, Channel, float, bytes]] = []
        self.scores: dict[Channel, Any] = {}
        self.priors: list[bytes] = []
        self.sharpness = b""

    def keep(self, weights: WeightSets) -> None:
        terms: Terms = self.terms
        priors, pairs = terms.shared
        self.pairs = Pairs(terms.query, terms.schema)
        self.pairs.restore(pairs.state())
        self.lanes, self.priors = terms.all_weights(), priors.state()
        self.sharpness, room = weights.sharpness.dump(2), self.room()
        for channel in terms.schema.channels():
            if (table := score_table(channel)) and (size := table.size()) <= room:
                self.scores[channel], room = table.copy(), room - size

    def room(self) -> float:
        """Bytes for the tokens' scores, which may have only what the tokens leave."""
        budget = cython.cast(Terms, self.terms).schema.budget
        return min(budget.values - budget.spent, budget.total / 8)  # type: ignore[no-any-return]

    def is_stale(self, added: int) -> bool:
        if sum([scores.nbytes for scores in self.scores.values()]) > self.room():
            self.scores = {}
        return added - self.start > SAMPLE_SIZE or self.earlier > ENOUGH + self.undone

    def is_due(self, serial: int) -> bool:
        """The event with this serial has been taken back."""
        if self.start <= serial < self.end:
            self.undone, self.newest = self.undone + 1, max(self.newest, serial)
        self.earlier += serial < self.start
        is_dense = self.undone >= max(ENOUGH, (self.newest - self.start) / 2)
        return self.pairs is not None and is_dense and self.earlier <= ENOUGH + self.undone

    def is_undoing(self, added: int) -> bool:
        """Whether wrong labels are still being taken out of the counts, which explains errors."""
        return self.pairs is None and self.sample.size > 0 and added - self.end < 2 * self.undone

    def rehearsals(self) -> int:
        """Few while the counts still hold many doubtful events, which would mislead the weights."""
        done = self.undone / (self.undone + self.sample.size)
        return int(MOST_REHEARSALS * done**8)

    def put_back(self, weights: WeightSets, sample: Sample) -> Any:
        """Gives the pairs, which have counted the `sample` afresh."""
        terms: Terms = self.terms
        pairs: Pairs = self.pairs
        trusted, self.sample = self.sample, Sample(terms.schema)
        trusted.move(self.start, self.end, self.sample)
        sample.move(self.start, self.end, self.sample)
        sample.absorb(trusted)
        terms.put_back(self.lanes)
        for channel, scores in self.scores.items():
            score_table(channel).put_back(scores)
        terms.shared[0].restore(self.priors)
        weights.restore(self.sharpness, (0.0, 0.0))
        pairs.enlist([axis.channel for axis in terms.shared[1].axes])
        pairs.recount(sample)
        self.pairs, self.lanes, self.scores = None, [], {}
        return pairs

    def widen(self, width: Int) -> None:
        if self.pairs is not None:
            cython.cast(Term, self.pairs).widen(width)

    def renumber(self, changes: dict[Channel, Any]) -> None:
        """Each channel with its rows' new numbers, or None if it is gone."""
        if self.pairs is not None:
            self.pairs.renumber(changes)
        self.lanes = [lane for lane in self.lanes if changes.get(lane[1], True) is not None]
        for channel in self.scores.keys() & changes.keys():
            scores = self.scores.pop(channel)
            if changes[channel] is not None:
                scores["row"] = changes[channel][scores["row"]]
                self.scores[channel] = scores[scores["row"] >= 0]

    def state(self) -> FallbackState:
        terms: Terms = self.terms
        channel: Channel
        kept = None
        if self.pairs is not None:
            scores = [
                KeptScores(channel.field, channel.role, its.tobytes())
                for channel, its in self.scores.items()
            ]
            lanes, pairs = terms.lane_states(self.lanes), self.pairs.state()
            kept = KeptWeights(lanes, self.priors, pairs, self.sharpness, scores)
        tallies = self.start, self.end, self.newest, self.undone, self.earlier
        return FallbackState(sample_state(self.sample), tallies, kept)

    def restore(self, state: FallbackState) -> None:
        """Each part is tried out now, so that a damaged one cannot fail later."""
        terms: Terms = self.terms
        schema, kept = terms.schema, state.weights
        restore_sample(self.sample, state.sample)
        self.start, self.end, self.newest, self.undone, self.earlier = state.tallies
        if kept is None:
            return
        self.pairs = Pairs(terms.query, schema)
        self.pairs.restore(kept.pairs)
        self.lanes, self.priors = terms.stored_lanes(kept.lanes), kept.priors
        self.sharpness = kept.sharpness
        trial: Terms = Terms(terms.query, schema, [])
        trial.hold(terms.all_weights())
        trial.put_back(self.lanes)
        Priors(terms.query, LabelMix(schema.classes)).restore(self.priors)
        WeightSets(terms.query, trial).restore(self.sharpness, (0.0, 0.0))
        for saved in kept.scores:
            channel = schema.channel_at(saved.field, saved.role)
            scores = self.scores[channel] = np.frombuffer(saved.scores, SCORE).copy()
            require(
                score_table(channel)
                and ((scores["row"] >= 0) & (scores["row"] < channel.size())).all()
                and (scores["class"] < schema.classes.count).all()
                and (abs(scores["values"]) <= 1e15).all()
                and (scores["values"][:, 1] >= 0).all(),
                "a former score is out of range",
            )
