from onlinenb.core.adaptive.fenced import *  # noqa: F403
