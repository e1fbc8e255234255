from onlinenb.core.adaptive.mix import *  # noqa: F403
