"""Streaming naive Bayes: one event at a time, in arrays, or as a consumer that is safe to kill."""

# Lazy, so that the commands, which need no river classes, start sooner.
lazy from onlinenb.models.adaptive import AdaptiveNB, MixedNB
lazy from onlinenb.models.base import load
lazy from onlinenb.models.tabular import BinnedNB, CategoricalNB, GaussianNB
lazy from onlinenb.models.text import BernoulliNB, ComplementNB, HybridNB, MultinomialNB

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
