"""What `onlinenb` exports."""

from onlinenb.models.adaptive import AdaptiveNB as AdaptiveNB
from onlinenb.models.adaptive import MixedNB as MixedNB
from onlinenb.models.base import load as load
from onlinenb.models.tabular import BinnedNB as BinnedNB
from onlinenb.models.tabular import CategoricalNB as CategoricalNB
from onlinenb.models.tabular import GaussianNB as GaussianNB
from onlinenb.models.text import BernoulliNB as BernoulliNB
from onlinenb.models.text import ComplementNB as ComplementNB
from onlinenb.models.text import HybridNB as HybridNB
from onlinenb.models.text import MultinomialNB as MultinomialNB
