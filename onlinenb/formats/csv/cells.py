"""A table's rows as events. Compiled, since this is most of what a replay costs."""

import re
from typing import Any

import cython
import msgspec
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_const_char, p_double
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memchr
from cython.cimports.onlinenb.core.reading.reader import number_row
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary
from cython.cimports.onlinenb.formats.csv.scanning import Line, Scan, plain_number

from onlinenb.core.limits import MAX_NUMBER
from onlinenb.core.reading.moments import year_first
from onlinenb.core.reading.numerals import OTHER_MARK, parse_number, reads_two_ways
from onlinenb.core.spelling import MISSING, fold
from onlinenb.formats.batch import Batch, Notice, Reject
from onlinenb.formats.csv.columns import Column
from onlinenb.formats.csv.layout import is_blank
from onlinenb.formats.csv.rows import cells_of

RECENT_IDS = cython.declare(Int, 1 << 20)
ECHOED_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]{0,9}[1-9])?")
BAD = cython.declare(object, object())
decode_float = cython.declare(object, msgspec.json.Decoder(float).decode)


@cython.cfunc
def long_number(text: p_const_char, size: Int, mark: Int) -> Any:
    """With more digits, or an exponent; or None."""
    digits: bytes = text[:size]
    if not 48 <= text[size - 1] <= 57 or digits.isdigit() or (mark != 46 and b"." in digits):
        return None
    try:
        number = decode_float(digits if mark == 46 else digits.replace(b",", b"."))
    except ValueError:
        return None
    return number if abs(number) <= MAX_NUMBER else None


@cython.final
@cython.cclass
class Converter:
    """One column's cells as values."""

    column: Column
    name: str
    is_number: cython.bint
    is_id: cython.bint
    is_label: cython.bint
    is_used: cython.bint
    mark: Int
    place: Int  # among the features
    missing: frozenset[str]
    known: dict[str, Any]

    def __init__(self, column: Column, missing: frozenset[str]) -> None:
        self.column, self.name, self.missing, self.known = column, column.name, missing, {}
        self.is_number = column.role in ("number", "blank")
        self.is_id, self.is_label = column.role == "id", column.role == "label"
        self.is_used = column.role != "ignored"
        self.mark = ord(column.mark or ".")

    @cython.cfunc
    def convert(self, text: p_const_char, size: Int) -> Any:
        if size == 0:
            return None
        if self.is_number or (self.is_id and text[0] != 48):
            number = plain_number(text, size, self.mark)
            if not (isnan(number) or memchr(text, self.mark, size)):
                return cython.cast(cython.longlong, number)
            if self.is_number:
                value = long_number(text, size, self.mark) if isnan(number) else number
                if value is not None:
                    return value
        cell: str = text[:size].decode("utf-8")
        if self.is_id or size > 120:
            return BAD if self.column.role == "number" else 0 if cell == "0" else cell
        value = self.known.get(cell, BAD)
        if value is BAD:
            if len(self.known) > 1024:
                self.known.clear()
            value = self.known[cell] = self.convert_slowly(cell.strip())
        return value

    @cython.cfunc
    def convert_slowly(self, cell: str) -> Any:
        column = self.column
        if not cell or cell.lower() in (MISSING if self.is_number else self.missing):
            return None
        if not self.is_number:
            return year_first(cell, column.order) if column.order else cell
        if not column.mark and reads_two_ways(cell, column.unit):
            return BAD
        mark = column.mark or "."
        number = parse_number(cell, mark, column.unit)
        if number is None:  # only the other mark reads it, so there is no doubt
            number = parse_number(cell, OTHER_MARK[mark], column.unit)
            if number is not None and not column.mark:
                column.mark = OTHER_MARK[mark]
                self.mark, self.known = ord(column.mark), {}
        return number if number is not None else cell if column.role == "blank" else BAD


