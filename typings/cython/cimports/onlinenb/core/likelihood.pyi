from onlinenb.core.likelihood import *  # noqa: F403
