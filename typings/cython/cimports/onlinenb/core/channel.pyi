from onlinenb.core.channel import *  # noqa: F403
