"""How names and labels are stored, and how the command line compares them as text."""

import re
import unicodedata
from collections.abc import Hashable
from typing import Any

import msgspec
import numpy as np

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "?", "-", "--", ".", "\\n", "<na>"}
    | {"#n/a", "#na", "#value!", "#ref!", "#div/0!", "#num!", "#name?", "#null!", "–", "—"}
)
"""What people and spreadsheets write, in any letter case, where a number is missing."""

_MARKS = re.compile(r"(?:[^\w\s]|[\uff9e\uff9f]){32,}+")  # the last two decompose into marks
_JOINER = "\u034f"
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")


def as_text(value: object) -> str:
    """A label, id or category as the command line shows it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def normalised(text: str) -> str:
    """NFKC in linear time. Sorting a run of combining marks is quadratic, so a long run is broken
    up meanwhile, as in Unicode's stream-safe format (UAX #15)."""
    if len(text) > 256:
        text, runs = _MARKS.subn(lambda run: _JOINER.join(re.findall(".{1,32}", run[0])), text)
        if runs:
            return unicodedata.normalize("NFKC", text).replace(_JOINER, "")
    return unicodedata.normalize("NFKC", text)


def fold(text: str, keep_case: bool) -> str:
    """The form in which two spellings are compared."""
    text = normalised(text).strip()
    if text.endswith("0") and (whole := _WHOLE.fullmatch(text)):
        return whole[1]
    return text if keep_case else text.casefold()


def numbered(name: Any) -> Any:
    """The name "3" as the number 3: JSON and headers can only spell an array's columns."""
    is_number = type(name) is str and len(name) < 10 and name.isdecimal()
    return int(name) if is_number and str(int(name)) == name else name


def storable(name: object, what: str) -> Hashable:
    """`name` as a plain Python value, or an error if a model file could not hold it."""
    if isinstance(name, np.generic):
        name = name.item()
    if isinstance(name, tuple):
        return tuple(storable(part, what) for part in name)
    if not isinstance(name, str | int | float):
        raise TypeError(f"{what} must be a string, a number or a tuple of them; got {name!r:.60}")
    try:
        msgspec.msgpack.encode(name)
    except OverflowError, UnicodeError, TypeError:
        raise ValueError(f"{what} {name!r:.60} cannot be stored") from None
    return name


def restored(name: Any) -> Any:
    """The inverse of storing: files hold tuples as lists."""
    return tuple(restored(part) for part in name) if isinstance(name, list) else name
