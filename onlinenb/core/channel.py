"""One reading of a feature (as a number, a category or text), and the likelihoods that learn it."""

from __future__ import annotations

from typing import Any

import numpy as np
from cython import Py_ssize_t as Int
from cython import p_double

from onlinenb.core import kinds
from onlinenb.core.classes import Classes
from onlinenb.core.likelihood import Likelihood
from onlinenb.core.merger import Merger
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.value import Value, token_of


class Channel(Value):
    def __init__(self, name: Any, kind: str, classes: Classes) -> None:
        self.is_bag = kind in (*TEXT_KINDS, "text")
        Value.__init__(self, self.is_bag or kind == "categorical")
        self.name = name
        self.kind = kind
        self.likelihoods: list[Any] = kinds.likelihoods(kind, classes)
        self.first: Likelihood = self.likelihoods[
            0
        ]  # typed, since a list would cost as much as they
        self.second: Any = self.likelihoods[1] if len(self.likelihoods) > 1 else None
        self.presence = kind in ("bernoulli", "text")  # a token is there or not
        self.learned = False
        self.scored = True
        self.voice = 1.0  # scales how fast AdaptiveNB learns to trust it
        self.stamp = -1  # of the last event that had it

    def learn(self, c: Int, w: p_double) -> None:
        self.first.learn(self, c, w)
        if self.second is not None:
            self.second.learn(self, c, w)
        self.learned = True

    def token(self, row: int) -> Any:
        return token_of(self.vocabulary.key(row))

    def tokens(self) -> list[Any]:
        return [self.token(row) for row in range(self.known)]

    def frequencies(self) -> Any:
        """The weight of each vocabulary row."""
        return self.likelihoods[0].table.view()[:, 0].sum(axis=1)

    def keep(self, kept: Any) -> None:
        self.clear()
        self.vocabulary.keep(kept)
        self.renumbered()
        for likelihood in self.likelihoods:
            likelihood.keep(kept)

    def merge(self, other: Channel, merger: Merger) -> None:
        if self.vocabulary is not None:
            self.clear()
            other.clear()
            merger.rows = self.vocabulary.merge(other.vocabulary)
            self.commit()
        share = merger.share if self.learned else 1.0
        for ours, theirs in zip(self.likelihoods, other.likelihoods, strict=True):
            ours.merge(theirs, merger)
            ours.blend(theirs, merger, share)
        self.learned = True

    def state(self) -> list[Any]:
        self.clear()
        vocabulary = None if self.vocabulary is None else self.vocabulary.state()
        return [vocabulary, [likelihood.state() for likelihood in self.likelihoods], self.voice]

    def restore(self, state: list[Any]) -> None:
        if self.vocabulary is not None:
            self.vocabulary.restore(state[0])
            self.renumbered()
        for likelihood, saved in zip(self.likelihoods, state[1], strict=True):
            likelihood.restore(saved, self.known)
        self.voice = state[2]
        if not 0 < self.voice <= 1:
            raise ValueError("a feature's voice is out of range")
        self.learned = True


def prune(channels: list[Channel], load: float) -> None:
    """Drop the rarest tokens and categories, oldest first, until their load is at most this."""
    channel: Channel
    channels = [one for one in channels if one.known]
    for channel in channels:
        channel.clear()
    frequencies = np.concatenate([channel.frequencies() for channel in channels])
    loads = np.concatenate([channel.loads() for channel in channels])
    order = np.argsort(frequencies, kind="stable")[::-1]
    kept = np.zeros(len(order), bool)
    kept[order[np.cumsum(loads[order]) <= load]] = True
    ends = np.cumsum([channel.known for channel in channels])
    for channel, its in zip(channels, np.split(kept, ends[:-1]), strict=True):
        if not its.all():
            channel.keep(its)
