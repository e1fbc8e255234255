from onlinenb.core.engine import *  # noqa: F403
