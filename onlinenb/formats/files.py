"""Opening what the user names: a file or stdin, plain or gzipped, a table or JSON Lines."""

from __future__ import annotations

import contextlib
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from typing import Any

from onlinenb.formats.batch import Batch, InputError
from onlinenb.formats.json.lines import CHUNK, json_lines

_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook",
    b"PAR1": "a Parquet file",
    b"onlinenb\x01\0": "a model",
}


class Input(contextlib.AbstractContextManager["Input"]):
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.name = "stdin" if path == "-" else path
        self.encoding = encoding
        self.file = open(0 if path == "-" else path, "rb", closefd=path != "-")  # noqa: SIM115
        self.size = os.fstat(self.file.fileno()).st_size if self.file.seekable() else None
        self.bytes: Any = self.file
        if self.file.peek(2).startswith(b"\x1f\x8b"):
            self.bytes = gzip.GzipFile(fileobj=self.file)
        with self.reading():
            self.start: bytes = self.bytes.peek(64)
        for magic, kind in _OTHER_FORMATS.items():
            if self.start.startswith(magic):
                raise InputError(f"{self.name} is {kind}; give CSV or JSON Lines")

    def __exit__(self, *error: object) -> None:
        self.file.close()

    def is_json(self) -> bool:
        start = self.start.decode(self.encoding or "utf-8", "ignore").lstrip("\ufeff \t\r\n")
        if re.match(r"\[\s*(\{|$)", start):
            raise InputError(
                f"{self.name} is a JSON array; give one object a line, as `jq -c '.[]'` writes"
            )
        return not start or bool(re.match(r"((#|//|```).*\n\s*)*\{", start))

    def text(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(self.bytes, self.encoding or "utf-8", newline="")

    def json_batches(self) -> Iterator[Batch]:
        return json_lines(self.chunks())

    def chunks(self) -> Iterator[bytes]:
        text = self.text() if self.encoding else None
        with self.reading():
            while chunk := text.read(CHUNK).encode() if text else self.bytes.read1(CHUNK):
                yield chunk
        yield b""

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name} is a damaged or cut-off gzip file: {error}") from None
        except UnicodeError as error:
            found = ""
            if isinstance(error, UnicodeDecodeError):
                found = f" (at {error.object[max(0, error.start - 20) : error.end + 4]!r})"
            raise InputError(
                f"{self.name} is not {self.encoding or 'UTF-8'}{found}; name its encoding with "
                "--encoding, such as gbk, cp1252 or utf-16"
            ) from None
