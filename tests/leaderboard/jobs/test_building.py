import csv
import json
import shutil
from pathlib import Path

import pytest
import sacrebleu

import paraeval
from leaderboard.store import results
from tests.leaderboard.support import REFERENCES, SOURCES, edit, forge, rows, suites, system
from tests.support import near

BASELINES = ["copy", "synonym", "shuffle", "constant"]


@pytest.fixture
def built(board, submit):
    for name, quality, seed in (("good", 0.9, 0), ("fair", 0.5, 1), ("twin", 0.5, 2)):
        submit(name, system(quality, seed))
    assert board("build").status == 0
    return board


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_figures_are_sacrebleus_and_a_tie_looks_like_one(built):
    found = rows()
    expected = sacrebleu.corpus_chrf(system(0.9), [REFERENCES], word_order=2).score
    interval = paraeval.score(system(0.9), references=REFERENCES, metrics=["chrf++"], ci=True)["chrf++"].ci
    assert found["good"]["metrics"]["chrf++"] == {"score": near(expected), "ci": near(list(interval))}
    assert found["copy"]["metrics"]["self-bleu"]["score"] == 100
    assert [row["rank"] for row in found.values()][:4] == [1, 2, 3, 4]
    assert [found[name]["rank_range"] for name in ("good", "fair", "twin")] == [[1, 1], [2, 3], [2, 3]]
    assert {name for name, row in found.items() if row["baseline"]} == set(BASELINES)
    with Path("site/leaderboard.csv").open() as file:
        assert float(next(csv.DictReader(file))["chrf++"]) == near(expected)


def test_a_large_board_still_tells_its_entries_apart(board, submit):
    for seed in range(16):  # 190 pairs, so Holm's correction asks for p < 0.0003.
        submit(f"s{seed}", system(0.4 if seed else 1, seed))
    board("build")
    assert rows()["s0"]["rank_range"] == [1, 1]


def test_first_candidates_rank_and_five_give_diversity(board, submit):
    many = [list(group) for group in zip(*(system(0.9 - seed / 10, seed) for seed in range(7)), strict=True)]
    submit("many", [text for group in many for text in group], candidates=7)
    submit("few", [text for group in many for text in group[1:5]], candidates=4)
    board("build")
    diversity = paraeval.score([group[:5] for group in many], metrics=["group-bleu"])["group-bleu"].score
    assert [rows()[name]["metrics"]["group-bleu"]["score"] for name in ("many", "few")] == [near(diversity), None]
    assert rows()["many"]["metrics"]["bleu"]["score"] == near(sacrebleu.corpus_bleu(system(0.9), [REFERENCES]).score)


@pytest.mark.parametrize(
    "help", [{"candidate_pool": 10, "reranker": "Filter"}, {"uses_references": True}, {"uses_exemplars": True}]
)
def test_an_assisted_entry_has_its_own_track(built, submit, help):
    submit("helped", system(1, 5), **help)
    built("build")
    assert [(rows()[name]["track"], rows()[name]["rank"]) for name in ("good", "helped")] == [
        ("standard", 1),
        ("assisted", 1),
    ]


def test_a_suite_may_allow_rerankers_and_no_other_help(board, submit):
    board("add-suite free -s src.txt -r ref.txt -m bleu --allow-rerankers")
    submit("filtered", system(0.9), suite="free-1", candidate_pool=10, reranker="Filter")
    submit("helped", system(0.8, 1), suite="free-1", uses_references=True)
    board("build")
    assert [rows("free-1")[name]["track"] for name in ("filtered", "helped")] == ["standard", "assisted"]


def test_stored_results_need_no_data_and_give_the_same_bytes(built, scored):
    stored = "".join(path.read_text() for path in Path("results/toy-1").iterdir())
    assert not any(word in stored for text in SOURCES for word in text.split() if len(word) > 5)
    shutil.rmtree("suites/toy-1")
    assert built("build -o again").status == 0
    assert (contents("again"), scored) == (contents("site"), [])


