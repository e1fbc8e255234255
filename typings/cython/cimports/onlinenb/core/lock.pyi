from onlinenb.core.lock import *  # noqa: F403
