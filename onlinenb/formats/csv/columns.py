"""What each column of a table holds, judged from its name and its first rows."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass

from onlinenb.core.reading import moments
from onlinenb.core.reading.numerals import parse_number, unit_of
from onlinenb.core.spelling import MISSING, fold
from onlinenb.formats.batch import InputError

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
    order: int = moments.UNKNOWN  # of the day and the month in its dates
    needs_inference: str = ""  # what it holds, if only a model that infers kinds can use that

    def ignore(self, reason: str) -> None:
        self.role, self.reason = "ignored", reason


def judge(column: Column, header: str, cells: list[str]) -> None:
    if not (_ID_NAME.fullmatch(header) or moments.timing_of(header)) and _are_fractions(cells):
        column.role, column.mark = "number", "."
        return
    present = [cell for cell in cells if cell.lower() not in MISSING]
    if not present:
        column.role = "blank"
        return
    numbers = _plain_numbers(column, present)
    if not numbers and sum(map(moments.is_moment, present)) >= 0.8 * len(present):
        column.needs_inference = "dates or times"
        column.order = max(map(moments.order_in, present))
        column.doubt = "" if column.order else next(filter(moments.reads_either_way, present), "")
        return
    numbers = numbers or _judge_numbers(column, present)
    distinct = len(set(present))
    if _ID_NAME.fullmatch(header) and distinct >= 0.95 * len(present) and _are_whole(numbers):
        column.ignore("ids or row numbers")
    elif distinct >= max(20, 0.95 * len(present)) and numbers and _counts_up(numbers):
        column.ignore("row numbers")
    elif numbers and (timing := moments.timing_of(header)):
        if all(moments.parts_of_number(x, timing) for x in numbers):
            column.needs_inference = "dates or times"
    elif not numbers and distinct == len(present) >= 50 and all(map(_CODE.fullmatch, present)):
        column.needs_inference = "ids"


def _are_fractions(cells: list[str]) -> bool:
    """Plain numbers, of which the first is not whole and cannot have a thousands separator."""
    first = cells[0] if cells else ""
    is_fraction = "." in first.rstrip("0")[:-1] and parse_number(first, ",") is None
    return is_fraction and _are_plain(cells)


def _are_plain(cells: list[str]) -> bool:
    joined = " ".join(cells)
    return bool(_PLAIN.fullmatch(joined + " ")) and joined.count(" ") == len(cells) - 1


def _plain_numbers(column: Column, cells: list[str]) -> list[float]:
    """The usual case, at a twentieth of the cost."""
    if not _are_plain(cells):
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
