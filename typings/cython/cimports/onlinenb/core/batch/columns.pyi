from onlinenb.core.batch.columns import *  # noqa: F403
