"""What an orchestrator asks: /healthz, /readyz and /metrics."""

import threading
import time
from collections.abc import Callable
from typing import Any
lazy import socket
lazy from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from onlinenb.stream.outcome import Outcome

PROBES = ("/healthz", "/readyz", "/metrics")
STUCK = 20.0  # seconds without progress
STUCK_STARTING = 300.0  # the same while the first model is restored
TEXT = "text/plain; charset=utf-8"


class Probes:
    """As a sink it takes any batch as progress. On Kafka, the worker says what is."""

    def __init__(self, metrics: Callable[[], tuple[str, bytes]]) -> None:
        self.metrics, self.is_ready = metrics, False
        self.latest = time.monotonic()
        self.progress: Callable[[], tuple[float, str, bool]] = self.own_progress
        """When the last was made, what the loop is doing, and whether it has its model."""

    def __call__(self, outcome: Outcome) -> None:
        self.latest, self.is_ready = time.monotonic(), True

    def own_progress(self) -> tuple[float, str, bool]:
        doing = "learning or writing" if self.is_ready else "restoring the model"
        return self.latest, doing, self.is_ready

    def answer(self, path: str) -> tuple[int, str, bytes]:
        """A status, a content type and a body. Any other path gives the metrics."""
        if path not in ("/healthz", "/readyz"):
            return 200, *self.metrics()
        since, doing, is_ready = self.progress()
        idle = time.monotonic() - since
        if path == "/readyz" and not is_ready:
            return 503, TEXT, b"the model is not restored yet\n"
        if path == "/healthz" and idle > (STUCK if is_ready else STUCK_STARTING):
            return 503, TEXT, f"no progress for {idle:.0f} s, while {doing}\n".encode()
        return 200, TEXT, b"ok\n"

    def serve(self, host: str, port: int) -> int:
        """On a port of their own. Gives it."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            timeout = 10

            def do_GET(self) -> None:
                status, form, body = answer(self.path.partition("?")[0])
                self.send_response(status)
                self.send_header("Content-Type", form)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

            def handle_error(self, *_: Any) -> None:
                pass  # a client that hung up

        try:
            server = Server((host, port), Handler)
        except OSError as error:
            raise OSError(error.errno, error.strerror, f"--metrics-port {host}:{port}") from None
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server.server_port
