from typing import Any

PyObject: Any
