"""A workbook's cells read as a person sees them."""

import datetime
import io
import zipfile

import openpyxl
import pandas
import pytest

from paraeval import InputError
from paraeval.readers.inputs import read_corpus


@pytest.fixture
def save(tmp_path):
    """Saves rows under a header. `change` edits the sheet first, and `swaps` its XML afterwards."""

    def saved(rows, change=lambda sheet: None, swaps=()):
        book = openpyxl.Workbook()
        for row in [("source", "prediction", "note"), *rows]:
            book.active.append(row)
        change(book.active)
        book.save(buffer := io.BytesIO())
        with zipfile.ZipFile(buffer) as old, zipfile.ZipFile(tmp_path / "p.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                content = old.read(name)
                for before, after in swaps:
                    content = content.replace(before, after)
                new.writestr(name, content)
        return tmp_path / "p.xlsx"

    return saved


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.15, "0%", "15%"),
        (0.07, "0.0%", "7.0%"),
        (0.155, "0%", "15.5%"),
        (15, '0"%"', "15%"),
        (1500, '"$"#,##0.00', "$1,500.00"),
        (-3, "#,##0\\ [$€-407];[Red]0", "-3 €"),
        (7, "000", "007"),
        (1500.25, "#,##0.0", "1500.25"),
        (1500, "0.00E+00", "1500"),
        (datetime.datetime(2024, 3, 4), "mm-dd-yy", "2024-03-04"),
        (datetime.datetime(2024, 3, 4, 9, 30), "mm-dd-yy", "2024-03-04 09:30"),
        (datetime.time(9, 30), "h:mm", "09:30"),
        ("= equals sign, typed", "General", "= equals sign, typed"),
    ],
)
def test_a_cell_keeps_what_its_format_shows(save, value, number_format, text):
    path = save([("x", value)], lambda sheet: setattr(sheet["B2"], "number_format", number_format))
    assert read_corpus(path).items[0].predictions == (text,)


@pytest.mark.parametrize(("cell", "kind"), [("#NAME?", "a spreadsheet's error"), ("=UPPER(A2)", "no saved value")])
def test_a_cell_without_a_value_is_carried_but_not_scored(run, save, cell, kind):
    with pytest.raises(InputError, match=f"row 3: 'prediction' holds .*{kind}"):
        read_corpus(save([("x", "a"), ("y", cell)]))
    run(f"filter {save([('x', 'a', cell)])} --by jaccard -o kept.parquet")
    assert pandas.read_parquet("kept.parquet")["note"].tolist() == [cell]


def test_a_formula_gives_its_saved_value_unless_that_is_a_placeholder(save):
    def with_value(value):
        return save([("x", "=A1")], swaps=[(b"</f><v></v>", b"</f><v/>"), (b"</f><v/>", b"</f><v>%d</v>" % value)])

    assert read_corpus(with_value(4)).items[0].predictions == ("4",)
    with pytest.raises(InputError, match="no saved value"):
        read_corpus(with_value(0))


def test_merged_cells_hold_for_each_of_their_rows(tmp_path):
    frame = pandas.DataFrame({"source": list("xxxyy"), "n": range(5), "prediction": list("abcde")})
    frame.set_index(["source", "n"]).to_excel(tmp_path / "p.xlsx")
    items = read_corpus(tmp_path / "p.xlsx").items
    assert [(item.source, item.predictions) for item in items] == [("x", tuple("abc")), ("y", tuple("de"))]


def test_empty_columns_up_to_a_stray_cell_cost_nothing(save):
    corpus = read_corpus(save([(f"s{row}", "a") for row in range(2000)], lambda sheet: sheet.cell(2, 16_000, "stray")))
    assert len(corpus.items) == 2000
    assert "stray" in corpus.columns[0].values()
    assert len(corpus.columns[0]) < 50


@pytest.mark.parametrize(
    ("swaps", "message"),
    [([(b"seed", b"a" * 20_000_000)], "unpacks to 20 MB"), ([(b'<row r="2"', b'<row r="900000000"')], "as far out as")],
    ids=["cell", "row"],
)
def test_a_small_workbook_that_unpacks_to_a_huge_one_is_refused(save, swaps, message):
    with pytest.raises(InputError, match=message):
        read_corpus(save([("x", "seed")], swaps=swaps))
