import csv
import datetime
import json
import math

import numpy
import openpyxl
import pandas
import pytest
from hypothesis import given, strategies

from paraeval import InputError
from paraeval.output.rows import as_json, render_rows, write_rows
from paraeval.readers.inputs import read_corpus
from tests.support import S1, S2

READERS = {
    "parquet": pandas.read_parquet,
    "xlsx": pandas.read_excel,
    "csv.gz": pandas.read_csv,
    "jsonl.gz": lambda path: pandas.read_json(path, lines=True),
}


@pytest.fixture
def candidates(write):
    write("p.jsonl", [{"source": S1, "candidates": [S2, S1], "id": 7}])


@pytest.mark.parametrize("suffix", READERS)
def test_a_file_is_what_its_name_says(run, candidates, suffix):
    assert run(f"filter p.jsonl --by jaccard -o kept.{suffix} --rejected gone.{suffix}").status == 0
    assert run(f"score p.jsonl -m jaccard --segments all.{suffix}").status == 0
    kept, rejected, segments = (READERS[suffix](f"{name}.{suffix}") for name in ("kept", "gone", "all"))
    assert kept.to_dict("records") == [{"item": 0, "source": S1, "prediction": S2, "score": 100, "id": 7}]
    assert rejected["reason"].tolist() == ["copy"]
    assert segments["jaccard"].tolist() == [100, 0]


def test_no_name_gets_json_lines_without_a_word(run, candidates, tmp_path):
    assert "Cannot tell the format" in run("filter p.jsonl --by jaccard -o kept.xls").error
    assert "does not go with" in run("filter p.jsonl --by jaccard -o kept.parquet --format csv").error
    assert "takes text" in run("filter p.jsonl --by jaccard --format xlsx").error
    assert "written as JSON Lines" in run("filter p.jsonl --by jaccard -o kept.txt").err
    assert json.loads((tmp_path / "kept.txt").read_text())["prediction"] == S2


def test_format_is_for_the_kept_rows_and_a_suffix_wins_for_the_rejected(run, candidates, tmp_path):
    assert run("filter p.jsonl --by jaccard --format tsv --rejected gone.jsonl").out.startswith("item\tsource")
    assert json.loads((tmp_path / "gone.jsonl").read_text())["reason"] == "copy"


def test_text_stays_text_in_a_workbook(tmp_path):
    cells = ["=1+1", "#N/A", "007", "a\fb", ["a", "b"], 10**17 + 1, 2.5, float("nan")]
    write_rows([{"cell": cell, "n": 1} for cell in cells], ["cell", "n"], str(tmp_path / "a.xlsx"))
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    expected = ["=1+1", "#N/A", "007", "a_x000C_b", '["a", "b"]', "100000000000000001", 2.5, None]
    assert [cell.value for cell in column] == expected
    assert {cell.data_type for cell in column[:6]} == {"s"}


def test_a_workbook_reads_back_the_texts_that_were_written(tmp_path):
    texts = ["a_x0041_b", "a\fb", "=1+1"]
    write_rows([{"prediction": text} for text in texts], ["prediction"], str(tmp_path / "a.xlsx"))
    assert [text for _, _, text in read_corpus(tmp_path / "a.xlsx").rows()] == texts


def test_a_cell_that_a_workbook_would_cut_is_refused(tmp_path):
    with pytest.raises(InputError, match="Row 2 has a cell of 40000 characters"):
        write_rows([{"note": "a" * 40_000}], ["note"], str(tmp_path / "a.xlsx"))
    assert list(tmp_path.iterdir()) == []


def test_a_workbook_counts_a_cell_as_excel_does(tmp_path):
    with pytest.raises(InputError, match="a cell of 40000 characters"):
        write_rows([{"note": "😀" * 20_000}], ["note"], str(tmp_path / "a.xlsx"))


