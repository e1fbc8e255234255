from onlinenb.core.likelihoods.likelihood import *  # noqa: F403
