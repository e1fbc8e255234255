from onlinenb.core.reading.rules import *  # noqa: F403
