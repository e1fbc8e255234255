from onlinenb.core.adaptive.term import *  # noqa: F403

STEADY: int
LIVE: int
