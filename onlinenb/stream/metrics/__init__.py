"""Running metrics. Each is a `Metric` in a file of its own, and none depends on batching."""

from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]


class Scored(NamedTuple):
    """A chunk of scored events. Classes go by number, and -1 is no prediction."""

    truth: Ints
    choice: Ints
    top: Ints
    majority: Ints
    previous: Ints
    weight: Ints
    """1, or -1 where a correction takes a label back."""
    first: Ints
    """0 for the two rows of a correction."""
    late: Ints
    """1 where the label came after its event."""
    p_truth: NDArray[np.float64]
    p_top: NDArray[np.float64]
    names: list[str]

    def hits(self) -> Ints:
        """Three rows: whether the model, the majority and the previous label were right."""
        return np.array(np.stack([self.choice, self.majority, self.previous]) == self.truth, int)

    def losses(self) -> NDArray[np.float64]:
        return -np.log(np.maximum(self.p_truth, 1e-15))


class Metric(Protocol):
    def update(self, scored: Scored) -> None: ...


@runtime_checkable
class Summarised(Protocol):
    def summary(self, names: list[str]) -> dict[str, Any]:
        """Entries for the summary. `names` has each class's name."""


@runtime_checkable
class ByClass(Protocol):
    def forget(self, numbers: list[int]) -> None:
        """These classes have made way, and their numbers will be used again."""


def share(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
