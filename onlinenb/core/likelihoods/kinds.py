"""Which likelihood learns a feature of each kind, in a textbook model."""

from onlinenb.core.classes import Classes
from onlinenb.core.likelihoods.bernoulli import Bernoulli
from onlinenb.core.likelihoods.binned import Binned
from onlinenb.core.likelihoods.categorical import Categorical
from onlinenb.core.likelihoods.complement import Complement
from onlinenb.core.likelihoods.gaussian import Gaussian
from onlinenb.core.likelihoods.likelihood import Likelihood
from onlinenb.core.likelihoods.multinomial import Hybrid, Multinomial

TEXTBOOK: dict[str, type[Likelihood]] = {
    "gaussian": Gaussian,
    "binned": Binned,
    "categorical": Categorical,
    "multinomial": Multinomial,
    "bernoulli": Bernoulli,
    "hybrid": Hybrid,
    "complement": Complement,
    # What is inferred.
    "number": Gaussian,
    "text": Multinomial,
}


def textbook_likelihoods(kind: str, classes: Classes) -> list[Likelihood]:
    return [TEXTBOOK[kind](classes)]
