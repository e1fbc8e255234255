"""The textbook models for numbers and for categories."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from onlinenb.core.settings import Settings
from onlinenb.models.textbook import Floats, Priors, Textbook


class GaussianNB(Textbook):
    """A bell curve for each class and feature.

    Parameters
    ----------
    variance_floor
        A class's variance is scored as at least this × the feature's overall variance / (n + 1),
        where n is the class's weight. 0 gives the textbook variance.
    half_life
        Events after which an event counts half. None never forgets.
    max_values, model_mb
        Numbers keep no vocabulary, so only `model_mb` matters: it bounds features × classes.
    priors, var_smoothing
        As in scikit-learn.

    Examples
    --------
    >>> model = GaussianNB()
    >>> for x, y in zip([0, 1, 2, 3, 4, 5], "aaabbb"):
    ...     model.learn_one({"x": x}, y)
    >>> round(model.predict_proba_one({"x": 2})["a"], 4)
    0.8867
    """

    _name = "gaussian"

    def __init__(
        self,
        variance_floor: float = 1.0,
        half_life: float | None = None,
        max_values: int = 1_000_000,
        *,
        model_mb: float = 512,
        priors: Priors = None,
        var_smoothing: float = 0.0,
    ) -> None:
        self.variance_floor = variance_floor
        self.half_life = half_life
        self.max_values = max_values
        self.model_mb = model_mb
        self.priors = priors
        self.var_smoothing = var_smoothing

    def _options(self) -> dict[str, Any]:
        options = self.get_params()
        options["class_prior"] = options.pop("priors")
        return options

    @classmethod
    def _parameters_of(cls, settings: Settings) -> dict[str, Any]:
        return {**super()._parameters_of(settings), "priors": settings.class_prior}

    def _curves(self) -> Floats:
        with (engine := self._fitted()):
            engine.log_prior()  # settles var_smoothing
            names, order = self._features(engine), engine.classes.columns()
            curves = np.full((2, len(order), len(names)), np.nan)
            for j, name in enumerate(names):
                if (field := engine.schema.find(name)) and field.number:
                    curves[:, :, j] = field.number.first.fitted()[:, order]
        return curves

    @property
    def theta_(self) -> Floats:
        """Classes × features: the means."""
        return self._curves()[0]  # type: ignore[no-any-return]

    @property
    def var_(self) -> Floats:
        """Classes × features: the variances, as they are scored."""
        return self._curves()[1]  # type: ignore[no-any-return]

    @property
    def epsilon_(self) -> float:
        """What `var_smoothing` adds to each variance."""
        with (engine := self._fitted()):
            engine.log_prior()
            return engine.classes.extra_variance


class BinnedNB(Textbook):
    """Numbers of any shape: each feature is cut into at most 64 cells as it arrives.

    Parameters
    ----------
    alpha
        Laplace smoothing; must be positive.
    half_life
        Events after which an event counts half. None never forgets.
    max_values, model_mb
        Numbers keep no vocabulary, so only `model_mb` matters: it bounds features × classes.

    Examples
    --------
    >>> model = BinnedNB().fit([[-9], [-8], [0], [1], [8], [9]], list("aabbaa"))
    >>> model.predict([[-9], [0], [9]]).tolist()
    ['a', 'b', 'a']
    """

    _name = "binned"

    def __init__(
        self,
        alpha: float = 1.0,
        half_life: float | None = None,
        max_values: int = 1_000_000,
        *,
        model_mb: float = 512,
    ) -> None:
        self.alpha = alpha
        self.half_life = half_life
        self.max_values = max_values
        self.model_mb = model_mb


class CategoricalNB(Textbook):
    """Each feature is one of a set of values, which may grow at any time.

    Parameters
    ----------
    alpha
        Laplace smoothing; must be positive.
    half_life
        Events after which an event counts half. None never forgets.
    max_values
        Most distinct categories kept. Beyond it the rarest go.
    model_mb
        Fewer are kept where they would take the model past this much memory.
    force_alpha, fit_prior, class_prior, min_categories
        As in scikit-learn.

    Examples
    --------
    >>> model = CategoricalNB()
    >>> model.learn_one({"sky": "clear", "wind": "calm"}, "sail")
    >>> model.learn_one({"sky": "dark", "wind": "gale"}, "stay")
    >>> model.predict_one({"sky": "dark"})
    'stay'
    """

    _name = "categorical"

    def __init__(
        self,
        alpha: float = 1.0,
        half_life: float | None = None,
        max_values: int = 1_000_000,
        *,
        model_mb: float = 512,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: Priors = None,
        min_categories: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.half_life = half_life
        self.max_values = max_values
        self.model_mb = model_mb
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.min_categories = min_categories

    def _tables(self) -> list[tuple[list[Any], Floats, Floats]]:
        tables: list[tuple[list[Any], Floats, Floats]] = []
        with (engine := self._fitted()):
            nothing = np.zeros((engine.classes.visible, 0))
            for name in self._features(engine):
                channel = (field := engine.schema.find(name)) and field.category
                if not channel:
                    tables.append(([], nothing, nothing))
                    continue
                values = sorted(
                    channel.vocabulary.tokens(), key=lambda value: (_rank(value), value)
                )
                counts, logs = channel.first.tabulate(channel.vocabulary.rows_of(values))
                tables.append((values, counts.T, logs.T))
        return tables

    @property
    def categories_(self) -> list[list[Any]]:
        """Each feature's values, sorted."""
        return [values for values, _, _ in self._tables()]

    @property
    def n_categories_(self) -> NDArray[np.int64]:
        """How many values each feature has."""
        return np.array([len(values) for values in self.categories_])

    @property
    def category_count_(self) -> list[Floats]:
        """For each feature, classes × categories: the weight learned."""
        return [counts for _, counts, _ in self._tables()]

    @property
    def feature_log_prob_(self) -> list[Floats]:
        """For each feature, classes × categories: the log likelihood."""
        return [logs for _, _, logs in self._tables()]


def _rank(value: Any) -> tuple[bool, str]:
    return isinstance(value, str), repr(value) if isinstance(value, tuple) else ""
