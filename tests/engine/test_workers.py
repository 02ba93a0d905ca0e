"""Scores do not depend on where shards run."""

import importlib.util
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, strategies

import paraeval
from paraeval.core.items import Item, Items
from paraeval.engine import compute
from paraeval.engine.compute import ShardPart, cut
from tests.harness.support import labelled, small_grid
from tests.support import EXAMPLES, ROOT, example, near

# Ray listens on every interface and probes a public address, so it gets a network with no way out.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


@given(strategies.lists(strategies.integers(1, 30), min_size=1, max_size=3), strategies.integers(1, 400))
def test_shards_hold_every_item_once_and_in_order(counts, characters):
    parts = [ShardPart([], Items.of([Item((str(at),)) for at in range(count)])) for count in counts]
    shards = list(cut(parts, characters))
    assert [[item for shard in shards for item in shard[at].items] for at in range(len(parts))] == [
        part.items for part in parts
    ]


def test_local_workers_give_the_same_scores(monkeypatch):
    monkeypatch.setattr(compute, "LEXICAL_CHARACTERS", 300)
    made = list(map(list, zip(example("preds"), example("src"), strict=True)))
    one, two = (
        paraeval.score(made, references=example("refs"), metrics="bleu,ter,chrf++,group-bleu", jobs=jobs)
        for jobs in (1, 2)
    )
    assert two.to_frame().equals(one.to_frame())
    assert two.to_dict() == one.to_dict()


def test_filter_in_local_workers_writes_the_same_rows(run, monkeypatch):
    monkeypatch.setattr(compute, "LEXICAL_CHARACTERS", 600)
    command = f"filter {EXAMPLES}/candidates.jsonl --by bleu"
    assert run(f"{command} --jobs 2").rows == run(command).rows != []


@pytest.fixture(scope="module")
def cluster(t5):
    """What `two_nodes.py` saw."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the extra `ray`")
    if (
        not (shutil.which("unshare") and shutil.which("ip"))
        or subprocess.run([*ISOLATED, "ip", "link", "set", "lo", "up"]).returncode
    ):
        pytest.skip("cannot make a network namespace")
    with tempfile.TemporaryDirectory() as folder:  # Short, since Ray keeps sockets in it.
        environment = os.environ | {
            "HF_HUB_OFFLINE": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_TMPDIR": folder,
            "RAY_worker_niceness": "0",  # Or the tests that run beside it starve its workers.
            "RAY_AUTH_TOKEN": secrets.token_hex(16),
            "PARAEVAL_CACHE": folder,
        }
        subprocess.run([sys.executable, "-m", "paraeval", "models", "download", "--fast", "--lang", "en"], check=True)
        small_grid(Path(folder), t5, top="seeds = [1, 2]")
        Path(folder, "labelled.jsonl").write_text(json.dumps(labelled()))
        script = [sys.executable, ROOT / "tests/engine/two_nodes.py", ROOT / "examples"]
        subprocess.run([*ISOLATED, *script], cwd=folder, env=environment, check=True, timeout=420)
        with open(f"{folder}/seen.json", encoding="utf-8") as file:
            return json.load(file)


@pytest.mark.xdist_group("ray")
class TestRay:
    def test_two_nodes_give_the_local_scores(self, cluster):
        assert cluster["nodes"] == 2
        assert cluster["score on ray"] == near(cluster["score"], 1e-4)

    def test_a_killed_worker_changes_nothing(self, cluster):
        assert sorted(cluster["killed"]) == ["encoder", "task"]
        assert cluster["score with kills"] == near(cluster["score"], 1e-4)

    def test_filter_keeps_the_same_candidates(self, cluster):
        local, remote = cluster["filter"], cluster["filter on ray"]
        assert [row["prediction"] for row in remote] == [row["prediction"] for row in local] != []
        assert [row["score"] for row in remote] == near([row["score"] for row in local], 1e-3)
        assert [row["problems"] for row in remote] == [row["problems"] for row in local]

    def test_filter_loads_its_models_once_on_each_node(self, cluster):
        assert cluster["actors of filter"] == 2

    def test_a_grid_trains_the_same_models(self, cluster):
        assert len(set(cluster["grid"])) == 2
        assert cluster["grid on ray"] == pytest.approx(cluster["grid"], rel=1e-2)

    def test_the_downstream_check_gives_the_same_table(self, cluster):
        assert cluster["downstream on ray"] == cluster["downstream"] != ""

    def test_a_dead_address_is_one_error(self, cluster):
        assert cluster["dead address"] == 2
