from onlinenb.core.batch.targets import *  # noqa: F403
