"""Files that the release stored still open, and those written now hold all that they held."""

import shutil
import tomllib

import pytest

from tests.release.support import (
    ANY_NUMBER,
    CACHED,
    COMMANDS,
    SCHEMES,
    STORED,
    expected,
    losses,
    lost_of_the_board,
    merge_line,
    read_json,
    read_table,
    sample_line,
)

SUITES = {
    "words": "-s ../src.txt -r ../refs.txt -m chrf++,bleu,self-bleu",
    "learned": "-s ../src.txt -m filter,meaning,relevance --fast",
}


def contents(folder, pattern):
    """Each file's bytes and the time when it was written."""
    found = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob(pattern)}
    assert found
    return found


def test_a_stored_cache_is_hit(run, released, monkeypatch):
    monkeypatch.setenv("PARAEVAL_CACHE", str(released / "cache"))
    before = run("cache show --format json").json
    assert losses(expected("cache-filled"), before) == []
    assert losses(expected("score-neural"), CACHED.output(run)) == []
    assert run("cache show --format json").json["results"] == before["results"]  # A miss would add an entry.


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_same_seed_draws_the_same_key_and_sheet(run, released, scheme):
    assert run(sample_line(scheme, "again")).status == 0
    assert losses(read_json(f"{scheme}/key.json"), read_json("again/key.json")) == []
    assert losses(read_table(f"{scheme}/sheet.csv"), read_table("again/sheet.csv")) == []


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_stored_sheet_and_export_merge_into_the_same_ratings(run, released, scheme):
    assert run(merge_line(scheme, "again.csv")).status == 0
    assert losses(read_table(f"{scheme}/ratings.csv"), read_table("again.csv")) == []


def test_finished_runs_are_not_done_again(run, released):
    before = contents(released / "downstream", "manifest.json")
    assert losses(expected("downstream"), COMMANDS["downstream"].output(run)) == []
    assert contents(released / "downstream", "manifest.json") == before


def test_fresh_runs_give_the_same_manifests_and_results(run, released):
    shutil.rmtree("downstream")
    assert losses(expected("downstream"), COMMANDS["downstream"].output(run)) == []
    for path in contents(STORED / "downstream", "manifest.json"):
        assert losses(read_json(path), read_json(path.relative_to(STORED))) == []


def test_a_trained_models_manifest_still_says_what_the_model_is_for(run, released, t5):
    shutil.copytree(t5, "generator", dirs_exist_ok=True)
    assert len(run("amr generate graphs.txt --model generator --beams 1 --max-length 4").out.splitlines()) == 4
    assert "was trained as a generator" in run("amr parse src.txt --model generator").error


def test_a_stored_grid_file_runs_and_its_report_keeps_every_key(run, released, t5):
    shutil.copytree(t5, "t5")
    shutil.rmtree("grid")
    outcome = run("amr run grid.toml -o grid")
    assert outcome.status == 0, outcome.err
    # These depend on the machine, on the random model's weights, or on a step's version, which a release may raise.
    ignored = ("device", "folder", "model", "best_update", "version")
    scores = read_json("grid/report/scores.json")
    assert losses(read_json(STORED / "grid/report/scores.json"), scores, ANY_NUMBER, ignored) == []
    stored = read_json("generator/manifest.json")
    manifests = map(read_json, released.glob("grid/steps/generator-*/manifest.json"))
    (fresh,) = (each for each in manifests if each["run"]["data"] == stored["run"]["data"])
    assert losses(stored, fresh, ANY_NUMBER, (*ignored, "files")) == []


def test_a_stored_board_builds_without_rescoring(run, released, monkeypatch):
    monkeypatch.chdir("board")
    before = contents(released / "board/results", "*.json")
    outcome = run("leaderboard build -o again")
    assert outcome.status == 0, outcome.err
    assert lost_of_the_board() == []
    assert before.items() <= contents(released / "board/results", "*.json").items()


def test_a_stored_suite_and_entry_rescore_to_the_stored_results(run, released, monkeypatch):
    monkeypatch.chdir("board")
    shutil.rmtree("results/words-1")
    outcome = run("leaderboard build")
    assert outcome.status == 0, outcome.err
    for path in contents(STORED / "board/results/words-1", "*.json"):
        assert losses(read_json(path), read_json(f"results/words-1/{path.name}"), ignored=("checksum",)) == []


def test_a_stored_board_verifies_without_rescoring_its_suite_on_an_old_filter(run, released, monkeypatch):
    monkeypatch.chdir("board")
    before = contents(released / "board/results", "*.json")
    outcome = run("leaderboard build --verify -o again")
    assert (outcome.status, "Scoring words-1/by-hand.\n" in outcome.err) == (0, True), outcome.err
    assert "Scoring learned-1" not in outcome.err
    assert lost_of_the_board() == []
    assert contents(released / "board/results", "*.json") == before


def test_a_suite_frozen_now_states_all_that_the_stored_one_does(run, released, monkeypatch):
    (released / "new-board").mkdir()
    monkeypatch.chdir("new-board")
    assert run(f"leaderboard add-suite words {SUITES['words']}").status == 0
    paths = (released / board / "suites/words-1.toml" for board in ("board", "new-board"))
    stored, fresh = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    assert losses(stored, fresh) == []
