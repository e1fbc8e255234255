"""Kafka Connect's wrapper around a row, and Debezium's record of a change to one."""

from typing import Any

import msgspec

from onlinenb.formats.batch import InputError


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
        row = event["payload"]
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
