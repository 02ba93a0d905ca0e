"""Suites whose metrics have changed since they were frozen."""

import shutil
from pathlib import Path

import pytest

from paraeval.metrics.chrf import ChrF
from paraeval.models.checkpoints import MINILM
from tests.harness.support import GRAPHS, labelled, reworded
from tests.leaderboard.support import SOURCES, edit, rows, suites, system, task
from tests.support import ROOT, near


@pytest.fixture
def change(monkeypatch):
    """Makes a version of chrF++ that gives half the score."""

    def halve():
        aggregate = ChrF.aggregate
        monkeypatch.setattr(ChrF, "version", ChrF.version + 1)
        monkeypatch.setattr(ChrF, "aggregate", lambda self, sums: aggregate(self, sums) / 2)

    return halve


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file()}


def test_entries_are_carried_over_and_rescored_and_the_old_version_stays(board, submit, change):
    submit("good", system(0.9))
    submit("helped", system(0.5), uses_exemplars=True)
    edit("suites/toy-1.toml", "closed = false", "closed = false  # Until June.")
    edit("suites/toy-1.toml", "self-bleu = 0.0", "self-bleu = 0.5")
    board("build")
    before, stored = rows(), contents("results/toy-1", "submissions/toy-1")
    change()
    assert board("upgrade toy").status == 0
    assert contents("results/toy-1", "submissions/toy-1") == stored
    assert "closed = true  # Until June." in Path("suites/toy-1.toml").read_text()
    assert task("toy-2").suite.tolerances["self-bleu"] == 0.5

    assert board("build --verify").status == 0
    assert [(each["name"], each["closed"]) for each in suites()] == [("toy-2", False), ("toy-1", True)]
    assert rows() == before
    assert list(rows("toy-2")) == list(before)
    for name, row in rows("toy-2").items():
        assert row["metrics"]["chrf++"]["score"] == near(before[name]["metrics"]["chrf++"]["score"] / 2)
        assert (row["metrics"]["bleu"], row["track"]) == (before[name]["metrics"]["bleu"], before[name]["track"])

    shutil.rmtree("suites/toy-1")
    assert board("check submissions/toy-2").status == 0


def test_a_waiting_entry_is_moved_and_cannot_push_out_an_accepted_one(board, submit, change):
    submit("good", system(0.9))
    board("build")
    submit("a-copy", system(0.9))
    submit("late", system(0.5))
    change()
    upgraded = board("upgrade toy-1")
    assert (upgraded.status, upgraded.err.count("identical to those of submissions/toy-2/good")) == (1, 1)
    shutil.rmtree("submissions/toy-2/a-copy")
    assert board("build").status == 0
    assert (list(rows("toy-2"))[:2], "late" in rows()) == (["good", "late"], False)


def test_a_refused_upgrade_writes_nothing(board, change):
    before = contents(".")
    assert "No metric of toy-1 has changed" in board("upgrade toy").error
    assert "Did you mean 'toy-1'" in board("upgrade toy1").error
    change()
    edit("suites/toy-1/sources.txt", SOURCES[0], "another")
    assert "The data of suites/toy-1.toml has changed" in board("upgrade toy").error
    edit("suites/toy-1/sources.txt", "another", SOURCES[0])
    assert contents(".") == before
    assert board("upgrade toy").status == 0
    assert "toy-1 has a later version, toy-2" in board("upgrade toy-1").error


def test_a_suite_that_closed_before_it_was_built_is_never_scored(board, change, scored):
    change()
    assert ([board(line).status for line in ("build", "build --verify")], scored, rows()) == ([0, 0], [], {})
    assert "upgrade toy-1" in board("new toy mine").error


def test_a_spoilt_result_of_a_closed_suite_is_named_and_not_replaced(board, submit, change, scored):
    submit("good", system(0.9))
    board("build")
    scored.clear()
    change()
    for name in ("good", "copy"):
        edit(f"results/toy-1/{name}.json", '"chrf++":{"score":', '"chrf++":{"score":1')
    built = board("build")
    assert (built.status, built.err.count(".json was edited, so undo that change"), scored) == (1, 2, [])


@pytest.mark.slow
def test_suites_of_graphs_and_of_labelled_texts_keep_their_settings(run, write, submit, monkeypatch, change):
    monkeypatch.setattr("harness.downstream.split.SIZES", (60, 20, 40))
    write("data.jsonl", labelled(240))
    run(f"leaderboard add-suite graphs --graphs {GRAPHS} -m chrf++ --normalize lower")
    run("leaderboard add-suite topics --labelled data.jsonl --size 6 --sample 20 -m copy-rate --allow-rerankers")
    submit("mine", [line for text in task("topics").sources for line in reworded(text)], "topics-1", candidates=5)
    run("leaderboard build")
    change()
    monkeypatch.setattr("paraeval.metrics.difference.CopyRate.version", 99)
    for name in ("graphs", "topics"):
        assert run(f"leaderboard upgrade {name}").status == 0
        old, new = (task(f"{name}-{version}").suite for version in (1, 2))
        assert new.with_scoring(data=old.scoring.data).scoring == old.scoring
        assert (new.allow_rerankers, new.position) == (old.allow_rerankers, old.position)
    assert run("leaderboard build").status == 0
    assert rows("topics-2")["mine"]["metrics"] == rows("topics-1")["mine"]["metrics"]


@pytest.mark.parametrize(
    ("metrics", "columns"),
    [
        ("filter,self-bleu", ["filter", "pass-rate", "self-bleu"]),
        ("pass-rate,filter", ["pass-rate", "filter"]),
        ("filter --set filter.strict=true", ["filter", "pass-rate"]),
        ("self-bleu", ["self-bleu"]),
    ],
)
def test_a_new_suite_with_the_filter_has_the_pass_rate(board, metrics, columns):
    assert board(f"add-suite new -s src.txt -m {metrics}").err == ""
    assert list(task("new").columns) == columns


@pytest.mark.models
def test_a_suite_on_an_old_filter_moves_to_todays_and_gains_the_pass_rate(run, tmp_path):
    shutil.copytree(ROOT / "tests/release/fixtures/stored/board", tmp_path, dirs_exist_ok=True)
    assert [run(f"leaderboard {line}").status for line in ("upgrade learned", "build")] == [0, 0]
    old, new = (rows(suite)["by-hand"] for suite in ("learned-1", "learned-2"))
    assert (task("learned-2").suite.options, old["metrics"]["filter"]["score"]) == ({}, 3.210556)
    assert list(new["metrics"]) == ["filter", "pass-rate", "meaning", "relevance"]
    assert new["metrics"]["relevance"]["score"] == pytest.approx(old["metrics"]["relevance"]["score"], abs=0.01)
    assert (rows("learned-2")["copy"]["metrics"]["pass-rate"]["score"], new["problems"]["predictions"]) == (0, 10)


@pytest.mark.models
def test_a_suite_that_froze_bert_ibleu_before_it_had_idf_takes_entries(run, write, submit, tmp_path):
    write("src.txt", SOURCES)
    run(f"leaderboard add-suite toy -s src.txt -m bert-ibleu --set bert-ibleu.model={MINILM}")
    suite = tmp_path / "suites/toy-1.toml"
    assert "|idf:no" in suite.read_text()
    suite.write_text(suite.read_text().replace("|idf:no", ""))
    submit("mine", system(0.5))
    assert run("leaderboard build").status == 0
    assert rows()["copy"]["metrics"]["bert-ibleu"]["score"] == 0 < rows()["mine"]["metrics"]["bert-ibleu"]["score"]
