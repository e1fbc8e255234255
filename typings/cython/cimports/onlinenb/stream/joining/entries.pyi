from typing import Any

GONE: int
INHERITED: int
Header: Any
Slot: Any