@cython.final
@cython.cclass
class Events:
    """Turns what a `Splitter` gives into `Row`s."""

    converters: list[Converter]
    template: dict[str, Any]
    separator: str
    header: list[str]
    needed: Int
    unique: cython.bint
    recent_ids: Vocabulary
    older_ids: Vocabulary
    count: Int
    id: Any
    label: Any
    features: dict[str, Any]
    names: tuple[str, ...]  # of the features, if they are given as `NumberRow`
    block: Any
    plan: Any  # for a `Scan`
    values: p_double
    echo: dict[str, int]  # the columns to echo, by the names that were asked for
    bad: list[tuple[str, str]]
    numbers: Int
    filled: Int

    def __init__(
        self,
        columns: list[Column],
        separator: str,
        header: list[str],
        no_label: frozenset[str],
        unique: bool,
        compact: bool,
        echo: dict[str, int],
    ) -> None:
        self.echo = echo
        errors = frozenset([cell for cell in MISSING if cell.startswith("#")])
        self.converters = [Converter(c, no_label if c.role == "label" else errors) for c in columns]
        self.template = {c.name: None for c in columns if c.role in ("number", "blank", "string")}
        converter: Converter
        for place, converter in enumerate(
            [c for c in self.converters if cython.cast(Converter, c).is_number]
        ):
            converter.place = place
        if compact and not any(column.role in ("blank", "string") for column in columns):
            self.names = tuple(self.template)
            places = [
                converter.place if converter.is_number else -1 for converter in self.converters
            ]
            # A mark that is not yet known may become known while a scan is ahead of us.
            marks = [ord(c.mark) if c.mark and c.mark != separator else -1000 for c in columns]
            self.plan = np.array([places, marks], np.intc)
        self.separator = separator
        self.header = [fold(name, False) for name in header]
        self.needed = len(columns)
        self.unique = unique and any(column.role == "id" for column in columns)
        self.recent_ids, self.older_ids = Vocabulary(), Vocabulary()

    def scan(self, rows: list[Any]) -> Any:
        """To be run, and given to `convert`. None unless the features are all numbers."""
        return Scan(rows, self.separator, self.plan, len(self.names)) if self.names else None

    def convert(self, rows: list[Any], places: list[int], scan: Scan | None) -> Batch:
        batch = Batch([], [])
        records: list[Any] = batch.records
        kept: list[int] = batch.places  # type: ignore[assignment]
        for i in range(len(rows)):
            row = rows[i]
            if scan is not None:
                self.block, self.values = scan.block, scan.block.data + i * scan.block.width
            if type(row) is not Reject:
                if type(row) is list:
                    width = self.read_cells(row)
                else:
                    width = self.read_line(row) if scan is None else self.read_rest(scan.lines + i)
                usual = width == self.needed and not self.bad and self.numbers and self.filled > 1
                row = self.event() if usual else self.unusual(row, width, places[i], batch)
                if self.echo and type(row) is tuple:
                    row = (*row, self.echoed(cells_of(rows[i], self.separator)))
            if row is not None:
                records.append(row)
                kept.append(places[i])
        return batch

    @cython.cfunc
    def echoed(self, cells: list[str]) -> dict[str, Any]:
        """As they are written, but for plain numbers."""
        values = {name: cells[j] if j < len(cells) else "" for name, j in self.echo.items()}
        return {
            name: msgspec.json.decode(cell) if ECHOED_NUMBER.fullmatch(cell) else cell or None
            for name, cell in values.items()
        }

    @cython.cfunc
    def begin(self) -> None:
        self.id = self.label = self.bad = None  # type: ignore[assignment]
        self.features = None if self.values else self.template.copy()  # type: ignore[assignment]
        self.numbers = self.filled = 0

    @cython.cfunc
    def read_line(self, line: str) -> Int:
        size: Int = 0
        text = cython.cast(p_char, PyUnicode_AsUTF8AndSize(line, cython.address(size)))
        separator: Int = ord(self.separator)
        start: Int = 0
        width: Int = 0
        self.begin()
        while start <= size:
            end = start
            while end < size and text[end] != separator:
                end += 1
            self.put(width, text + start, end - start)
            start, width = end + 1, width + 1
        return width

    @cython.cfunc
    def read_rest(self, line: cython.pointer[Line]) -> Int:
        self.begin()
        self.numbers = self.filled = min(line.width, self.needed) - line.left
        for k in range(line.left):
            self.put(line.cells[k].column, line.text + line.cells[k].start, line.cells[k].size)
        width: Int = line.width
        return width

    @cython.cfunc
    def read_cells(self, cells: list[str]) -> Int:
        size: Int = 0
        self.begin()
        for j in range(len(cells)):
            text = PyUnicode_AsUTF8AndSize(cells[j], cython.address(size))
            self.put(j, text, size)
        return len(cells)

    @cython.cfunc
    def put(self, j: Int, text: p_const_char, size: Int) -> None:
        if j >= self.needed:
            return
        converter: Converter = cython.cast(Converter, self.converters[j])
        while size and 0 <= text[size - 1] <= 32:
            size -= 1
        while size and 0 <= text[0] <= 32:
            text, size = text + 1, size - 1
        if self.values and converter.is_number:
            self.values[converter.place] = plain_number(text, size, converter.mark)
            if not isnan(self.values[converter.place]):
                self.filled, self.numbers = self.filled + 1, self.numbers + 1
                return
        value = converter.convert(text, size) if converter.is_used else None
        if value is None:
            return
        self.filled += 1
        if value is BAD:
            self.bad = [*(self.bad or []), (converter.name, text[:size].decode("utf-8").strip())]
        elif converter.is_label:
            self.label = value
        elif converter.is_id:
            self.id = value
        elif self.values:
            self.values[converter.place] = value
            self.numbers += 1
        else:
            self.features[converter.name] = value
            self.numbers += type(value) is not str

    @cython.cfunc
    def unusual(self, row: Any, width: Int, line: Int, batch: Any) -> Any:
        """An event after all, a Reject, or None for a row that is no data."""
        if self.may_be_furniture(width):
            cells = cells_of(row, self.separator)
            if is_blank(cells) or self.is_header(cells):
                return None
            if self.needed > 2 and len(cells) == 1 and (self.bad or not self.filled):
                text = f"line {line}: {cells[0]!r:.60} is taken as a title, and passed over"
                batch.notices.append(Notice("title", text, len(batch.records)))
                return None
            cause = ""
            if width < self.needed or len(cells) > self.needed:
                cause = f"the row has {width} cells, where the table has {self.needed}"
            elif self.bad and len(self.bad) > 1 and not self.numbers:
                cause = "no numeric column has a number here; is this a row of units or notes?"
            if cause:
                self.count += 1
                record = row.rstrip("\r\n") if type(row) is str else self.quoted(row)
                return Reject(f"line {line}", cause, record.encode())
        for name, cell in self.bad or []:
            cause = "can be read two ways (see --decimal)"
            cause = cause if reads_two_ways(cell, "") else "is not a number"
            text = f"line {line}: column {name!r:.60}: {cell!r:.60} {cause}"
            batch.notices.append(Notice("value", text, len(batch.records)))
        return self.event()

    @cython.cfunc
    def may_be_furniture(self, width: Int) -> cython.bint:
        """A quick test that lets most rows of words through."""
        if width != self.needed or self.bad or self.filled < 2:
            return True
        first: str = self.label
        if first is None:
            return True
        return first[0] in "-=_*+:" or (len(first) < 120 and first.casefold() in self.header)

    @cython.cfunc
    def is_header(self, cells: list[str]) -> cython.bint:
        for j in range(len(cells) if len(cells) == len(self.header) else 0):
            if fold(cells[j][:1000], False) != self.header[j]:
                return False
        return len(cells) == len(self.header)

    @cython.cfunc
    def quoted(self, cells: list[str]) -> str:
        return self.separator.join(['"' + cell.replace('"', '""') + '"' for cell in cells])

    @cython.cfunc
    def event(self) -> Any:
        self.count += 1
        if self.unique and (self.id is None or self.is_repeated(str(self.id))):
            self.id = f"{'' if self.id is None else self.id}#{self.count}"
        features: Any = self.features
        if self.values:
            numbers = number_row(self.names, len(self.names), 1)
            numbers.values, numbers.owner = self.values, self.block
            features = numbers
        return (self.count if self.id is None else self.id, self.label, features)

    @cython.cfunc
    def is_repeated(self, name: str) -> cython.bint:
        """Among at least as many ids as a consumer remembers by default."""
        size: Int = 0
        text = PyUnicode_AsUTF8AndSize(name, cython.address(size))
        before = self.recent_ids.size
        if self.recent_ids.add(text, size) < before or self.older_ids.find(text, size) >= 0:
            return True
        if before == RECENT_IDS - 1 or self.recent_ids.room > 256 * RECENT_IDS:
            self.older_ids, self.recent_ids = self.recent_ids, Vocabulary()
        return False
