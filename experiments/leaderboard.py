"""Selection on the leaderboard: `python -m experiments.leaderboard filtered|best-of-ten`.

filtered       writes which of the published paraphrases each filtered entry of the latest hwu64 suite keeps
best-of-ten    measures what picking one of ten candidates with the Filter gains in the latest quora suite
"""

from __future__ import annotations

import sys

import numpy as np
import pandas

import paraeval
from experiments.tables import show
from leaderboard.jobs.tasks import task_of
from leaderboard.store import entries, suites
from leaderboard.store.entries import PINNED
from leaderboard.store.suites import toml_lines
from paraeval.core.storage import write_files
from paraeval.results.resampling import Resampling, percentiles

_SOURCES = 100
_LEAST_SCORES = {"filter": 3, "meaning": 2.5}


def filtered() -> None:
    task = task_of(suites.read("hwu64"))
    if task.closed:
        sys.exit(task.why_closed)
    for system in ("back-translations", "diverse-beams"):
        folder = suites.SUBMISSIONS / task.suite.name / system
        raw = entries.read(task.suite, folder)
        assert raw.pinned
        groups = task.with_lines(raw).groups
        pairs = [(source, text) for source, group in zip(task.sources, groups, strict=True) for text in group]
        lines = pandas.DataFrame(pairs, columns=["source", "prediction"], index=range(1, len(pairs) + 1))
        for metric, least in _LEAST_SCORES.items():
            kept = paraeval.select(lines, by=metric, min=least, cache=True).kept
            chosen = raw.pinned.model_copy(update={"keep": tuple(sorted(kept.index.tolist()))})
            settings = {"format": chosen.format, **chosen.model_dump(exclude_defaults=True)}
            write_files({folder.with_name(f"{system}-{metric}") / PINNED: toml_lines(settings)})
            print(f"{system}, {metric} of {least} or more: kept {len(kept)} of {len(lines)}", flush=True)


def best_of_ten() -> None:
    task = task_of(suites.read("quora"))
    scoring = task.suite.scoring
    scorer = paraeval.Scorer(["filter"], normalize=scoring.normalize, precision=scoring.precision, cache=True)
    rows = []
    for name in ("t5-small-quora", "siscp", "vicuna"):
        entry = task.with_lines(entries.read(task.suite, suites.SUBMISSIONS / task.suite.name / name))
        report = scorer.score(entry.groups[:_SOURCES], sources=task.sources[:_SOURCES])
        scores = np.array(report["filter"].segments).reshape(_SOURCES, -1)
        first = scores[:, 0]
        best = scores.max(axis=1)
        gains = best - first
        low, high = percentiles(Resampling().bootstrap(gains[:, None] / _SOURCES)) or (np.nan, np.nan)
        rows.append((name, first.mean(), best.mean(), f"{gains.mean():+.2f} [{low:.2f}, {high:.2f}]"))
    show("The Filter", ["System", "First candidate", "Best of ten", "Gain"], rows, digits=2)


def main() -> None:
    match sys.argv[1:]:
        case ["filtered"]:
            filtered()
        case ["best-of-ten"]:
            best_of_ten()
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
