"""Rows are matched by the source or id that two tables both name."""

import json
import warnings

import pandas
import pytest
from hypothesis import given, strategies

from paraeval import InputError, ParaevalWarning
from paraeval.core.items import Item
from paraeval.readers.inputs import read_corpus

pytestmark = pytest.mark.filterwarnings("error::paraeval.ParaevalWarning")

OUTPUTS = [{"source": "x", "output": "a"}, {"source": "y", "output": "b"}, {"source": "z", "output": "c"}]
GOLD = [{"src": source, "ref": reference} for source, reference in ("xr", "xs", "yt", "zu")]
ITEMS = [Item(("a",), "x", ("r", "s")), Item(("b",), "y", ("t",)), Item(("c",), "z", ("u",))]


@given(strategies.permutations(OUTPUTS), strategies.permutations(GOLD))
def test_the_order_of_rows_does_not_matter(outputs, gold):
    for sources in (None, gold):
        items = read_corpus(outputs, sources=sources, references=gold).items
        assert sorted(item._replace(references=tuple(sorted(item.references))) for item in items) == ITEMS


def test_plain_predictions_follow_their_sources(write):
    predictions = write("p.txt", list("abc"))
    assert read_corpus(predictions, sources=write("s.txt", list("xyz")), references=GOLD).items == ITEMS
    assert [item.references for item in read_corpus(predictions, references=GOLD).items] == [("r", "s"), ("t",), ("u",)]


def test_one_table_of_sources_and_references_keeps_its_rows():
    items = read_corpus(list("abcd"), sources=GOLD, references=GOLD).items
    assert [item.references for item in items] == [("r",), ("s",), ("t",), ("u",)]


def test_repeated_sources_share_their_references():
    outputs = [{"source": row["src"], "output": "a"} for row in GOLD]
    with pytest.warns(ParaevalWarning, match="scored against all of them"):
        assert read_corpus(outputs, references=GOLD).items[0] == Item(("a", "a"), "x", ("r", "s"))


def test_plain_references_follow_the_file_of_sources(write):
    with pytest.warns(ParaevalWarning, match=r"r\.txt follows"):
        corpus = read_corpus(OUTPUTS, sources=write("s.txt", list("zyx")), references=write("r.txt", list("utr")))
    assert [(item.source, item.references) for item in corpus.items] == [("x", ("r",)), ("y", ("t",)), ("z", ("u",))]


SOURCES = ["Where is gate 12?", "Where is gate 13?", "I'd like a refund.", "The parcel never came."]
CHANGES = {
    "lower-cased": str.lower,
    "tokenised": lambda text: text.replace("?", " ?").replace("'", " \u2019"),
    "prompted": "paraphrase: {}".format,
    "one typo": lambda text: text.replace("parcel", "parcle"),
    "all mistyped": lambda text: text.replace("e", "a", 1),
    "one replaced": lambda text: text.replace("I'd like a refund", "Hello there"),
}


@pytest.mark.parametrize("side", ["sources", "references"])
@given(strategies.sampled_from(list(CHANGES)), strategies.permutations(range(4)), strategies.booleans())
def test_sources_that_nearly_match_are_paired_rightly_or_refused(side, change, order, numbered):
    outputs = [{"source": CHANGES[change](SOURCES[row]), "output": str(row)} for row in order]
    gold = [{"source": text, "reference": text} for text in SOURCES]
    if numbered:
        outputs, gold = ([{"id": number, **row} for number, row in enumerate(rows)] for rows in (outputs, gold))
    if change in ("lower-cased", "tokenised") or (order == sorted(order) and change != "one replaced"):
        with warnings.catch_warnings(action="ignore"):
            items = read_corpus(outputs, **{side: gold}).items
        paired = [item.source if side == "sources" else item.references[0] for item in items]
        assert paired == [SOURCES[row] for row in order]
    else:
        with pytest.raises(InputError, match="has no row with the source"):
            read_corpus(outputs, **{side: gold})


def test_a_lacking_source_is_named():
    with pytest.raises(InputError, match="has no row with the source 'z'"):
        read_corpus(OUTPUTS[:2], references=GOLD)


def test_a_file_of_sources_overrides_a_column_of_something_else(write):
    outputs = [{"source": "wiki", "output": text} for text in "abcd"]
    with pytest.warns(ParaevalWarning, match="paired by position"):
        assert [item.source for item in read_corpus(outputs, sources=write("s.txt", SOURCES)).items] == SOURCES


def test_references_are_joined_through_the_ids_of_the_sources():
    sources = [{"id": number, "source": text} for number, text in enumerate("zyx")]
    gold = [{"id": number, "ref": text} for number, text in ((1, "t"), (0, "u"), (2, "r"))]
    items = read_corpus(OUTPUTS, sources=sources, references=gold).items
    assert [item.references for item in items] == [("r",), ("t",), ("u",)]


@pytest.mark.parametrize("suffix", ["parquet", None])
def test_an_id_that_pandas_holds_as_an_index_joins(write, suffix):
    sources = pandas.DataFrame({"source": list("xyz")}, pandas.RangeIndex(1, 4, name="id"))
    outputs = pandas.DataFrame({"output": list("bca")}, pandas.Index([2, 3, 1], name="id"))

    def paired(outputs, sources):
        if suffix:
            outputs, sources = write("p.parquet", outputs.to_parquet()), write("s.parquet", sources.to_parquet())
        return [(*item.predictions, item.source) for item in read_corpus(outputs, sources=sources).items]

    assert paired(outputs, sources) == [("b", "y"), ("c", "z"), ("a", "x")]
    with pytest.raises(InputError, match="one pandas index in two orders"):
        paired(outputs.rename_axis(None), sources.rename_axis(None))


