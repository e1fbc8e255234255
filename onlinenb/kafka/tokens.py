"""Tokens for OAUTHBEARER: by client credentials, or from a file that another program keeps."""

import base64
import json
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Mapping
from http.client import HTTPException
from urllib.parse import quote_plus, urlencode

from onlinenb.stream.durability.checkpoint import StateError


class Tokens:
    """No message holds a secret or a token."""

    def __init__(self, settings: Mapping[str, str], authority: str | None) -> None:
        self.settings, self.context = settings, ssl.create_default_context()
        if authority:
            self.context.load_verify_locations(authority)
        self.held, self.until = "", 0.0

    def token(self) -> str:
        if time.monotonic() > self.until:
            try:
                self.held, life = self.fetch()
            except urllib.error.HTTPError as error:
                raise StateError(f"the token endpoint answered {error.code}") from None
            except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
                cause = getattr(error, "reason", type(error).__name__)
                raise StateError(f"no token came from the token endpoint: {cause}") from None
            self.until = time.monotonic() + life / 2
        return self.held

    def fetch(self) -> tuple[str, float]:
        settings = self.settings
        request = urllib.request.Request(settings["token_endpoint_url"])
        if request.type != "file":
            form = {"grant_type": "client_credentials", "scope": settings.get("scope")}
            request.data = urlencode(
                {name: value for name, value in form.items() if value}
            ).encode()
            login = ":".join(quote_plus(settings[part]) for part in ("client_id", "client_secret"))
            request.add_unredirected_header(
                "Authorization", f"Basic {base64.b64encode(login.encode()).decode()}"
            )
        with urllib.request.urlopen(request, timeout=5, context=self.context) as reply:
            text = reply.read(1 << 20).decode().strip()
        if request.type == "file":
            return text, 0.0
        answer = json.loads(text)
        return answer["access_token"], float(answer.get("expires_in", 300))

    def extensions(self) -> dict[str, str]:
        pairs = [pair.partition("=") for pair in self.settings.get("extensions", "").split(",")]
        return {name.strip(): value.strip() for name, _, value in pairs if name}
