"""Text as AdaptiveNB reads it: words, pairs of words, and runs of four letters within words.

The pieces find a word in another form or spelling (Bojanowski et al. 2017). Accents are dropped in
them and kept in the words, so that languages that depend on their marks lose nothing.
"""

from __future__ import annotations

import html
import re
import unicodedata
from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_char
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.reading.grams import LONGEST, MOST_SPANS
from cython.cimports.onlinenb.core.reading.tokeniser import DIGIT, LETTER, UNSPACED, code_at, cut

from onlinenb.core.reading.bag import Bag
from onlinenb.core.spelling import normalised

MOST_CHARACTERS = 1 << 16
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
    text = text.translate(VARIANTS) if HAS_VARIANTS.search(text) else text
    return text.encode(errors="replace").decode()


@cython.cfunc
def bare(code: Int) -> Int:
    if not BARE[code]:
        parts = unicodedata.normalize("NFD", chr(code))
        is_accented = all(["\u0300" <= mark <= "\u036f" for mark in parts[1:]])
        BARE[code] = ord(parts[0]) if is_accented and parts[0] < "\u0800" else code
    letter: Int = BARE[code]
    return letter


class Grams:
    """`take` a text, and then put its words in a bag before its pieces in any."""

    def take(self, text: str) -> None:
        size: Int = 0
        at: Int = 0
        self.text = folded(text[:MOST_CHARACTERS])
        self.utf8: Any = PyUnicode_AsUTF8AndSize(self.text, cython.address(size))
        self.spans: Any
        self.size = cut(self.utf8, size, cython.address(at), True, self.spans, MOST_SPANS)

    def put_words(self, bag: Bag) -> None:
        event = bag.event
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
        word = cython.declare("char[4 * LONGEST + 8]")
        starts = cython.declare("int[LONGEST + 4]")
        for i in range(self.size):
            span = self.spans + i
            if span.place < 0 or not LETTER <= span.role <= DIGIT:
                continue
            letters = marked(self.utf8, span.start, span.end, word, starts)
            for k in range(max(letters - PIECE + 1, 1)):
                put_piece(
                    bag, word + starts[k], starts[min(k + PIECE, letters)] - starts[k], span.place
                )
            if span.role == DIGIT:  # its length tells a phone number from a year
                word[0], word[1] = 35, 46 + letters
                put_piece(bag, word, 2, span.place)


@cython.cfunc
@cython.inline
def put_piece(bag: Bag, key: p_char, length: Int, owner: Int) -> None:
    place = bag.event.tokens
    bag.put_bytes(key, length, 0.0)
    if bag.event.tokens > place:
        bag.event.counts[place] = owner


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
