"""Writing to a terminal. Users' text cannot move its cursor or change its colours."""

from __future__ import annotations

import contextlib
import sys
from typing import TextIO

import msgspec

from onlinenb.formats.output import CONTROL, escaped

CLEAR = "\r\x1b[K"


def plain(text: object, limit: int = 4000) -> str:
    shown = CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


def say(text: object) -> None:
    """A line on stderr, over the status line if there is one."""
    with contextlib.suppress(OSError):  # a lost log must not stop the consumer
        print(CLEAR * sys.stderr.isatty() + f"onlinenb: {plain(text)}", file=sys.stderr, flush=True)


def show_json(file: TextIO, value: object) -> None:
    file.buffer.write(escaped(msgspec.json.encode(value)) + b"\n")
    file.flush()
