from onlinenb.core.adaptive.weights import *  # noqa: F403
