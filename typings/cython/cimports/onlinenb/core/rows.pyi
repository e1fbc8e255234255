from onlinenb.core.rows import *  # noqa: F403
