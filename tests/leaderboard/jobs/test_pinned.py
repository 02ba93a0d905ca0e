"""Entries that name a pinned file, in suites that take a sample of their data."""

import hashlib
import shutil
from pathlib import Path

import pytest
import sacrebleu

from tests.leaderboard.support import REFERENCES, SOURCES, about, rows, system
from tests.support import lines, near

ENTRY = "submissions/part-1/theirs"
OUTPUTS = system(0.9)
SECONDS = system(0.5)
PLACES = [0, 3, 4, 5, 7, 10, 11, 13, 15, 18, 20, 22, 23, 28, 31, 32, 33, 34, 36, 37]


@pytest.fixture
def pin(board, write, monkeypatch, tmp_path):
    """Makes a registry of two files and a suite of 20 sources. Gives a writer of an entry that names a file."""
    table = [{"in": source, "out": [*pair]} for source, *pair in zip(SOURCES, OUTPUTS, SECONDS, strict=True)]
    contents = {"two.txt": [text for row in table for text in row["out"]], "table.jsonl": table[::-1]}
    pins = {}
    for name, content in contents.items():
        digest = hashlib.sha256(write(f"data/{name}", content).read_bytes()).hexdigest()
        pins[name] = {"url": (tmp_path / "gone" / name).as_uri(), "sha256": digest}
    monkeypatch.setattr("paraeval.core.datasets.pins", lambda: pins)
    monkeypatch.setenv("PARAEVAL_DATA", str(tmp_path / "data"))
    board("add-suite part -s src.txt -r ref.txt -m bleu --sample 20")

    def entry(*settings, candidates=2):
        write(
            f"{ENTRY}/metadata.toml", about(name="Theirs", candidates=candidates, candidate_pool=2, reranker="A rule")
        )
        write(f"{ENTRY}/pinned.toml", ["format = 1", *settings])

    return entry


def test_a_sample_never_moves(pin, board):
    board("new part mine")
    assert lines("inputs/part-1/sources.txt") == [SOURCES[place] for place in PLACES]


@pytest.mark.parametrize(
    "settings",
    [['file = "two.txt"'], ['file = "data:table.jsonl"', 'source_column = "in"', 'prediction_column = "out"']],
)
@pytest.mark.parametrize("keep", [None, [1, 4, 5, *range(7, 41)]])
def test_a_pinned_file_is_scored_on_the_samples_sources(pin, board, settings, keep):
    pin(*settings, f"keep = {keep}" if keep else "")
    assert board("build").status == 0
    firsts = [OUTPUTS[place] for place in PLACES]
    if keep:
        firsts[1] = ""
    expected = sacrebleu.corpus_bleu(firsts, [[REFERENCES[place] for place in PLACES]]).score
    assert rows("part-1")["theirs"]["metrics"]["bleu"]["score"] == near(expected)


def test_its_result_needs_no_download_until_the_entry_changes(pin, board, submit, scored):
    pin('file = "two.txt"')
    assert [board(line).status for line in ("build", "build --verify")] == [0, 0]
    submit("copied", [OUTPUTS[place] for place in PLACES], suite="part-1")
    assert f"identical to those of {ENTRY}" in board("check submissions/part-1/copied").out
    shutil.rmtree("submissions/part-1/copied")

    shutil.rmtree("data")
    scored.clear()
    assert (board("build").status, scored, rows("part-1")["theirs"]["pinned"]) == (0, [], "two.txt")
    assert "/gone/two.txt" in Path("site/index.html").read_text(encoding="utf-8")

    submit("mine", [SECONDS[place] for place in PLACES], suite="part-1")
    checked = board("check submissions/part-1/mine")
    assert (checked.status, f"was not compared with {ENTRY}" in checked.err) == (0, True)

    pin('file = "two.txt"', "keep = [1]")
    built = board("build")
    assert (built.status, f"{ENTRY} could not be scored. Cannot download" in built.err) == (1, True)


@pytest.mark.parametrize(
    ("settings", "candidates", "told"),
    [
        (['file = "tow.txt"'], 2, "pinned.toml, line 2: Unknown data file 'tow.txt'. Did you mean 'two.txt'?"),
        (['file = "../ref.txt"'], 2, "Unknown data file"),
        ([], 2, "file is missing"),
        (['file = "two.txt"'], 1, "two.txt has 80 lines, but 40 sources with 1 each need 40"),
        (['file = "two.txt"'], "2", "candidates takes a whole number"),
        (['file = "two.txt"', "keep = [41]"], 2, "from 1 to 40"),
        (['file = "two.txt"', "keep = [0]"], 2, "line 3: keep cannot be 0"),
        (['file = "table.jsonl"', 'source_column = "in"'], 2, "line 3: source_column and prediction_column go"),
        (['file = "table.jsonl"', 'source_column = "out.0"', 'prediction_column = "in"'], 2, "no row for 20 sources"),
    ],
)
def test_a_fault_is_one_problem(pin, board, settings, candidates, told):
    pin(*settings, candidates=candidates)
    checked = board("check --no-score")
    assert (checked.status, "1 problem\n" in checked.out, told in checked.out) == (1, True, True), checked


def test_keeping_some_lines_is_declared_as_reranking(pin, board, write):
    pin('file = "two.txt"', "keep = [1]")
    write(f"{ENTRY}/metadata.toml", about(name="Theirs", candidates=2))
    assert "Name what chose them as reranker" in board("check").out


def test_an_entry_has_predictions_or_a_pinned_file(pin, board, write):
    pin('file = "two.txt"')
    write(f"{ENTRY}/predictions.txt", OUTPUTS[:20])
    assert "has both predictions.txt and pinned.toml" in board("check").out
