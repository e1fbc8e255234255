"""The textbook models for text and counts.

Each takes a string, a list of tokens, or a mapping from token to count.
"""

from typing import Any

import numpy as np

from onlinenb.core.engine import Engine
from onlinenb.models.textbook import Floats, Priors, Textbook


class TextModel(Textbook):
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
    ) -> None:
        self.alpha = alpha
        self.half_life = half_life
        self.max_values = max_values
        self.model_mb = model_mb
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior

    def _learned(self, engine: Engine) -> list[Any]:
        return list(engine.schema.channels()[0].vocabulary.tokens())

    def _tables(self) -> tuple[Floats, Floats]:
        with (engine := self._fitted()):
            bag = engine.schema.channels()[0]
            counts, logs = bag.first.tabulate(bag.vocabulary.rows_of(self._features(engine)))
        return counts.T, logs.T

    @property
    def feature_count_(self) -> Floats:
        """Classes × tokens: the counts."""
        return self._tables()[0]

    @property
    def feature_log_prob_(self) -> Floats:
        """Classes × tokens: the log likelihoods."""
        return self._tables()[1]


class MultinomialNB(TextModel):
    """Counts every occurrence of a token.

    Parameters
    ----------
    alpha
        Laplace smoothing; must be positive.
    half_life
        Events after which an event counts half. None never forgets.
    max_values
        Most distinct tokens kept. Beyond it the rarest go.
    model_mb
        Fewer are kept where they would take the model past this much memory.
    force_alpha, fit_prior, class_prior
        As in scikit-learn.

    Examples
    --------
    >>> model = MultinomialNB()
    >>> model.learn_one("我司可办理正规发票", "spam")
    >>> model.learn_one("Lunch at noon?", "ham")
    >>> model.predict_one("代开发票")
    'spam'
    """

    _name = "multinomial"


class HybridNB(TextModel):
    """Learns as `MultinomialNB`, whose parameters it has, but scores each distinct token once.

    Examples
    --------
    >>> model = HybridNB().fit(["win a prize", "lunch at noon"], ["spam", "ham"])
    >>> model.predict_one("win a prize, lunch lunch lunch lunch")
    'spam'
    """

    _name = "hybrid"


class BernoulliNB(TextModel):
    """Counts the documents that have a token. A token's absence is evidence too.

    Parameters
    ----------
    alpha, half_life, max_values, model_mb, force_alpha, fit_prior, class_prior
        As in `MultinomialNB`.
    binarize
        A token is present if its value is above this. None takes values as counts: present if
        positive, and refused if negative.
    true_threshold
        river's name for `binarize`.

    Examples
    --------
    >>> model = BernoulliNB().fit(["win a prize", "lunch at noon"], ["spam", "ham"])
    >>> model.predict_one(["prize"])
    'spam'
    """

    _name = "bernoulli"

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
        binarize: float | None = None,
        true_threshold: float | None = None,
    ) -> None:
        super().__init__(alpha, half_life, max_values, model_mb=model_mb)
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.binarize = binarize
        self.true_threshold = true_threshold

    def _options(self) -> dict[str, Any]:
        options = super()._options()
        threshold = options.pop("true_threshold")
        return options if threshold is None else {**options, "binarize": threshold}

    @property
    def feature_log_prob_(self) -> Floats:
        """Classes × tokens: the log probability that a document has the token."""
        return -np.logaddexp(0, -self._tables()[1])  # from its log odds


class ComplementNB(TextModel):
    """Scores a class by how badly all the others fit. Good where classes differ much in size.

    Parameters
    ----------
    alpha, half_life, max_values, model_mb, force_alpha
        As in `MultinomialNB`.
    fit_prior, class_prior
        As in scikit-learn: they set `class_log_prior_`, which this model's scores do not use.
    norm
        As in scikit-learn. It costs a pass over the vocabulary after each change.

    Examples
    --------
    >>> model = ComplementNB().fit(["win a prize", "lunch at noon"], ["spam", "ham"])
    >>> model.predict_one({"prize": 2})
    'spam'
    """

    _name = "complement"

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
        norm: bool = False,
    ) -> None:
        super().__init__(alpha, half_life, max_values, model_mb=model_mb)
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.norm = norm

    @property
    def feature_all_(self) -> Floats:
        """Each token's count over all classes."""
        return self.feature_count_.sum(axis=0)
