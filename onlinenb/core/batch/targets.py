"""A batch's labels and weights."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_char, p_double, p_int, p_longlong
from cython.cimports.libc.string import memset
from cython.cimports.onlinenb.core.storage.table import address_of
from cython.cimports.onlinenb.core.storage.vocabulary import Vocabulary

from onlinenb.core.classes import checked_label
from onlinenb.core.engine import Engine


class Targets:
    """Each row's label, as a place in a list of the distinct ones, and its weight.

    `y` is a list or a flat array, and `weights` is None where all are 1.
    """

    def __init__(self, y: Any, weights: Any, size: Int) -> None:
        if len(y) != size or (weights is not None and len(weights) != size):
            raise ValueError(
                f"inconsistent numbers of samples: {size} rows, {len(y)} labels"
                + ("" if weights is None else f", {len(weights)} weights")
            )
        self.weight_store = None if weights is None else np.ascontiguousarray(weights, np.float64)
        if weights is not None:
            self.weights: p_double = cython.cast(p_double, address_of(self.weight_store))
        self.code_store = np.empty(size, np.intc)
        self.codes: p_int = cython.cast(p_int, address_of(self.code_store))
        self.labels: list[Any] = []
        if isinstance(y, list):
            self.encode_objects(y)
        elif size < 64 or y.dtype.kind not in "biufU":
            self.encode_objects(y.tolist())
        else:
            self.encode_array(np.ascontiguousarray(y))
        self.number_store = np.empty(len(self.labels), np.intc)
        self.numbers: p_int = cython.cast(p_int, address_of(self.number_store))
        memset(self.numbers, 0xFF, 4 * len(self.labels))

    def encode_objects(self, y: list[Any]) -> None:
        places: dict[Any, int] = {}
        for i in range(len(y)):
            try:
                self.codes[i] = places[y[i]]
            except (KeyError, TypeError):  # fmt: skip
                self.labels.append(checked_label(y[i]))
                self.codes[i] = places[y[i]] = len(places)

    def encode_array(self, y: Any) -> None:
        """By each item's bytes, which is several times faster than sorting or boxing them."""
        seen: Vocabulary = Vocabulary()
        data = cython.cast(p_char, address_of(y))
        step: Int = y.itemsize
        small = cython.declare("int[256]")  # the usual labels need no hashing
        memset(small, 0xFF, 1024)
        firsts: list[int] = []
        size: Int = len(y)
        for i in range(size):
            whole = cython.cast(p_longlong, data)[i] if step == 8 else -1
            if 0 <= whole < 256 and small[whole] >= 0:
                self.codes[i] = small[whole]
                continue
            self.codes[i] = seen.add(data + i * step, step)
            if 0 <= whole < 256:
                small[whole] = self.codes[i]
            if seen.size > len(firsts):
                firsts.append(i)
        self.labels = [checked_label(label) for label in y[firsts].tolist()]

    def weight(self, i: Int) -> float:
        weight: float = self.weights[i] if self.weights else 1.0
        return weight

    def class_at(self, engine: Engine, i: Int) -> Int:
        """A class is numbered when its first row is learned, as it is one event at a time."""
        code = self.codes[i]
        if self.numbers[code] < 0:
            self.numbers[code] = engine.class_of(self.labels[code])
        c: Int = self.numbers[code]
        return c

    def block(self, engine: Engine, start: Int, n: Int, c: p_longlong, w: p_double) -> Int:
        """Fill in these rows' classes and weights. Gives how many have any weight."""
        events: Int = 0
        for i in range(n):
            w[i], c[i] = self.weight(start + i), self.numbers[self.codes[start + i]]
            if c[i] < 0:
                c[i] = self.class_at(engine, start + i) if w[i] > 0 else 0
            events += w[i] > 0
        return events
