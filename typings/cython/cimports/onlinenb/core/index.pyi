from onlinenb.core.index import *  # noqa: F403
