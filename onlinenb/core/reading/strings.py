"""The reading rules for numbers, and for strings: numerals, times, categories and text."""

import copy
import re
from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython.cimports.libc.math import NAN, fabs, isnan
from cython.cimports.onlinenb.core.event import (
    BLANK,
    CATEGORY,
    NUMBER,
    NUMERAL,
    STRAY,
    TEXT,
    TIME,
    WORDS,
)
from cython.cimports.onlinenb.core.facets import (
    CODE,
    HOUR,
    VALUE_PIECES,
    WEEKDAY,
    WORD_PAIRS,
    WORD_PIECES,
)
from cython.cimports.onlinenb.core.reading.tokeniser import count_words, tokenise

from onlinenb.core import limits
from onlinenb.core.field import Field
from onlinenb.core.reading import moments, numerals
from onlinenb.core.reading.entries import Entries
from onlinenb.core.reading.grams import Grams
from onlinenb.core.spelling import MISSING, as_text, fold
from onlinenb.core.state import HabitsState

LARGEST = limits.MAX_NUMBER
PLAIN_NUMERAL = re.compile(r"\s*[+-]?((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?\s*")
DIGIT = re.compile("[0-9]")
NOT_FINITE = f"a number must be finite, not inf, and within ±{limits.MAX_NUMBER:.0e}"


@cython.cfunc
def digits_in(text: str) -> Int:
    """Zero for anything too long or too wordy to be a number or a time."""
    digits: Int = 0
    letters: Int = 0
    if len(text) >= 60:
        return 0
    for character in text:
        digits += "0" <= character <= "9"
        letters += "a" <= character <= "z" or "A" <= character <= "Z" or character > "\u3000"
    return digits if letters < 24 else 0


@cython.cfunc
def may_be_numeral(text: str) -> cython.bint:
    """Most codes start with a letter. Of numbers only some currencies do, as in US$."""
    return not ("a" <= text[0] <= "z" or "A" <= text[0] <= "Z") or "$" in text


