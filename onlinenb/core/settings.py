"""Everything that shapes a model, apart from what it has learned."""

import math
from typing import Any

import msgspec

TEXT_KINDS = ("multinomial", "bernoulli", "hybrid", "complement")
KINDS = ("gaussian", "binned", "categorical", *TEXT_KINDS)
MODELS = ("adaptive", "mixed", *KINDS)
BOUNDS = ("max_values", "model_mb")  # the settings that may change under a stream

_RANGES = {
    "alpha": (1e-100, 1e100, "positive"),
    "variance_floor": (0, 1e30, "zero or more"),
    "var_smoothing": (0, 1e30, "zero or more"),
    "half_life": (0.1, math.inf, "None, or 0.1 or more"),
    "max_values": (1, 1e9, "from 1 to 1e9"),
    "model_mb": (1, 1e9, "from 1 to 1e9"),
    "shards": (1, 1e6, "from 1 to 1e6"),
    "binarize": (-1e100, 1e100, "None, or finite"),
    "min_categories": (0, 1e9, "None, or zero or more"),
}


class Settings(msgspec.Struct, frozen=True):
    model: str
    alpha: float = 1.0
    variance_floor: float = 1.0
    half_life: float | None = None
    kinds: dict[Any, str] | None = None
    max_values: int = 1_000_000
    model_mb: float = 512
    shards: int = 1  # how many models like this one share that memory
    # The command line compares labels and categories as text, and says where the label and id were.
    as_text: bool = False
    keep_case: bool = False
    label: str | None = None
    id: str | None = None
    units: dict[str, str] | None = None  # of a table's columns
    # scikit-learn's parameters.
    class_prior: list[float] | None = None
    fit_prior: bool = True
    var_smoothing: float = 0.0
    binarize: float | None = None
    norm: bool = False
    min_categories: int | None = None

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise ValueError(f"model must be one of {', '.join(MODELS)}; got {self.model!r}")
        for name, (low, high, expected) in _RANGES.items():
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ValueError(f"{name} must be {expected}; got {value!r}")
        for name, kind in (self.kinds or {}).items():
            if kind not in (*KINDS, "text", "ignore"):
                raise ValueError(
                    f"kinds[{name!r}] must be {', '.join(KINDS)}, text or ignore; got {kind!r}"
                )
        prior = self.class_prior
        if prior is not None and not (prior and min(prior) >= 0 and abs(sum(prior) - 1) < 1e-5):
            raise ValueError(f"class priors must be zero or more and sum to 1; got {prior!r}")

    @property
    def infers_kinds(self) -> bool:
        return self.model not in KINDS

    @property
    def half_lives(self) -> tuple[float, ...]:
        """Statistics are kept once for each of these horizons. See `Clock`."""
        if self.model == "adaptive":
            return (math.inf, 125.0, 5.0)
        return (self.half_life or math.inf,)
