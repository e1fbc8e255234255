from onlinenb.core.adaptive.axis import *  # noqa: F403

ABSENT: int
ALONE: int
NOWHERE: int
