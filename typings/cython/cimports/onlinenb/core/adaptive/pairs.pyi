from onlinenb.core.adaptive.pairs import *  # noqa: F403
