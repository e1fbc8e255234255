"""Weka's ARFF: a list of columns, and then rows that `csv` parses.

river's reader ends at the first bad row and names no line. scipy's takes no strings or sparse rows.
"""

import csv
import re
from collections.abc import Iterator
from typing import TextIO

from onlinenb.formats.batch import MAX_RECORD, InputError
from onlinenb.formats.tabular.converted import as_csv

_NAME = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_NAME}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_ITEM = re.compile(rf"(\d{{1,9}})\s+({_NAME}|[^,}}]*)")


def chunks(text: TextIO) -> Iterator[bytes]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    return as_csv(rows(text))


def rows(text: TextIO) -> Iterator[list[str]]:
    """One for each line, so that messages name the right ones. The header stands for @data."""
    names: list[str] = []
    absent: list[str] = []  # what a sparse row means by leaving a column out
    lines = enumerate(iter(lambda: text.readline(MAX_RECORD), ""), 1)
    for number, line in lines:
        if found := _ATTRIBUTE.match(line.strip()):
            if found[2].lower().startswith("relational"):
                raise InputError(f"line {number}: relational attributes cannot be read")
            names += cells_of(found[1])[:1]
            absent += cells_of(found[2].strip("{} "))[:1] if found[2][:1] == "{" else ["0"]
        elif line.strip().lower().startswith("@data"):
            break
        yield []
    else:
        raise InputError("it has no @data line")
    yield names
    for number, line in lines:
        if len(line) == MAX_RECORD:
            raise InputError(f"line {number} has more than {MAX_RECORD:,} characters")
        line = line.strip()
        if line.startswith("{"):
            cells = list(absent)
            for place, value in _ITEM.findall(line.partition("}, {")[0]):
                cells[int(place) : int(place) + 1] = cells_of(value) or [""]
            yield cells
        else:
            yield [] if line.startswith("%") else cells_of(line)


def cells_of(line: str) -> list[str]:
    """Values may be in either kind of quotes."""
    quote = re.search("['\"]", line)
    form = {"quotechar": quote[0] if quote else "'", "escapechar": "\\", "skipinitialspace": True}
    cells = next(csv.reader([line], **form), [])  # type: ignore[arg-type]
    return ["" if cell.strip() == "?" else cell for cell in cells]
