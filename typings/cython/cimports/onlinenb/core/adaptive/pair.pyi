from onlinenb.core.adaptive.pair import *  # noqa: F403
