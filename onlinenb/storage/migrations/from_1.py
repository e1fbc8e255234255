"""Format 1 to 2. Only the model changed: the consumer's state and its events are as they were.

In format 1 tables had spare columns, all classes faded together, and each of AdaptiveNB's
likelihoods held its own weights. Those become the live set, which goes on answering until the model
learns again. The steady set starts from them too. There is no sample to rehearse yet.
"""

import math
from typing import Any

import numpy as np

from onlinenb.core import state
from onlinenb.core.lineage import UNKNOWN_PAST
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import restored

# By a channel's kind: the term that each of AdaptiveNB's likelihoods became, and its horizons.
TERMS = {
    "binned number": [("curves", 3), ("bins", 2)],
    "gaussian": [("curves", 3)],
    "binned": [("bins", 3)],
    "categorical": [("categories", 3), ("token scores", 1)],
    "text": [("words", 2), ("token scores", 1)],
    **{kind: [("textbook", 1)] for kind in TEXT_KINDS},
}
TEXTBOOK = {"number": "curves", "gaussian": "curves", "binned": "bins"}


def upgrade(content: Any, size: int) -> Any:
    if isinstance(content, dict) and "model" in content:
        return content | {"model": Upgrade(content["model"], size).engine()}
    return content


class Upgrade:
    def __init__(self, old: dict[str, Any], size: int) -> None:
        self.old, self.settings = old, old["settings"]
        # Format 1 had no budget, so it gets one in which all that it holds is sure to fit.
        self.settings["model_mb"] = max(512, math.ceil(10 * size / 2**20))
        self.is_adaptive = self.settings["model"] == "adaptive"
        self.count, self.width = len(old["classes"]["labels"]), 1
        for count in range(1, self.count + 1):
            self.width = self.width if count <= self.width else count + count // 8
        self.lanes: list[state.LaneState] = []
        self.channels: list[tuple[int, int]] = []  # field and role

    def table(self, stored: bytes) -> Any:
        return np.frombuffer(stored, "<f8").reshape(-1, self.width)[:, : self.count]

    def trimmed(self, stored: bytes) -> Any:
        return self.table(stored).tobytes()

    def engine(self) -> state.EngineState:
        old, classes = self.old, self.old["classes"]
        gains = np.repeat([1.0, *classes["gain"][1:]], self.count).tobytes()
        prior = self.table(old["prior"][2])[0].tobytes()
        fields = [self.field(number, field) for number, field in enumerate(old["fields"])]
        return state.EngineState(
            self.settings,
            state.ClassesState(
                classes["labels"],
                classes["declared"],
                self.trimmed(classes["weights"]),
                classes["events"],
                classes["gain"][0],
                gains,
            ),
            state.CountsState(prior, prior),
            fields,
            old["columns"],
            self.adaptive() if self.is_adaptive else None,
            lineage=(UNKNOWN_PAST,),
        )

    def field(self, number: int, old: list[Any]) -> state.FieldState:
        name, (numbers, strings, words, rises, falls), high, settled, channels = old
        new: Any = [
            channel and self.channel(number, role, self.kind_of(name, role), channel)
            for role, channel in enumerate(channels)
        ]
        high = high if high > -np.inf else None
        tallies = numbers, strings, words, rises, falls
        return state.FieldState(name, *tallies, high, settled, new, new[2] is not None)

    def kind_of(self, name: Any, role: int) -> str:
        if (
            isinstance(name, list)
            and len(name) == 2
            and name[0] == "tokens"
            and name[1] in TEXT_KINDS
        ):
            return str(name[1])
        model = self.settings["model"]
        number = "binned number" if self.is_adaptive else "number"
        usual = (number, "categorical", "text")[role] if model in ("adaptive", "mixed") else model
        return str((self.settings["kinds"] or {}).get(restored(name), usual))

    def channel(self, field: int, role: int, kind: str, old: list[Any]) -> state.ChannelState:
        vocabulary, likelihoods, relevance = old
        self.channels.append((field, role))
        terms = TERMS[kind] if self.is_adaptive else [(TEXTBOOK.get(kind, "counts"), 1)]
        new = []
        for (term, _), saved in zip(terms, likelihoods, strict=True):
            new.append(self.likelihood(term, saved))
            for name, weights in self.weights(term, saved) if self.is_adaptive else []:
                self.lanes.append(state.LaneState(name, field, role, relevance, weights))
        return state.ChannelState(kind, vocabulary and state.VocabularyState(*vocabulary), new)

    def likelihood(self, term: str, old: list[Any]) -> state.LikelihoodState:
        table = self.trimmed(old[0])
        if term == "token scores":
            return state.ScoresState(table)
        if term == "curves" and not self.is_adaptive:
            return state.GaussianState(table)
        if term == "curves":
            first = [(x, int(c), w) for x, c, w in old[4]] if len(old[4]) < 12 else None
            seen = int(self.old["classes"]["events"]) if first is None else len(first)
            return state.FencedState(table, min(old[3], 1e250), first, seen, 0, 0.0, 0.0)
        counts = state.CountsState(table, self.trimmed(old[2]))
        return state.BinnedState(counts, old[3], old[4]) if term == "bins" else counts

    def weights(self, term: str, old: list[Any]) -> list[tuple[str, bytes]]:
        if term == "token scores":
            return [(term, _both([[1.0, 0.0]], [[1.0, 0.0]]))]
        live = np.frombuffer(old[1], "<f8").reshape(-1, 2)
        steady = live.copy()
        if len(steady) == 3:  # which has no use for the short memory
            steady[1, 0], steady[2] = steady[1, 0] + steady[2, 0], 0.0
        weights = [(term, _both(steady, live))]
        if term == "curves":
            slopes = self.table(old[2]).T
            weights.append(("slopes", _both(slopes, slopes)))
        return weights

    def adaptive(self) -> state.AdaptiveState:
        old = self.old
        endless, long, short = np.frombuffer(old["prior"][1], "<f8").reshape(3, 2)
        steady, none = [endless[0] + long[0] + short[0], endless[1]], [0.0, 0.0]
        prior = [_both([steady], [endless]), _both([none], [long]), _both([none], [short])]
        prior.append(_both([none], [none]))
        recent = self.table(old["prior"][2])[1:] / np.array(old["classes"]["gain"])[1:, None]
        return state.AdaptiveState(
            self.lanes,
            prior,
            self.pairs(),
            np.array(old["sharpness"] * 2, "<f8").tobytes(),
            state.MixState(recent.tobytes()),
            (state.ChangeState(*old["alarm"]), state.ChangeState(*old["alarm"])),
            state.SampleState(),
            state.RecordState(inherited=1.0),
        )

    def pairs(self) -> state.PairsState:
        axes, pairs, _, (events, turn, _) = self.old["pairs"]
        new = []
        for (first, second, grid), fades, (counts, trust, totals) in pairs:
            weights = np.frombuffer(trust, "<f8").reshape(1, 2)
            table = self.trimmed(counts + totals)
            new.append(
                state.PairState(first, second, grid, bool(fades), table, _both(weights, weights))
            )
        return state.PairsState(
            [state.AxisState(*self.channels[int(at)], saved[0], saved[2]) for at, saved in axes],
            new,
            events,
            turn,
            events + min(max(events, 32), 1024),  # by when the sample has filled
            1024,
        )


def _both(steady: Any, live: Any) -> bytes:
    """Rows of a weight and its squared gradients, for each set."""
    return bytes(np.clip(np.hstack([steady, live]), -1e30, 1e30).astype("<f4").tobytes())
