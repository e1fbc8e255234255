from onlinenb.core.classes import *  # noqa: F403
