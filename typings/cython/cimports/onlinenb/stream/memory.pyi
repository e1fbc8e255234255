from onlinenb.stream.memory import *  # noqa: F403
