from onlinenb.core.reading.bag import *  # noqa: F403
