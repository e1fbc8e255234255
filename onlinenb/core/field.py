"""A named feature, and how its kind is inferred from all the values that it has had."""

from __future__ import annotations

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY, isnan
from cython.cimports.onlinenb.core.tokeniser import tokenise

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.likelihood import Likelihood
from onlinenb.core.merger import Merger
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import as_text

SETTLED_TEXT = cython.declare(Int, 256)  # distinct values after which text stays text
ID_VALUES = cython.declare(Int, 4096)  # kept of a field whose values hardly ever repeat


class Field:
    """Numbers go to one channel and strings to another, so no single value decides the kind.

    Strings are learned as categories. When they turn out to be text, the categories' counts are
    tokenised, which gives just what learning them as text from the start would have.
    """

    def __init__(self, name: Any, kind: Any, classes: Classes) -> None:
        self.name = name
        self.kind = kind
        self.classes = classes
        self.inferred = kind is None
        self.ignored = kind == "ignore"
        self.settled = kind in (*TEXT_KINDS, "text")
        self.wants_category = kind == "categorical"
        self.wants_number = not (
            self.inferred or self.ignored or self.settled or self.wants_category
        )
        self.number: Any = None
        self.category: Any = None
        self.text: Any = None
        self.numbers = self.strings = self.words = self.rises = self.falls = 0.0
        self.high = -INFINITY
        self.read_number = self.read_words = 0.0  # of the event at hand; no words means a number
        self.spellings: Any = None
        self.first_spellings: Any = None

    def numbers_channel(self) -> Channel:
        if self.number is None:
            inferred = "number" if self.classes.horizons > 1 else "gaussian"
            self.number = Channel(self.name, self.kind or inferred, self.classes)
        return self.number  # type: ignore[no-any-return]

    def categories_channel(self) -> Channel:
        if self.category is None:
            self.category = Channel(self.name, "categorical", self.classes)
        return self.category  # type: ignore[no-any-return]

    def text_channel(self) -> Channel:
        if self.text is None:
            usual = "text" if self.classes.horizons > 1 else "multinomial"
            kind = self.kind if self.kind in TEXT_KINDS else usual
            self.text = Channel(self.name, kind, self.classes)
        return self.text  # type: ignore[no-any-return]

    def has_text(self) -> bool:
        """Reading a list makes the channel, so that it exists says nothing."""
        return self.text is not None and self.text.learned

    def channels(self) -> list[Channel]:
        return [c for c in (self.number, self.category, self.text) if c is not None]

    def runs_past(self, x: float) -> bool:
        """Whether `x` is the next reading of a counter or clock, of which the past says nothing."""
        has_ties = self.numbers > self.rises + self.falls
        is_next = x > self.high or (x == self.high and has_ties)
        return is_next and self.rises >= 30 and self.rises > 4 * self.falls

    def has_codes(self, digits: str) -> bool:
        """Whether a string of digits is a code: it has a leading zero, or stands among words."""
        if self.strings >= 2 and 50 * self.strings > self.numbers:
            return True
        return len(digits) > 1 and digits[0] == "0"

    def tally(self) -> bool:
        """Count the value that was just learned. True if the channels need a `review`."""
        if self.read_words == 0:
            self.numbers += 1
            if not isnan(self.read_number):
                self.rises += self.read_number > self.high
                self.falls += self.read_number < self.high
                self.high = max(self.high, self.read_number)
            return False
        self.strings += 1
        self.words += self.read_words
        if self.settled:
            return False
        if self.read_words == INFINITY or self.looks_like_text() != self.has_text():
            return True
        limit = SETTLED_TEXT if self.has_text() else ID_VALUES
        return self.category is not None and self.category.known == limit

    def looks_like_text(self) -> bool:
        """Sentences, or short phrases that seldom repeat."""
        if self.settled or self.words >= 2.75 * self.strings > 0:
            return True
        distinct = 0 if self.category is None else self.category.known
        return self.words >= 1.5 * self.strings and 2 * distinct > self.strings

    def review(self) -> None:
        if not self.looks_like_text():
            self.text = None
            if self.category is not None and self.category.known == ID_VALUES:
                repeated = self.category.frequencies() > 1.5 * self.typical_weight()
                if repeated.mean() < 0.01:
                    self.category.keep(repeated)
            return
        if self.words == INFINITY:  # a list of tokens, which the text channel has learned already
            self.words, self.settled = 0.0, True
        if self.category is not None:
            if not self.has_text() or self.settled:
                self.learn_as_text(self.category, None)
            self.settled = self.settled or self.category.known >= SETTLED_TEXT
        if self.settled:
            self.category = None

    def typical_weight(self) -> float:
        """Of one event, as stored."""
        weight: float = self.classes.weights.view().sum()
        return self.classes.gain[0] * weight / self.classes.events

    def learn_as_text(self, categories: Channel, merger: Merger | None) -> None:
        text = self.text_channel()
        categories.clear()
        counts = categories.likelihoods[0].table.view()
        if merger is not None:
            counts = merger.counts(counts)
        w = cython.declare(cython.double[3])
        for row in range(categories.known):
            for c in counts[row, 0].nonzero()[0]:
                for h in range(self.classes.horizons):
                    w[h] = counts[row, h, c]
                text.clear()
                tokenise(as_text(categories.token(row)), text)
                for i in range(text.size if text.presence else 0):
                    text.counts[i] = 1.0
                text.commit()
                if not text.learned and self.classes.horizons > 1:
                    likelihood: Likelihood
                    for likelihood in text.likelihoods:
                        likelihood.start_trusting(1.0)
                text.learn(c, w)

    def merge(self, other: Field, merger: Merger) -> None:
        if other.number is not None and other.number.learned:
            self.numbers_channel().merge(other.number, merger)
        if other.text is not None and other.text.learned:
            if not self.has_text() and self.category is not None:
                self.learn_as_text(self.category, None)
            self.text_channel().merge(other.text, merger)
        elif self.has_text() and other.category is not None:
            self.learn_as_text(other.category, merger)
        self.settled = self.settled or other.settled
        if self.settled:
            self.category = None
        elif other.category is not None and other.category.learned:
            self.categories_channel().merge(other.category, merger)
        tallies = [a + b for a, b in zip(self.tallies(), other.tallies(), strict=True)]
        self.numbers, self.strings, self.words, self.rises, self.falls = tallies
        self.high = max(self.high, other.high)
        if self.inferred:
            self.review()

    def forget_tallies(self) -> None:
        self.numbers = self.strings = self.words = self.rises = self.falls = 0.0

    def tallies(self) -> list[float]:
        return [self.numbers, self.strings, self.words, self.rises, self.falls]

    def summary(self) -> str:
        """numeric, categorical, text or ignored."""
        if self.ignored:
            return "ignored"
        if self.wants_number or (self.inferred and self.numbers >= self.strings):
            return "numeric"
        if self.has_text() or self.settled:
            return "text"
        distinct = 0 if self.category is None else self.category.known
        never_repeats = 50 <= self.strings <= distinct or distinct < ID_VALUES <= self.strings
        if self.inferred and never_repeats and self.category is not None:
            repeats = self.category.frequencies() > 1.5 * self.typical_weight()
            if not repeats.any():
                return "ignored"
        return "categorical"

    def state(self) -> list[Any]:
        channels = [
            channel.state() if channel is not None and channel.learned else None
            for channel in (self.number, self.category, self.text)
        ]
        return [self.name, self.tallies(), self.high, self.settled, channels]

    def restore(self, state: list[Any]) -> None:
        self.numbers, self.strings, self.words, self.rises, self.falls = state[1]
        self.high, self.settled = state[2], state[3]
        number, category, text = state[4]
        if not self.inferred and (
            (number and not self.wants_number)
            or (category and not self.wants_category)
            or (text and self.kind not in (*TEXT_KINDS, "text"))
        ):
            raise ValueError(f"feature {self.name!r} was learned as another kind")
        if number:
            self.numbers_channel().restore(number)
        if category:
            self.categories_channel().restore(category)
        if text:
            self.text_channel().restore(text)
