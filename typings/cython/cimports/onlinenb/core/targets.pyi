from onlinenb.core.targets import *  # noqa: F403
