from typing import Any

Header: Any
Slot: Any
