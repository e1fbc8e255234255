from typing import Any

from onlinenb.core.adaptive.sample import *  # noqa: F403

Member: Any
