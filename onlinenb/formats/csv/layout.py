"""Finding a table's separator and its header."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Collection

from onlinenb.core.reading.numerals import parse_number
from onlinenb.core.spelling import MISSING
from onlinenb.formats.batch import InputError

SEPARATORS = ",;\t|"
ALONE = "\x1f"  # a separator that no row has
ABOVE = 40  # rows that may stand above the header
_PROSE = re.compile(r"^# .*[a-z] |\w: \w| \d{4}-\d\d-\d\d|^(Exported|Generated) \w+")
_RULE = re.compile(r"[-=_*+:| ]*")


def find_separator(lines: list[str], features: Collection[str] | None) -> str:
    """The one that gives the largest share of rows the same width.

    `csv.Sniffer` goes by character counts, and is misled by titles and by decimal commas.
    A table for a model with these `features` may have only one column.
    """
    if lines and (stated := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0], re.IGNORECASE)):
        if not stated[1].isascii():
            raise InputError(f"line 1: {stated[1]!r} cannot be the separator; give commas or tabs")
        return stated[1]

    def fit(separator: str) -> tuple[float, bool]:
        if not any(separator in line for line in lines):
            return 0, separator == ","
        widths: Counter[int] = Counter()
        try:
            widths.update(map(len, csv.reader(lines, delimiter=separator, skipinitialspace=True)))
        except csv.Error:
            return 0, False
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        return rows / max(widths.total() - widths[0], 1), (separator == ",") != bool(rows)

    best = max(SEPARATORS, key=fit)
    if lines and features is not None and best not in lines[0]:
        names = {name.casefold() for name in features}
        if lines[0].strip().strip('"').casefold() in names or (not names and fit(best)[0] <= 0.5):
            return ALONE
    return best


def is_blank(cells: list[str]) -> bool:
    """Empty, or a ruled line."""
    joined = "".join(cells)
    return not joined or (len(joined) > 2 * len(cells) and bool(_RULE.fullmatch(joined)))


def is_number(cell: str) -> bool:
    if cell.lstrip("-").replace(".", "", 1).isdecimal():
        return True
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def numeric_columns(rows: list[list[str]]) -> list[int]:
    depth = max(12, 6000 // max([100, *map(len, rows[:60])]))  # a wide table needs fewer rows
    columns = itertools.zip_longest(*rows[:depth], fillvalue="")
    present = [[cell for cell in column if cell.lower() not in MISSING] for column in columns]
    return [j for j, cells in enumerate(present) if sum(map(is_number, cells)) > 0.6 * len(cells)]


def find_top(rows: list[list[str]]) -> int:
    """Which row starts the table, below any titles and notes."""
    filled = [0 if is_blank(row) else sum(map(bool, row)) for row in rows]
    widths = Counter(len(row) for row, count in zip(rows, filled, strict=True) if count)
    if not widths:
        return 0
    width = max(widths, key=lambda width: (widths[width], width))
    enough = min(width, max(2, width // 2 + 1))
    full = [i for i in range(min(len(rows), ABOVE)) if filled[i] >= enough - (rows[i][:1] == [""])]
    full = [i for i in full if filled[i] and not _is_note(rows[i], width)] or full
    if not full:
        return next(i for i, count in enumerate(filled) if count)
    while len(full) > 2 and _PROSE.search(rows[full[0]][0]):  # a note with as many commas
        if looks_like_data(rows[full[1]], rows[full[1] + 1 :]):
            break
        del full[0]
    numeric = numeric_columns([row for row in rows[full[0] + 1 :] if len(row) == width])

    def is_wordy(i: int) -> bool:
        return not any(is_number(rows[i][j]) for j in numeric if j < len(rows[i]))

    # The rows of words above the first numbers: the header is the fullest of the last group.
    wordy = list(itertools.takewhile(is_wordy, full)) if numeric else []
    if not wordy or len(wordy) == len(full):
        return full[0]
    named = [
        i
        for i in wordy
        if not any(rows[i][j].lower() in MISSING - {""} for j in numeric if j < len(rows[i]))
    ]
    named = [i for i in named if any(rows[i][j] for j in numeric if j < len(rows[i]))] or wordy
    gap = max((i for i in range(named[-1]) if not rows[i]), default=-1)
    return max((i for i in named if i > gap), key=lambda i: (filled[i], -i))


def _is_note(row: list[str], width: int) -> bool:
    is_comment = row[0].startswith(("# ", "//", "sep=")) and len(row) != width
    return is_comment or (len(row) == 2 and row[0].endswith(":"))


def looks_like_data(top: list[str], rows: list[list[str]]) -> bool:
    """Whether the top row's cells fit their columns as values do."""
    rows = [row for row in rows if len(row) == len(top) and row != top]
    if not rows or (top[:3] == ["0", "1", "2"] and top[:-1] == list(map(str, range(len(top) - 1)))):
        return False
    numeric = numeric_columns(rows)
    if any(not is_number(top[j]) and top[j].lower() not in MISSING for j in numeric):
        return False
    fits = {j: True for j in numeric if top[j]}
    for j, column in enumerate(zip(*rows, strict=True)):
        if j not in numeric and (top[j] in column or 2 * len(set(column)) <= len(column)):
            fits[j] = top[j] in column
    names = [parse_number(top[j], ".") or 0 for j in numeric]
    rising = len(names) > 2 and all(a < b for a, b in itertools.pairwise(names))  # such as years
    if not all(fits.values()) and (rising or not fits.get(len(top) - 1, True)):
        return False
    return 2 * sum(fits.values()) > len(fits)


def spans(upper: list[str], lower: list[str], rows: list[list[str]]) -> bool:
    """Whether two rows are one header, in which a name stands over several columns."""
    if not (len(upper) == len(lower) > 2 and upper[0] and "" in upper) or len(rows) < 5:
        return False
    fills_gaps = all(a or b for a, b in zip(upper, lower, strict=True))
    lasts = [row[-1] for row in rows if len(row) == len(upper)]
    is_foreign = lower[-1] not in lasts and 4 * len(set(lasts)) <= len(lasts)
    return (
        fills_gaps and is_foreign and lower.count(lower[-1]) > 1 and not any(map(is_number, lower))
    )


def is_subheading(header: list[str], row: list[str], rows: list[list[str]]) -> bool:
    """Whether the row under a survey's header is more header: in every named column of numbers or
    of a few repeated values, it has nothing, or something that no row below has."""
    if len(rows) < 20 or spans(header, row, rows):
        return spans(header, row, rows)
    numeric, strangers = set(numeric_columns(rows)), 0
    for j, cell in enumerate(row[: len(header)]):
        if header[j] and cell.lower() not in MISSING:
            below = [other[j] for other in rows[1:] if j < len(other) and other[j]]
            if is_number(cell) if j in numeric else cell in below:
                return False
            strangers += j not in numeric and 8 * len(set(below)) <= len(below)
    return strangers > 1 or (strangers > 0 and any(row[j] for j in numeric if j < len(row)))


def is_spaced(lines: list[str], separator: str) -> bool:
    """Whether spaces, which are no separator here, cut the lines into equal rows."""
    filled = [line for line in lines if line.strip()]
    widths = Counter(len(line.split()) for line in filled if separator not in line)
    return any(width > 1 and count > 0.9 * len(filled) for width, count in widths.items())
