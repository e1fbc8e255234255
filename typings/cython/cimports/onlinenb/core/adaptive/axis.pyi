from onlinenb.core.adaptive.axis import *  # noqa: F403
