from onlinenb.stream.scorecard import *  # noqa: F403
