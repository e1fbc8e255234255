"""The models that take raw events: numbers, categories and text together."""

from typing import Any

from onlinenb.models.frames import Model


class AdaptiveNB(Model):
    """Naive Bayes with a learned weight on each piece of evidence. It needs no tuning.

    It follows drift, discounts copies and noise, sees pairs of features, and gives probabilities
    that mean what they say. Labels may come in any order: sorted, late or in batches. For that it
    keeps a sample of up to 4,096 events, which is saved with the model.

    Parameters
    ----------
    alpha
        Scales all smoothing; must be positive.
    kinds
        Feature name to "gaussian", "binned", "categorical", "multinomial", "bernoulli", "hybrid",
        "complement", "text" or "ignore". The rest is inferred.
    max_values
        Most distinct tokens and categories kept. Beyond it the rarest go.
    model_mb
        Fewer are kept where they would take the model past this much memory.

    Examples
    --------
    >>> model = AdaptiveNB()
    >>> model.learn_one({"body": "I was charged twice", "user": {"age_days": 400}}, "billing")
    >>> model.learn_one({"body": "the app will not start", "user": {"age_days": 2}}, "bug")
    >>> model.predict_one({"body": "why was I charged?"})
    'billing'
    """

    _name = "adaptive"

    def __init__(
        self,
        alpha: float = 1.0,
        kinds: dict[Any, str] | None = None,
        max_values: int = 1_000_000,
        *,
        model_mb: float = 512,
    ) -> None:
        self.alpha = alpha
        self.kinds = kinds
        self.max_values = max_values
        self.model_mb = model_mb


class MixedNB(Model):
    """Textbook naive Bayes with each feature scored by its kind, and the prior counted once.

    Parameters
    ----------
    alpha
        Laplace smoothing; must be positive.
    variance_floor
        As in `GaussianNB`.
    half_life
        Events after which an event counts half. None never forgets.
    kinds
        As in `AdaptiveNB`. Inferred numbers are Gaussian, and inferred text is multinomial.
    max_values
        Most distinct tokens and categories kept. Beyond it the rarest go.
    model_mb
        Fewer are kept where they would take the model past this much memory.

    Examples
    --------
    >>> model = MixedNB(kinds={"zip": "categorical"})
    >>> model.learn_one({"zip": 10115, "amount": 12.5, "note": "coffee and a bun"}, "ok")
    >>> model.learn_one({"zip": 99999, "amount": 900.0, "note": "gift cards, all of them"}, "fraud")
    >>> model.predict_one({"amount": 850.0, "note": "more gift cards"})
    'fraud'
    """

    _name = "mixed"

    def __init__(
        self,
        alpha: float = 1.0,
        variance_floor: float = 1.0,
        half_life: float | None = None,
        kinds: dict[Any, str] | None = None,
        max_values: int = 1_000_000,
        *,
        model_mb: float = 512,
    ) -> None:
        self.alpha = alpha
        self.variance_floor = variance_floor
        self.half_life = half_life
        self.kinds = kinds
        self.max_values = max_values
        self.model_mb = model_mb
