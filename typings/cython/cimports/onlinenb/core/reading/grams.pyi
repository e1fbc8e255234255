from onlinenb.core.reading.grams import *  # noqa: F403

MOST_SPANS: int
LONGEST: int
