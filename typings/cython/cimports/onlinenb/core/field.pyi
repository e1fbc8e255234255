from onlinenb.core.field import *  # noqa: F403
