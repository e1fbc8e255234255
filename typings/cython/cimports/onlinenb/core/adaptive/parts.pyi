from onlinenb.core.adaptive.parts import *  # noqa: F403
