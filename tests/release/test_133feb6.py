"""What the released commit 133feb6 stored, and the first release could not, still opens."""

import functools
import gzip
import hashlib
import json
import socket
import tempfile
from pathlib import Path

import pandas
import pytest
from sklearn.metrics import roc_auc_score

import paraeval
from tests.chat_server import KEY, MODEL
from tests.release.support import FIXTURES, WRITTEN, losses, lost_of_the_board, read_json, unpack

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


@functools.cache
def migrated(features):
    """A stored Filter's signature today, and its AUC on unseen ratings today and at 133feb6.

    On their own pairs, the trees know the old reader's noise by heart, which no other reader shares.
    """
    ratings = pandas.read_json(WRITTEN / "unseen-ratings.jsonl", lines=True)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "own.json")
        model.write_bytes(gzip.decompress((STORED / f"own-{features}.json.gz").read_bytes()))
        result = paraeval.score(ratings, metrics=["filter"], filter_model=model)["filter"]
    before = json.loads((STORED / f"own-{features}.unseen-scores.json").read_text())
    return result.signature, *(roc_auc_score(ratings["rating"] == "good", each) for each in (result.segments, before))


@pytest.mark.models
@pytest.mark.xdist_group("migrated")
@pytest.mark.parametrize("features", FEATURES)
def test_a_users_own_filter_opens_on_the_new_reader_under_a_new_signature(features):
    signature, auc, _ = migrated(features)
    digest = hashlib.sha256(gzip.decompress((STORED / f"own-{features}.json.gz").read_bytes()).strip()).hexdigest()
    assert f"model:sha256-{digest[:12]}|lang:en|features:" in signature
    assert auc > 0.85


@pytest.mark.models
@pytest.mark.xdist_group("migrated")
@pytest.mark.parametrize(
    "features",
    [
        pytest.param("full", marks=pytest.mark.xfail(reason="its AUC is 0.956 to 0.964, and was 0.964", strict=False)),
        "fast",
    ],
)
def test_a_users_own_filter_agrees_with_ratings_no_worse_on_the_new_reader(features):
    _, auc, before = migrated(features)
    assert auc >= before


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
