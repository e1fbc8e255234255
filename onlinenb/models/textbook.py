"""What the models with one kind of feature share: scikit-learn's view of their statistics."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinenb.core.engine import Engine
from onlinenb.models.frames import Model

Floats = NDArray[np.float64]
Priors = Sequence[float] | Floats | None


class Textbook(Model):
    @property
    def class_log_prior_(self) -> Floats:
        """The log of each class's prior."""
        with (engine := self._fitted()):
            return engine.log_prior()  # type: ignore[no-any-return]

    @property
    def class_prior_(self) -> Floats:
        """Each class's prior."""
        return np.exp(self.class_log_prior_)

    @property
    def features_(self) -> list[Any]:
        """What the columns of the fitted attributes stand for: feature names, or tokens."""
        with (engine := self._fitted()):
            return list(self._features(engine))

    def _features(self, engine: Engine) -> Sequence[Any]:
        columns = engine.columns
        names = dict.fromkeys(range(columns) if isinstance(columns, int) else columns or ())
        return list(names | dict.fromkeys(self._learned(engine)))

    def _learned(self, engine: Engine) -> list[Any]:
        return [field.name for field in engine.schema.fields]

    def _options(self) -> dict[str, Any]:
        options = self.get_params()
        options.pop("force_alpha", None)  # scikit-learn's way to ask for what we always do
        return options
