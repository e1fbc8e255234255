"""scikit-learn's methods, and what it asks of an estimator. It is imported only if it calls."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy from sklearn import exceptions
lazy from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

from onlinenb.core.batch import learning, scoring
from onlinenb.core.engine import Engine
from onlinenb.core.engines import new_engine
from onlinenb.core.settings import TEXT_KINDS
from onlinenb.models.base import Stateful
from onlinenb.models.inputs import Columns, labels_of, rows_of, targets_of
from onlinenb.models.routing import MetadataRouting


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's, where that is not installed."""


class ArrayMethods(Stateful, MetadataRouting):
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn these rows too, in order. If one is bad, none is learned.

        `X` is an array, a sparse matrix, a data frame, or a list of events or texts.

        >>> from onlinenb import GaussianNB
        >>> model = GaussianNB().partial_fit([[0.0], [1.0], [5.0]], ["low", "low", "high"])
        >>> model.partial_fit([[6.0]], ["high"]).predict([[0.5], [7.0]]).tolist()
        ['low', 'high']
        """
        self._learn(self._started(), X, y, classes, sample_weight, shuffle=False)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Forget everything, and learn these rows."""
        engine = new_engine(self._settings())
        self._learn(engine, X, y, None, sample_weight, shuffle=self._name == "adaptive")
        if engine.empty:
            raise ValueError("fit needs a row whose weight is not zero; got 0 sample(s)")
        engine.log_prior()  # fixed priors must match the classes
        self._adopt(engine)
        return self

    def _learn(
        self, engine: Engine, X: Any, y: Any, classes: Any, weights: Any, shuffle: bool
    ) -> None:
        rows, columns = rows_of(X, engine.settings)
        targets = targets_of(y, weights, rows.size)
        declared = [] if classes is None else list(labels_of(classes))
        # The legacy generator is the one whose stream numpy never changes.
        order = np.random.RandomState(0).permutation(rows.size).tolist() if shuffle else None
        with engine:
            self._check_columns(engine, columns)
            learning.learn(engine, rows, targets, declared, order)
            engine.saw_columns(columns)

    def predict_then_learn(self, X: Any, y: Any) -> NDArray[np.float64]:
        """Each row's probabilities from just before it was learned, in the order of `classes_`.

        >>> from onlinenb import CategoricalNB
        >>> CategoricalNB().predict_then_learn([["red"], ["red"]], ["stop", "go"]).tolist()
        [[0.0, 0.0], [0.0, 1.0]]
        """
        engine = self._started()
        rows, columns = rows_of(X, engine.settings)
        targets = targets_of(y, None, rows.size)
        with engine:
            self._check_columns(engine, columns)
            proba: NDArray[np.float64] = learning.predict_then_learn(engine, rows, targets)
            engine.saw_columns(columns)
        return proba

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        winners, classes = self._predict(X, "winner")
        return classes[winners]  # type: ignore[no-any-return]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row of probabilities for each row, in the order of `classes_`."""
        return self._predict(X, "proba")[0]

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The logs of `predict_proba`, also where that would round to zero."""
        return self._predict(X, "log_proba")[0]

    def predict_joint_log_proba(self, X: Any) -> NDArray[np.float64]:
        """The scores before they are normalised."""
        return self._predict(X, "joint")[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted right."""
        winners, classes = self._predict(X, "winner")
        targets = targets_of(y, sample_weight, len(winners))
        with (engine := self._started()):
            labels = [engine.classes.spelled_as_known(label) for label in targets.labels]
        places = {label: k for k, label in enumerate(classes.tolist())}
        truth = np.array([places.get(label, -1) for label in labels])[targets.code_store]
        return float(np.average(truth == winners, weights=targets.weight_store))

    def _predict(self, X: Any, form: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """With the classes as they were then, whatever another thread is learning."""
        engine = self._started()
        rows, columns = rows_of(X, engine.settings)
        with engine:
            self._fitted()
            self._check_columns(engine, columns)
            is_other = isinstance(columns, list) and columns != engine.columns
            if (
                is_other
                and self._name not in TEXT_KINDS
                and engine.reader.knows_only_others(columns)
            ):
                raise ValueError(f"{self} knows none of the columns {columns!r:.60}")
            return scoring.predict(engine, rows, form), engine.classes.array

    def _fitted(self) -> Engine:
        if not self._has_learned():
            message = f"This {self} instance is not fitted yet: it has learned nothing."
            try:
                kind = exceptions.NotFittedError
            except ImportError:
                kind = NotFittedError
            raise kind(message)
        return self._started()

    def _check_columns(self, engine: Engine, columns: Columns) -> None:
        if columns is None or columns == engine.columns or engine.empty:
            return
        if isinstance(columns, int) and isinstance(engine.columns, int):
            raise ValueError(
                f"X has {columns} features, but {self} is expecting {engine.columns} features "
                "as input"
            )
        if isinstance(columns, int) and engine.reader.knows_only_others(range(columns)):
            raise ValueError(
                f"X is an array, whose columns are named 0, 1, 2..., but {self} knows only other "
                "feature names; give it a data frame or a list of dicts"
            )
        only_arrays = isinstance(engine.columns, int) and isinstance(columns, list)
        if only_arrays and engine.reader.knows_only_others(columns):
            raise ValueError(
                f"X has the feature names {columns!r:.60}, but {self} learned from an array, "
                "whose columns are named 0, 1, 2...; give it an array"
            )

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels, sorted. Strings come after numbers."""
        return self._fitted().classes.array.copy()

    @property
    def class_count_(self) -> NDArray[np.float64]:
        """The weight learned for each class, without fading."""
        with (engine := self._fitted()):
            return np.array(list(engine.classes.totals().values()))

    @property
    def n_features_in_(self) -> int:
        """The width of the first array or frame."""
        columns = self._fitted().columns
        if columns is None:
            raise AttributeError(f"{self} has not learned from an array or a frame")
        return columns if isinstance(columns, int) else len(columns)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The columns of the first frame."""
        columns = self._fitted().columns
        if not (isinstance(columns, list) and all(isinstance(name, str) for name in columns)):
            raise AttributeError(f"{self} has not learned from a frame with named columns")
        return np.array(columns, object)

    def __sklearn_is_fitted__(self) -> bool:
        return self._has_learned()

    def __sklearn_tags__(self) -> Any:
        counts = self._name in TEXT_KINDS
        takes_strings = self._name in ("adaptive", "mixed", "categorical")
        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags(poor_score=counts),
            input_tags=InputTags(
                sparse=True,
                allow_nan=True,
                string=takes_strings,
                categorical=self._name == "categorical",
                positive_only=counts and self._options().get("binarize") is None,
            ),
        )
