from onlinenb.core.adaptive.ratios import *  # noqa: F403
