"""A buffer in single precision, which a processor works through twice as fast."""

from typing import Any

import cython
import numpy as np
from cython import Py_ssize_t as Int
from cython import p_float
from cython.cimports.libc.string import memcpy
from cython.cimports.onlinenb.core.storage.table import address_of


class Floats:
    def __init__(self, size: Int) -> None:
        self.size = 0
        self.grow(max(size, 1))

    def grow(self, size: Int) -> None:
        """Have at least this many. New ones are zero, and `data` may move."""
        if size > self.size:
            store = np.zeros(size, np.float32)
            data = cython.cast(p_float, address_of(store))
            if self.size:
                memcpy(data, self.data, 4 * self.size)
            self.store: Any = store
            self.data: p_float = data
            self.size = size
