"""Normalising text a character at a time, which is five times faster wherever it gives the same."""

import unicodedata
from collections.abc import Callable

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_int, p_uchar
from cython.cimports.cpython.unicode import PyUnicode_DATA
from cython.cimports.onlinenb.core.storage.table import address_of

ROOM = cython.declare(Int, 8192)  # bytes


class Folding:
    """`codes` has what `fold` makes of each character that has been met, or -1 for one that is
    `special`, becomes several or none, or may combine with the one before it."""

    def __init__(self, fold: Callable[[str], str], special: str = "") -> None:
        self.fold, self.special = fold, special
        self.store = np.zeros(0x110000, np.intc)
        self.codes: p_int = cython.cast(p_int, address_of(self.store))

    def look_up(self, character: str) -> int:
        folded = self.fold(character)
        is_alone = len(folded) == 1 and character not in self.special
        for one in character + folded:
            is_jamo = "\u1100" <= one <= "\u11ff"
            is_alone = is_alone and not is_jamo and unicodedata.category(one)[0] not in "MC"
        if character in "\t\n\r":
            return ord(character)
        return ord(folded) if is_alone else -1

    def utf8(self, text: str) -> bytes:
        buffer = cython.declare(cython.char[8196])
        out = cython.cast(p_uchar, buffer)
        used: Int = 0
        if text.isascii() and len(text) <= ROOM:
            letters, codes = cython.cast(p_uchar, PyUnicode_DATA(text)), self.codes
            lowest: cython.int = 1
            for i in range(len(text)):
                folded: cython.int = codes[letters[i]]
                out[i], lowest = folded, min(lowest, folded)
            if lowest > 0:
                return buffer[: len(text)]  # type: ignore[no-any-return]
        character: cython.Py_UCS4
        for character in text:
            at = self.codes + cython.cast(Int, character)
            if at[0] == 0:
                at[0] = self.look_up(character)
            code: Int = at[0]
            if code < 0 or used >= ROOM:
                return self.fold(text).encode(errors="replace")
            if code < 0x80:
                out[used] = code
                used += 1
                continue
            width: Int = 2 if code < 0x800 else 3 if code < 0x10000 else 4
            for k in range(width - 1, 0, -1):
                out[used + k], code = 0x80 | code & 0x3F, code >> 6
            out[used] = 0xF00 >> width & 0xFF | code
            used += width
        return buffer[:used]  # type: ignore[no-any-return]
