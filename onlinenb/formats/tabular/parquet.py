"""Parquet, through pyarrow."""

from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
from pyarrow import compute, csv, parquet

from onlinenb.formats.tabular.converted import check_expansion

BATCH_BYTES = 16 << 20


def chunks(file: BinaryIO, tell: Callable[[str], None]) -> Iterator[bytes]:
    about = parquet.read_metadata(file)
    for group in map(about.row_group, range(about.num_row_groups)):
        for part in map(group.column, range(group.num_columns)):
            check_expansion(part.total_compressed_size, part.total_uncompressed_size)
            if ".list." in part.path_in_schema:  # a run of like items takes no room at all
                check_expansion(part.total_compressed_size, 8 * part.num_values)
    # As dictionaries, so that one long string is not copied into a whole batch of rows.
    paths = [about.schema.column(j).path for j in range(about.num_columns)]
    source = parquet.ParquetFile(file, read_dictionary=paths, buffer_size=1 << 20)
    names = [name for name in source.schema_arrow.names if not name.startswith("__index_level_")]
    header = True
    for batch in source.iter_batches(max(1, (1 << 18) // max(len(names), 1)), columns=names):
        table = pa.table(batch)
        while any(map(pa.types.is_struct, table.schema.types)):
            table = table.flatten()
        step = max(1, BATCH_BYTES // sum(map(longest, table.columns)))
        for start in range(0, len(table), step):
            columns = [plain(column[start : start + step]) for column in table.columns]
            out = pa.BufferOutputStream()
            csv.write_csv(
                pa.table(columns, table.column_names), out, csv.WriteOptions(include_header=header)
            )
            header = False
            yield out.getvalue().to_pybytes()


def longest(column: Any) -> int:
    """About the most bytes in a cell."""
    if pa.types.is_dictionary(column.type):
        lengths = [compute.binary_length(part.dictionary) for part in column.chunks]
        return 32 + max(int(compute.max(some).as_py() or 0) for some in lengths)
    return 4096 if pa.types.is_nested(column.type) else 32


def plain(column: Any) -> Any:
    """As CSV can hold it. A duration is seconds, and a list is its JSON."""
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_duration(kind):
        return compute.divide(column, pa.scalar(1, pa.duration("s")))
    if pa.types.is_nested(kind) or "binary" in str(kind) or isinstance(kind, pa.BaseExtensionType):
        encode = msgspec.json.Encoder(enc_hook=str).encode
        cells = [None if cell is None else encode(cell).decode() for cell in column.to_pylist()]
        return pa.array(cells, pa.string())
    return column.cast(kind)
