"""What a model accepts. Each limit is well above real data, and keeps memory or sums finite."""

MAX_CLASSES = 1_000
MAX_LABELS = 2_048  # that a consumer numbers: its model's classes, its view's, and some spare
MAX_FEATURES = 100_000
MAX_INFERRED_FEATURES = 10_000  # each of these holds several likelihoods
MAX_DEPTH = 32
MAX_NAME = 1_000  # characters, with those of the objects that it is in
MAX_NUMBER = 1e100  # its square, times a weight and a fading gain, still fits a float
MAX_WEIGHT = 1e30


class LimitError(ValueError):
    """The input is past a stated limit."""


def check_name(name: object) -> None:
    if isinstance(name, str) and len(name) > MAX_NAME:
        raise LimitError(f"the name {name!r:.60} has more than {MAX_NAME:,} characters")
