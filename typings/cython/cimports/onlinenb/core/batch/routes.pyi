from onlinenb.core.batch.routes import *  # noqa: F403
