from onlinenb.core.likelihoods.counts import *  # noqa: F403

DENOMINATORS: int
LOG_DENOMINATORS: int
SCRATCH: int
ZEROS: int
WORK_ROWS: int
