"""What the released commit 133feb6 stored, and the first release could not, still opens."""

import hashlib
import json
import socket

import pandas
import pytest
from sklearn.metrics import roc_auc_score

from tests.chat_server import KEY, MODEL
from tests.release.support import FIXTURES, losses, lost_of_the_board, read_json, unpack

STORED = FIXTURES / "133feb6"
FEATURES = ("full", "fast")
ASKING = {
    "paraphrase": f"paraphrase src.txt -n 2 --model {MODEL}",
    "judge": f"score preds.txt -s src.txt -m judge --set judge.model={MODEL} --set judge.prompt=1 --segments -",
}


@pytest.fixture
def released(tmp_path):
    unpack(tmp_path, STORED)
    return tmp_path


@pytest.mark.models
@pytest.mark.parametrize("features", FEATURES)
def test_a_users_own_filter_moves_to_the_new_reader_and_agrees_with_its_ratings_no_worse(run, released, features):
    """On unseen ratings: on their own pairs, the trees know the old reader's noise by heart."""
    model = released / f"own-{features}.json"
    scoring = f"score unseen-ratings.jsonl -m filter --filter-model {model.name} --segments rows.jsonl --format json"
    signature = run(scoring).json["systems"][0]["metrics"]["filter"]["signature"]
    digest = hashlib.sha256(model.read_bytes().strip()).hexdigest()[:12]
    assert f"model:sha256-{digest}" in signature
    assert signature != f"filter|v:1|model:sha256-{digest}|lang:en|precision:fp32|norm:none"

    rows = pandas.read_json("rows.jsonl", lines=True)
    assert rows["filter"].between(0, 1).all()
    is_good = rows["rating"] == "good"
    before = roc_auc_score(is_good, read_json(f"own-{features}.unseen-scores.json"))
    assert roc_auc_score(is_good, rows["filter"]) >= before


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
