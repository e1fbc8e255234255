from onlinenb.core.table import *  # noqa: F403
