from typing import Any

from onlinenb.core.likelihoods.binned import *  # noqa: F403

Neighbourhood: Any
