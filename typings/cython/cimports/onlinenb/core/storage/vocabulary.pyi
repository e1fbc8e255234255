from typing import Any

from onlinenb.core.storage.vocabulary import *  # noqa: F403

Slot: Any
Span: Any
