from onlinenb.core.likelihoods.gaussian import *  # noqa: F403

WEIGHT: int
MEAN: int
SQUARES: int
CALM_VARIANCE: int
MOMENTS: int
CENTRE: int
VARIANCE: int
PRECISION: int
HEIGHT: int
CURVE_ROWS: int
TILE: int
