"""The same table in any format gives the same predictions, or a refusal that names the format."""

import bz2
import datetime
import gzip
import io
import json
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
import xlwt
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from onlinenb.formats.batch import InputError
from onlinenb.formats.csv.reader import TableOptions, TableReader
from onlinenb.formats.files import Input
from tests.stream.test_fuzz import edited, edits
from tests.support import cli, parsed, quick, summary, tickets

FRAME = pd.DataFrame(tickets(120, first=1)).drop(columns="id")
FRAME.insert(0, "day", [datetime.datetime(2025, 3, 1 + i % 28, i % 23 + 1) for i in range(120)])
FRAME.insert(1, "seats", np.arange(120) * 7 % 11)
FRAME.loc[::9, "age"] = np.nan
FRAME.loc[3, "body"] = 'it\'s a "crash", again'
CSV = FRAME.to_csv(index=False).encode()
ROWS = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def xlsx(rows=ROWS):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Data")
    for row in [["Tickets"], [], *rows]:
        sheet.append(row)
    return saved(book.save)


def xls():
    book, dates = xlwt.Workbook(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    sheet = book.add_sheet("Data")
    for i, row in enumerate(ROWS):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell, *[dates] * (j == 0))
    return saved(book.save)


def arff():
    def cell(value):
        text = str(value).replace("'", "\\'")
        return "?" if value is None else f"'{text}'" if " " in text else text

    lines = ["% About"] * 1500 + ["@RELATION t", *(f"@attribute '{name}' string" for name in FRAME)]
    return "\n".join(
        [*lines, "@data", "% rows", *(",".join(map(cell, r)) for r in ROWS[1:])]
    ).encode()


def json_array():
    events = [dict(zip(FRAME, row, strict=True)) | {"id": i} for i, row in enumerate(ROWS[1:], 1)]
    return json.dumps(events, default=str, indent=1).encode()


FILES = {
    "gzip": gzip.compress(CSV),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstd": zstandard.compress(CSV[:999]) + zstandard.compress(CSV[999:]),
    "Unicode text": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "day first": FRAME.to_csv(index=False, date_format="%d/%m/%Y %H:%M").encode(),
    "Parquet": saved(
        FRAME.astype({"channel": "category"}).set_axis(FRAME.index[::-1].tolist()).to_parquet
    ),
    "xlsx": xlsx(),
    "xls": xls(),
    "ARFF": arff(),
    "JSON array": json_array(),
    "packed JSON array": bz2.compress(json_array()),
}


@pytest.fixture(scope="module")
def expected():
    return cli("replay", "-", "--predictions", "-", stdin=CSV).out


@pytest.mark.parametrize("kind", FILES)
def test_the_same_table_gives_the_same_predictions(kind, expected, tmp_path):
    (tmp_path / "table").write_bytes(FILES[kind])
    assert cli("replay", tmp_path / "table", "--predictions", "-").out == expected
    assert len(parsed(cli("publish", "-", stdin=FILES[kind]).out)) == 120


def read(path, data):
    path.write_bytes(data)
    with Input(str(path)) as source:
        batches = source.json_batches() if source.is_json() else TableReader(source, TableOptions())
        return [record for batch in batches for record in batch.records]


@pytest.mark.parametrize("kind", ["gzip", "bzip2", "xz", "zstd", "Parquet", "xlsx", "JSON array"])
def test_a_file_that_is_cut_off_is_refused(kind, tmp_path):
    with pytest.raises(InputError, match=kind.removesuffix(" array")):
        read(tmp_path / "table", FILES[kind][:-30])


@quick
@given(st.sampled_from(list(FILES)), edits)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, kind, changes):
    try:
        assert len(read(tmp_path_factory.mktemp("t") / "t", edited(FILES[kind], changes))) < 5000
    except InputError as error:
        assert str(error)


def zipped(file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("table.csv", CSV)


@pytest.mark.parametrize(
    "name, data",
    {
        "libsvm": b"+1 1:0.5 7:2\n-1 2:1\n" * 30,
        "fastText": b"__label__ham see you, then\n__label__spam win\n" * 30,
        "separated by spaces": b"a b label\n" + b"1 2 x\n3  4 y\n" * 30,
        "Vowpal Wabbit": b"1 | a:1 b:2\n2 | a:3 b:1\n" * 30,
        "Feather": saved(FRAME.to_feather),
        "pickle": pickle.dumps(ROWS),
        "zip archive": saved(zipped),
        "XML": b'<?xml version="1.0"?><rows/>',
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_its_name(name, data, tmp_path):
    with pytest.raises(InputError, match=name):
        read(tmp_path / "table", data)


def test_a_small_file_cannot_unpack_to_a_huge_one(tmp_path):
    def huge(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/workbook.xml", b" " * (130 << 20))

    with pytest.raises(InputError, match="unpacks to"):
        read(tmp_path / "table", saved(huge))
    with pytest.raises(InputError, match="item 1 has more than"):
        read(tmp_path / "table", gzip.compress(b'[{"a": [' + b"0," * (5 << 20), 1))


def test_parquet_may_hold_structs_lists_and_durations(tmp_path):
    columns = {"s": [{"a": 1.5}], "l": [[1, 2]], "d": [pd.Timedelta("90s")], "b": [b"\xff"]}
    ((_, label, row),) = read(tmp_path / "t", saved(pd.DataFrame(columns | {"y": "a"}).to_parquet))
    assert (label, row["s.a"], row["l"], row["d"]) == ("a", 1.5, "[1,2]", 90)


def test_arff_may_be_sparse_and_a_bad_row_names_its_line(tmp_path):
    head = b"@relation r\n@attribute x numeric\n@attribute z real\n@attribute y {no, yes}\n@data\n"
    first, second, bad = read(tmp_path / "t", head + b"{0 2, 2 yes}\n{1 3}\n1,2\n")
    assert (first[1:], second[1:]) == (("yes", {"x": 2, "z": 0}), ("no", {"x": 0, "z": 3}))
    assert bad.place == "line 8"


def test_a_header_that_starts_as_parquet_does_is_read():
    assert summary("-", stdin="PAR1,PAR2,label\n1,2,a\n3,5,b\n")["rows"] == 2


@pytest.mark.parametrize("separator", "\t,")
def test_stray_quotes_lose_no_row_without_a_word(separator):
    texts = [f"film number {i} of many" for i in range(40)]
    texts[5], texts[20] = f'"{texts[5]}', f'{texts[20]}"'
    rows = "".join(f"{text}{separator}{i % 2}\n" for i, text in enumerate(texts))
    done = cli("replay", "-", "--json", stdin=f"text{separator}label\n{rows}")
    assert json.loads(done.out)["rows"] == 40 if separator == "\t" else "line 7: its" in done.err


def test_a_second_header_row_is_no_event():
    rows = [f"{'Yes' if i % 3 else 'No'},{'Tea' * (i % 2)},Milk,{'NS'[i % 2]}\n" for i in range(40)]
    result = summary("-", stdin="Fan?,Which?,,Region\nResponse,Tea,Milk,Response\n" + "".join(rows))
    assert set(result["classes"]) == {"N", "S"} and "Milk" in result["features"]
