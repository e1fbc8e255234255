from onlinenb.core.adaptive.alarm import *  # noqa: F403
