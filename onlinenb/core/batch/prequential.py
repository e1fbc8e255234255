"""Predicting and then learning each of a block of wide rows, for GaussianNB.

Row by row, each number costs two calls and a log. Here the moments of a tile of features lie side
by side, so that the loops are vectorised, and a product of variances needs one log for the tile.
The model ends up exactly the same, and the scores are the same to rounding.
"""

from typing import Any

import cython
from cython import Py_ssize_t as Int
from cython import p_double
from cython.cimports.libc.math import INFINITY, fabs, isnan, log
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.batch.prequential import (
    BLOCK,
    FIRST_VARIANCE,
    HEIGHTS,
    PRECISION,
    ROWS,
    WIDE,
)
from cython.cimports.onlinenb.core.event import Value
from cython.cimports.onlinenb.core.field import Field
from cython.cimports.onlinenb.core.likelihoods.gaussian import (
    MEAN,
    SQUARES,
    TILE,
    WEIGHT,
    advance_tile,
)
from cython.cimports.onlinenb.core.sizes import HORIZONS

from onlinenb.core.engine import Engine
from onlinenb.core.likelihoods.gaussian import Gaussian
from onlinenb.core.storage.table import Table


class Prequential:
    """`begin`, `add` rows, `run`. Then `scores_of` gives what each scored before it was learned."""

    def __init__(self, engine: Engine) -> None:
        self.engine, self.count = engine, 0
        self.rows: Any
        self.labels: Any
        self.ranges: Table

    def begin(self, names: tuple[Any, ...]) -> bool:
        """False if rows with these names must go one by one."""
        engine, classes = self.engine, self.engine.classes
        self.size, self.names = 0, names
        if len(names) < WIDE or engine.schema.default_kind != "gaussian" or engine.var_smoothing:
            return False
        if classes.clock.fades or classes.clock.gain != 1 or engine.empty:
            return False
        self.gaussians: list[Any] = []
        for name in names:
            field: Field = engine.reader.field(name, False)
            if field is None or field.number is None:
                return False
            if type(field.number.first) is not Gaussian:
                return False
            self.gaussians.append(field.number.first)
        if self.count != classes.count or self.ranges.width != len(names):
            self.count = classes.count
            self.scores, self.ranges = Table(BLOCK, 1, self.count), Table(3, 1, len(names))
            self.tile = Table(self.count, ROWS, TILE)
        return len(set(self.gaussians)) == len(names)

    def add(self, row: p_double, c: Int) -> bool:
        """False, and not added, if its class is new or it has no value."""
        if c < 0 or self.size == BLOCK or not self.engine.classes.weights.data[c] > 0:
            return False
        for j in range(self.ranges.width):
            if not isnan(row[j]):
                self.rows[self.size], self.labels[self.size] = row, c
                self.size += 1
                return True
        return False

    def scores_of(self, i: Int) -> p_double:
        return self.scores.data + i * self.count

    def run(self) -> None:
        engine, width = self.engine, self.ranges.width
        stored = cython.declare(cython.double[HORIZONS])
        columns = cython.declare("Py_ssize_t[TILE]")
        memset(self.scores.data, 0, 8 * self.size * self.count)
        for i in range(self.size):
            engine.prior.add_to(self.scores_of(i))
            engine.tick(self.labels[i])
            engine.classes.clock.stored(self.labels[i], 1.0, 0.0, stored)
            engine.credit(self.labels[i], 1.0, stored)
        with cython.nogil:
            self.find_ranges(width)
        size: Int = 0
        for j in range(width):
            if self.is_steady(self.gaussians[j], j):
                columns[size] = j
                size += 1
            else:
                self.run_column(self.gaussians[j], j)
            if size == TILE or (size and j == width - 1):
                self.copy(columns, size, False)
                with cython.nogil:
                    self.run_tile(columns, size)
                self.copy(columns, size, True)
                size = 0

    def find_ranges(self, width: Int) -> cython.void:
        """Each column's lowest and highest value, and its sum, which is NaN if one is missing."""
        lows = self.ranges.data
        highs, sums = lows + width, lows + 2 * width
        for j in range(width):
            lows[j], highs[j], sums[j] = INFINITY, -INFINITY, 0.0
        for i in range(self.size):
            row = self.rows[i]
            for j in range(width):
                lows[j], highs[j] = min(lows[j], row[j]), max(highs[j], row[j])
                sums[j] += row[j]

    def is_steady(self, gaussian: Gaussian, j: Int) -> bool:
        """Whether, all through the block, each class's variance is sure to be its own rather than
        the floor, and to stay within a factor of about 100 of what it is now."""
        ranges, step, n = self.ranges.data + j, self.ranges.width, self.size
        cells, width = gaussian.table.data, gaussian.table.width
        gaussian.pool()
        gaussian.stale, gaussian.pending = True, -1
        mean = gaussian.mean
        reach = max(fabs(ranges[0] - mean), fabs(ranges[step] - mean))
        least_squares = least_variance = headroom = INFINITY
        total = 0.0
        for c in range(self.count):
            weight, squares = cells[WEIGHT * width + c], cells[SQUARES * width + c]
            if not weight >= 1:
                return False
            total, reach = total + weight, max(reach, fabs(cells[MEAN * width + c] - mean))
            least_squares = min(least_squares, squares)
            least_variance = min(least_variance, squares / (weight + n))
            headroom = min(headroom, squares / (weight + n) * min(weight + 1, 1e9))
        ceiling = gaussian.variance + n * reach * reach / total  # of the pooled variance
        return (
            not isnan(ranges[2 * step])
            and 4 * n * reach * reach < 100 * least_squares
            and least_variance > 1e-20 * mean * mean + 1e-200
            and ceiling * max(gaussian.floor, 1.0) * 1.001 < headroom
        )

    def run_column(self, gaussian: Gaussian, j: Int) -> None:
        value = cython.declare(Value)
        weight: float = 1.0
        for i in range(self.size):
            value.number = self.rows[i][j]
            if not isnan(value.number):
                gaussian.score(cython.address(value), self.scores_of(i))
                gaussian.learn(cython.address(value), self.labels[i], cython.address(weight))

    def copy(self, columns: cython.pointer[Int], size: Int, back: bool) -> cython.void:
        """These features' moments into the tile, or back."""
        for t in range(size):
            table: Table = cython.cast(Gaussian, self.gaussians[columns[t]]).table
            for c in range(self.count):
                for k in range(SQUARES + 1):
                    own = table.data + k * table.width + c
                    tiled = self.tile.data + (c * ROWS + k) * TILE + t
                    own[0] = tiled[0] = tiled[0] if back else own[0]

    def run_tile(self, columns: cython.pointer[Int], size: Int) -> cython.void:
        x = cython.declare(cython.double[TILE])
        for c in range(self.count):
            start(self.tile.data + c * ROWS * TILE, size)
        for i in range(self.size):
            row, scores = self.rows[i], self.scores.data + i * self.count
            for t in range(size):
                x[t] = row[columns[t]]
            for c in range(self.count):
                scores[c] += log_density(self.tile.data + c * ROWS * TILE, x, size)
            cells = self.tile.data + self.labels[i] * ROWS * TILE
            advance_tile(cells, x, size)
            refit(cells, size)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def start(cells: p_double, size: Int) -> cython.void:
    height = 0.0
    for t in range(size):
        variance = cells[SQUARES * TILE + t] / cells[WEIGHT * TILE + t]
        cells[FIRST_VARIANCE * TILE + t], cells[PRECISION * TILE + t] = variance, 1.0 / variance
        height -= 0.5 * log(6.283185307179586 * variance)
    cells[HEIGHTS * TILE] = cells[HEIGHTS * TILE + 1] = height


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def refit(cells: p_double, size: Int) -> cython.void:
    precisions, firsts = cells + PRECISION * TILE, cells + FIRST_VARIANCE * TILE
    for t in range(size):
        precisions[t] = cells[WEIGHT * TILE + t] / cells[SQUARES * TILE + t]
    parts = cython.declare(cython.double[8])
    for k in range(8):  # several, so that none waits for the last
        parts[k] = 1.0
    for t in range(0, size - size % 8, 8):
        for k in range(8):
            parts[k] *= precisions[t + k] * firsts[t + k]
    product = 1.0
    for t in range(size - size % 8, size):
        product *= precisions[t] * firsts[t]
    for k in range(8):
        product *= parts[k]
    cells[HEIGHTS * TILE + 1] = cells[HEIGHTS * TILE] + 0.5 * log(product)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def log_density(cells: p_double, x: p_double, size: Int) -> float:
    means, precisions = cells + MEAN * TILE, cells + PRECISION * TILE
    parts = cython.declare(cython.double[8])
    memset(parts, 0, 64)
    for t in range(0, size - size % 8, 8):
        for k in range(8):
            parts[k] += (x[t + k] - means[t + k]) * (x[t + k] - means[t + k]) * precisions[t + k]
    total: float = 0.0
    for t in range(size - size % 8, size):
        total += (x[t] - means[t]) * (x[t] - means[t]) * precisions[t]
    for k in range(8):
        total += parts[k]
    height: float = cells[HEIGHTS * TILE + 1]
    return height - 0.5 * total
