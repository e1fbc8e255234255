"""river's methods, and what it asks of a classifier.

Models are registered as river classifiers rather than derived from them, because scikit-learn's
checks refuse any class that inherits river's `_more_tags`.
"""

import math
from typing import Any

import numpy as np
from river import base
lazy import narwhals.stable.v2 as nw

from onlinenb.core.settings import TEXT_KINDS
from onlinenb.models.arrays import ArrayMethods
from onlinenb.models.inputs import is_frame_of


class Model(ArrayMethods):
    """The methods that all nine models share."""

    _supervised = True
    _multiclass = True
    __or__ = base.Estimator.__or__
    __ror__ = base.Estimator.__ror__

    @property
    def _tags(self) -> set[str]:
        return {base.tags.POSITIVE_INPUT} if self._name in TEXT_KINDS else set()

    def _unit_test_skips(self) -> set[str]:
        return set()

    def learn_many(self, X: Any, y: Any, w: Any = None) -> None:
        """Learn the rows of a pandas, polars or Arrow table, in order."""
        self.partial_fit(X, y, sample_weight=w)

    def predict_many(self, X: Any) -> Any:
        """Each row's likeliest class, as a series of the table's library and with its index."""
        if self._has_learned():
            winners, classes = self._predict(X, "winner")
            return _series_like(X, classes, winners)
        return _series_like(X, np.array([None]), np.zeros(len(X), int))

    def predict_proba_many(self, X: Any) -> Any:
        """A table like `X`, with a column of probabilities for each class.

        >>> import pandas as pd
        >>> from onlinenb import CategoricalNB
        >>> X = pd.DataFrame({"light": ["red", "green"]}, index=[7, 8])
        >>> model = CategoricalNB()
        >>> model.learn_many(X, pd.Series(["stop", "go"]))
        >>> model.predict_proba_many(X).round(2)
             go  stop
        7  0.33  0.67
        8  0.67  0.33
        """
        return self._table(X, "proba")

    def joint_log_likelihood_many(self, X: Any) -> Any:
        """As `predict_proba_many`, with the scores before they are normalised."""
        return self._table(X, "joint")

    def _table(self, X: Any, form: str) -> Any:
        if self._has_learned():
            return _frame_like(X, *self._predict(X, form))
        return _frame_like(X, np.zeros((len(X), 0)), np.array([]))

    def joint_log_likelihood(self, x: Any) -> dict[Any, float]:
        """Each class's score for one event, before it is normalised."""
        parts = list(self.explain_one(x).values())
        return {c: math.fsum(part[c] for part in parts) for c in (parts[0] if parts else ())}

    @property
    def class_counts(self) -> dict[Any, float]:
        """The weight learned for each class, without fading."""
        with (engine := self._started()):
            return engine.classes.totals()

    def p_class(self, c: Any) -> float:
        """A class's share of the weight."""
        counts = self.class_counts
        return counts[c] / sum(counts.values()) if counts.get(c) else 0.0


base.Classifier.register(Model)


def _library(X: Any) -> Any:
    """What `X` is made with, or None for a list or an array."""
    if is_frame_of("pandas", X):  # far quicker than wrapping it
        return nw.Implementation.PANDAS
    wrapped = nw.from_native(X, eager_only=True, allow_series=True, pass_through=True)
    return None if wrapped is X else wrapped.implementation


def _series_like(X: Any, classes: Any, winners: Any) -> Any:
    library = _library(X)
    if library is None:
        return classes[winners]
    if library.is_pandas_like():
        pandas = library.to_native_namespace()
        return pandas.Series(pandas.Series(classes).array.take(winners), index=X.index, copy=False)
    return nw.new_series("", classes.tolist(), backend=library)[winners].to_native()


def _frame_like(X: Any, values: Any, classes: Any) -> Any:
    library = _library(X)
    if library is None:
        return values
    if library.is_pandas_like():  # whose columns, unlike narwhals', can be any label
        frame = library.to_native_namespace().DataFrame
        return frame(values, index=X.index, columns=classes, copy=False)
    columns = {str(label): values[:, k] for k, label in enumerate(classes.tolist())}
    return nw.from_dict(columns, backend=library).to_native()
