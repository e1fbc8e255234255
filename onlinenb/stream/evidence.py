"""Why the predicted class beat the runner-up."""

import math
from typing import Any


def against_runner_up(
    parts: dict[Any, list[float]], names: list[str], proba: dict[str, float], top: str, count: int
) -> dict[str, Any] | None:
    """`parts` has a score for each of `names`. The evidence and the rest add up to the margin."""
    if len(names) < 2 or top not in names:
        return None
    totals = [math.fsum(scores) for scores in zip(*parts.values(), strict=True)]
    winner = names.index(top)
    others = [k for k in range(len(names)) if k != winner and math.isfinite(totals[k])]
    if not others:
        return None
    rival = max(others, key=lambda k: (proba.get(names[k], 0.0), totals[k]))
    margin = totals[winner] - totals[rival]
    if (
        min(proba.get(names[rival], 0.0), proba.get(top, 0.0)) > 1e-300
    ):  # a redelivery keeps the margin that it had
        margin = math.log(proba[top] / proba[names[rival]])
    gaps = [(scores[winner] - scores[rival], str(name)) for name, scores in parts.items()]
    strongest = sorted((gap for gap in gaps if gap[0] > 0), key=lambda gap: -gap[0])[:count]
    return {
        "against": names[rival],
        "margin": margin,
        "evidence": [{"name": name, "score": score} for score, name in strongest],
        "rest": margin - math.fsum(score for score, _ in strongest),
    }
