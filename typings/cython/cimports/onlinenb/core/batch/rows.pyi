from onlinenb.core.batch.rows import *  # noqa: F403
