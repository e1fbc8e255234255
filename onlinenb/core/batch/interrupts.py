"""Putting off Ctrl-C until a row has been learned whole."""

import signal
import threading
from typing import Any, Self


class Interrupts:
    """Python would otherwise raise it in any of its code that learning happens to call."""

    def __init__(self) -> None:
        self.handler: Any = None
        self.pending: Any = None

    def __enter__(self) -> Self:
        is_heard = threading.current_thread() is threading.main_thread()
        if is_heard and callable(signal.getsignal(signal.SIGINT)):
            self.handler = signal.signal(signal.SIGINT, self.put_off)
        return self

    def put_off(self, *arguments: Any) -> None:
        self.pending = arguments

    def hear(self) -> None:
        """This is a safe moment. Calling it also runs the handlers of other signals."""
        pending, self.pending = self.pending, None
        if pending:
            self.handler(*pending)

    def __exit__(self, *_: object) -> None:
        if self.handler:
            signal.signal(signal.SIGINT, self.handler)
            self.hear()
