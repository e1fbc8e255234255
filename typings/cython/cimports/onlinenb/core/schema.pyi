from onlinenb.core.schema import *  # noqa: F403
