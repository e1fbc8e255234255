"""Opening what the user names: a file or stdin, perhaps compressed, as CSV or as JSON."""

import contextlib
import io
import json
import os
from collections.abc import Iterator
from typing import Any
lazy import bz2
lazy import gzip
lazy import lzma
lazy import shutil
lazy import tempfile
lazy from compression import zstd

from onlinenb.formats import kinds
from onlinenb.formats.batch import Batch, InputError, Notice
from onlinenb.formats.json.lines import CHUNK, json_lines
lazy from onlinenb.formats.json.array import json_array
lazy from onlinenb.formats.tabular import arff, parquet, workbooks
lazy from onlinenb.formats.tabular.converted import Converted

START = 1 << 16  # bytes by which the format is told
XZ_MEMORY = 256 << 20
EXTRAS = {"pyarrow": "parquet", "openpyxl": "excel", "xlrd": "excel"}


class Input(contextlib.ExitStack):
    """`kind` is its format. Unless that is JSON, `text` gives CSV."""

    def __init__(self, path: str, encoding: str | None = None) -> None:
        super().__init__()
        self.name = "stdin" if path == "-" else path
        file: Any = open(0 if path == "-" else path, "rb", START, closefd=path != "-")  # noqa: SIM115
        self.file = self.enter_context(file)
        self.size = os.fstat(self.file.fileno()).st_size if self.file.seekable() else None
        self.notices: list[Notice] = []
        self.bytes: Any = self.file
        self.encoding = encoding
        self.packing = kinds.kind_of(self.file.peek(), kinds.COMPRESSIONS)
        self.kind: str | None = None
        try:
            with self.reading():
                if self.packing:
                    self.bytes = io.BufferedReader(unpacked(self.file, self.packing), START)
                self.kind = self.find_kind(self.bytes.peek())
                if self.kind in (*kinds.BINARY, "ARFF"):
                    self.convert()
        except BaseException:
            self.close()
            raise

    def find_kind(self, start: bytes) -> str | None:
        if kind := kinds.kind_of(start, kinds.BINARY):
            return kind
        if not self.encoding and "-8" not in json.detect_encoding(start):
            self.encoding = json.detect_encoding(start)  # Excel's "Unicode text" is UTF-16
        text = start.decode(self.encoding or "utf-8", "ignore").lstrip("\ufeff \t\r\n")
        other = kinds.kind_of(start, kinds.OTHER_BINARY) or kinds.kind_of(text, kinds.OTHER_TEXT)
        if other:
            raise InputError(f"{self.name} is {other}; give CSV, JSON, Parquet, Excel or ARFF")
        return kinds.kind_of(text, kinds.TEXT)

    def convert(self) -> None:
        self.bytes = io.BufferedReader(Converted(self.converted(self.bytes, self.text())))
        self.encoding = None

    def converted(self, file: Any, text: io.TextIOWrapper) -> Iterator[bytes]:
        kind = f"an .{self.kind} workbook" if self.kind in ("xls", "xlsx") else self.kind
        try:
            if self.kind == "ARFF":
                yield from arff.chunks(text)
                return
            if self.packing:
                raise InputError(f"unpack it from {self.packing} first; it is compressed already")
            if not file.seekable():  # these formats are read from their end
                shutil.copyfileobj(file, file := self.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
                file.seek(0)
            if self.kind == "Parquet":
                chunks = parquet.chunks
            else:
                chunks = workbooks.xlsx_chunks if self.kind == "xlsx" else workbooks.xls_chunks
            yield from chunks(file, lambda text: self.notices.append(Notice("title", text)))
        except ModuleNotFoundError as error:
            extra = f"pip install 'onlinenb[{EXTRAS.get(error.name or '', 'all')}]'"
            raise InputError(f"{self.name} is {kind}, which needs `{extra}`") from None
        except MemoryError, UnicodeError:
            raise
        except Exception as error:  # the libraries raise all sorts at a damaged file
            raise InputError(f"{self.name} cannot be read as {kind}: {error}") from None

    def is_json(self) -> bool:
        return self.kind in ("JSON Lines", "JSON array")

    def text(self) -> io.TextIOWrapper:
        return self.enter_context(
            io.TextIOWrapper(self.bytes, self.encoding or "utf-8", newline="")
        )

    def json_batches(self) -> Iterator[Batch]:
        if self.kind == "JSON array":
            return json_array(self.chunks(), self.name)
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
        except UnicodeError as error:
            found = ""
            if isinstance(error, UnicodeDecodeError):
                found = f" (at {error.object[max(0, error.start - 20) : error.end + 4]!r})"
            raise InputError(
                f"{self.name} is not {self.encoding or 'UTF-8'}{found}; name its encoding with "
                "--encoding, such as gbk, cp1252 or utf-16"
            ) from None
        except InputError, MemoryError:
            raise
        except Exception as error:  # each compression has errors of its own
            if not self.packing:
                raise
            cause = f"is a damaged or cut-off {self.packing} file: {error}"
            raise InputError(f"{self.name} {cause}") from None


def unpacked(file: Any, packing: str) -> Any:
    if packing == "gzip":
        return gzip.open(file)
    if packing == "bzip2":
        return bz2.open(file)
    if packing == "xz":
        lzma.LZMADecompressor(memlimit=XZ_MEMORY).decompress(file.peek(), 1)  # or it raises
        return lzma.open(file)
    return zstd.open(file)  # unlike zstandard, this notices a file that is cut off
