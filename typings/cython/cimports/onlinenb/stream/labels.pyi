from onlinenb.stream.labels import *  # noqa: F403
