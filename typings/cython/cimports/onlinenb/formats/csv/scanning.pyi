from typing import Any

from onlinenb.formats.csv.scanning import *  # noqa: F403

Cell: Any
Line: Any
