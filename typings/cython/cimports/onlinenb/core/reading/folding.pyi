from onlinenb.core.reading.folding import *  # noqa: F403
