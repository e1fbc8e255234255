"""Excel workbooks: .xlsx through openpyxl, which streams, and the older .xls through xlrd."""

import datetime
import io
import itertools
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any, BinaryIO

lazy import openpyxl
lazy import xlrd

from onlinenb.formats.batch import InputError
from onlinenb.formats.tabular.converted import as_csv, check_expansion

Sheets = dict[str, Iterator[Iterable[Any]]]


def xlsx_chunks(file: BinaryIO, tell: Callable[[str], None]) -> Iterator[bytes]:
    parts = zipfile.ZipFile(file).infolist()
    if not any(part.filename == "xl/workbook.xml" for part in parts):
        raise InputError("it is a zip archive, an OpenDocument file or the like, and not .xlsx")
    for part in parts:
        check_expansion(part.compress_size, part.file_size)
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles
    sheets: Sheets = {}
    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            sheet.reset_dimensions()  # some programs state a wrong size, which would cut rows off
            sheets[sheet.title] = sheet.iter_rows(values_only=True)
    return first_table(sheets, tell)


def xls_chunks(file: BinaryIO, tell: Callable[[str], None]) -> Iterator[bytes]:
    book = xlrd.open_workbook(file_contents=file.read(), logfile=io.StringIO(), ragged_rows=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return moment if cell.value >= 1 else moment.time()
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return "#N/A"
        return bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value

    sheets: Sheets = {
        sheet.name: (map(value, row) for row in sheet.get_rows())
        for sheet in book.sheets()
        if not sheet.visibility
    }
    return first_table(sheets, tell)


def first_table(sheets: Sheets, tell: Callable[[str], None]) -> Iterator[bytes]:
    """The first sheet that has a table rather than a few notes."""
    rests = {name: map(cells_of, rows) for name, rows in sheets.items()}
    tops = {name: list(itertools.islice(rows, 200)) for name, rows in rests.items()}
    used = [name for name in tops if any(tops[name])]
    if not used:
        return iter([])
    name = next((n for n in used if sum(len(row) > 1 for row in tops[n]) > 2), used[0])
    if len(used) > 1:
        others = ", ".join(repr(other) for other in used if other != name)
        tell(f"only the sheet {name!r} is read, and not {others:.200}")
    width = max(map(len, tops[name]))
    rows = itertools.chain(tops[name], rests[name])
    return as_csv(row + [""] * (width - len(row)) if row else row for row in rows)


def cells_of(row: Iterable[Any]) -> list[Any]:
    cells = list(map(plain, row))
    while cells and cells[-1] in (None, ""):
        cells.pop()
    return cells


def plain(value: Any) -> Any:
    """A workbook has no whole numbers, and no dates without a time."""
    if type(value) is float and value.is_integer() and abs(value) < 1e15:
        return int(value)
    if type(value) is datetime.datetime and value.time() == datetime.time():
        return f"{value.date()}"
    return value.total_seconds() if type(value) is datetime.timedelta else value
