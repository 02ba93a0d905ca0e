"""A made-up test set, systems of a known quality, and ways to read and forge what a board writes."""

import json
import random
from pathlib import Path

from leaderboard import store
from leaderboard.jobs.tasks import task_of
from leaderboard.store import entries, results
from tests.harness.support import labelled

SOURCES = [f"{row['text']} big" for row in labelled(40)]
REFERENCES = [f"{row['text']} {source.split()[0]}" for row, source in zip(labelled(40, seed=1), SOURCES, strict=True)]
HOSTILE = '<img src=x onerror=alert(1)> | **b** [a](x) </script>"\\'


def system(quality, seed=0):
    """Each reference with about this share of its words, and never its first."""
    chance = random.Random(seed)
    return [
        " ".join(
            word if at and chance.random() < quality else f"x{chance.randrange(99)}" for at, word in enumerate(row)
        )
        for row in map(str.split, REFERENCES)
    ]


def about(**changes):
    """Metadata as TOML. None leaves a key out."""
    keys = {"format": 1, "authors": ["A team"], "links": ["https://example.org/a"], "model": "m", "training_data": "d"}
    keys |= {"licence": "MIT", "candidate_pool": 1, "reranker": "", "uses_references": False, "uses_exemplars": False}
    return [f"{key} = {json.dumps(value)}" for key, value in (keys | changes).items() if value is not None]


def suites(folder="site"):
    return json.loads(Path(folder, "leaderboard.json").read_text(encoding="utf-8"))["suites"]


def rows(suite="toy-1", folder="site"):
    """The built board's entries by system, in order."""
    return {row["system"]: row for each in suites(folder) if each["name"] == suite for row in each["entries"]}


def task(suite="toy-1"):
    return task_of(store.suites.read(suite))


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def forge(name, **changes):
    """Rewrites a result of toy-1 with a checksum to match."""
    entry = entries.read(store.suites.read("toy-1"), Path("submissions/toy-1", name))
    entry.baseline = not Path(entry.path).exists()
    result = results.read(entry)
    changes = changes or {"scores": {**result.scores, "chrf++": results.MetricScore(score=99.0, ci=[98.0, 100.0])}}
    results.write(entry, result.model_copy(update=changes))
