"""One reading of a feature (as a number, a category or text), and the likelihoods that learn it."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double, p_int
from cython.cimports.onlinenb.core.event import NUMBER, TEXT, Value
from cython.cimports.onlinenb.core.storage.table import address_of

from onlinenb.core import budget
from onlinenb.core.facets import facet_in
from onlinenb.core.likelihoods.likelihood import Likelihood
from onlinenb.core.merger import Merger
from onlinenb.core.state import ChannelState, require
from onlinenb.core.storage.vocabulary import Vocabulary


class Channel:
    """The `first` likelihood counts the feature in the plainest way, and speaks for it."""

    def __init__(self, name: Any, field: Int, role: Int, kind: str, likelihoods: Any) -> None:
        self.name, self.field, self.role, self.kind = name, field, role, kind
        self.is_bag = role == TEXT
        self.was_pruned = False  # whether it may lack tokens that it has learned
        self.vocabulary: Any = None if role == NUMBER else Vocabulary()
        self.orphans: Any = None  # once anything is unlearned: the tokens that this left unused
        self.likelihoods: tuple[Any, ...] = tuple(likelihoods)
        self.first: Any = self.likelihoods[0]
        self.second: Any = self.likelihoods[1] if len(self.likelihoods) > 1 else None  # for speed

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        self.first.learn(value, c, w)
        if self.second is not None:
            self.second.learn(value, c, w)
            for k in range(2, len(self.likelihoods)):
                cython.cast(Likelihood, self.likelihoods[k]).learn(value, c, w)

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        likelihood: Likelihood
        for likelihood in self.likelihoods:
            likelihood.unlearn(value, c, w)
        if self.orphans is None:
            self.orphans = Vocabulary()
        for i in range(value.size if self.vocabulary is not None else 0):
            if 0 <= value.rows[i] < self.first.cells.rows and not self.first.cells.at(
                value.rows[i], c
            ):
                key: bytes = self.vocabulary.key(value.rows[i])
                self.orphans.add(key, len(key))

    def purge(self, everything: bool, changes: list[Any]) -> None:
        """Drop the tokens that unlearning has left with no weight, or all that have none."""
        orphans, self.orphans = self.orphans, None
        if self.size() and (everything or (orphans is not None and orphans.size)):
            doomed = np.full(self.size(), everything)
            for row in range(0 if everything else orphans.size):
                key: bytes = orphans.key(row)
                if (at := self.vocabulary.find(key, len(key))) >= 0:
                    doomed[at] = True
            if (gone := doomed & (self.frequencies() == 0)).any():
                self.keep(~gone, changes)

    def size(self) -> int:
        """How many tokens or categories it knows."""
        return 0 if self.vocabulary is None else self.vocabulary.size

    def align(self) -> None:
        """Give each token its rows, as learning it does unless memory runs out."""
        for likelihood in self.likelihoods if self.vocabulary is not None else ():
            likelihood.align(self.vocabulary.size)

    def frequencies(self) -> Any:
        """The weight of each vocabulary row."""
        self.align()
        return self.first.cells.row_sums()

    def memory(self) -> int:
        """The bytes that its tokens or categories take."""
        if self.vocabulary is None:
            return 0
        return int(self.vocabulary.memory() + sum([one.cells.memory() for one in self.likelihoods]))

    def memories(self) -> Any:
        """The same for each row."""
        keys = budget.VALUE + self.vocabulary.lengths()
        return keys + sum([one.cells.memories() for one in self.likelihoods])

    def keep(self, kept: Any, changes: list[Any]) -> None:
        """Drop the other rows. `changes` gets each row's new number, or -1."""
        likelihood: Likelihood
        self.align()
        numbers = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.intc)
        places = cython.cast(p_int, address_of(numbers))
        changes.append((self, numbers))
        self.vocabulary.keep(places)
        for likelihood in self.likelihoods:
            likelihood.keep(places)
        for part in (self.vocabulary, *[one.table for one in self.likelihoods]):
            part.trim()

    def merge(self, other: Channel, merger: Merger) -> None:
        merger.rows = None if self.vocabulary is None else self.vocabulary.merge(other.vocabulary)
        merger.channels[other] = self, merger.rows
        self.was_pruned |= other.was_pruned
        self.align()
        for ours, theirs in zip(self.likelihoods, other.likelihoods, strict=False):
            ours.merge(theirs, merger)

    def state(self) -> ChannelState:
        self.align()
        vocabulary = None if self.vocabulary is None else self.vocabulary.state()
        likelihoods = [one.state() for one in self.likelihoods]
        return ChannelState(self.kind, vocabulary, likelihoods, self.was_pruned)

    def restore(self, state: ChannelState) -> None:
        rows: Int = 0
        self.was_pruned = state.was_pruned
        if self.vocabulary is not None:
            require(state.vocabulary, "a feature lacks its vocabulary")
            self.vocabulary.restore(state.vocabulary)
            rows = self.vocabulary.size
        for likelihood, saved in zip(self.likelihoods, state.likelihoods, strict=True):
            likelihood.restore(saved, rows)


def prune(channels: list[Channel], load: float, memory: float, changes: list[Any]) -> int:
    """Drop the rarest values, oldest first, to within this load and memory. Gives how many.

    A facet's values count half, so that words outlast their pairs.
    """
    channels = [channel for channel in channels if channel.size()]
    frequencies = np.concatenate(
        [c.frequencies() / (1 + (facet_in(c.name) >= 0)) for c in channels]
    )
    loads = np.concatenate([channel.vocabulary.loads() for channel in channels])
    memories = np.concatenate([channel.memories() for channel in channels])
    order = np.argsort(frequencies, kind="stable")[::-1]
    kept = np.zeros(len(order), bool)
    kept[order[(np.cumsum(loads[order]) <= load) & (np.cumsum(memories[order]) <= memory)]] = True
    ends = np.cumsum([channel.size() for channel in channels])
    for channel, its in zip(channels, np.split(kept, ends[:-1]), strict=True):
        if not its.all():
            channel.keep(its, changes)
            channel.was_pruned = True
    return int(len(kept) - kept.sum())
