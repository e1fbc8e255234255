"""What every likelihood does. A new one subclasses this and is listed in `kinds.py`."""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_const_int, p_double, p_longlong
from cython.cimports.libc.math import isnan
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.event import Value

from onlinenb.core.classes import Classes
from onlinenb.core.storage.class_table import ClassTable
from onlinenb.core.storage.table import Table
from onlinenb.core.storage.vocabulary import Vocabulary


class Likelihood:
    """One feature's statistics for every class, at each horizon, in `table`.

    Those with a row for each token are in `cells`, and `table` is then its dense form.
    In `learn` and `unlearn`, `w[h]` is the event's weight as stored at horizon `h`. A token's row
    is negative, or past the table's end, if it has not been learned.
    """

    def __init__(self, classes: Classes, horizons: Int = 1) -> None:
        self.classes, self.clock = classes, classes.clock
        self.horizons = horizons
        self.tables: list[Table] = []
        self.table: Table
        self.cells: Any = None

    def new_table(self, rows: Int, blocks: Int) -> Table:
        """A table that keeps a column for each class."""
        table = Table(rows, blocks, self.classes.width)
        self.tables.append(table)
        return table

    def new_cells(self, blocks: Int, dense_share: float) -> None:
        self.cells = ClassTable(self.classes, blocks, dense_share)
        self.table = self.cells.dense
        self.tables.append(self.table)

    def widen(self, width: Int) -> None:
        """Make room for more classes, in all the tables or none."""
        table: Table
        if self.cells is not None:
            self.cells.widen()
        narrow = [table for table in self.tables if table.width < width]
        # Room that pruning has freed is given up, or it would grow with the classes.
        stores = [
            table.resized(min(table.capacity, table.rows + table.rows // 8 + 8), width)
            for table in narrow
        ]
        for table, store in zip(narrow, stores, strict=True):
            table.adopt(store, len(store), width)
        self.changed()

    def changed(self) -> None:
        """`table` was rewritten: derive the rest again."""

    def learn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        pass

    def holds(self, value: cython.pointer[Value], c: Int, w: float) -> bool:
        """Whether unlearning would leave no count negative."""
        return True

    def unlearn(self, value: cython.pointer[Value], c: Int, w: p_double) -> None:
        """Take an event back, as far as it is still there."""

    def score(self, value: cython.pointer[Value], scores: p_double) -> None:
        """Add each class's log likelihood."""

    def learn_column(
        self, vocabulary: Vocabulary, x: p_double, c: p_longlong, w: p_double, n: Int
    ) -> None:
        """`learn` for `n` numbers. Overriding this is only for speed."""
        value = cython.declare(Value)
        for i in range(n):
            if w[i] > 0 and not isnan(x[i]):
                value.number = x[i]
                self.learn(cython.address(value), c[i], w + i)

    def score_column(
        self, vocabulary: Vocabulary, x: p_double, scores: p_double, n: Int, gaps: bool
    ) -> None:
        """`score` for `n` numbers, into a row of `n` scores for each class. `gaps` are NaNs."""
        value = cython.declare(Value)
        count, one = self.classes.count, Table(1, 1, self.classes.count)
        for i in range(n):
            if not isnan(x[i]):
                value.number = x[i]
                memset(one.data, 0, 8 * count)
                self.score(cython.address(value), one.data)
                for c in range(count):
                    scores[c * n + i] += one.data[c]

    def pooled_variance(self) -> float:
        """The variance of the feature, where it is taken as Gaussian."""
        return 0.0

    def rescale(self, h: Int, first: Int, end: Int, factor: float) -> None:
        """Multiply the weights stored at horizon `h`, for this range of classes."""

    def align(self, rows: Int) -> None:
        """The vocabulary has this many rows."""

    def keep(self, places: p_const_int) -> None:
        """The vocabulary was pruned. `places` has each row's new number, or -1."""

    def regroup(self, places: Any) -> None:
        """The classes have these new numbers. See `Table.regroup`."""
        if self.cells is not None:
            self.cells.regroup(places)
        for table in self.tables:
            table.regroup(places)
        self.changed()

    def weight(self) -> float:
        """Of all that it has learned, as stored."""
        return 0.0

    def merge(self, other: Any, merger: Any) -> None:
        """Add another's statistics. See `Merger`."""

    def state(self) -> Any:
        """One of the structs in `core/state.py`."""
        raise NotImplementedError

    def restore(self, state: Any, rows: Int) -> None:
        """`rows` is the size of the feature's vocabulary."""
        raise NotImplementedError
