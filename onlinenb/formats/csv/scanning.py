"""The plain numbers in a table's lines. No Python is involved, so another core can read them."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_const_char, p_double, p_int
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.math import NAN, isnan
from cython.cimports.onlinenb.core.storage.table import Table, address_of
from cython.cimports.onlinenb.formats.csv.scanning import Cell, Line
from cython.cimports.onlinenb.formats.digits import leading_number


def plain_number(text: p_const_char, size: Int, mark: Int) -> float:
    """Of a whole cell."""
    used: Int = 0
    number = leading_number(text, mark, cython.address(used))
    return number if used == size else NAN


class Scan:
    """`run` fills a row of `block` for each line, and lists the cells that it leaves to others.

    `plan` has two rows: each column's place in the block or -1, and its decimal mark.
    """

    def __init__(self, rows: list[Any], separator: str, plan: Any, numbers: Int) -> None:
        self.rows, self.separator, self.plan = rows, ord(separator), plan
        self.size, self.columns = len(rows), plan.shape[1]
        self.places: p_int = cython.cast(p_int, address_of(plan))
        self.block = Table(self.size, 1, numbers)
        self.line_store = np.zeros(self.size * cython.sizeof(Line), np.uint8)
        self.cell_store = np.empty(self.size * self.columns * cython.sizeof(Cell), np.uint8)
        self.lines: Any = cython.cast(cython.pointer[Line], address_of(self.line_store))
        for i in range(self.size):
            if type(rows[i]) is str:
                line = self.lines + i
                line.text = PyUnicode_AsUTF8AndSize(rows[i], cython.address(line.size))

    def run(self) -> Scan:
        cells = cython.cast(cython.pointer[Cell], address_of(self.cell_store))
        with cython.nogil:
            for i in range(self.size):
                if self.lines[i].text:
                    self.lines[i].cells = cells
                    self.read(self.lines + i, self.block.data + i * self.block.width)
                    cells += self.lines[i].left
        return self

    def read(self, line: cython.pointer[Line], values: p_double) -> cython.void:
        text, separator, columns = line.text, self.separator, self.columns
        places, marks = self.places, self.places + columns
        start: Int = 0
        used: Int = 0
        j: Int = 0
        while start <= line.size:
            if j < columns and places[j] >= 0:
                number = leading_number(text + start, marks[j], cython.address(used))
                if text[start + used] == separator and not isnan(number):
                    values[places[j]] = number
                    start, j = start + used + 1, j + 1
                    continue
            end: Int = start
            while end < line.size and text[end] != separator:
                end += 1
            if j < columns:
                cell = line.cells + line.left
                cell.column, cell.start, cell.size = j, start, end - start
                line.left += 1
            start, j = end + 1, j + 1
        line.width = j
