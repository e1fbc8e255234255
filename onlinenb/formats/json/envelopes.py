"""Kafka Connect's wrapper around a row, and Debezium's record of a change to one."""

import base64
import contextlib
from typing import Any

import msgspec

from onlinenb.formats.batch import InputError

DECIMALS = ("org.apache.kafka.connect.data.Decimal", "io.debezium.data.VariableScaleDecimal")


def envelope_of(event: dict[str, Any]) -> str | None:
    """The one that it seems to be."""
    inner = event.get("payload")
    change = inner if type(inner) is dict else event
    if "op" in change and ("after" in change or "before" in change):
        return "debezium"
    return "connect" if "payload" in event and "schema" in event else None


def opened(event: dict[str, Any], envelope: str) -> dict[str, Any] | None:
    """The row, or None if there is nothing to learn. What has no envelope is left as it is."""
    row: Any = event
    if "payload" in event and event.keys() <= {"schema", "payload"}:
        row = with_decimals(event["payload"], event.get("schema"))
    if envelope == "debezium" and type(row) is dict:
        if envelope_of(row) or ("op" in row and "source" in row):
            row = row.get("after") if row["op"] in ("c", "r", "u") else None
        elif row.keys() == {"ts_ms"}:  # a heartbeat
            return None
    try:  # MongoDB's connector sends the document as a string
        row = msgspec.json.decode(row) if type(row) is str else row
    except ValueError, RecursionError:
        row = ""
    if row is not None and type(row) is not dict:
        raise InputError("its envelope does not hold an object")
    return row


def with_decimals(value: Any, schema: Any) -> Any:
    """Connect writes a decimal's digits as base64, and its schema has the scale."""
    # What does not fit its schema is left as it is.
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError, OverflowError):
        if schema.get("name") in DECIMALS:
            parts = value if type(value) is dict else {**schema["parameters"], "value": value}
            digits = int.from_bytes(base64.b64decode(parts["value"], validate=True), signed=True)
            return float(f"{digits}e{-int(parts['scale'])}")
        for field in schema["fields"]:
            if ("name" in field or "fields" in field) and value.get(field["field"]) is not None:
                value[field["field"]] = with_decimals(value[field["field"]], field)
    return value
