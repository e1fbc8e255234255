"""Who may ask. A web page can make a browser post to loopback, so that alone is no guard."""

import hmac
import ipaddress
from collections.abc import Mapping

FORMS = {"application/json": False, "application/x-ndjson": True}  # whether it holds many


class Refusal(Exception):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def address_of(text: str, token: str | None) -> tuple[str, int]:
    """Of [HOST:]PORT."""
    host, _, port = text.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not (port.isascii() and port.isdecimal() and int(port) < 1 << 16):
        raise ValueError(f"--http takes PORT or HOST:PORT; got {text!r}")
    if not (token or is_loopback(host)):
        raise ValueError(f"--http on {host} is open to other machines; set ONLINENB_HTTP_TOKEN")
    return host, int(port)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, token: str | None) -> None:
        self.token = token and token.encode(errors="surrogateescape")
        self.good_host = "localhost"  # the last that passed

    def check(self, headers: Mapping[str, str]) -> None:
        if self.token:
            scheme, _, given = headers.get("Authorization", "").partition(" ")
            matches = hmac.compare_digest(
                given.strip().encode(errors="surrogateescape"), self.token
            )
            if not matches or scheme.lower() != "bearer":
                raise Refusal(401, "this needs the header Authorization: Bearer, with the token")
            return
        host = headers.get("Host", "")
        if host != self.good_host:  # a page can point its own name at loopback
            name = host[1:].partition("]")[0] if host[:1] == "[" else host.partition(":")[0]
            if not is_loopback(name):
                raise Refusal(403, "without a token, the Host must be localhost or its address")
            self.good_host = host
        if "Origin" in headers:
            raise Refusal(403, "without a token, web pages may not ask")


def holds_many(headers: Mapping[str, str]) -> bool:
    """A page can post forms and plain text without the browser asking us first, but not these."""
    form = headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if form not in FORMS or headers.get("Content-Encoding", "identity") != "identity":
        raise Refusal(415, f"the body must be {' or '.join(FORMS)}, and not compressed")
    return FORMS[form]
