from onlinenb.stream.learner import *  # noqa: F403
