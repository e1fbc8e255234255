from onlinenb.core.adaptive.optimiser import *  # noqa: F403
