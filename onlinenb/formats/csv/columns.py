"""What each column of a table holds, judged from its name and its first rows."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from onlinenb.core.spelling import MISSING, fold
from onlinenb.formats.batch import InputError
from onlinenb.formats.csv.numbers import parse_number, unit_of

_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_ZONE = r"(?: ?(?:z|[a-z]{3,4}))?(?: ?[+-]\d\d:?(?:\d\d)?)?"
_TIME = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]\.?m\.?)?" + _ZONE
_DATE = (
    r"\d{4}[-/.] ?\d\d?[-/.] ?\d\d?\.?|\d\d?[-/.] ?\d\d?[-/.] ?(?:\d{4}|\d\d)"
    r"|(?:19|20)\d\d[-/][01]\d|[01]?\d/(?:19|20)\d\d|\d{4}-?[wq]\d\d?(?:-\d)?"
    r"|(?:\d{2,4}[年년] ?)?\d\d?[月월] ?\d\d?[日일]|\d{4}年\d\d?月"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?(?:of )?{_MONTH}(?:[-/, ]*\d{{2,4}})?"
    rf"|{_MONTH}[-/ ]+\d{{1,4}}(?:st|nd|rd|th)?(?:[-/, ]+\d{{2,4}})?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MOMENT = re.compile(
    rf"{_WEEKDAY}(?:{_DATE})(?:(?:[t:, ]+| at ){_TIME}(?: \d{{4}})?)?|{_TIME}|\d{{8}}t\d{{4,6}}z?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(
    r"date|stamp|日期|[_ ](at|on)$|^(created|updated|modified|opened|closed|received|sent|due|dob)$"
)
_TIME_NAME = re.compile(_DATE_NAME.pattern + r"|time|epoch|(^|[_ ])(ts|day)$|时间")
_ID_NAME = re.compile(
    r"(?i:(.*[-_ .])?(id|uuid|guid|index|idx)"
    r"|(row|record|serial|sl|sr|s)?[-_ .]*(no|nr|num|number)\.?"
    r"|row(names?)?|#|unnamed: ?0|\.\.\.1|.*(编号|序号))|.*[a-z](Id|ID)|"
)
_PLAIN = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]{1,30})? )*+")
_CODE = re.compile(r"(?=.*\d)[!-~]{4,}")


@dataclass
class Column:
    name: str
    role: str = "string"  # or number, blank (not yet known), id, label or ignored
    reason: str = ""  # why it is ignored
    mark: str = ""  # the decimal mark, once the cells have shown it
    unit: str = ""
    doubt: str = ""  # a cell that the two marks read differently

    def ignore(self, reason: str) -> None:
        self.role, self.reason = "ignored", reason


def is_moment(cell: str) -> bool:
    return len(cell) < 60 and bool(_MOMENT.fullmatch(cell))


def judge(column: Column, header: str, cells: list[str]) -> None:
    present = [cell for cell in cells if cell.lower() not in MISSING]
    if not present:
        column.role = "blank"
        return
    numbers = _plain_numbers(column, present)
    if not numbers and sum(map(is_moment, present)) >= 0.8 * len(present):
        column.ignore("dates or times")
        return
    numbers = numbers or _judge_numbers(column, present)
    distinct = len(set(present))
    if _ID_NAME.fullmatch(header) and distinct >= 0.95 * len(present) and _are_whole(numbers):
        column.ignore("ids or row numbers")
    elif distinct >= max(20, 0.95 * len(present)) and numbers and _counts_up(numbers):
        column.ignore("row numbers")
    elif numbers and _TIME_NAME.search(header.lower()) and _are_timestamps(numbers, header):
        column.ignore("dates or times")
    elif not numbers and distinct == len(present) >= 50 and all(map(_CODE.fullmatch, present)):
        column.ignore("ids")


def _plain_numbers(column: Column, cells: list[str]) -> list[float]:
    """The usual case, at a twentieth of the cost."""
    joined = " ".join(cells)
    if not _PLAIN.fullmatch(joined + " ") or joined.count(" ") != len(cells) - 1:
        return []
    pointed = [cell for cell in cells if "." in cell]
    if pointed and all(parse_number(cell, ",") is not None for cell in pointed):
        return []
    column.role, column.mark = "number", "." * bool(pointed)
    return list(map(float, cells))


def _judge_numbers(column: Column, cells: list[str]) -> list[float]:
    """Make the column numeric if all but stray cells are numbers, and give those."""
    unit, counts = unit_of(cells), Counter(cells)
    point = {cell: parse_number(cell, ".", unit) for cell in counts}
    comma = {c: parse_number(c, ",", unit) if "," in c or "." in c else point[c] for c in counts}
    only_point = sum(counts[c] for c in counts if point[c] is not None and comma[c] is None)
    only_comma = sum(counts[c] for c in counts if comma[c] is not None and point[c] is None)
    read = comma if only_comma > only_point else point
    strays = Counter({c: n for c, n in counts.items() if point[c] is None and comma[c] is None})
    good = len(cells) - strays.total()
    few_values = len(counts) <= 12 and max(strays.values(), default=0) >= 3  # such as 1, 2, 3+
    zero_led = [cell for cell in counts if re.fullmatch(r"0[0-9]+", cell)]
    are_codes = any(len(cell) > 2 or (cell.lstrip("0") or "0") in counts for cell in zero_led)
    if good < 3 * strays.total() or few_values or (are_codes and all(map(str.isdigit, counts))):
        return []
    column.role, column.unit = "number", unit
    if only_point != only_comma:
        column.mark = "," if read is comma else "."
    else:
        column.doubt = next((cell for cell in counts if point[cell] != comma[cell]), "")
    return [number for cell in cells if (number := read[cell]) is not None]


def _are_whole(numbers: list[float]) -> bool:
    return all(number == int(number) for number in numbers)


def _counts_up(numbers: list[float]) -> bool:
    ones = (b - a == 1 for a, b in itertools.pairwise(numbers))
    return _are_whole(numbers) and sum(ones) >= 0.95 * (len(numbers) - 1)


def _are_timestamps(numbers: list[float], header: str) -> bool:
    """Seconds to nanoseconds since 1970, yyyymmdd with or without a time, or spreadsheet days."""
    spans = [(6e8 * 1000**k, 4e9 * 1000**k) for k in range(4)]
    spans += [(19e6 * scale, 21e6 * scale) for scale in (1, 1e4, 1e6)]
    spans += [(30_000, 55_000)] * bool(_DATE_NAME.search(header.lower()))
    return any(low <= min(numbers) and max(numbers) <= high for low, high in spans)


def settle_marks(columns: list[Column], separator: str) -> None:
    """A column that does not show its decimal mark follows the rest of the table."""
    marks = {column.mark for column in columns if column.role == "number"} - {""}
    for column in columns:
        if column.role != "number" or column.mark:
            continue
        if len(marks) == 1:
            column.mark = min(marks)
        elif column.doubt and "." in column.doubt and separator != ";" and not marks:
            column.mark = "."
        elif column.doubt:
            raise InputError(
                f"column {column.name!r} can be read two ways: in {column.doubt!r}, is that a "
                "decimal mark or a thousands separator? Give --decimal point or --decimal comma"
            )


def unlabelled(labels: list[str]) -> frozenset[str]:
    """The cells, in lower case, that mean no label. Among codes like EU and AS, NA is a class."""
    words = {"none", "nil", "-", "--", ".", "–", "—"}
    others = set(labels) - {"", "NA"}
    if others and sum(len(c) == 2 or c.isupper() for c in others) == len(others) > 2:
        words.add("na")
    return MISSING - words


def check_labels(name: str, cells: list[str]) -> None:
    distinct = {fold(cell, False) for cell in cells}
    numbers = [parse_number(cell, "," if "," in cell else ".") for cell in distinct]
    numeric = [number for number in numbers if number is not None]
    share = len(distinct) / max(len(cells), 1)
    if len(numeric) < 0.9 * len(numbers):
        what, refused = "an id or free text", len(cells) >= 30 and share > 0.9
    elif _are_whole(numeric):
        what, refused = "a measurement or an id", len(distinct) > 30 and share > 0.5
    else:
        what, refused = "a measurement", len(distinct) > 20 or (len(distinct) > 4 and share > 0.7)
    if refused:
        raise InputError(
            f"the label column {name!r} looks like {what}, not a class: it has {len(distinct):,} "
            f"different values in {len(cells):,} rows, such as {cells[0]!r:.40}. Name another with "
            "--label or, if these really are classes, name it in --categorical too"
        )
