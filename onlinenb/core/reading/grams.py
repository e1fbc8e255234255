"""Text as AdaptiveNB reads it: words, pairs of words, and runs of four letters within words.

The pieces find a word in another form or spelling (Bojanowski et al. 2017). Accents are dropped in
them and kept in the words, so that languages that depend on their marks lose nothing.
"""

import html
import re
import unicodedata
from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.reading.folding import Folding
from cython.cimports.onlinenb.core.reading.grams import (
    CACHED,
    CACHED_PIECES,
    LONGEST,
    MOST_SPANS,
    Pieces,
)
from cython.cimports.onlinenb.core.reading.tokeniser import (
    DIGIT,
    LETTER,
    UNSPACED,
    code_at,
    cut,
)
from cython.cimports.onlinenb.core.storage.table import address_of
from cython.cimports.onlinenb.core.storage.vocabulary import Span

from onlinenb.core.reading.bag import Bag
from onlinenb.core.spelling import normalised

MOST_CHARACTERS = cython.declare(Int, 1 << 16)
PIECE = cython.declare(Int, 4)
ENTITY = re.compile(r"&#?\w{1,32};")
INVISIBLE = re.compile(
    "[\u00ad\u034f\u061c\u180e\u200b\u200c\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]"
    "|(?<=\\w)\u200d"  # which does join emoji
)
# Turkish has two i's that capitals confuse, Greek capitals drop their accents, and Arabic script
# has optional vowel marks, a stretching stroke, and letters that keyboards spell differently.
VARIANTS = str.maketrans(
    "ıάέήίόύώϊϋأإآٱىیکةە٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹’",
    "iαεηιουωιυااااييكهه01234567890123456789'",
    "\u0640\u0670" + "".join(map(chr, range(0x64B, 0x653))),
)
HAS_VARIANTS = re.compile(f"[{''.join(map(chr, VARIANTS))}]")
BARE = cython.declare("unsigned short[0x2000]")  # each letter without its accents, as they are met


def folded(text: str) -> str:
    """The form in which AdaptiveNB compares words."""
    if "&" in text:
        text = ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    if text.isascii():
        return text.lower()
    text = normalised(INVISIBLE.sub("", text)).casefold().replace("i\u0307", "i")
    return text.translate(VARIANTS) if HAS_VARIANTS.search(text) else text


FOLDING = cython.declare(Folding, Folding(folded, "&"))


@cython.cfunc
def bare(code: Int) -> Int:
    if not BARE[code]:
        parts = unicodedata.normalize("NFD", chr(code))
        is_accented = all(["\u0300" <= mark <= "\u036f" for mark in parts[1:]])
        BARE[code] = ord(parts[0]) if is_accented and parts[0] < "\u0800" else code
    letter: Int = BARE[code]
    return letter


class Grams:
    """`take` a text, and then put its words in a bag before its pieces in any.

    Most of a text's tokens are pieces of common words, so the `cache` keeps their rows.
    """

    def __init__(self) -> None:
        self.store = np.zeros(CACHED * cython.sizeof(Pieces), np.uint8)
        self.cache: Any = cython.cast(cython.pointer[Pieces], address_of(self.store))

    def take(self, text: str) -> None:
        at: Int = 0
        self.text = FOLDING.utf8(text[:MOST_CHARACTERS])
        self.utf8: Any = self.text
        self.spans: Any
        self.size = cut(self.utf8, len(self.text), cython.address(at), True, self.spans, MOST_SPANS)

    def put_words(self, bag: Bag) -> None:
        event, self.first_word, self.words_epoch = bag.event, bag.start, bag.vocabulary.epoch
        for i in range(self.size):
            span, place = self.spans + i, event.tokens
            bag.put_bytes(self.utf8 + span.start, span.end - span.start, 1.0)
            span.place = place - bag.start if event.tokens > place else -1
            if i and span.role == UNSPACED == span[-1].role and span[-1].end == span.start:
                bag.put_bytes(self.utf8 + span[-1].start, span.end - span[-1].start, 1.0)

    def put_pairs(self, bag: Bag) -> None:
        """The first word pairs with nothing. Unspaced scripts have their pairs among words."""
        key = cython.declare(cython.char[128])
        for i in range(self.size):
            first, second = self.spans + max(i - 1, 0), self.spans + i
            split: Int = first.end - first.start if i else 0
            length: Int = split + 1 + second.end - second.start
            if length <= 128 and first.role != UNSPACED and second.role != UNSPACED:
                memcpy(key, self.utf8 + first.start, split)
                key[split] = 32
                memcpy(key + split + 1, self.utf8 + second.start, length - split - 1)
                bag.put_bytes(key, length, 1.0)

    def put_pieces(self, bag: Bag) -> None:
        """In place of a count, each gets the place of the first word that has it."""
        event = bag.event
        for i in range(self.size):
            span = self.spans + i
            if span.place < 0 or not LETTER <= span.role <= DIGIT:
                continue
            word: Int = event.rows[self.first_word + span.place]
            known, before = self.cache + (word & (CACHED - 1)), event.tokens
            is_cached = (
                known.words_epoch == self.words_epoch and known.epoch == bag.vocabulary.epoch
            )
            if is_cached and known.word == word:
                for k in range(known.size):
                    bag.put(known.rows[k], 0.0)
            else:
                known.word, known.words_epoch = word, self.words_epoch
                self.cut_word(span, bag, known)
            for place in range(before, event.tokens):
                event.counts[place] = span.place

    def cut_word(self, span: cython.pointer[Span], bag: Bag, known: cython.pointer[Pieces]) -> None:
        """Its pieces are cached if it and all of them are known."""
        word = cython.declare("char[4 * LONGEST + 8]")
        starts = cython.declare("int[LONGEST + 4]")
        letters = marked(self.utf8, span.start, span.end, word, starts)
        runs: Int = max(letters - PIECE + 1, 1)
        known.epoch, known.size = 0, runs + (span.role == DIGIT)
        is_known: cython.bint = known.word >= 0 and known.size <= CACHED_PIECES
        for k in range(known.size):
            if k < runs:
                place = bag.put_bytes(
                    word + starts[k], starts[min(k + PIECE, letters)] - starts[k], 0.0
                )
            else:  # its length tells a phone number from a year
                word[0], word[1] = 35, 46 + letters
                place = bag.put_bytes(word, 2, 0.0)
            is_known = is_known and place >= 0 and bag.event.rows[place] >= 0
            if is_known:
                known.rows[k] = bag.event.rows[place]
        known.epoch = bag.vocabulary.epoch if is_known else 0


@cython.cfunc
def marked(utf8: cython.p_const_char, at: Int, end: Int, word: p_char, starts: cython.p_int) -> Int:
    """Write <word> with no accents, and where each character starts. Gives how many there are."""
    word[0], starts[0] = 60, 0
    letters: Int = 1
    used: Int = 1
    while at < end and letters <= LONGEST:
        start = at
        starts[letters], letters = used, letters + 1
        if utf8[at] & 0x80 == 0:
            word[used], used, at = utf8[at], used + 1, at + 1
            continue
        code = code_at(utf8, cython.address(at))
        letter = bare(code) if code < 0x2000 else code
        if letter == code:
            memcpy(word + used, utf8 + start, at - start)
            used += at - start
        elif letter < 0x80:
            word[used], used = letter, used + 1
        else:
            word[used], word[used + 1], used = 0xC0 | letter >> 6, 0x80 | letter & 0x3F, used + 2
    word[used], starts[letters], starts[letters + 1] = 62, used, used + 1
    return letters + 1