def test_only_what_changed_is_rescored(built, submit, write, scored):
    submit("fair", system(0.7, 3))
    submit("good", system(0.9), name="Renamed")
    write("submissions/toy-1/twin/predictions.txt", "\r\n".join(system(0.5, 2)))
    assert built("build").status == 0
    assert (scored, rows()["good"]["name"]) == (["fair"], "Renamed")
    shutil.rmtree("submissions/toy-1/twin")
    built("build")
    assert "twin.json" not in contents("results/toy-1")


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (lambda: forge("fair"), "has chrf++ and its interval as [99.0"),
        (lambda: forge("copy"), "has chrf++ and its interval as [99.0"),
        (
            lambda: forge("fair", statistics=json.loads(Path("results/toy-1/good.json").read_text())["statistics"]),
            "other statistics",
        ),
        (
            lambda: forge("fair", problems=results.ProblemCounts(predictions=40, faulty=0, kinds={})),
            "shares of problems",
        ),
        (lambda: forge("fair", outputs=3), "another number of outputs"),
        (lambda: forge("fair", statistics=[[1]]), "is damaged"),
        (lambda: forge("fair", scores={"chrf++": results.MetricScore(score=9)}), "is damaged"),
        (lambda: edit("results/toy-1/fair.json", '"chrf++":{"score":', '"chrf++":{"score":1'), "was edited"),
        (lambda: edit("submissions/toy-1/fair/predictions.txt", "x1", "y1"), "the predictions have changed"),
        (lambda: Path("results/toy-1/fair.json").write_text("[]"), "is damaged"),
        (lambda: Path("results/toy-1/fair.json").unlink(), "is missing"),
    ],
)
def test_verify_fails_a_stale_or_edited_result_and_shows_the_true_one(built, spoil, told):
    assert built("build --verify").status == 0
    spoil()
    before, verified = contents("results/toy-1"), built("build --verify")
    assert (verified.status, told in verified.err) == (1, True)
    assert (next(iter(rows())), contents("results/toy-1")) == ("good", before)


def test_a_broken_entry_or_a_copy_hides_and_reorders_nothing(built, submit, write):
    before = rows()
    submit("a-copy", system(0.9))
    submit("a-name", system(0.8, 7), name="fair")
    write("submissions/toy-1/b<i>/metadata.toml", b"\xff")
    write("submissions/toy-1/stray.txt", "")
    write("suites/other-1.toml", "format = 2")
    failed = built("build")
    assert (failed.status, rows()) == (1, before)
    assert "Upgrade paraeval" in failed.err
    assert "b&lt;i&gt;" in Path("site/index.html").read_text()


@pytest.mark.parametrize("name", [".DS_Store", "._metadata.toml", "Thumbs.db", "a.txt~", ".ipynb_checkpoints/a"])
def test_what_a_file_manager_leaves_changes_nothing(built, write, name):
    before = contents("site")
    for folder in ("submissions", "submissions/toy-1", "submissions/toy-1/good", "suites", "results/toy-1"):
        write(f"{folder}/{name}", b"\0\5\26\7")
    assert [built(line).status for line in ("check --no-score", "build")] == [0, 0]
    assert contents("site") == before


def test_another_stray_file_is_named_and_leaves_an_accepted_entry_on_the_board(built, write):
    before = rows()
    write("submissions/toy-1/good/notes.txt", "")
    again = built("build")
    assert (again.status, "'notes.txt' is neither" in again.err, rows()) == (0, True, before)
    assert built("check --no-score").status == 1


def test_a_renamed_entry_cannot_take_anothers_name(built, submit):
    submit("fair", system(0.5, 1), name="twin")
    assert built("build").status == 1
    assert ("twin" in rows(), "fair" in rows()) == (True, False)


def test_a_new_metric_needs_a_new_version_and_the_old_board_stays(built, submit, monkeypatch):
    before = rows()
    monkeypatch.setattr("paraeval.metrics.chrf.ChrF.version", 2)
    assert [built(line).status for line in ("build", "build --verify", "check")] == [0, 0, 0]
    assert (rows(), suites()[0]["closed"]) == (before, True)
    submit("late", system(0.7, 3))
    assert "toy-1 is closed, since paraeval's chrf++ changed" in built("check submissions/toy-1/late").out
    built("add-suite toy -s src.txt -r ref.txt -m chrf++")
    Path("submissions/toy-2").mkdir()
    shutil.move("submissions/toy-1/late", "submissions/toy-2")
    assert [built(line).status for line in ("build", "build --verify")] == [0, 0]
    assert (rows(), next(iter(rows("toy-2")))) == (before, "late")
    assert "toy-2/next" in built("new toy next").out


def test_changed_data_is_refused(built, submit):
    edit("suites/toy-1/references-1.txt", REFERENCES[0], "another")
    assert "The data of suites/toy-1.toml has changed" in built("check").error


@pytest.mark.parametrize("step", ["screen", "_measure"])
def test_an_error_in_one_entrys_turn_leaves_the_others(built, submit, monkeypatch, step):
    before = rows()
    submit("late", system(0.7, 3))
    monkeypatch.setattr(f"leaderboard.jobs.tasks.generation.GenerationTask.{step}", lambda *_: 1 / 0)
    assert "submissions/toy-1/late could not be scored" in built("build").err
    assert rows() == before
