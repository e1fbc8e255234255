# The sizes of C arrays that several modules share.
cdef enum:
    HORIZONS = 3  # memories that a statistic may keep: endless, long and short
    LANES = 8  # features that AdaptiveNB scores side by side
    CURVE_LANES = HORIZONS * LANES
    WEIGHT_SETS = 2  # AdaptiveNB's steady and live weights
    AXIS_CELLS = 16  # into which a feature is cut, to be paired with another
    AXIS_PLACES = AXIS_CELLS + 1  # and one for an absent value
    GRIDS = 3  # ways to group those cells
    MAX_PAIRS = 128
    SAMPLE_SIZE = 4096  # events kept for rehearsal
    OPEN_QUESTIONS = 1024  # answers that wait for their label
    SITUATIONS = 14  # in which the answers' record is kept apart
