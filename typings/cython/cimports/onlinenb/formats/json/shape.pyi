from typing import Any

from onlinenb.formats.json.shape import *  # noqa: F403

MOST_OTHERS: int
Line: Any
