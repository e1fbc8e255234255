from onlinenb.core.batch.prequential import *  # noqa: F403

BLOCK: int
FIRST_VARIANCE: int
HEIGHTS: int
PRECISION: int
ROWS: int
WIDE: int
