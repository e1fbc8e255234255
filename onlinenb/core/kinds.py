"""Which likelihoods learn a feature of each kind."""

from __future__ import annotations

from onlinenb.core.adaptive.bell import Bell
from onlinenb.core.adaptive.nudges import Nudges
from onlinenb.core.adaptive.words import Words
from onlinenb.core.bernoulli import Bernoulli
from onlinenb.core.binned import Binned
from onlinenb.core.categorical import Categorical
from onlinenb.core.classes import Classes
from onlinenb.core.complement import Complement
from onlinenb.core.gaussian import Gaussian
from onlinenb.core.likelihood import Likelihood
from onlinenb.core.multinomial import Hybrid, Multinomial

TEXTBOOK: dict[str, type[Likelihood]] = {
    "gaussian": Gaussian,
    "binned": Binned,
    "categorical": Categorical,
    "multinomial": Multinomial,
    "bernoulli": Bernoulli,
    "hybrid": Hybrid,
    "complement": Complement,
}

# One or two, each with its number of horizons. "number" and "text" are what AdaptiveNB infers.
ADAPTIVE: dict[str, list[tuple[type[Likelihood], int]]] = {
    "number": [(Bell, 3), (Binned, 2)],
    "gaussian": [(Bell, 3)],
    "binned": [(Binned, 3)],
    "categorical": [(Categorical, 3), (Nudges, 1)],
    "text": [(Words, 2), (Nudges, 1)],
}


def likelihoods(kind: str, classes: Classes) -> list[Likelihood]:
    if classes.horizons > 1 and kind in ADAPTIVE:
        return [likelihood(classes, horizons) for likelihood, horizons in ADAPTIVE[kind]]
    return [TEXTBOOK[kind](classes, 1)]
