"""Tables as people save them."""

import csv
import gzip
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onlinenb.core.reading.numerals import parse_number
from onlinenb.formats.batch import MAX_RECORD, InputError, Reject
from onlinenb.formats.csv.reader import TableOptions, TableReader
from onlinenb.formats.files import Input
from tests.support import quick, summary, thorough

CLEAN = "size,colour,price,kind\n" + "".join(
    f"{i * 7 % 11},{['red', 'sea green'][i % 2]},{i * 37 % 23}.25,{'ab'[i % 3 > 0]}\n"
    for i in range(30)
)
HEADER, *BODY = CLEAN.splitlines(True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, kinds=None, encoding=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with Input(str(path), encoding) as source:
            table = TableReader(source, TableOptions(**options, kinds=lambda has: kinds or {}))
            batches = list(table)
        records = [record for batch in batches for record in batch.records]
        table.events = [record for record in records if not isinstance(record, Reject)]
        table.rejects = [f"{r.place}: {r.cause}" for r in records if isinstance(r, Reject)]
        table.told = [notice.text for batch in batches for notice in batch.notices]
        return table

    return read


def column(table, name):
    return [features[name] for _, _, features in table.events]


def with_column(name, cells):
    rows = [f'"{cells[i % len(cells)]}",{row}' for i, row in enumerate(BODY)]
    return f"{name},{HEADER}" + "".join(rows)


VARIANTS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d+)\.25", r'"\1,25"', CLEAN),
    "bom and crlf": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Stock, by kind\nExported:,2024-03-01\n\n" + CLEAN,
    "wide title": "Exported 2024-05-01, Acme, Inc., Leeds\n" + CLEAN,
    "padded title": "Stock,,,\n,,,\n" + CLEAN,
    "group names": "shape,,money,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "ruled lines": HEADER + "---,---,---,---\n" + "".join(BODY),
    "header again": HEADER
    + "".join(BODY[:9])
    + "\nPart two,,,\n"
    + HEADER.upper()
    + "".join(BODY[9:]),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r' "\g<0>" ', CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "index": with_column("", range(30)),
    "r row names": HEADER + "".join(f"{i + 1},{row}" for i, row in enumerate(BODY)),
    "order ids": with_column("orderId", [f"A{i * 7919}" for i in range(30)]),
    "money": re.sub(r"\d+\.25", r"$\g<0>", CLEAN),
    "units": CLEAN.replace(".25", ".25 kg"),
}
MOMENTS = [
    *("2024-03-01", "2024-03-01T10:00:00Z", "1/3/24 9:05 PM", "01.03.2024", "1-Mar-24", "10:15"),
    *(
        "March 1, 2024",
        "Fri, 01 Mar 2024 10:00:00 +0000",
        "2024年3月1日",
        "20240301",
        "1709287200",
        "45352",
    ),
]


@pytest.mark.parametrize("moment", MOMENTS)
def test_a_time_is_used_only_by_a_model_that_infers_kinds(moment):
    table = with_column("date", [moment])
    assert summary("-", stdin=table)["features"]["date"] == "time"
    assert summary("-", "--model", "categorical", stdin=table)["ignored"] == {
        "date": "dates or times"
    }


@pytest.mark.parametrize("name", VARIANTS)
def test_reads_as_the_clean_table_does(read, name):
    clean, table = read(CLEAN), read(VARIANTS[name])
    assert clean.events[1] == (2, "b", {"size": 7, "colour": "sea green", "price": 14.25})
    assert (table.events, table.rejects) == (clean.events, [])


