"""How one model's statistics line up with another's."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinenb.core.settings import Settings


@dataclass
class Merger:
    columns: NDArray[np.int64]
    """For each of the other's classes, its number here, or -1 if it is left out."""
    factors: NDArray[np.float64]
    """Horizons × our classes: what turns the other's stored weights into ours."""
    share: float
    """The other's part in the average of AdaptiveNB's learned weights."""
    width: int
    sign: float = 1.0
    """-1 takes the other out again."""
    rows: Any = None
    """For each row of the vocabulary being merged, its row here."""
    channels: dict[Any, tuple[Any, Any]] = field(default_factory=dict)
    """For each of the other's channels that has been merged: ours, and its `rows`."""

    def aligned(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A copy of one of the other's tables, with its classes in our columns."""
        result = np.zeros((*values.shape[:-1], self.width))
        kept = np.flatnonzero(self.columns >= 0)
        result[..., self.columns[kept]] = values[..., kept]
        return result

    def counts(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The same for a table of rows × horizons × classes, on our clock."""
        result = self.aligned(values)
        result *= self.factors[: values.shape[1]]
        return result


def check_compatible(ours: Settings, theirs: Settings) -> None:
    for name in ("model", "alpha", "variance_floor", "half_life", "binarize", "keep_case"):
        a, b = getattr(ours, name), getattr(theirs, name)
        if a != b:
            raise ValueError(f"cannot merge models that differ in {name}: {a!r} and {b!r}")
    a, b = ours.kinds or {}, theirs.kinds or {}
    for feature in [*a, *b]:
        kinds = a.get(feature, "inferred"), b.get(feature, "inferred")
        if kinds[0] != kinds[1] and "ignore" not in kinds:
            raise ValueError(f"cannot merge: feature {feature!r} is {kinds[0]} and {kinds[1]}")
