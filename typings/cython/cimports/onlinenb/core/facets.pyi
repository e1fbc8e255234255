from onlinenb.core.facets import *  # noqa: F403

HOUR: int
WEEKDAY: int
MEAN_ITEM: int
WORD_PAIRS: int
WORD_PIECES: int
VALUE_PIECES: int
CODE: int
PRESENCE: int
FACETS: int
