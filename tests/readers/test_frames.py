"""Frames, datasets and lists read as files do."""

import numpy as np
import pandas
import pytest

from paraeval import InputError
from paraeval.core.items import Item
from paraeval.readers import inputs
from paraeval.readers.ratings import read_ratings

COLUMNS = {"source": ["x", "y", "x"], "prediction": ["a", "b", "c"], "reference": ["r", "s", "r"], "run": [3, 4, 5]}
ITEMS = [Item(("a", "c"), "x", ("r",)), Item(("b",), "y", ("s",))]


@pytest.mark.parametrize(
    "index",
    [[7, 2, 5], ["b", "b", "a"], pandas.MultiIndex.from_tuples([(1, "a"), (0, "b"), (1, "a")], names=["n", "s"])],
    ids=["shuffled", "repeated", "multi"],
)
def test_a_frame_keeps_its_index_and_other_columns(index):
    frame = pandas.DataFrame(COLUMNS, index=index)
    corpus = inputs.read_corpus(frame)
    assert corpus.items == ITEMS
    pandas.testing.assert_index_equal(corpus.index[corpus.input_order], frame.index)
    assert [corpus.columns[number]["run"] for number, _, _ in corpus.rows()] == [3, 4, 5]


def test_a_path_a_mapping_and_records_give_the_same_items(tmp_path):
    frame = pandas.DataFrame(COLUMNS)
    frame.to_csv(tmp_path / "p.csv")
    for given in (tmp_path / "p.csv", str(tmp_path / "p.csv"), COLUMNS, frame.to_dict("records")):
        assert inputs.read_corpus(given).items == ITEMS


def test_a_dataset_and_its_columns():
    datasets = pytest.importorskip("datasets")
    dataset = datasets.Dataset.from_dict(COLUMNS).select([1, 0, 2]).with_format("numpy")
    assert inputs.read_corpus(dataset).items == ITEMS[::-1]
    assert inputs.read_corpus(dataset["prediction"], sources=dataset["source"]).items[0] == Item(("b",), "y")
    with pytest.raises(InputError, match="splits train, test"):
        inputs.read_corpus(datasets.DatasetDict(train=dataset, test=dataset))


def test_missing_values_and_arrays_in_cells():
    made = [np.array(["a", "b"]), None, np.nan, pandas.NA]
    frame = pandas.DataFrame({"q": list("wxyz"), "output": made, "refs": [("r", None), np.nan, [], "s"]}, [5, 6, 7, 8])
    corpus = inputs.read_corpus(frame, columns={"source": "q", "reference": None})
    assert corpus.items == [Item(("a", "b"), "w", ("r",)), Item(("",), "x"), Item(("",), "y"), Item(("",), "z", ("s",))]
    assert corpus.index.tolist() == [5, 5, 6, 7, 8]
    assert inputs.read_corpus(frame["output"], sources=frame["q"], references=frame["refs"]).items == corpus.items


def test_a_series_keeps_its_index_and_another_order_is_refused():
    frame = pandas.DataFrame(COLUMNS, index=[0, 3, 1])
    assert inputs.read_corpus(frame["prediction"]).index.tolist() == [0, 3, 1]
    with pytest.raises(InputError, match="one pandas index in two orders"):
        inputs.read_corpus(frame["prediction"], sources=frame["source"].sort_index())
    assert inputs.read_corpus(pandas.Series(list("abc")), sources=frame["source"]).items[1] == Item(("b",), "y")


def test_sources_given_apart_override_a_frame():
    assert [item.source for item in inputs.read_corpus(pandas.DataFrame(COLUMNS), sources=list("klm")).items] == [
        *"klm"
    ]
    with pytest.raises(InputError, match="3 items in predictions but 2 in sources"):
        inputs.read_corpus(pandas.DataFrame(COLUMNS), sources=["k", "l"])


def test_an_error_names_the_row_by_its_label():
    frame = pandas.DataFrame({"prediction": ["a", 1.5]}, index=["p", "q"])
    with pytest.raises(InputError, match=r"the frame, row 'q': 'prediction' holds 1\.5"):
        inputs.read_corpus(frame)


def test_a_string_is_a_path_and_never_a_text():
    with pytest.raises(InputError, match="texts go in a list"):
        inputs.read_corpus("the fox ran", references=["a"])


def test_ratings_come_from_a_frame():
    frame = pandas.DataFrame({**COLUMNS, "rating": [1, 2.5, np.nan]}, index=[4, 8, 9])
    assert read_ratings(frame[:2]).values.tolist() == [1, 2.5]
    with pytest.raises(InputError, match="row 9: no rating"):
        read_ratings(frame)


def test_a_corpus_splits_by_a_column():
    frame = pandas.DataFrame({**COLUMNS, "system": ["one", "two", "two"]}, index=[7, 2, 5])
    parts = inputs.read_corpus(frame, group_by="system").split()
    assert parts["one"].items == [Item(("a",), "x", ("r",))]
    assert [text for _, _, text in parts["two"].rows()] == ["b", "c"]
    assert parts["two"].index[parts["two"].input_order].tolist() == [2, 5]
    assert parts["two"].locate("predictions", 1) == "the frame, row 2"


def test_texts_are_found_under_either_kind_of_name():
    assert inputs.read_texts(pandas.DataFrame({"text": ["a", None], "label": [0, 1]})) == ["a", ""]
    assert inputs.read_texts(pandas.DataFrame({"text": ["a"], "src": ["b"]})) == ["b"]
