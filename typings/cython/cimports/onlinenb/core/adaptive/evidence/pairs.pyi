from onlinenb.core.adaptive.evidence.pairs import *  # noqa: F403
