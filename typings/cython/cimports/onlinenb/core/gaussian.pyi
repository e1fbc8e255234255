from onlinenb.core.gaussian import *  # noqa: F403
