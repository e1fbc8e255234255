"""A named feature, and how its kind is inferred from all the values that it has had."""

import copy
from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import INFINITY
from cython.cimports.onlinenb.core.event import (
    BLANK,
    CATEGORY,
    NUMBER,
    NUMERAL,
    TEXT,
    TIME,
    Entry,
    Event,
    Value,
)
from cython.cimports.onlinenb.core.facets import VALUE_PIECES
from cython.cimports.onlinenb.core.reading.bag import Bag, commit_tokens
from cython.cimports.onlinenb.core.reading.grams import Grams
from cython.cimports.onlinenb.core.reading.tokeniser import tokenise
from cython.cimports.onlinenb.core.sizes import HORIZONS
from cython.cimports.onlinenb.core.storage.vocabulary import stable_hash

from onlinenb.core.channel import Channel
from onlinenb.core.classes import Classes
from onlinenb.core.facets import facet_in
from onlinenb.core.merger import Merger
from onlinenb.core.reading.moments import timing_of
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.core.spelling import as_text
from onlinenb.core.state import FieldState, HabitsState, require

SETTLED_TEXT = cython.declare(Int, 256)  # distinct values after which text stays text
ID_VALUES = cython.declare(Int, 4096)  # kept of a field whose values hardly ever repeat
CHANGE = cython.declare(Int, 200)  # values of the other kind in a run, before it is taken up
EXCEPTION = cython.declare(Int, 20)  # what a value of the usual kind takes off such a run
INFERRED_KINDS = ("number", "categorical", "text")  # by role