def test_a_date_that_a_workbook_would_change_is_text(tmp_path):
    days = [datetime.date(1899, 12, 31), datetime.datetime(2020, 1, 2, 3, 4, 5, 6), datetime.datetime(1900, 3, 1)]
    write_rows([{"day": day} for day in days], ["day"], str(tmp_path / "a.xlsx"))
    column = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"][1:]
    assert [cell.value for cell in column] == ["1899-12-31", "2020-01-02 03:04:05.000006", days[2]]


def cell_in_csv(text):
    _, (cell, _) = csv.reader(render_rows([{"a": text, "b": 0}], ["a", "b"], "csv"))
    return cell


@pytest.mark.parametrize("text", ["=1+1", "@kim thanks", "-2+3", "+44 20 7946", "=cmd|'/c calc'!A1", "-(A1)"])
def test_a_formula_gets_a_leading_space(text):
    assert cell_in_csv(text) == f" {text}"


@pytest.mark.parametrize("text", ["-1", "+1", "-.5", "-1e-3", "-1,5", "-5%", "+", "--", "'-x", "a\rb", "\t=1"])
def test_numbers_and_other_texts_are_not_guarded(text):
    assert cell_in_csv(text) == text


@given(strategies.text("=+-@'\"\t\r\n ,a1", max_size=5))
def test_a_guard_is_only_ever_white_space(text):
    assert cell_in_csv(text).lstrip() == text.lstrip()


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
@pytest.mark.parametrize("texts", [["=1+1", "@kim thanks", "-1"], ["'-x", "''=1", "=1"], ["a\rb", "c\r\nd"]])
def test_our_own_files_read_back_as_they_were_written(run, write, suffix, texts):
    rows = [{"source": f"source {number}", "prediction": text, "note": text} for number, text in enumerate(texts)]
    write("p.jsonl", rows)
    assert run(f"filter p.jsonl --by jaccard -o kept.{suffix}").status == 0
    assert [{key: row[key] for key in rows[0]} for row in run(f"filter kept.{suffix} --by jaccard").rows] == rows


def test_parquet_keeps_types_where_it_can_and_text_where_it_cannot(tmp_path):
    rows = [{"list": ["a"], "mixed": 1, "empty": {}, "huge": 10**30}, {"list": [], "mixed": "one", "empty": {}}]
    write_rows(rows, list(rows[0]), str(tmp_path / "a.parquet"))
    first = pandas.read_parquet(tmp_path / "a.parquet").iloc[0]
    assert (list(first["list"]), first["mixed"], first["empty"], first["huge"]) == (["a"], "1", "{}", str(10**30))


def test_json_lines_are_json_whatever_numbers_a_parquet_file_holds(run):
    row = {"source": S1, "prediction": S2, "loss": math.inf, "steps": [-math.inf, 1.5]}
    pandas.DataFrame([row]).to_parquet("p.parquet")
    for command in ("filter p.parquet --by bleu", "score p.parquet -m jaccard --segments -"):
        (written,) = run(command).rows
        assert (written["loss"], written["steps"]) == ("inf", ["-inf", 1.5])
    assert as_json({"nested": (math.nan, numpy.array([math.inf], "float32"))}) == '{"nested": [null, ["inf"]]}'


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet", "xlsx"])
def test_any_cell_can_be_written(tmp_path, suffix):
    row = {"half": "a\ud83d", "day": datetime.date(2020, 1, 2), "gap": pandas.NA, "nan": float("nan")}
    path = tmp_path / f"a.{suffix}"
    write_rows([row], list(row), str(path))
    if suffix == "jsonl":
        assert json.loads(path.read_text()) == {"half": "a\ud83d", "day": "2020-01-02", "gap": None, "nan": None}
    else:
        written = READERS.get(suffix, pandas.read_csv)(path).iloc[0]
        assert (written["half"], str(written["day"])[:10]) == ("a\\ud83d", "2020-01-02")
        assert written[["gap", "nan"]].isna().all()
