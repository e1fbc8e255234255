from onlinenb.core.adaptive.arithmetic import *  # noqa: F403
