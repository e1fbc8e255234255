from onlinenb.core.tokeniser import *  # noqa: F403
