from onlinenb.core.storage.floats import *  # noqa: F403
