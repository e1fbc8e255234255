"""How a model's memory is shared out."""

import cython
from cython import Py_ssize_t as Int
from cython.cimports.onlinenb.core.sizes import LANES, MAX_PAIRS

from onlinenb.core.settings import Settings

# In bytes, as measured. Those for a class include some room for more classes.
VALUE = 72  # in a vocabulary, besides its key
FIELD = 2560  # of Python's objects, for each way in which it is read
FIELD_AND_CLASS = {"adaptive": 256, "mixed": 96, "binned": 704, "other": 80}
PAIR_AND_CLASS = 768
ADAPTIVE_CLASS = 12 << 10  # mostly the scores of the open questions
SAMPLE = 16 << 20
LEAST_FIELDS = 64


class Budget:
    """AdaptiveNB's sample and its pairs may take an eighth each. Fields come next, and tokens and
    categories get the bytes that are left, which are at least an eighth.

    `spent` is what those values take, or more: whatever grows adds to it, and `Schema.bound` counts
    afresh. It depends only on what a snapshot stores, so a restored model prunes at the same event.
    """

    def __init__(self, settings: Settings, classes: int = 0) -> None:
        self.spent = 0
        self.share_out(settings, classes)

    def share_out(self, settings: Settings, classes: int) -> None:
        self.total: float = settings.model_mb * 2**20 / settings.shards
        eighth, model = self.total / 8, settings.model
        self.sample: int = int(min(SAMPLE, eighth / 2))  # there are two after a change of concept
        rows = int(eighth / (LANES * PAIR_AND_CLASS * max(classes, 1)))
        self.pairs: int = min(rows * LANES, MAX_PAIRS)
        rest = 2 * self.sample + classes * (ADAPTIVE_CLASS + self.pairs * PAIR_AND_CLASS)
        self.rest: int = rest if model == "adaptive" else 0
        has_bins = settings.kinds is not None and "binned" in settings.kinds.values()
        each = FIELD_AND_CLASS.get("binned" if has_bins else model, FIELD_AND_CLASS["other"])
        self.field: int = FIELD * (5 if settings.infers_kinds else 1) + classes * each
        self.fields: int = max(int((7 * eighth - self.rest) / self.field), LEAST_FIELDS)

    def hold(self, fields: Int) -> cython.void:
        """There are this many fields."""
        self.fixed: int = self.rest + fields * self.field
        self.values: int = cython.cast(Int, max(self.total - self.fixed, self.total / 8))
