from onlinenb.core.explain import *  # noqa: F403
