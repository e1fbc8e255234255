"""Text to tokens, in any script, with no dictionary.

Text is NFKC-normalised and case-folded. Words, punctuation marks and emoji are tokens, and
combining marks stay with their letters. Scripts written without spaces give each character and
each adjacent pair.
"""

import unicodedata

import cython
from cython import Py_ssize_t as Int
from cython import p_const_char, p_uchar
from cython.cimports.onlinenb.core.event import TEXT, Event
from cython.cimports.onlinenb.core.reading.folding import Folding
from cython.cimports.onlinenb.core.reading.tokeniser import (
    DIGIT,
    FLAG,
    JOINER,
    LETTER,
    MARK,
    SPACE,
    SYMBOL,
    UNSPACED,
)
from cython.cimports.onlinenb.core.storage.vocabulary import Span

from onlinenb.core.reading.bag import Bag
from onlinenb.core.spelling import normalised

ROLES = cython.declare(cython.uchar[0x110000])  # by code point, filled as they are met
FOLDING = cython.declare(Folding, Folding(lambda text: normalised(text).casefold()))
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
        return DIGIT if category == "Nd" else LETTER
    return SYMBOL if category[0] in "PS" or category == "Cn" else SPACE


@cython.cfunc
@cython.inline
def role_of(code: Int) -> Int:
    if not ROLES[code]:
        ROLES[code] = look_up_role(code)
    role: Int = ROLES[code]
    return role


def code_at(utf8: p_const_char, at: cython.pointer[Int]) -> Int:
    """The character that starts here. Moves on to the next."""
    data = cython.cast(p_uchar, utf8) + at[0]
    code: Int = data[0]
    width: Int = 1 if code < 0x80 else 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0xFF >> (width + 1) if width > 1 else 0xFF
    for i in range(1, width):
        code = code << 6 | data[i] & 0x3F
    at[0] += width
    return code


def cut(
    utf8: p_const_char,
    size: Int,
    at: cython.pointer[Int],
    parts_digits: bool,
    spans: cython.pointer[Span],
    most: Int,
) -> Int:
    """Find up to `most` tokens from `at`, and leave that where the next starts. Gives how many."""
    start = here = at[0]
    count: Int = 0
    inside: Int = SPACE
    last: Int = SPACE
    while here <= size and count < most:  # the closing zero byte ends the last token
        code: Int = cython.cast(p_uchar, utf8)[here]
        following: Int = here + 1
        if code >= 0x80:
            at[0] = here
            code = code_at(utf8, at)
            following = at[0]
        role = role_of(code)
        if role == DIGIT and not parts_digits:
            role = LETTER
        if role == FLAG and inside == FLAG:
            inside = SYMBOL
        elif not (
            (role == inside and role <= DIGIT)
            or MARK <= role <= JOINER
            or (last == JOINER and role == inside == SYMBOL)
        ):
            if inside != SPACE:
                spans[count].start, spans[count].end, spans[count].role = start, here, inside
                count += 1
            start, inside = here, role
        last, here = role, following
        while role == LETTER and 97 <= utf8[here] <= 122:  # most characters, and they end nothing
            here += 1
    at[0] = start if here <= size else size
    return count


def tokenise(text: str, bag: Bag) -> None:
    spans = cython.declare(Span[256])
    folded = FOLDING.utf8(text)
    utf8, size = cython.cast(p_const_char, folded), len(folded)
    at: Int = 0
    pair_start: Int = -1
    pair_end: Int = -1  # of the last unspaced character
    while at < size:
        count = cut(utf8, size, cython.address(at), False, spans, 256)
        bag.vocabulary.find_all(utf8, spans, count)
        for i in range(count):
            span = spans[i]
            if span.place >= 0:
                bag.put(span.place, 1.0)
            else:
                bag.put_bytes(utf8 + span.start, span.end - span.start, 1.0)
            if span.role == UNSPACED:
                if pair_end == span.start:
                    bag.put_bytes(utf8 + pair_start, span.end - pair_start, 1.0)
                pair_start, pair_end = span.start, span.end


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
        elif role == DIGIT:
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
