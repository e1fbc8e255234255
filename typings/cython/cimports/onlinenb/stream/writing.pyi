from onlinenb.stream.writing import *  # noqa: F403
