from typing import Any

from onlinenb.core.adaptive.record import *  # noqa: F403

Situation: Any
Question: Any
