from onlinenb.core.columns import *  # noqa: F403
