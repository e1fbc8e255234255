"""A table's text, cut into rows. The csv module parses whatever has a quote in it."""

import csv
import io
import re
from typing import Any

import cython
from cython import Py_ssize_t as Int

from onlinenb.formats.batch import MAX_RECORD, Notice, Reject
from onlinenb.formats.json.lines import KEPT

BLOCK = 1 << 16
LONE_RETURN = re.compile("\r(?!\n)")
LONGEST = cython.declare(Int, MAX_RECORD)


@cython.cclass
class Lines:
    """Numbered lines, with a way back to the start of a row."""

    file: Any
    held: list[str]
    at: Int
    before: Int  # lines that came before the held ones
    kept: Int  # the first held line that may be asked for again

    def __init__(self, file: Any) -> None:
        self.file, self.held = file, []

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> str:
        if self.at == len(self.held) and not self.fill():
            raise StopIteration
        self.at += 1
        return self.held[self.at - 1]

    def fill(self) -> bool:
        """Read at least one more line. Of one that is too long, only the start is held."""
        del self.held[: self.kept]
        self.before, self.at, self.kept = self.before + self.kept, self.at - self.kept, 0
        text = self.file.read(BLOCK)
        if not text:
            return False
        last = self.file.readline(MAX_RECORD + 1)
        if len(last) > MAX_RECORD:
            more = last
            while more and more[-1] not in "\r\n":
                more = self.file.readline(BLOCK)
        text = text + last if self.held or self.before else (text + last).removeprefix("\ufeff")
        if "\r" in text and LONE_RETURN.search(text):
            self.held += io.StringIO(text, newline="").readlines()
        else:
            cut_lines(text, self.held)
        return bool(text)

    def pass_empty(self) -> bool:
        """Move past the next line, if it is empty."""
        self.kept = self.at
        is_empty = (self.at < len(self.held) or self.fill()) and self.held[self.at].isspace()
        self.at += is_empty
        return is_empty

    def peek(self, count: int, size: int) -> list[str]:
        """The first lines, which stay to be read."""
        while len(self.held) < count and sum(map(len, self.held)) < size and self.fill():
            pass
        return self.held[:count]


@cython.cclass
class Splitter:
    """Gives each row with its line number: as a line with no quote, a list of cells or a Reject."""

    lines: Lines
    separator: str
    reader: Any
    gaps: Int  # separators in a usual line
    notices = cython.declare(list, visibility="readonly")

    def __init__(self, lines: Lines, separator: str, sample: list[str]) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
        self.lines, self.separator, self.notices = lines, separator, []
        gaps = [line.count(separator) for line in sample if '"' not in line and separator in line]
        self.gaps = max(gaps, key=gaps.count, default=-1)
        self.reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)

    def take(self, count: Int, size: Int) -> tuple[list[Any], list[int]]:
        """Up to this many rows, or about this many characters."""
        lines = self.lines
        rows: list[Any] = []
        places: list[int] = []
        while len(rows) < count and size > 0:
            lines.kept = lines.at
            if lines.at == len(lines.held) and not lines.fill():
                break
            line: str = lines.held[lines.at]
            places.append(lines.before + lines.at + 1)
            if len(line) > LONGEST:
                rows.append(self.reject(f"the line has more than {MAX_RECORD:,} characters", KEPT))
            elif '"' in line:
                rows.append(self.quoted())
            else:
                rows.append(line)
                lines.at += 1
            for i in range(lines.kept, lines.at):
                size -= len(lines.held[i])
        return rows, places

    @cython.cfunc
    def quoted(self) -> Any:
        """Many programs write tabs with no quoting, so a quote there may be only a quote."""
        lines = self.lines
        try:
            cells = next(self.reader)
        except csv.Error:
            cells = None
        line = lines.held[lines.kept]
        if cells is not None and lines.at == lines.kept + 1:
            return cells
        spanned = [line] if cells is None else lines.held[lines.kept : lines.at]
        are_rows = all([one.count(self.separator) == self.gaps for one in spanned])
        if are_rows and self.separator == "\t":
            lines.at = lines.kept + 1
            return line
        if cells is not None:
            if are_rows and len(spanned) > 2:
                first = lines.before + lines.kept + 1
                text = f"line {first}: its quote makes one row of {len(spanned)} lines like rows"
                self.notices.append(Notice("quote", text))
            return cells
        if line.count('"') % 2:
            return self.reject("a quote opens here and is never closed", MAX_RECORD)
        self.lines.at = self.lines.kept + 1  # only padding or more text after a closing quote
        return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))

    @cython.cfunc
    def reject(self, cause: str, kept: Int) -> Any:
        """Set aside the row's first line, and go on from the next."""
        lines = self.lines
        lines.at = lines.kept + 1
        record = lines.held[lines.kept][:kept].rstrip("\r\n").encode()
        return Reject(f"line {lines.before + lines.at}", cause, record)


@cython.cfunc
def cut_lines(text: str, lines: list[str]) -> None:
    """`splitlines` would also cut at form feeds and the like."""
    start: Int = 0
    while start < len(text):
        end: Int = text.find("\n", start) + 1 or len(text)
        lines.append(text[start:end])
        start = end


def cells_of(row: Any, separator: str) -> list[str]:
    """A row's trimmed cells, without the empty ones at its end."""
    if isinstance(row, Reject):
        return []
    cells = [cell.strip() for cell in (row.split(separator) if type(row) is str else row)]
    while cells and not cells[-1]:
        cells.pop()
    return cells
