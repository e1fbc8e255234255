"""Dates and times as people and programs write them. Each gives an hour, a weekday, or both."""

import datetime
import functools
import re
from typing import Any

import numpy as np

MOMENTS = (datetime.date, datetime.time, np.datetime64)
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
UNKNOWN, DAY_FIRST, MONTH_FIRST = 0, 1, 2
TIME_NAME, DATE_NAME = 1, 2

Parts = tuple[int, int]
"""The hour as written, in whatever zone, and the weekday from Monday's 0. -1 is not known."""

_MONTHS = ["jan", "feb", "m[aä]r", "apr", "ma[iy]", "jun", "jul", "aug", "sep", "o[ck]t", "nov"]
_MONTHS += ["de[cz]"]
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_ZONE = r"(?: ?(?:z|[a-z]{3,4}))?(?: ?[+-]\d\d:?(?:\d\d)?)?"
_TIME = r"(\d{1,2}):\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?([ap])\.?m\.?)?" + _ZONE
_DATE = (
    r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d[-.]\d\d[-.]\d\d|(?:19|20)\d\d[-/][01]\d|[01]?\d/(?:19|20)\d\d|\d{4}-?[wq]\d\d?(?:-\d)?"
    r"|(?:\d{2,4}[年년] ?)?\d\d?[月월] ?\d\d?[日일]|\d{4}年\d\d?月"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?(?:of )?{_MONTH}(?:[-/, ]*\d{{2,4}})?"
    rf"|{_MONTH}[-/ ]+\d{{1,4}}(?:st|nd|rd|th)?(?:[-/, ]+\d{{2,4}})?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MOMENT = re.compile(
    rf"{_WEEKDAY}({_DATE})(?:(?:[t:, ]+| at ){_TIME}( \d{{4}})?)?|{_TIME}|\d{{8}}t\d{{4,6}}z?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(
    r"(?i:date|stamp|日期|[_ ](at|on)$|(^|\.)(created|updated|modified|opened|closed|received|sent"
    r"|due|dob|when|datum)$)|[a-z](At|On)$"
)
_TIME_NAME = re.compile(r"time|epoch|(^|[_ .])(ts|day)$|时间", re.IGNORECASE)
_EITHER_WAY = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d\d(?:\d\d)?)(?!\d)")


def is_moment(text: str) -> bool:
    return len(text) < 60 and bool(_MOMENT.fullmatch(text))


def parts_of(moment: Any) -> Parts | None:
    """Of one of `MOMENTS`."""
    if isinstance(moment, np.datetime64):
        moment = moment.astype("M8[D]" if moment.dtype == "M8[D]" else "M8[s]").item()
    if not isinstance(moment, MOMENTS):
        return None
    return getattr(moment, "hour", -1), moment.weekday() if hasattr(moment, "weekday") else -1


def order_in(text: str) -> int:
    """Whether a date such as 03/04/2025 shows that its day or its month comes first."""
    if not (found := _EITHER_WAY.match(text)):
        return UNKNOWN
    if int(found[1]) > 12 or found[2] == ".":
        return DAY_FIRST
    return MONTH_FIRST if int(found[3]) > 12 else UNKNOWN


def reads_either_way(text: str) -> bool:
    found = _EITHER_WAY.match(text)
    return bool(found and int(found[1]) != int(found[3]) and not order_in(text))


def year_first(text: str, order: int) -> str:
    """The same moment with no doubt about its day, if it is written as 03/04/2025."""
    if not (order and (found := _EITHER_WAY.match(text))):
        return text
    day, month = (found[1], found[3]) if order == DAY_FIRST else (found[3], found[1])
    return f"{_year(found[4])}-{month:0>2}-{day:0>2}{text[found.end() :]}"


def parts_of_text(text: str, order: int) -> Parts | None:
    """None if it is no moment, or only a month or the like."""
    if text[4:5] == "-" or text[8:9] == "T":
        try:
            moment = datetime.datetime.fromisoformat(text)
            return moment.hour if len(text) > 10 else -1, moment.weekday()
        except ValueError:
            pass
    if not (found := _MOMENT.fullmatch(text)):
        return None
    date, hours, half = found[1], found[2] or found[5], found[3] or found[6]
    hour = -1 if hours is None else int(hours)
    hour = hour % 12 + 12 * (half in "pP") if half else hour
    weekday = _weekday(date + (found[4] or ""), order) if date else -1
    is_whole = weekday >= 0 or hour >= 0 or reads_either_way(text)
    return (hour, weekday) if is_whole and hour < 24 else None


@functools.lru_cache(4096)
def _weekday(date: str, order: int) -> int:
    if reads_either_way(date) and not order:
        return -1
    numbers = re.findall(r"\d+", year_first(date, order_in(date) or order or DAY_FIRST))
    months = [str(k) for k, name in enumerate(_MONTHS, 1) if re.search(name, date.lower())]
    if months and len(numbers) == 2:
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        numbers = [year, months[0], day]
    try:
        year, month, day = numbers
        return datetime.date(_year(year), int(month), int(day)).weekday()
    except ValueError:
        return -1


def _year(digits: str) -> int:
    return int(digits) if len(digits) > 2 else int(digits) + (1900 if digits > "68" else 2000)


def timing_of(name: object) -> int:
    """Whether a field's name says that its numbers may be times, or even dates."""
    if not isinstance(name, str):
        return UNKNOWN
    return DATE_NAME if _DATE_NAME.search(name) else TIME_NAME if _TIME_NAME.search(name) else 0


def parts_of_number(x: float, timing: int) -> Parts | None:
    """Seconds to nanoseconds since 1970, yyyymmdd with or without a time, or spreadsheet days."""
    for unit in (1, 1e3, 1e6, 1e9):
        if 9e8 <= x / unit < 2.4e9:
            return int(x / unit // 3600 % 24), int((x / unit // 86400 + 3) % 7)
    if timing == DATE_NAME and 30_000 <= x <= 55_000:
        return int((x + 1e-7) % 1 * 24) if x % 1 else -1, int((x + 5) % 7)
    digits = str(int(x))
    if x % 1 or len(digits) not in (8, 12, 14) or digits[:2] not in ("19", "20"):
        return None
    return parts_of_text(f"{digits[:4]}-{digits[4:6]}-{digits[6:8]} {digits[8:]}".strip(), UNKNOWN)
