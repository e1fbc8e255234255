"""Records in a schema registry's wire format: a zero, a schema's id, and Avro or JSON."""

import base64
import io
import json
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.parse import quote, unquote, urlsplit

import msgspec

from onlinenb.formats.batch import InputError
from onlinenb.stream.durability.checkpoint import StateError

PATIENCE = 5  # seconds for one request
MOST_SCHEMAS, MOST_BYTES = 1000, 16 << 20
MEMORY = 60  # seconds for which a schema stays unknown
encode = msgspec.json.Encoder(decimal_format="number").encode


class RegistryAway(Exception):
    """Nothing is known of the record yet, so it must wait."""


class Registry:
    """No message holds the URL's login."""

    def __init__(self, url: str, login: str | None = None, authority: str | None = None) -> None:
        try:
            import fastavro
        except ImportError:
            raise StateError("--schema-registry needs `pip install 'onlinenb[avro]'`") from None
        self.avro = fastavro
        try:
            parts = urlsplit(url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise ValueError("--schema-registry takes an http:// or https:// URL") from None
        secret, _, host = parts.netloc.rpartition("@")
        self.login = unquote(secret) or login
        self.url = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
        self.name = f"the schema registry at {parts.scheme}://{host}"
        self.context = ssl.create_default_context(cafile=authority)
        self.readers: dict[int, Callable[[bytes], bytes]] = {}
        self.refusals: dict[int, tuple[float, str]] = {}

    def as_json(self, data: bytes) -> bytes:
        """What is not in the wire format is left as it is."""
        number = int.from_bytes(data[1:5])
        if len(data) < 5 or data[0] or not number:
            return data
        read = self.readers.get(number) or self.reader(number)
        try:
            return read(data[5:])
        except Exception as error:  # fastavro raises all sorts
            raise InputError(f"it does not fit schema {number}: {error!r:.200}") from None

    def reader(self, number: int) -> Callable[[bytes], bytes]:
        if len(self.readers) + len(self.refusals) > MOST_SCHEMAS:
            self.readers, self.refusals = {}, {}
        until, cause = self.refusals.get(number, (0.0, ""))
        if time.monotonic() < until:
            raise InputError(cause)
        try:
            self.readers[number] = self.fetch_reader(number)
        except InputError as error:
            self.refusals[number] = time.monotonic() + MEMORY, str(error)
            raise
        return self.readers[number]

    def fetch_reader(self, number: int) -> Callable[[bytes], bytes]:
        found = self.get(f"/schemas/ids/{number}", f"schema {number}")
        kind = found.get("schemaType") or "AVRO"
        if kind == "JSON":
            return bytes
        if kind != "AVRO":
            raise InputError(f"schema {number} is {kind.title()}; only Avro and JSON can be read")
        try:
            schema = self.parsed(found, {}, set())
        except RegistryAway, StateError, InputError:
            raise
        except Exception as error:
            raise InputError(f"schema {number} is not valid Avro: {error!r:.200}") from None
        read = self.avro.schemaless_reader
        return lambda data: encode(read(io.BytesIO(data), schema))

    def parsed(self, found: dict[str, Any], named: dict[str, Any], met: set[str]) -> Any:
        """With the schemas that it refers to."""
        for other in found.get("references") or ():
            path = f"/subjects/{quote(other['subject'], safe='')}/versions/{other['version']}"
            if path not in met:
                met.add(path)
                self.parsed(self.get(path, f"the schema {other['subject']!r}"), named, met)
        return self.avro.parse_schema(json.loads(found["schema"]), named)

    def get(self, path: str, what: str) -> dict[str, Any]:
        status, found = self.request(path)
        # A proxy or a wrong path also says 404, so only the registry's own word is taken for it.
        if status == 404 and isinstance(self.request("/schemas/types")[1], list):
            status, found = self.request(path)  # it may only just have come back
            if status == 404:
                raise InputError(f"{self.name} does not have {what}")
        if status == 200 and isinstance(found, dict) and "schema" in found:
            return found
        raise RegistryAway(
            f"{self.name} answers {status}, with no schema; is the URL's path right?"
        )

    def request(self, path: str) -> tuple[int, Any]:
        request = urllib.request.Request(self.url + path)
        if self.login:
            login = base64.b64encode(self.login.encode()).decode()
            request.add_unredirected_header("Authorization", f"Basic {login}")
        try:
            with urllib.request.urlopen(request, timeout=PATIENCE, context=self.context) as reply:
                return reply.status, json.loads(reply.read(MOST_BYTES))
        except urllib.error.HTTPError as error:
            error.close()
            if error.code in (401, 403):
                raise StateError(f"{self.name} refused the login, with {error.code}") from None
            return error.code, None
        except (OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", type(error).__name__)
            raise RegistryAway(f"{self.name} cannot be reached: {cause}") from None
