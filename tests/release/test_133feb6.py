"""What the released commit 133feb6 stored, and the first release could not, still opens."""

import json
import socket

import pytest

from tests.chat_server import KEY, MODEL
from tests.release.support import FIXTURES, losses, lost_of_the_board, read_json, unpack

STORED = FIXTURES / "133feb6"
FEATURES = ("full", "fast")
ASKING = {
    "paraphrase": f"paraphrase src.txt -n 2 --model {MODEL}",
    "judge": f"score preds.txt -s src.txt -m judge --set judge.model={MODEL} --segments -",
}


@pytest.fixture
def released(tmp_path):
    unpack(tmp_path, STORED)
    return tmp_path


@pytest.mark.parametrize("features", FEATURES)
def test_a_users_own_filter_scores_on_the_scale_of_its_ratings(run, released, features):
    rows = run(f"score short.jsonl -m filter --filter-model own-{features}.json --segments -").rows
    assert rows
    assert all(0 <= row["filter"] <= 1 for row in rows)


@pytest.mark.parametrize("flags", ["", "--verify"])
def test_a_board_on_an_old_filter_builds_with_its_stored_results(run, released, monkeypatch, flags):
    monkeypatch.chdir("board")
    outcome = run(f"leaderboard build -o again {flags}")
    assert (outcome.status, "Scoring" in outcome.err) == (0, False), outcome.err
    assert lost_of_the_board() == []
    assert "learned-1 is closed, since paraeval's filter and meaning changed" in run("leaderboard new learned a").error


@pytest.mark.parametrize("name", ASKING)
def test_cached_replies_are_found_without_the_server(run, released, monkeypatch, name):
    def refuse(*_):
        raise ConnectionRefusedError

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PARAEVAL_CACHE", str(released / "cache"))
    stored = read_json("replies.json")
    outcome = run(f"{ASKING[name]} --endpoint {stored['endpoint']}")
    assert (outcome.status, outcome.out) == (0, stored["printed"][name]), outcome.err


def test_a_kept_csv_reads_as_the_rows_that_it_was_made_from(run, released):
    written = map(json.loads, (released / "formulas.jsonl").read_text(encoding="utf-8").splitlines())
    rows = run("filter kept.csv --by jaccard").rows
    assert losses(list(written), rows) == []
