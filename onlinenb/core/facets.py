"""The names of facets. `facets.pxd` numbers them."""

from typing import Any

MARK = "\0"  # with which no user's name begins
# By the names that model files know them by: the kind as which each is learned.
KINDS = {
    "hour": "categorical",
    "weekday": "categorical",
    "mean": "gaussian",
    "word pairs": "text",
    "word pieces": "text",
    "pieces": "text",
    "code": "categorical",
    "presence": "categorical",
}
TITLES = list(KINDS)
FILLED, EMPTY = "filled", "empty"


def facet_name(owner: Any, facet: int) -> tuple[str, Any, str]:
    return MARK, owner, TITLES[facet]


def facet_in(name: Any) -> int:
    """Which facet has this name, or -1 for an ordinary field. Its owner's name is `name[1]`."""
    is_facet = type(name) is tuple and len(name) == 3 and name[0] == MARK and name[2] in TITLES
    return TITLES.index(name[2]) if is_facet else -1


def owner_of(name: Any) -> Any:
    return name[1] if facet_in(name) >= 0 else name


def spoken(name: Any) -> Any:
    """As explanations name it. Only the parts of a time stand apart from their field."""
    if facet_in(name) >= 0 and name[2] in ("hour", "weekday"):
        return f"{name[1]} ({name[2]})"
    return owner_of(name)
