"""What a model accepts. Each limit is well above real data, and keeps memory or sums finite."""

MAX_CLASSES = 1_000
MAX_FEATURES = 100_000
MAX_INFERRED_FEATURES = 10_000  # each of these holds several likelihoods
MAX_DEPTH = 32
MAX_NUMBER = 1e100  # its square, times a weight and a fading gain, still fits a float
MAX_WEIGHT = 1e30


class LimitError(ValueError):
    """The input is past a stated limit."""