class Strings(Entries):
    grams: Any

    def put_number(self, field: Field, x: float, given: Any) -> None:
        """`given` is the value as it came, or None if it came as a bare float."""
        if not fabs(x) <= LARGEST:
            if not (isnan(x) or field.ignored):
                self.refuse(ValueError, field.name, NOT_FINITE, x if given is None else given)
        elif field.timing and x >= 30_000 and self.put_timestamp(field, x):
            return
        elif field.takes_numbers():
            self.entry(field, NUMBER, x).scored = self.is_evidence(field, x)
            if field.facets:
                self.put_token(self.facet(field, CODE, False), x)
        elif field.wants_category and (given is None or fabs(x) < 9e15) and not self.as_text:
            self.open(field, CATEGORY, NAN)
            self.bag.append(self.bag.row_of_number(x), 1.0)
        elif field.inferred or field.wants_category or field.kind == "text" or self.as_text:
            if not field.ignored:
                self.put_category(field, x if given is None else given, True, WORDS)
        elif field.settled:
            self.counted.append((field, x))

    def is_evidence(self, field: Field, x: float) -> bool:
        """A counter or clock is not, unless there is nothing else to go by."""
        return not (field.inferred and field.runs_past(x) and len(self.schema.fields) > 1)

    def put_string(self, field: Field, text: str) -> None:
        if field.inferred:
            self.put_inferred(field, text)
        elif field.wants_number and not self.lenient:
            cause = "the argument must be not a string but a number"
            self.refuse(TypeError, field.name, cause, text)
        elif field.wants_number:
            x = self.numeral(field, text) if text.strip().lower() not in MISSING else None
            if x is not None:
                self.put_number(field, x, text)
            elif not (text.strip().lower() in MISSING or moments.is_moment(text)):
                self.refuse(ValueError, field.name, self.expected(field), text)
        elif text or not self.lenient:
            self.put_category(field, text, False, WORDS)

    def put_inferred(self, field: Field, text: str) -> None:
        digits, is_numeric = digits_in(text), field.reads_numerals()
        x = self.numeral(field, text) if digits and may_be_numeral(text) else None
        if x is not None and fabs(x) <= LARGEST:
            is_code = digits == len(text) and field.has_codes(text)
            if is_code or not (is_numeric or (field.lean < 0 and field.takes_numbers())):
                self.put_category(field, text, False, NUMERAL)
            else:
                self.put_number(field, x, text)
        elif not text or (digits > 2 and field.text is None and self.put_date(field, text)):
            return
        elif (is_numeric or field.run) and text.strip().lower() in MISSING:
            if not is_numeric:
                self.put_category(field, text, False, BLANK)
        elif field.is_plainly_numeric():
            self.put_stray(field, text)
        else:
            self.put_category(field, text, False, WORDS)
            is_first = self.create and self.has_facets and not (field.strings or field.facets)
            if is_first and len(text) > 4 and DIGIT.search(text) and count_words(text) < 2.75:
                self.put_pieces(self.facet(field, VALUE_PIECES, True), text)  # until it is judged

    def put_stray(self, field: Field, value: Any) -> None:
        if self.problems is not None:
            self.refuse(ValueError, field.name, self.expected(field), value)
        self.entry(field, STRAY, 1.0).scored = False  # enough of these, and it is not numeric

    def expected(self, field: Field) -> str:
        return f"expected a number in {field.unit}" if field.unit else "expected a number"

    def habits_of(self, field: Field) -> Any:
        """Which the value at hand may add to, if it is going to be learned."""
        is_learned = self.create and not self.dry
        if field.habits is None and is_learned:
            field.habits = HabitsState()
        return field.habits if is_learned else copy.copy(field.habits) or HabitsState()

    def numeral(self, field: Field, text: str) -> Any:
        """Or None. The first unit is the field's, and a doubtful mark is as the last plain one."""
        is_plain = PLAIN_NUMERAL.fullmatch(text) is not None
        if is_plain and (field.habits is None or field.habits.mark == "."):
            return float(text)
        text = text.strip()
        if len(text) > 1 and text[0] == "0" and text.isdigit():
            return None
        unit = numerals.unit_in(text) or (field.unit if text.endswith(field.unit) else "")
        point, comma = [numerals.parse_number(text, mark, unit) for mark in ".,"]
        if point is None and comma is None:
            return None
        habits = self.habits_of(field)
        habits.unit = habits.unit or unit or None
        if unit and unit != habits.unit:
            return None
        if (point is None) != (comma is None):
            habits.mark = "," if point is None else "."
        return comma if point is None or (habits.mark == "," and comma is not None) else point

    def put_date(self, field: Field, text: str) -> bool:
        """False if it is no time, or if the field has known such strings as categories."""
        text = text.strip()
        order: Int = field.habits.order if field.habits else 0
        parts = moments.parts_of_text(text, order)
        if parts is None:
            return False
        if not order and (order := moments.order_in(text)):
            self.habits_of(field).order = order
        self.put_time(field, parts)
        return field.strings <= field.times

    def put_timestamp(self, field: Field, x: float) -> bool:
        """False if it is no time, or if the field has known numbers as such."""
        parts = moments.parts_of_number(x, field.timing)
        self.put_time(field, parts)
        return parts is not None and field.number is None

    def put_time(self, field: Field, parts: Any) -> None:
        if parts is not None:
            entry = self.entry(field, STRAY, NAN)
            entry.scored, entry.looks = False, TIME
            hour, weekday = parts
            if hour >= 0:
                self.put_token(self.facet(field, HOUR, self.create), hour)
            if weekday >= 0:
                self.put_token(self.facet(field, WEEKDAY, self.create), moments.WEEKDAYS[weekday])

    def put_category(self, field: Field, value: Any, is_code: bool, looks: Int) -> None:
        """Or text: an inferred field may be learning both. A code is a number among strings."""
        is_text = field.settled or field.text is not None
        is_huge = field.inferred and type(value) is int and abs(value) >= 1 << 63
        if type(value) is not str and (self.as_text or is_text or is_huge):
            value = as_text(value)
        words = NAN
        if field.inferred:
            is_counted = type(value) is str and not field.settled
            words = 0.0 if is_code else count_words(value) if is_counted else 1.0
            is_text = is_text or (words >= 2.75 and not field.strings)  # as it is about to be
        if is_text:
            self.open(field, TEXT, words)
            self.event.entries[self.bag.entry].looks = looks
        if field.settled:
            self.put_text(field, value)
            return
        if is_text:  # its entries stand side by side, so its facets come last
            self.put_words(field, value)
        given = value
        if self.as_text:
            value = self.folded(field, value)
        self.open(field, CATEGORY, NAN if is_text else words)
        entry = self.event.entries + self.bag.entry
        entry.scored, entry.looks = not is_text, looks
        try:
            self.bag.append(self.bag.row_of(value), 1.0)
        except (TypeError, ValueError):  # fmt: skip
            if type(value) is str:  # it has half a surrogate pair, which text takes too
                self.bag.append(self.bag.row_of(value.encode(errors="replace").decode()), 1.0)
            else:
                self.refuse(ValueError, field.name, "this cannot be stored as a category", value)
        if is_text:
            self.put_grams(field)
        elif field.facets and type(given) is str:
            self.put_pieces(self.facet(field, VALUE_PIECES, False), given)

    def put_plain_text(self, text: str) -> None:
        if not self.dry:
            tokenise(text, self.bag)

    def put_text(self, field: Field, text: str) -> None:
        """Into the open bag, and then the field's facets."""
        self.put_words(field, text)
        self.put_grams(field)

    def put_words(self, field: Field, text: str) -> None:
        if self.dry or not (self.has_facets and (field.inferred or field.kind == "text")):
            self.put_plain_text(text)
            return
        self.grams = self.grams or Grams()
        self.grams.take(text)
        self.grams.put_words(self.bag)
        if field.has_plain_words:
            self.bag.only_known = True
            tokenise(text, self.bag)

    def put_grams(self, field: Field) -> None:
        """Of the text whose words were just put."""
        if self.dry or not (self.has_facets and (field.inferred or field.kind == "text")):
            return
        if self.open_grams(field, WORD_PAIRS):
            self.grams.put_pairs(self.bag)
        if self.open_grams(field, WORD_PIECES):
            self.grams.put_pieces(self.bag)

    def open_grams(self, field: Field, which: Int) -> bool:
        """Beside words that were learned without them, they say nothing until they know enough."""
        facet: Field = self.facet(field, which, self.create)
        if facet is not None:
            self.open(facet, TEXT, NAN)
            is_early = field.has_plain_words and facet.is_young()
            self.event.entries[self.bag.entry].scored = not is_early
        return facet is not None

    def put_pieces(self, facet: Field | None, text: str) -> None:
        if facet is not None and not self.dry:
            self.grams = self.grams or Grams()
            self.grams.take(text)
            self.open(facet, TEXT, NAN)
            self.grams.put_words(self.bag)
            self.grams.put_pieces(self.bag)

    def folded(self, field: Field, text: str) -> str:
        if field.spellings is None or len(field.spellings) > 1024:
            field.spellings, field.first_spellings = {}, {}
        key: str | None = field.spellings.get(text)
        if key is None:
            key = fold(text, self.keep_case)
            if len(text) < 100:
                field.spellings[text] = key
                first = field.first_spellings.setdefault(key, text)
                is_other = first.strip() != text.strip() and field.text is None
                if is_other and self.problems is not None:
                    joined = f"field {field.name!r}: {text!r} is taken as {first!r}"
                    self.problems.append(("spelling", joined))
        return key
