import pytest
import sacrebleu
from hypothesis import given, strategies

from paraeval import InputError
from paraeval.core.items import Item
from paraeval.readers.inputs import Inputs
from tests.support import S1, S2, data, lines, near, streams


@pytest.fixture
def read(write):
    def items(predictions, source=None, *references, candidates=()):
        paths = [str(write(f"ref{at}.txt", each)) for at, each in enumerate(references)]
        source = source and str(write("src.txt", source))
        return Inputs([str(write("p.txt", predictions))], source, paths, candidates).read()[0].items

    return items


def test_a_blank_prediction_is_empty_and_a_blank_reference_missing(read):
    assert read(["a", " ", ""], ["x", "y", "z"], ["r", "", "t"], ["", "s", ""]) == [
        Item(("a",), "x", ("r",)),
        Item(("",), "y", ("s",)),
        Item(("",), "z", ("t",)),
    ]


@pytest.mark.parametrize("repeat", [1, 2], ids=["N lines", "N x K lines"])
def test_candidates_group_lines(read, repeat):
    sides = ([line for line in side for _ in range(repeat)] for side in ("xy", "rs"))
    assert read(["a", "b", "c", ""], *sides, candidates=[2]) == [
        Item(("a", "b"), "x", ("r",)),
        Item(("c", ""), "y", ("s",)),
    ]


def test_adjacent_lines_join_only_where_source_and_references_match(read):
    assert [item.predictions for item in read(list("abcde"), list("xxxyx"), list("rrstr"))] == [
        ("a", "b"),
        ("c",),
        ("d",),
        ("e",),
    ]


def test_blocks_are_read_only_where_the_lines_disagree(read):
    assert [item.references for item in read(["a", "b"], None, ["r", "s", "", "t"])] == [("r", "s"), ("t",)]
    assert [item.references for item in read(list("abcd"), None, ["r", "s", "", "t"])] == [("r",), ("s",), (), ("t",)]


@pytest.mark.parametrize(
    ("files", "candidates", "message"),
    [
        (["ab", "xyz"], (), r"p\.txt has 2 lines but .*src\.txt has 3\. Each line needs one prediction"),
        (["abcd", "xy"], (), "pass --candidates 2"),
        (["abc", "xyz", "rs"], (), r"has 3 lines but .*ref0\.txt has 2"),
        (["abc", "xyz", "rstu"], (), r"has 3 lines but .*ref0\.txt has 4"),
        (["abcde", "xy"], [2], "each item needs 2 lines"),
        (["abcd", "xyzz"], [2], r"src\.txt, line 2: differs from line 1"),
        (["a" * 5001, "x" * 5001], (), "over the limit of 5000"),
    ],
)
def test_files_that_do_not_line_up_are_refused(read, files, candidates, message):
    with pytest.raises(InputError, match=message):
        read(*map(list, files), candidates=candidates)


def test_an_item_with_no_reference_names_its_line(run, write):
    write("p.txt", [S1, S2, S1])
    write("r.txt", [S1, "", S2])
    assert "r.txt, line 2: this item has no reference" in run("score p.txt -r r.txt").error


@given(
    strategies.lists(
        strategies.lists(strategies.sampled_from(["", "a", "b c"]), min_size=3, max_size=3), min_size=1, max_size=4
    ),
    strategies.integers(0, 3),
    strategies.integers(0, 3),
)
def test_blank_lines_after_the_last_item_change_nothing(tmp_path_factory, groups, after_predictions, after_sources):
    folder, sources = tmp_path_factory.mktemp("blank"), [f"source {at}" for at in range(len(groups))]
    (folder / "p").write_text("".join(f"{text}\n" for group in groups for text in group) + "\n" * after_predictions)
    (folder / "s").write_text("\n".join(sources) + "\n" * after_sources)
    (corpus,) = Inputs([str(folder / "p")], str(folder / "s"), candidates=[3]).read()
    assert corpus.items == [Item(tuple(group), source) for group, source in zip(groups, sources, strict=True)]


def test_groups_leave_other_figures_as_sacrebleu_gives_them(run):
    made, targets = data("quora/outputs/SISCP-qstr-top10-pgs.txt"), data("quora/qqp-pos/test_trg.txt")
    outcome = run("score -m bleu --candidates 10 --format json", made, "-r", targets)
    assert outcome.scores["bleu"] == near(
        sacrebleu.corpus_bleu(lines(made), [[line for line in lines(targets) for _ in range(10)]]).score
    )
    assert "1 empty prediction" in outcome.err


def test_real_references_in_blocks(run):
    made, blocks = data("layouts/e2e-multiref/baseline-output.txt"), data("layouts/e2e-multiref/devel-conc.txt")
    references = [block.strip().split("\n") for block in blocks.read_text(encoding="utf-8").strip().split("\n\n")]
    expected = sacrebleu.corpus_bleu(lines(made), streams(references)).score
    assert run("score -m bleu --format json", made, "-r", blocks).scores["bleu"] == near(expected)


def test_systems_are_named_apart(write):
    paths = [str(write(name, ["a"])) for name in ("one/preds.txt", "two/preds.txt", "one/preds.txt")]
    assert [corpus.name for corpus in Inputs(paths).read()] == ["one/preds", "two/preds", "one/preds (2)"]
