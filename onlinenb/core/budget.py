"""How many tokens and categories a model can afford."""

from __future__ import annotations

from onlinenb.core.settings import Settings

VALUE_BYTES = 48  # in a vocabulary
FIELD_BYTES = 2048  # of Python's objects
SAMPLE_BYTES = 16 << 20  # AdaptiveNB's

# The floats that each class needs: for a value, for a field, and once.
FLOATS = {"adaptive": (5, 150, 1024), "binned": (1, 80, 8), "mixed": (1, 80, 8)}
USUAL = (1, 16, 8)


def affordable_values(settings: Settings, fields: int, width: int) -> int:
    """With room for `width` classes. Values get what the rest leaves, and at least a quarter."""
    budget = settings.model_mb * 2**20
    value, field, once = (8 * width * floats for floats in FLOATS.get(settings.model, USUAL))
    rest = fields * (FIELD_BYTES + field) + once + SAMPLE_BYTES * (settings.model == "adaptive")
    return max(int(max(budget - rest, budget / 4) / (VALUE_BYTES + value)), 1)
