"""The routes, on aiohttp in a thread of its own, so that probes answer while the loop is stuck."""

import asyncio
import contextlib
import logging
import resource
import threading
from collections.abc import Callable
from typing import Any

import msgspec
import uvloop
from aiohttp import web

from onlinenb.core.describe import describe
from onlinenb.core.engine import Engine
from onlinenb.formats.batch import MAX_RECORD
from onlinenb.http.exchange import Exchange, Predictor, Replies, Request
from onlinenb.http.guards import Guard, Refusal, holds_many
from onlinenb.report.probes import PROBES, Probes
from onlinenb.stream.outcome import Options

MOST_RECORDS = 10_000  # in a request
MOST_HELD = 64 << 20  # bytes of all the bodies at hand
MOST_CONNECTIONS = 1000
SLOW = 10.0  # seconds for a body to come, or a long reply to go
SMALL = 1 << 14  # bytes that are not worth another thread
GRACE = 5.0  # seconds at the end for what is in flight
BUSY = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
METHODS = {"/events": "POST", "/predict": "POST", "/model": "GET"} | dict.fromkeys(PROBES, "GET")
encoder = msgspec.json.Encoder()


class Connection(web.RequestHandler):
    """At the limit, the one that has longest had no request at work gives way, so that silent
    clients shut nobody out."""

    server: Server

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        idle = self.server.idle
        if len(idle) + self.server.at_work >= self.server.most_connections:
            if not idle:
                transport.write(BUSY)
            idle.pop(loser := next(iter(idle), self), None)
            loser.force_close()
        idle[self] = None

    def connection_lost(self, exc: BaseException | None) -> None:
        self.server.idle.pop(self, None)
        super().connection_lost(exc)


