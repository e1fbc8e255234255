from onlinenb.core.reading.tokeniser import *  # noqa: F403
