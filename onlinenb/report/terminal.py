"""Writing to a terminal. Users' text cannot move its cursor or change its colours."""

from __future__ import annotations

import contextlib
import re
import sys

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CLEAR = "\r\x1b[K"


def plain(text: object, limit: int = 4000) -> str:
    shown = _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def say(text: object) -> None:
    """A line on stderr, over the status line if there is one."""
    with contextlib.suppress(OSError):  # a lost log must not stop the consumer
        print(CLEAR * sys.stderr.isatty() + f"onlinenb: {plain(text)}", file=sys.stderr, flush=True)