@pytest.mark.parametrize(
    "cells, values",
    [
        (["1,234.5", "987"], [1234.5, 987]),
        (["1.234,5", "2.000"], [1234.5, 2000]),
        (
            ["1 234", "1'234", "(5)", "7-", "−2", "１２", "5%", "1E3"],
            [1234, 1234, -5, -7, -2, 12, 0.05, 1000],
        ),
        (["1", "", "NA", "?", "n/a", "#DIV/0!", "2.5"], [1, None, None, None, None, None, 2.5]),
        (["08123", "10115"], ["08123", "10115"]),
        (["1", "a\nb", "7"], ["1", "a\nb", "7"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
    ],
)
def test_cells(read, cells, values):
    table = read(with_column("x", cells))
    assert (column(table, "x")[: len(values)], table.told) == (values, [])


@pytest.mark.parametrize("rows_before", [0, 3, 3000])
def test_a_stray_cell_is_missing_and_named(read, rows_before):
    table = read(HEADER + BODY[0] * rows_before + "1,red,14.6 9,a\n" + "".join(BODY))
    assert column(table, "price")[rows_before:][:3] == [None, 0.25, 14.25]
    assert table.told == [f"line {rows_before + 2}: column 'price': '14.6 9' is not a number"]


def test_a_column_that_reads_two_ways_needs_an_option(read):
    text = "x;kind\n1,234;a\n5,678;b\n"
    with pytest.raises(InputError, match=r"'x' can be read two ways.*--decimal"):
        read(text)
    assert column(read(text, mark=","), "x") == [1.234, 5.678]
    assert column(read(text, mark="."), "x") == [1234, 5678]


@pytest.mark.parametrize(
    "line, cause",
    [
        ("1,red\n", "2 cells"),
        ("1,red,2,a,b\n", "5 cells"),
        ('1,"red,2,a\n', "never closed"),
        ("1," + "x" * 2 * MAX_RECORD + ",2,a\n", "more than"),
    ],
    ids=["short", "long", "quote", "huge"],
)
@pytest.mark.parametrize("later", ["", '1,"red",2,a\n'])
def test_a_broken_row_costs_only_itself(read, line, cause, later):
    table = read(HEADER + "".join(BODY[:5]) + line + "".join(BODY[5:]) + later)
    assert len(table.events) == 30 + bool(later)
    assert len(table.rejects) == 1 and re.match(f"line 7: .*{cause}", table.rejects[0])


def test_names_ids_and_labels(read):
    table = read("ID,x,x,LABEL,y\n7,1,2,a,3\n7,4,5,,6\n,7,8,?,9\n")
    assert table.events == [
        (7, "a", {"x": 1, "x_2": 2, "y": 3}),
        ("7#2", None, {"x": 4, "x_2": 5, "y": 6}),
        ("#3", None, {"x": 7, "x_2": 8, "y": 9}),
    ]
    assert list(read("label,x,y\n1,2,a\n3,4,b\n", label="Y").events[0][2]) == ["label_2", "x"]


def test_the_default_label_is_neither_the_id_nor_an_empty_column(read):
    assert read("x,kind,id,notes\n1,a,7,\n2,b,8,\n").label == "kind"


def test_cells_past_the_sample_are_not_guessed_at(read):
    table = read("x;at;kind\n" + "1;;a\n2;;b\n" * 600 + "2,500;2024-03-01 10:00;a\n2,75;;a\n")
    assert (column(table, "x")[-2:], column(table, "at")[-2]) == ([None, 2.75], "2024-03-01 10:00")
    assert table.told == ["line 1202: column 'x': '2,500' can be read two ways (see --decimal)"]


def test_awkward_headers(read):
    assert read("land,2019,2020,label\nFR,1,2,a\nDE,3,4,b\n").label == "label"
    table = read("x,kind,\n1,a,\n3,b,note\n5,a,\n")
    assert (table.label, len(table.events)) == ("kind", 3)
    texts = ["hello; it crashes", "refund, please"]
    assert column(read("\n".join(["Text", *texts]), learned={"text": "text"}), "text") == texts


def test_na_is_no_label_unless_it_is_said_to_be_a_class(read):
    assert "--categorical" in read("x,zone\n1,NA\n2,Europe\n").told[0]
    assert read("x,zone\n1,NA\n2,Europe\n", {"zone": "categorical"}).events[0][1] == "NA"


def test_options_name_columns_in_any_case(read):
    table = read(CLEAN, {"SIZE": "categorical", "Price": "ignore"})
    assert table.events[1][2] == {"size": "7", "colour": "sea green"}


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("色泽,好瓜\n青绿,是\n".encode("gbk"), {}, "--encoding"),
        (CLEAN.replace("a", "\0" * 30).replace("size", "size" + "\0" * 99), {}, "--encoding"),
        (CLEAN.encode() * 999 + b"caf\xe9", {}, "--encoding"),
        ("".join(BODY), {}, "--no-header"),
        ("a,x\nb,y\na,y\nb,x\na,x\n", {}, "--no-header"),
        (CLEAN, {"label": "knid"}, "Did you mean 'kind'.*'size', 'colour'"),
        (CLEAN, {"label": "price"}, "looks like a measurement"),
        ("kind\na\nb\n", {}, "no column to learn from"),
        (gzip.compress(CLEAN.encode())[:-20], {}, "cut-off gzip"),
        (b"PK\x03\x04", {}, "workbook"),
    ],
    ids=range(10),
)
def test_refusals_name_the_way_on(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_the_named_ways_on_work(read):
    assert read("色泽,好瓜\n青绿,是\n".encode("gbk"), encoding="gbk").events == [
        (1, "是", {"色泽": "青绿"})
    ]
    assert read("".join(BODY), header=False).events[1] == (
        2,
        "b",
        {"0": 7, "1": "sea green", "2": 14.25},
    )


@quick
@given(
    st.lists(
        st.text('ab,;"\n\r\x0c é中', min_size=1, max_size=12).map("<{}>".format),
        min_size=1,
        max_size=9,
    )
)
def test_whatever_a_csv_writer_quotes_comes_back(read, texts):
    out = io.StringIO()
    csv.writer(out).writerows([["n", "text", "kind"], *[[0.5, text, "a"] for text in texts]])
    assert column(read(out.getvalue()), "text") == texts


@quick
@given(
    st.lists(st.floats(-1e99, 1e99), min_size=1, max_size=30),
    st.sampled_from(["{!r}", "{:.6f}", "{:E}"]),
)
def test_numbers_are_read_exactly(read, numbers, form):
    cells = [form.format(number) for number in numbers]
    assert column(read("x,kind\n" + "".join(f"{c},a\n" for c in cells), header=True), "x") == list(
        map(float, cells)
    )
    assert [parse_number(cell, ".") for cell in cells] == list(map(float, cells))


@thorough
@given(st.text('a1.,;"\n\r\t -e%(', max_size=60), st.sampled_from([None, True, False]))
def test_any_text_is_read_or_refused(read, text, header):
    try:
        table = read(text, header=header)
    except InputError as error:
        assert str(error)
    else:
        assert len(table.events) <= len(text)
