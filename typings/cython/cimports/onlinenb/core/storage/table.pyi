from onlinenb.core.storage.table import *  # noqa: F403
