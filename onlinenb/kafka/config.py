"""TLS, SASL and timeouts, from a file or the environment. No message repeats a value."""

import difflib
import importlib.util
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

lazy from onlinenb.kafka.tokens import Tokens

PREFIX = "ONLINENB_KAFKA_"
OAUTH = "sasl_oauthbearer_"
OAUTH_NAMES = ("token_endpoint_url", "client_id", "client_secret", "scope", "extensions", "method")
# What Kubernetes sets for a Service whose name starts as ours do.
SERVICE_LINK = re.compile(r"_SERVICE_(HOST|PORT\w*)$|_PORT_\d+_(TCP|UDP|SCTP)\w*$")


def _one_of(*choices: str) -> Callable[[str], str]:
    def check(value: str) -> str:
        if value.upper() not in choices:
            raise LookupError(f"one of {', '.join(choices)}")
        return value.upper()

    return check


def _file(value: str) -> str:
    if not Path(value).is_file():
        raise LookupError("a file that exists")
    return value


def _milliseconds(value: str) -> int:
    if not (value.isdecimal() and int(value) >= 100):
        raise LookupError("a whole number, 100 or more")
    return int(value)


OPTIONS: dict[str, Callable[[str], Any]] = {
    "security_protocol": _one_of("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    "sasl_mechanism": _one_of(
        "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"
    ),
    "sasl_plain_username": str,
    "sasl_plain_password": str,
    "ssl_cafile": _file,
    "ssl_certfile": _file,
    "ssl_keyfile": _file,
    "ssl_crlfile": _file,
    "ssl_password": str,
    "ssl_check_hostname": lambda value: _one_of("TRUE", "FALSE")(value) == "TRUE",
    **{OAUTH + name: str for name in OAUTH_NAMES},
    "basic_auth_user_info": str,
    "schema_registry_ssl_ca_location": _file,
    "session_timeout_ms": _milliseconds,
    "transaction_timeout_ms": _milliseconds,
}
LIBRDKAFKA = {
    "sasl_mechanisms": "sasl_mechanism",
    "schema_registry_basic_auth_user_info": "basic_auth_user_info",
    "sasl_username": "sasl_plain_username",
    "sasl_password": "sasl_plain_password",
    "ssl_ca_location": "ssl_cafile",
    "ssl_certificate_location": "ssl_certfile",
    "ssl_key_location": "ssl_keyfile",
    "ssl_key_password": "ssl_password",
}


def read_config(path: Path | None, environment: Mapping[str, str]) -> dict[str, Any]:
    """`name=value` lines, which variables such as ONLINENB_KAFKA_SASL_PASSWORD override."""
    config: dict[str, Any] = {}
    lines = path.read_text("utf-8-sig", "replace").splitlines() if path else []
    for number, line in enumerate(lines, 1):
        if line.strip() and not line.lstrip().startswith(("#", "!")):
            name, _, value = line.partition("=")
            config |= _option(name.strip(), value.strip(), f"{path}, line {number}")
    for name, value in environment.items():
        is_link = SERVICE_LINK.search(name) or value.startswith(("tcp://", "udp://"))
        if name.startswith(PREFIX) and name != f"{PREFIX}CONFIG" and value and not is_link:
            config |= _option(name.removeprefix(PREFIX), value, name)
    oauth = {name: config.pop(OAUTH + name) for name in OAUTH_NAMES if OAUTH + name in config}
    login = {"sasl_plain_username", "sasl_plain_password"}
    if config.get("security_protocol", "").startswith("SASL"):
        config.setdefault("sasl_mechanism", "PLAIN")
        if config["sasl_mechanism"] == "OAUTHBEARER":
            config["sasl_oauth_token_provider"] = _tokens(oauth, config.get("ssl_cafile"))
        elif config["sasl_mechanism"] == "AWS_MSK_IAM":
            if not importlib.util.find_spec("botocore"):
                raise ValueError("AWS_MSK_IAM needs `pip install 'onlinenb[aws]'`")
        elif not login <= config.keys():
            raise ValueError("SASL needs both sasl.username and sasl.password")
    elif oauth or login & config.keys():
        raise ValueError("a login needs security.protocol=SASL_SSL or SASL_PLAINTEXT")
    if "SSL" not in config.get("security_protocol", "") and any(
        name[:3] == "ssl" for name in config
    ):
        raise ValueError("TLS settings need security.protocol=SSL or SASL_SSL")
    return config


def _tokens(settings: dict[str, str], authority: str | None) -> Any:
    url = settings.get("token_endpoint_url", "")
    has_login = {"client_id", "client_secret"} <= settings.keys()
    if not (url.startswith("file:") or (url.startswith(("http://", "https://")) and has_login)):
        raise ValueError(
            "OAUTHBEARER needs sasl.oauthbearer.token.endpoint.url: a file: URL, or else an "
            "https: one with sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret"
        )
    return Tokens(settings, authority)


def _option(name: str, value: str, place: str) -> dict[str, Any]:
    name = name.lower().replace(".", "_")
    name = LIBRDKAFKA.get(name, name)
    if name == "bootstrap_servers":  # --kafka has them
        return {}
    if name == "sasl_jaas_config":
        login = re.findall(r"(username|password)\s*=\s*([\"'])(.*?)\2", value)
        return {f"sasl_plain_{part}": text for part, _, text in login}
    if name not in OPTIONS:
        nearest = difflib.get_close_matches(name, [*OPTIONS, *LIBRDKAFKA], 1)
        hint = f"did you mean {nearest[0]}?" if nearest else f"those known are {', '.join(OPTIONS)}"
        raise ValueError(f"{place}: not a known Kafka setting; {hint}")
    try:
        return {name: OPTIONS[name](value)}
    except LookupError as expected:
        raise ValueError(f"{place}: {name} must be {expected}") from None
