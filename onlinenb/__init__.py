"""Streaming naive Bayes: one event at a time, in arrays, or as a consumer that is safe to kill."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"
__all__ = [
    "AdaptiveNB",
    "BernoulliNB",
    "BinnedNB",
    "CategoricalNB",
    "ComplementNB",
    "GaussianNB",
    "HybridNB",
    "MixedNB",
    "MultinomialNB",
    "load",
]

if TYPE_CHECKING:
    from onlinenb.models.adaptive import AdaptiveNB, MixedNB
    from onlinenb.models.base import load
    from onlinenb.models.tabular import BinnedNB, CategoricalNB, GaussianNB
    from onlinenb.models.text import BernoulliNB, ComplementNB, HybridNB, MultinomialNB
else:
    # On first use, so that the commands, which need no river classes, start sooner.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'onlinenb' has no attribute {name!r}")
        for module in ("adaptive", "tabular", "text", "base"):
            found = vars(importlib.import_module(f"onlinenb.models.{module}"))
            globals().update({public: found[public] for public in __all__ if public in found})
        return globals()[name]

    def __dir__():
        return [*globals(), *__all__]
