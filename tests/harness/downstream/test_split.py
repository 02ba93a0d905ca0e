import collections
import random

import pytest
from hypothesis import given, strategies

from harness.downstream import split as splitting
from harness.downstream.split import STACKOVERFLOW_FILES, Example, Size, read_table, stackoverflow
from harness.training.leakage import split_keys
from harness.training.runs import digest
from tests import support
from tests.harness.support import labelled


def classes(examples):
    return collections.Counter(example.label for example in examples)


@pytest.mark.slow
def test_stackoverflow_has_the_papers_sizes_in_even_classes():
    support.data(STACKOVERFLOW_FILES[0])
    examples = stackoverflow()
    split = splitting.make(examples, "stackoverflow")
    parts = split.pool, split.dev, split.test
    assert len(examples) == 20000
    assert list(map(len, parts)) == [3000, 1000, 2000]
    assert len(split_keys(example.text for part in parts for example in part)) == 6000
    assert all(abs(count - len(part) / 20) <= 1 for part in parts for count in classes(part).values())
    assert set(classes(split.pool[place] for place in split.drawn(Size(500), 1)).values()) == {25}
    assert sum("haskell" in text.lower() for text, label in examples if label == "haskell") > 500
    assert digest(parts) == "0a6f519c4563"  # Users' files of paraphrases follow this order.


@given(strategies.lists(strategies.integers(6, 60), min_size=2, max_size=5), strategies.integers(0, 99))
def test_parts_are_apart_and_stratified_whatever_the_order_and_the_repeats(counts, seed):
    examples = [Example(f"text {label} x {n}", str(label)) for label, count in enumerate(counts) for n in range(count)]
    examples += [Example(f"{text.upper()}!", label) for text, label in examples[::3]]
    split = splitting.make(examples, "data")
    assert split == splitting.make(random.Random(seed).sample(examples, len(examples)), "data")
    used = [example.text for part in (split.pool, split.dev, split.test) for example in part]
    assert len(used) == len(split_keys(used)) == sum(counts)
    for part in (split.pool, split.dev, split.test):
        shares = [classes(part)[str(label)] - count * len(part) / sum(counts) for label, count in enumerate(counts)]
        assert max(map(abs, shares)) <= len(counts)
    small, large = (split.drawn(Size(size), seed) for size in (len(counts), len(split.pool) - 1))
    assert set(small) <= set(large)
    assert len(classes(split.pool[place] for place in small)) == len(counts)


def test_seeds_draw_other_texts(split):
    assert split.drawn(Size(30), 1) != split.drawn(Size(30), 2)


def test_tables_as_people_save_them_export_one_pool(run, write, split):
    rows = labelled()
    cells = [(row["text"].replace(" ", "\n", 1), row["label"]) for row in rows]
    sheet = "\r\n".join(["My data", "id;Title;Category", *(f'7;"{text}"; {label}' for text, label in cells), ";;"])
    write("sheet.csv", sheet.encode("utf-16"))
    write("odd.jsonl", [{"q": row["text"], "y": len(row["label"]) + 10.0 * (row["label"] == "pets")} for row in rows])
    for flags in ("data.jsonl", "sheet.csv", "odd.jsonl --text-column q --label-column y"):
        assert run(f"downstream {flags} --export -").out.splitlines() == split.sources


@pytest.mark.parametrize(
    ("rows", "flags", "told"),
    [
        ([*labelled(), {"text": "a b", "label": None}], "", "line 121: no label"),
        ([*labelled(), {"text": " ", "label": "pets"}], "", "line 121: no text"),
        ([{"text": "a", "label": ["x", "y"]}], "", "line 1: the label is not one"),
        ([{"text": "a", "kind": "x"}], "", "name it with --label-column"),
        ([{"title": "a", "content": "b", "label": "x"}], "", "title and content could each be the text"),
        ([row | {"label": at} for at, row in enumerate(labelled())], "", "120 labels for 120 texts"),
        ([row | {"label": "x"} for row in labelled()], "", "1 label for 120 texts"),
        (labelled(9), "", "9 distinct texts, and 12 are needed"),
        (labelled(), "--split 100,20,20", "140 are needed. Lower --split"),
        (labelled(), "--split 100,20", "Give three"),
        (labelled(), "--size 500", "Give sizes from 3 to 60"),
        (labelled(), "--size half", "--size takes whole numbers"),
        (labelled(), "--shots 0", "--shots takes whole numbers from 1"),
        (labelled(), "--shots 21", "Give --shots from 1 to 20"),
        (labelled(), "--shots 2 --size 9", "Give one"),
        (labelled(), "--test data.jsonl", "0 labels among the texts that are not in data.jsonl"),
        (labelled(), "--test data.jsonl --split 6,6,6", "Leave --split out"),
        (labelled(), "--classifier linear --filter-top 0", "--filter-top cannot be 0"),
        (labelled(), "--classifier linear --filter-min nan", "--filter-min cannot be nan"),
        (labelled(), "--classifier linear --filter-margin 5", "from -1 to 1"),
        (labelled(), "--classifier linear --filter-by meening", "Did you mean 'meaning'"),
        (labelled(), "--classifier linear --filter-by rouge-l", "--filter-by takes a metric that needs only a source"),
        (labelled(), "--classifier linear --filter-by ter --filter-min 3", "would drop the best"),
        (labelled(), "--classifier linear --filter-by meaning --set filter.strict=true", "Use --set meaning.OPTION"),
        (labelled(), "--classifier linear --encoder mine", "--encoder serves"),
        (labelled(), "--classifier embeddings --epochs 2", "no use for --epochs"),
        (labelled(), "--training-set data.jsonl", "is also an input"),
        (labelled(), "--arms bass", "Did you mean 'base'"),
        (labelled(), "--require gian>0", "Did you mean 'gain'"),
        (labelled(), "--classifier linear --epochs 2", "no use for --epochs"),
        (labelled(), "--lang pt", "Give --paraphrases FILE"),
        (labelled(), "--export data.jsonl", "is also an input"),
        (labelled(), "--plot a.gif", "one of .png"),
    ],
)
def test_bad_data_and_flags_are_one_error(run, write, rows, flags, told):
    write("data.jsonl", rows)
    assert told in run(f"downstream data.jsonl {flags}").error


@pytest.mark.parametrize("label", ["PETS", "pets.", "ｐｅｔｓ", "pet_s"])
def test_a_label_in_two_spellings_is_refused_in_one_file_or_across_two(run, write, label):
    write("data.jsonl", labelled())
    write("test.jsonl", [{"text": "one more", "label": label}, {"text": "and another", "label": label}])
    write("both.jsonl", [*labelled(), {"text": "one more", "label": label}])
    told = f"the label {label!r} would be another class than 'pets'"
    assert f"both.jsonl, line 121: {told} (both.jsonl, line 1)" in run("downstream both.jsonl --export -").error
    assert f"test.jsonl, line 1: {told}" in run("downstream data.jsonl --test test.jsonl --export -").error


def test_labels_that_differ_in_a_sign_are_classes_of_their_own():
    labels = ["1", "-1", "1.5", "15", "A", "A-", "C", "C++"]
    examples = read_table([{"text": f"text\0{label}", "label": label} for label in labels])
    assert examples == [(f"text {label}", label) for label in labels]
