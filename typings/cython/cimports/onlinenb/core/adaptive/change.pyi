from onlinenb.core.adaptive.change import *  # noqa: F403
