from onlinenb.core.reading.strings import *  # noqa: F403
