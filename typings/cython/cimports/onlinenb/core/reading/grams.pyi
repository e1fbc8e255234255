from typing import Any

from onlinenb.core.reading.grams import *  # noqa: F403

MOST_SPANS: int
LONGEST: int
CACHED: int
CACHED_PIECES: int
Pieces: Any
