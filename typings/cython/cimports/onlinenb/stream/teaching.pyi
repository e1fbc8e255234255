from onlinenb.stream.teaching import *  # noqa: F403
