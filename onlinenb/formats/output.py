"""Predictions as JSON Lines or as CSV."""

import csv
import io
import re
from typing import Any

import msgspec

Predictions = list[dict[str, Any]]

as_json_lines = msgspec.json.Encoder().encode_lines

CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")


def escaped(data: bytes) -> bytes:
    """For a terminal: no character can move its cursor or reorder its text. JSON stays JSON."""
    lines = data.decode(errors="replace").split("\n")
    return "\n".join(CONTROL.sub(lambda c: f"\\u{ord(c[0]):04x}", line) for line in lines).encode()


def inert(value: Any) -> Any:
    """A cell that a spreadsheet shows rather than runs."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


class AsCsv:
    """An id, the prediction, the label, and a probability for each of a fixed set of classes."""

    def __init__(self, classes: list[str], explained: bool, echo: tuple[str, ...] = ()) -> None:
        self.classes = classes
        self.explained = explained
        self.header = ["id", "prediction", "label", *[f"p({name})" for name in classes]]
        self.header += [inert(name) for name in echo] + ["explain"] * explained

    def __call__(self, predictions: Predictions) -> bytes:
        text = io.StringIO()
        # Quoted, so that a spreadsheet that splits on semicolons finds no formula inside a cell.
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        if self.header:
            csv.writer(text, lineterminator="\n", quoting=self.header_quoting()).writerow(
                self.header
            )
            self.header = []
        for line in predictions:
            row = [inert(line.get(name)) for name in ("id", "prediction", "label")]
            row += [line["proba"].get(name) for name in self.classes]
            for value in line.get("echo", {}).values():
                is_nested = isinstance(value, dict | list)
                row.append(msgspec.json.encode(value).decode() if is_nested else inert(value))
            if self.explained:
                row.append(msgspec.json.encode(line.get("explain")).decode())
            writer.writerow(row)
        return text.getvalue().encode()

    def header_quoting(self) -> Any:
        return csv.QUOTE_ALL if re.search(r"[;\t\r]", "".join(self.header)) else csv.QUOTE_MINIMAL
