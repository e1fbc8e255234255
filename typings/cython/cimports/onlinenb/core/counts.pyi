from onlinenb.core.counts import *  # noqa: F403
