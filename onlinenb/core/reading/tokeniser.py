"""Text to tokens, in any script, with no dictionary.

Text is NFKC-normalised and case-folded. Words, punctuation marks and emoji are tokens, and
combining marks stay with their letters. Scripts written without spaces give each character and
each adjacent pair.
"""

from __future__ import annotations

import unicodedata

import cython
from cython import Py_ssize_t as Int
from cython import p_char, p_uchar
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.onlinenb.core.event import TEXT, Event

from onlinenb.core.reading.bag import Bag
from onlinenb.core.spelling import normalised

SPACE = cython.declare(Int, 1)
LETTER = cython.declare(Int, 2)
UNSPACED = cython.declare(Int, 3)
SYMBOL = cython.declare(Int, 4)
MARK = cython.declare(Int, 5)  # extends whatever it follows
JOINER = cython.declare(Int, 6)  # as a mark, and glues the next emoji on
FLAG = cython.declare(Int, 7)  # half of one

ROLES = cython.declare(cython.uchar[0x110000])  # by code point, filled as they are met
UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "BOPOMOFO", "YI "),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "TAI ", "JAVANESE", "BALINESE"),
)


@cython.cfunc
def look_up_role(code: Int) -> Int:
    character = chr(code)
    category = unicodedata.category(character)
    if code == 0x200D:
        return JOINER
    if category[0] == "M" or code == 0x200C or 0x1F3FB <= code <= 0x1F3FF or code >= 0xE0000:
        return MARK
    if 0x1F1E6 <= code <= 0x1F1FF:
        return FLAG
    if category[0] == "L" and unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS):
        return UNSPACED
    if category[0] in "LN" or code == 0x5F:
        return LETTER
    return SYMBOL if category[0] in "PS" or category == "Cn" else SPACE


@cython.cfunc
@cython.inline
def role_of(code: Int) -> Int:
    if not ROLES[code]:
        ROLES[code] = look_up_role(code)
    role: Int = ROLES[code]
    return role


def tokenise(text: str, bag: Bag) -> None:
    if text.isascii():
        text = text.lower()
    else:
        text = normalised(text).casefold().encode(errors="replace").decode()
    size: Int = 0
    utf8 = cython.cast(p_char, PyUnicode_AsUTF8AndSize(text, cython.address(size)))
    data = cython.cast(p_uchar, utf8)
    at: Int = 0
    start: Int = 0
    pair_start: Int = -1  # of the unspaced character before this one
    inside = last = SPACE
    while at <= size:  # the closing zero byte ends the last token
        code: Int = data[at]
        width: Int = 1
        if code >= 0x80:
            width = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
            code &= 0xFF >> (width + 1)
            for i in range(1, width):
                code = code << 6 | data[at + i] & 0x3F
        role = role_of(code)
        if role == FLAG and inside == FLAG:
            inside = SYMBOL
        elif not (
            role == inside == LETTER
            or MARK <= role <= JOINER
            or (last == JOINER and role == inside == SYMBOL)
        ):
            if inside != SPACE:
                bag.put_bytes(utf8 + start, at - start)
            if inside == UNSPACED and pair_start >= 0:
                bag.put_bytes(utf8 + pair_start, at - pair_start)
            pair_start = start if inside == UNSPACED else -1
            start, inside = at, role
        last = role
        at += width


def count_words(text: str) -> float:
    """Roughly how many words a reader would see. Codes and timestamps count as one."""
    words = 0.0
    letters: Int = 0
    digits: Int = 0
    between = True
    for character in text:
        code: Int = ord(character)
        role = role_of(code)
        if role == UNSPACED:
            words += 0.5
            letters += 2
        elif 0x30 <= code <= 0x39:
            digits += 1
        elif role == LETTER:
            words += between
            letters += 1
            between = False
        elif role == SPACE:
            between = True
    return max(words, 1.0) if 2 * letters > 3 * digits else 1.0


def tokens(text: str) -> dict[str, float]:
    """Each token of the text with its count, in order of first appearance."""
    event: Event = Event()
    bag: Bag = Bag(event)
    bag.open(event.add(0, TEXT, 0.0), None, len(text) * 64)  # type: ignore[arg-type]
    tokenise(text, bag)
    return {event.new_tokens.token(i): event.counts[i] for i in range(event.tokens)}