@pytest.mark.parametrize("column", ["caption", "annotations.caption"])
def test_coco_is_joined_by_its_image_ids(write, column):
    captions = [{"image_id": image, "caption": text} for image, text in ((7, "r"), (3, "t"), (7, "s"))]
    gold = write("gold.json", json.dumps({"info": {}, "images": [{"id": 3}, {"id": 7}], "annotations": captions}))
    results = write("results.json", json.dumps([{"image_id": 3, "caption": "b"}, {"image_id": 7, "caption": "a"}]))
    corpus = read_corpus(results, references=gold, columns={"prediction": "caption", "reference": column})
    assert corpus.items == [Item(("b",), None, ("t",)), Item(("a",), None, ("r", "s"))]


def test_an_id_that_repeats_in_both_tables_joins_nothing():
    outputs = [{"doc_id": 1, "output": text} for text in "ab"]
    gold = [{"doc_id": 1, "ref": text} for text in "rs"]
    assert [item.references for item in read_corpus(outputs, references=gold).items] == [("r",), ("s",)]


def test_ids_that_may_only_number_the_rows_are_joined_with_a_warning():
    outputs = [{"id": 0, "output": "a"}, {"id": 1, "output": "b"}]
    with pytest.warns(ParaevalWarning, match="matched by id, not by position"):
        corpus = read_corpus(outputs, references=[{"id": 1, "ref": "s"}, {"id": 0, "ref": "r"}])
    assert [item.references for item in corpus.items] == [("r",), ("s",)]


def test_candidates_that_follow_their_sources_keep_their_own_references(write):
    outputs = [{"source": "x", "output": text} for text in "abcd"]
    files = {"sources": write("s.txt", ["x", "x"]), "references": write("r.txt", ["r", "s"])}
    assert [item.references for item in read_corpus(outputs, candidates=2, **files).items] == [("r",), ("s",)]


@given(strategies.permutations(range(8, 12)))
def test_batch_replies_are_joined_in_any_order(order):
    replies = [{"custom_id": f"r{number}", "output": str(number)} for number in order]
    texts = [str(number) for number in range(8, 12)]
    for sources in (texts, *([{name: f"r{text}", "source": text} for text in texts] for name in ("custom_id", "id"))):
        items = read_corpus(replies, sources=sources, references=texts).items
        assert items == [Item((str(number),), str(number), (str(number),)) for number in order]


@pytest.mark.parametrize("ids", [("r7", "r2"), ("3fa", "9c1")])
def test_batch_replies_that_cannot_be_placed_are_refused(ids):
    replies = [{"custom_id": label, "output": "a"} for label in ids]
    assert len(read_corpus(replies).items) == 2
    with pytest.raises(InputError, match="custom_id does not place the rows"):
        read_corpus(replies, sources=["x", "y"])


def test_groups_come_from_the_table_that_has_the_column():
    sources = [{"source": "x", "domain": "news"}, {"source": "y", "domain": "law"}]
    parts = read_corpus(list("abcd"), sources=sources, candidates=2, group_by="domain").split()
    assert {group: part.items for group, part in parts.items()} == {
        "news": [Item(("a", "b"), "x")],
        "law": [Item(("c", "d"), "y")],
    }
    with pytest.raises(InputError, match="no genre column to group by"):
        read_corpus(OUTPUTS, group_by="genre")


def test_a_group_from_the_references_is_never_just_the_first_of_its_source():
    gold = [{"src": "x", "ref": "r", "style": "formal"}, {"src": "x", "ref": "s", "style": "casual"}]
    with pytest.warns(ParaevalWarning, match="scored against all of them"):
        assert read_corpus(OUTPUTS[:1] * 2, references=gold, group_by="style").groups == ["formal", "casual"]
    assert read_corpus(OUTPUTS[:1], references=gold, group_by="style").groups == ["casual, formal"]


def test_each_table_may_name_its_source_in_its_own_way():
    outputs = [{"question": row["source"], "output": row["output"]} for row in reversed(OUTPUTS)]
    assert read_corpus(outputs, references=GOLD, columns={"source": "question"}).items == ITEMS[::-1]


def test_objects_of_rows_are_joined_by_their_keys(write):
    outputs = write("p.json", json.dumps({"q2": {"output": "b"}, "q1": {"output": "a"}}))
    gold = write("r.json", json.dumps({"q1": {"ref": "r"}, "q2": {"ref": "s"}}))
    assert [item.references for item in read_corpus(outputs, references=gold).items] == [("s",), ("r",)]


@pytest.mark.parametrize(("column", "values"), [("question", "zxy"), ("id", "yxw")])
def test_any_shared_column_that_contradicts_the_position_is_named(column, values):
    gold = [{column: value, "ref": "r"} for value in "xyz"]
    read_corpus([{column: value, "output": "a"} for value in "xyz"], references=gold)
    with pytest.raises(InputError, match=f"values of '{column}' do not line up"):
        read_corpus([{column: value, "output": "a"} for value in values], references=gold)
