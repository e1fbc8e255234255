from onlinenb.core.reading.reader import *  # noqa: F403
