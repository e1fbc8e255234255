"""The id in a Kafka record's key, however that was serialised."""

import contextlib
from typing import Any

import msgspec

KEY = "@key"


def id_in_key(key: bytes) -> Any:
    """Text; Java's integer or long; or JSON, where an object of one field stands for its value."""
    if key[:1] in b'{"':
        with contextlib.suppress(ValueError, RecursionError):
            value = msgspec.json.decode(key)
            if type(value) is dict and value.keys() == {"schema", "payload"}:
                value = value["payload"]
            if type(value) is dict and len(value) == 1:
                (value,) = value.values()
            is_compound = type(value) in (dict, list)
            return msgspec.json.encode(value, order="sorted").decode() if is_compound else value
    with contextlib.suppress(UnicodeDecodeError):
        if (text := key.decode()).isprintable():
            return text
    return int.from_bytes(key, signed=True) if len(key) in (4, 8) else key.hex()
