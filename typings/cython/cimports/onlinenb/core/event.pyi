from typing import Any

from onlinenb.core.event import *  # noqa: F403

NUMBER: int
CATEGORY: int
TEXT: int
STRAY: int
WORDS: int
NUMERAL: int
TIME: int
BLANK: int
Entry: Any
Value: Any