class Field:
    """Numbers go to one channel and strings to another, so no single value decides the kind.

    Strings are learned as categories. When they turn out to be text, the categories' counts are
    tokenised, which gives just what learning them as text from the start would have.

    A long run of the other kind outweighs all history: `lean` is then 1 for numbers, or -1 for
    strings. Nothing is forgotten, in case the old kind comes back.
    """

    def __init__(
        self, name: Any, kind: Any, classes: Classes, recipe: Any, changes: list[Any]
    ) -> None:
        self.name, self.kind = name, kind
        self.classes, self.recipe, self.changes = classes, recipe, changes
        self.index = 0  # in the schema, or in the event that brought it
        self.place = 0  # where the reader last put its entry
        spelled: bytes = repr(name).encode(errors="replace")
        self.code = stable_hash(spelled, len(spelled), 0)
        self.inferred = kind is None
        self.ignored = kind == "ignore"
        self.settled = kind == "text" or kind in TEXT_KINDS
        self.wants_category = kind == "categorical"
        self.wants_number = not (
            self.inferred or self.ignored or self.settled or self.wants_category
        )
        self.number: Any = None
        self.category: Any = None
        self.text: Any = None
        self.numbers = self.strings = self.words = self.rises = self.falls = 0.0
        self.high, self.times, self.lean, self.run = -INFINITY, 0.0, 0, 0
        self.facet = facet_in(name)  # which one it is, or -1
        self.facets = 0  # a bit for each that it has
        self.facet_names: Any = None
        self.timing = timing_of(name) if self.inferred else 0
        unit = (classes.settings.units or {}).get(name)
        self.habits: Any = unit and HabitsState(unit)
        self.has_plain_words = False  # whether a textbook tokeniser made some of its vocabulary
        self.spellings: Any = None
        self.first_spellings: Any = None

    def channel(self, role: Int) -> Any:
        """None until a value has been learned in this role."""
        if role == NUMBER:
            return self.number
        return self.category if role == CATEGORY else self.text if role == TEXT else None

    def opened(self, role: Int, kind: Any) -> Any:
        """The channel, a new one if need be: of this kind or, with None, of the usual one."""
        channel = self.channel(role)
        if channel is None:
            kind = kind or self.kind or INFERRED_KINDS[role]
            likelihoods = self.recipe.likelihoods(kind, self.classes)
            channel = Channel(self.name, self.index, role, kind, likelihoods)
            self.changes.append((channel, True))
            if role == NUMBER:
                self.number = channel
            elif role == CATEGORY:
                self.category = channel
            else:
                self.text = channel
        return channel

    def drop_categories(self) -> None:
        if self.category is not None:
            self.changes.append((self.category, False))
            self.category = None

    def channels(self) -> list[Channel]:
        return [c for c in (self.number, self.category, self.text) if c is not None]

    def is_young(self) -> bool:
        """Of a facet."""
        return self.run < CHANGE

    def is_plainly_numeric(self) -> bool:
        """So that anything else in it is a stray."""
        return self.lean == 0 and self.numbers >= 5 and self.numbers > 4 * self.strings

    def has(self, facet: Int) -> bool:
        return self.facets >> facet & 1 == 1

    @property
    def unit(self) -> str:
        return (self.habits and self.habits.unit) or ""

    def uses(self) -> float:
        """About how many events it has been in."""
        if self.inferred or self.ignored:
            return self.numbers + self.strings + self.times
        weight = sum([channel.first.weight() for channel in self.channels()])
        return float(weight / self.classes.clock.gain)

    def distinct(self) -> Int:
        return 0 if self.category is None else self.category.vocabulary.size

    def takes_numbers(self) -> bool:
        """Or else a number is a code among other codes."""
        return self.wants_number or (
            self.inferred and (self.numbers + 1 >= self.strings or self.lean > 0)
        )

    def reads_numerals(self) -> bool:
        """Whether an inferred field is numeric for now."""
        return self.lean > 0 or (self.lean == 0 and self.numbers >= self.strings)

    def follow(self, is_number: bool) -> cython.void:
        if is_number == self.reads_numerals():
            self.run = max(self.run - EXCEPTION, 0)
            return
        self.run += 1
        if self.run >= CHANGE:
            self.lean, self.run = 1 if is_number else -1, 0

    def runs_past(self, x: float) -> bool:
        """Whether `x` is the next reading of a counter or clock, of which the past says nothing."""
        if self.rises < 30 or self.rises <= 4 * self.falls:
            return False
        return x > self.high or (x == self.high and self.numbers > self.rises + self.falls)

    def has_codes(self, digits: str) -> bool:
        """Whether a string of digits is a code: it has a leading zero, or stands among words."""
        if self.lean <= 0 and self.strings >= 2 and 50 * self.strings > self.numbers:
            return True
        return len(digits) > 1 and digits[0] == "0"

    def tally(self, entry: cython.pointer[Entry]) -> bool:
        """Count a value that was just learned. True if the channels need a `review`."""
        if not self.inferred:
            self.run += self.facet >= 0 and self.run < CHANGE  # a facet's age
            return False
        if entry.looks == TIME:
            self.times += 1
        elif entry.role == NUMBER or entry.number >= 0:
            is_number = entry.role == NUMBER or entry.number == 0 or entry.looks == NUMERAL
            if entry.looks != BLANK and (self.run or self.strings or not is_number):
                self.follow(is_number)
        if entry.role == NUMBER:
            self.numbers += 1
            self.rises += entry.number > self.high
            self.falls += entry.number < self.high
            self.high = max(self.high, entry.number)
            return False
        words: float = entry.number
        self.numbers += words == 0
        if not words > 0:
            return False
        self.strings += 1
        self.words += words
        if self.settled:
            return False
        if words == INFINITY or self.looks_like_text() != (self.text is not None):
            return True
        return self.distinct() == (SETTLED_TEXT if self.text is not None else ID_VALUES)

    def looks_like_text(self) -> bool:
        """Sentences, or short phrases that seldom repeat."""
        if self.settled or self.words >= 2.75 * self.strings > 0:
            return True
        return self.words >= 1.5 * self.strings and 2 * self.distinct() > self.strings

    def review(self) -> None:
        is_list = self.words == INFINITY  # of tokens, which the text channel has learned already
        if is_list:
            self.words, self.settled = 0.0, True
        if not self.looks_like_text():
            if self.text is not None:
                self.changes.append((self.text, False))
                self.text = None
            if self.distinct() == ID_VALUES:
                repeated = self.repeated()
                if repeated.mean() < 0.01:
                    self.category.keep(repeated, self.changes)
                    self.category.was_pruned = True
            return
        if self.category is not None and (self.text is None or is_list):
            self.learn_as_text(self.category, None)
        self.settled = self.settled or self.distinct() >= SETTLED_TEXT
        if self.settled:
            self.drop_categories()

    def repeated(self) -> Any:
        """Which categories weigh more than one event typically does."""
        weight: float = self.classes.weights.view().sum()
        typical = self.classes.clock.gain * weight / max(self.classes.events, 1.0)
        return self.category.frequencies() > 1.5 * typical

    def learn_as_text(self, categories: Channel, merger: Merger | None) -> None:
        text: Channel = self.opened(TEXT, None)
        event: Event = Event()
        bag: Bag = Bag(event)
        grams: Grams = Grams() if self.recipe.has_facets else None  # type: ignore[assignment]
        value = cython.declare(Value)
        w = cython.declare(cython.double[HORIZONS])
        rows, classes, stored = categories.first.cells.entries(0, categories.size())
        if merger is not None:
            classes = merger.columns[classes]
            stored *= merger.factors[: stored.shape[1], classes].T
        for row, c, weights in zip(rows.tolist(), classes.tolist(), stored.tolist(), strict=True):
            if c < 0:
                continue
            for h in range(self.classes.clock.horizons):
                w[h] = weights[h]
            event.clear()
            bag.open(event.add(self.index, TEXT, 0.0), text.vocabulary, self.recipe.most_tokens)
            if grams is None:
                tokenise(as_text(categories.vocabulary.token(row)), bag)
            else:
                grams.take(as_text(categories.vocabulary.token(row)))
                grams.put_words(bag)
            commit_tokens(event, event.entries, text.vocabulary)
            event.value(0, cython.address(value))
            text.learn(cython.address(value), c, w)

    def merge(self, other: Field, merger: Merger) -> None:
        if other.number is not None:
            self.opened(NUMBER, other.number.kind).merge(other.number, merger)
        if other.text is not None:
            if self.text is None and self.category is not None:
                self.learn_as_text(self.category, None)
            self.opened(TEXT, None).merge(other.text, merger)
        elif self.text is not None and other.category is not None:
            self.learn_as_text(other.category, merger)
        if not (self.settled or other.settled) and other.category is not None:
            self.opened(CATEGORY, None).merge(other.category, merger)
        self.settled = self.settled or other.settled
        if merger.sign > 0:
            self.numbers, self.strings = self.numbers + other.numbers, self.strings + other.strings
            self.rises, self.falls = self.rises + other.rises, self.falls + other.falls
            self.words, self.high = self.words + other.words, max(self.high, other.high)
        else:
            self.numbers = max(self.numbers - other.numbers, 0.0)
            self.words *= 1 - min(other.strings / max(self.strings, 1.0), 1.0)
            self.strings = max(self.strings - other.strings, 0.0)
        self.times, self.habits = (
            max(self.times + merger.sign * other.times, 0.0),
            self.habits or copy.copy(other.habits),
        )
        self.lean = self.lean or other.lean
        self.has_plain_words = self.has_plain_words or other.has_plain_words
        if self.inferred and self.strings:
            self.review()

    def forget_tallies(self) -> None:
        self.times = self.numbers = self.strings = self.words = self.rises = self.falls = 0.0

    def summary(self) -> str:
        """numeric, categorical, text, time or ignored."""
        if self.ignored:
            return "ignored"
        if 2 * self.times > max(self.numbers, self.strings):
            return "time"
        if self.wants_number or (self.inferred and self.reads_numerals()):
            return "numeric"
        if self.text is not None or self.settled or self.has(VALUE_PIECES):
            return "text"
        distinct = self.distinct()
        never_repeats = 50 <= self.strings <= distinct or distinct < ID_VALUES <= self.strings
        if self.inferred and never_repeats and self.category and not self.repeated().any():
            return "ignored"
        return "categorical"

    def state(self) -> FieldState:
        number = None if self.number is None else self.number.state()
        category = None if self.category is None else self.category.state()
        text = None if self.text is None else self.text.state()
        return FieldState(
            self.name,
            self.numbers,
            self.strings,
            min(self.words, 1e300),
            self.rises,
            self.falls,
            None if self.high == -INFINITY else self.high,
            self.settled,
            (number, category, text),
            self.has_plain_words,
            self.times,
            self.lean,
            self.run,
            copy.copy(self.habits) if self.habits else None,
        )

    def restore(self, state: FieldState) -> None:
        self.numbers, self.strings, self.words = state.numbers, state.strings, state.words
        self.rises, self.falls = state.rises, state.falls
        self.high = -INFINITY if state.high is None else state.high
        self.has_plain_words, self.times = state.has_plain_words, state.times
        self.lean, self.run, self.habits = state.lean, state.run, state.habits
        allowed = (self.wants_number, self.wants_category, self.settled)
        self.settled = state.settled if self.inferred else self.settled
        for role in (NUMBER, CATEGORY, TEXT):
            if (saved := state.channels[role]) is not None:
                kinds = [INFERRED_KINDS[role], *["binned number"] * (role == NUMBER)]
                fits = (
                    saved.kind in kinds
                    if self.inferred
                    else saved.kind == self.kind and allowed[role]
                )
                require(fits, "a feature was learned as another kind")
                self.opened(role, saved.kind).restore(saved)
