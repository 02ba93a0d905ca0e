"""Columns that paraeval only carries come out as they went in."""

import datetime
import decimal
import math

import openpyxl
import pandas
import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest

import paraeval

TEXTS = {"source": ["the red fox", "warm soup"], "prediction": ["a red fox", "hot soup"]}
CARRIED = {
    "id": pyarrow.array([2**64 - 1, None], "uint64"),
    "small": pyarrow.array([1, 2], "int8"),
    "weight": pyarrow.array([0.1, None], "float32"),
    "tags": pyarrow.array([[("a", 1)], []], pyarrow.map_(pyarrow.string(), pyarrow.int32())),
    "seen": pyarrow.array([1_700_000_000_123_456_789, None], pyarrow.timestamp("ns", "Asia/Tokyo")),
    "clock": pyarrow.array([123_456_789, None], pyarrow.time64("ns")),
    "took": pyarrow.array([5, 6], pyarrow.duration("ns")),
    "price": pyarrow.array([decimal.Decimal("1.50"), None], pyarrow.decimal128(6, 2)),
    "raw": pyarrow.array([b"\xff", b""]),
    "kind": pyarrow.array(["x", "y"]).dictionary_encode(),
    "nested": pyarrow.array([{"v": [0.5]}, None], pyarrow.struct([("v", pyarrow.list_(pyarrow.float32()))])),
    "unset": pyarrow.nulls(2, "int16"),
}


@pytest.mark.parametrize("save", [pyarrow.parquet.write_table, pyarrow.feather.write_feather])
def test_parquet_keeps_every_type_and_value_even_with_no_rows(run, save):
    pyarrow.parquet.write_table(pyarrow.table(TEXTS | CARRIED), "expected.parquet")
    expected = pyarrow.parquet.read_table("expected.parquet", columns=list(CARRIED))
    save(pyarrow.table(TEXTS | CARRIED), "p")
    assert run("filter p --by bleu -o kept.parquet").status == 0
    assert run("filter p --by bleu --min 100 -o none.parquet").status == 0
    assert run("score p -m self-bleu --segments all.parquet").status == 0
    for name in ("kept", "all"):
        assert pyarrow.parquet.read_table(f"{name}.parquet", columns=list(CARRIED)).equals(expected)
    assert pyarrow.parquet.read_schema("none.parquet") == pyarrow.parquet.read_schema("kept.parquet")


def test_nan_and_null_stay_apart_in_parquet(run):
    pyarrow.parquet.write_table(pyarrow.table(TEXTS | {"loss": [math.nan, None]}), "p.parquet")
    run("filter p.parquet --by bleu -o kept.parquet")
    assert pyarrow.parquet.read_table("kept.parquet")["loss"].is_null().to_pylist() == [False, True]


def test_a_workbooks_cells_keep_their_values_and_formats(run):
    cells = [datetime.datetime(2024, 3, 4), 0.15, 7, True, "007", None, datetime.time(9, 30)]
    book = openpyxl.Workbook()
    book.active.append(["source", "prediction", *"abcdefg"])
    book.active.append(["the red fox", 15, *cells])
    book.active["D2"].number_format = "0%"
    book.save("p.xlsx")
    assert run("filter p.xlsx --by bleu -o kept.xlsx").status == 0
    _, _, prediction, _, *carried = openpyxl.load_workbook("kept.xlsx").active[2]
    assert [prediction.value, *(cell.value for cell in carried)] == ["15", *cells]
    assert (carried[1].number_format, carried[3].data_type) == ("0%", "b")
    (row,) = run("filter p.xlsx --by bleu").rows
    assert [row[column] for column in "abcdef"] == ["2024-03-04 00:00:00", 0.15, 7, True, "007", None]
    assert ",15%," in run("filter p.xlsx --by bleu --format csv").out


def test_a_frame_keeps_its_dtypes():
    carried = {
        "weight": pandas.array([0.1, 0.2], "float32"),
        "count": pandas.array([1, None], "Int16"),
        "kind": pandas.Categorical(["b", "a"], ["c", "b", "a"], ordered=True),
        "seen": pandas.to_datetime([1, None], utc=True),
    }
    frame = pandas.DataFrame(TEXTS | carried, index=[5, 3])
    for found in (paraeval.select(frame, by="bleu").kept, paraeval.score(frame, metrics="self-bleu").to_frame()):
        pandas.testing.assert_frame_equal(found[list(carried)], frame[list(carried)])


def test_half_of_a_surrogate_pair_is_carried_into_a_frame(write):
    path = write("p.jsonl", ['{"source": "a b", "prediction": "a c", "note": "cut \\ud83d"}'])
    assert paraeval.select(path, by="bleu").kept["note"].tolist() == ["cut \ud83d"]


@pytest.mark.parametrize("library", ["pyarrow", "polars"])
def test_an_arrow_table_or_a_polars_frame_goes_where_a_pandas_frame_does(library):
    table = pyarrow.table(TEXTS | {"weight": CARRIED["weight"], "id": CARRIED["id"]})
    given = table if library == "pyarrow" else pytest.importorskip("polars").from_arrow(table)
    expected = paraeval.select(table.to_pandas(integer_object_nulls=True), by="bleu").kept
    pandas.testing.assert_frame_equal(paraeval.select(given, by="bleu").kept, expected)
    report = paraeval.score(given["prediction"], references=given["source"], metrics="bleu")
    assert report["bleu"].segments == expected["score"].tolist()
