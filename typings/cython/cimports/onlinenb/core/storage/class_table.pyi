from typing import Any

from onlinenb.core.storage.class_table import *  # noqa: F403

Row: Any
