from onlinenb.stream.answering import *  # noqa: F403
