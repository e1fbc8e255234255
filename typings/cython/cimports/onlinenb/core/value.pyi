from onlinenb.core.value import *  # noqa: F403
