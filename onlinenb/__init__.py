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
    from onlinenb.models.public import *  # noqa: F403
else:
    # On first use, so that the commands, which need no river classes, start sooner.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'onlinenb' has no attribute {name!r}")
        return getattr(importlib.import_module("onlinenb.models.public"), name)

    def __dir__():
        return [*globals(), *__all__]
