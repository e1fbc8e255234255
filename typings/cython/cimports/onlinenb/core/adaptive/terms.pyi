from onlinenb.core.adaptive.terms import *  # noqa: F403