class Server:
    """`model` gives the engine that answers, or None while there is none."""

    def __init__(self, token: str | None, probes: Probes, options: Options, learns: bool) -> None:
        self.guard, self.probes, self.options, self.learns = Guard(token), probes, options, learns
        self.model: Callable[[], Engine | None] = lambda: None
        self.predictor: Predictor | None = None
        self.loop = uvloop.new_event_loop()
        self.exchange = Exchange(self.deliver)
        self.idle: dict[Connection, None] = {}
        self.held = self.in_flight = self.at_work = 0
        self.is_closing = False
        self.listener: Any = None
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        self.most_connections = min(MOST_CONNECTIONS, files * 3 // 4)

    def start(self, host: str, port: int) -> int:
        """Gives the port."""
        silent = logging.Logger("silent")  # its messages may quote a request, token and all
        silent.addHandler(logging.NullHandler())
        manager = web.Server(self.handle, loop=self.loop)
        options: Any = {"access_log": None, "logger": silent, "auto_decompress": False}

        def connect() -> Connection:
            connection = Connection(manager, loop=self.loop, keepalive_timeout=75, **options)
            connection.server = self
            return connection

        try:
            listening: Any = self.loop.create_server(connect, host, port, backlog=MOST_CONNECTIONS)
            self.listener = self.loop.run_until_complete(listening)
        except OSError as error:
            raise OSError(error.errno, error.strerror, f"--http {host}:{port}") from None
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        return int(self.listener.sockets[0].getsockname()[1])

    def drain(self) -> bool:
        """Take no new requests. True once those in flight are done."""
        if not self.is_closing:
            self.is_closing, self.deadline = True, self.loop.time() + GRACE
            self.loop.call_soon_threadsafe(self.listener.close)
        return not self.in_flight or self.loop.time() > self.deadline

    def close(self) -> None:
        while not self.drain():
            self.exchange.give_up()
            threading.Event().wait(0.02)
        with contextlib.suppress(TimeoutError):  # until the last replies are on their way
            asyncio.run_coroutine_threadsafe(asyncio.sleep(0.02), self.loop).result(1)

    def deliver(self, done: list[tuple[Any, Replies]]) -> None:
        def wake() -> None:
            for waiter, replies in done:
                if not waiter.done():
                    waiter.set_result(replies)

        self.loop.call_soon_threadsafe(wake)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        self.in_flight += 1
        try:
            return await self.route(request)
        except Refusal as refusal:
            response = reply(refusal.status, encoder.encode({"error": str(refusal)}))
            more = {401: "WWW-Authenticate", 405: "Allow", 429: "Retry-After", 503: "Retry-After"}
            values = {401: "Bearer", 405: METHODS.get(request.path, "")}
            if refusal.status in more:
                response.headers[more[refusal.status]] = values.get(refusal.status, "1")
            return response
        finally:
            self.in_flight -= 1

    async def route(self, request: web.BaseRequest) -> web.StreamResponse:
        path = request.path
        if path not in ("/healthz", "/readyz"):
            self.guard.check(request.headers)
        if path not in METHODS:
            raise Refusal(404, f"the routes are {', '.join(METHODS)}")
        if request.method != METHODS[path] and (request.method, METHODS[path]) != ("HEAD", "GET"):
            raise Refusal(405, f"{path} takes {METHODS[path]}")
        if path == "/events" and not self.learns:
            raise Refusal(405, "with --kafka, events and labels go to the topics")
        if self.is_closing and path != "/healthz":
            raise Refusal(503, "it is stopping")
        if path in PROBES:
            status, form, body = self.probes.answer(path)
            return web.Response(status=status, body=body, headers={"Content-Type": form})
        if (engine := self.model()) is None:
            raise Refusal(503, "the model is not restored yet")
        if path == "/model":
            return reply(
                200, encoder.encode(await self.loop.run_in_executor(None, describe, engine))
            )
        held = [0]
        try:
            return await self.answer(request, engine, held)
        finally:
            self.held -= held[0]

    async def answer(
        self, request: web.BaseRequest, engine: Engine, held: list[int]
    ) -> web.StreamResponse:
        many = holds_many(request.headers)
        body = await self.body_of(request, held)
        if many and body.count(b"\n") > MOST_RECORDS:
            raise Refusal(413, f"a request may have at most {MOST_RECORDS:,} lines")
        records = [line for line in (body.split(b"\n") if many else [body]) if line.strip()]
        if not (records or many):
            raise Refusal(400, "the body is empty")
        connection: Any = request.protocol
        self.idle.pop(connection, None)
        self.at_work += 1
        try:
            replies = await self.replies(request.path, records, engine, len(body))
        finally:
            self.at_work -= 1
            if connection.transport is not None:
                self.idle[connection] = None
        if len(replies) < len(records):
            raise Refusal(503, f"it stopped after {len(replies):,} of these records")
        if not many:
            return reply(400 if "error" in replies[0] else 200, encoder.encode(replies[0]))
        response = reply(200, encoder.encode_lines(replies), "application/x-ndjson")
        try:  # here, so that the reply counts as held for as long as its client is slow
            self.hold(held, len(response.body))  # type: ignore[arg-type]
            async with asyncio.timeout(SLOW):
                await response.prepare(request)
                await response.write_eof()
        except TimeoutError, ConnectionError:
            if connection.transport is not None:
                connection.transport.abort()
        return response

    async def replies(self, path: str, records: list[bytes], engine: Engine, size: int) -> Replies:
        if not records:
            return []
        if path == "/events":
            waiter: asyncio.Future[Replies] = self.loop.create_future()
            self.exchange.put(Request(records, waiter))
            return await waiter
        if self.predictor is None or self.predictor.engine is not engine:
            self.predictor = await self.loop.run_in_executor(None, Predictor, engine, self.options)
        if size < SMALL and not (engine.is_held() or self.predictor.turn.locked()):
            return self.predictor.replies(records)
        return await self.loop.run_in_executor(None, self.predictor.replies, records)

    def hold(self, held: list[int], size: int) -> None:
        held[0], self.held = held[0] + size, self.held + size

    async def body_of(self, request: web.BaseRequest, held: list[int]) -> bytes:
        too_large = (request.content_length or 0) > MAX_RECORD
        if request.headers.get("Expect") == "100-continue" and not too_large:
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            request.writer.output_size = 0
        parts, content, deadline = [], request.content, self.loop.time() + SLOW
        while not (too_large or content.at_eof()):
            if content.is_eof():  # the usual case, which needs no timer
                parts.append(content.read_nowait())
            else:
                try:
                    async with asyncio.timeout_at(deadline):
                        parts.append(await content.readany())
                except TimeoutError:
                    raise Refusal(408, f"the body did not come within {SLOW:g} s") from None
            self.hold(held, len(parts[-1]))
            too_large = held[0] > MAX_RECORD
            # Small requests have a reserve, so that a few large ones shut nobody out.
            if self.held > MOST_HELD * (2 if held[0] < SMALL else 1):
                raise Refusal(429, "too much is waiting; try again")
        if too_large:
            raise Refusal(413, f"a body may have at most {MAX_RECORD:,} bytes")
        return b"".join(parts)


def reply(status: int, body: bytes, form: str = "application/json") -> web.Response:
    headers = {"Content-Type": form, "X-Content-Type-Options": "nosniff"}
    return web.Response(status=status, body=body, headers=headers)
