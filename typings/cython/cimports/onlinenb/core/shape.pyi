from onlinenb.core.shape import *  # noqa: F403
