"""Writing to a terminal. Users' text cannot move its cursor or change its colours."""

import contextlib
import datetime
import sys
import warnings
from typing import TextIO
lazy import logging
lazy import traceback

import msgspec

from onlinenb.formats.output import CONTROL, escaped

CLEAR = "\r\x1b[K"


def plain(text: object, limit: int = 4000) -> str:
    shown = CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))
    return shown if len(shown) <= limit else shown[: limit - 1] + "…"


class Log:
    is_json = False


LOG = Log()


def say(text: object, level: str = "warning") -> None:
    """A line on stderr, over the status line if there is one."""
    if LOG.is_json:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        line = msgspec.json.encode({"time": now, "level": level, "message": plain(text)}).decode()
    else:
        line = (
            CLEAR * sys.stderr.isatty() + f"onlinenb: {'error: ' * (level == 'error')}{plain(text)}"
        )
    with contextlib.suppress(OSError):  # a lost log must not stop the consumer
        sys.stderr.write(line + "\n")
        sys.stderr.flush()


def log_as_json() -> None:
    """Whatever else would write to stderr too: libraries' logs, warnings and tracebacks."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage(), record.levelname.lower())

    LOG.is_json, logging.lastResort = True, Handler(logging.WARNING)
    warnings.showwarning = lambda message, *_: say(message)
    sys.excepthook = lambda *error: say(
        "".join(traceback.format_exception(error[1]))[-3500:], "error"
    )


def show_json(file: TextIO, value: object) -> None:
    file.buffer.write(escaped(msgspec.json.encode(value)) + b"\n")
    file.flush()
