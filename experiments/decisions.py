"""Does `calibrate` keep its promise, and how much does `filter --review` gain? The figures of docs/thresholds.md.

Both use the model-labelled pairs that no shipped weights learned from. A pair is bad if it has a major fault.
"""

from __future__ import annotations

import argparse
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from experiments.filter import labelled
from experiments.tables import show
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.core.items import Item
from paraeval.core.rules import DEFAULT_MIN, Rules
from paraeval.jobs.configuration import configure
from paraeval.jobs.review import Doubt, doubts
from paraeval.jobs.selector import Selector
from paraeval.results.calibration import LabelledScores

_SAMPLED_SOURCES = (100, 200, 500)
_MAX_BAD = (5, 10, 20)
_PERCENTS_REVIEWED = (0, 10, 20, 30, 50, 100)


def simulate(pool: LabelledScores, runs: int) -> Iterator[Sequence[object]]:
    """Each run draws sources with replacement, so the whole pool is the truth that its threshold is held to."""
    chance = np.random.default_rng(0)
    rows_of_sources = [np.flatnonzero(pool.sources == source) for source in np.unique(pool.sources)]
    for max_bad, count in itertools.product(_MAX_BAD, _SAMPLED_SOURCES):
        thresholds = []
        for _ in range(runs):
            drawn = [rows_of_sources[source] for source in chance.integers(len(rows_of_sources), size=count)]
            rows = np.concatenate(drawn)
            sources = np.repeat(np.arange(count), list(map(len, drawn)))
            threshold = LabelledScores(pool.scores[rows], pool.is_bad[rows], sources).threshold(max_bad / 100)
            if threshold is not None:
                thresholds.append(threshold)
        truth = pool.kept_at(np.array(thresholds))
        broken = np.count_nonzero(truth.bad_share > max_bad / 100)
        kept = float(100 * np.median(truth.rows) / len(pool.scores)) if thresholds else "-"
        yield max_bad, count, 100 * len(thresholds) / runs, 100 * broken / runs, kept


def review_curve(pool: LabelledScores, nearest_first: Sequence[Doubt]) -> Iterator[Sequence[object]]:
    """The labels stand in for the judge, so a pair that is sent is always decided as its label has it."""
    for percent in _PERCENTS_REVIEWED:
        sent = [doubt.number for doubt in nearest_first[: percent * len(pool.scores) // 100]]
        kept: Array = pool.scores >= DEFAULT_MIN
        kept[sent] = ~pool.is_bad[sent]
        shares = (len(sent) / len(kept), np.mean(kept != pool.is_bad), pool.is_bad[kept].mean())
        yield percent, *(float(100 * share) for share in shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fast", action="store_true", help="Use the fast Filter.")
    parser.add_argument("--pairs", type=int, help="Use only the first so many pairs.")
    parser.add_argument("--runs", type=int, default=1000, help="Samples for each row of the simulation.")
    arguments = parser.parse_args()

    examples = [family[0] for family in labelled.families("test")][: arguments.pairs]
    corpus = Corpus("the labelled pairs", [Item((each.prediction,), each.source) for each in examples])
    selector = Selector("filter", Rules(), configure(lang="en", fast=arguments.fast, cache=True))
    ((items, groups),) = selector.scored_batches(corpus)
    pool = LabelledScores(
        np.array([None if candidate.reason else candidate.score for (candidate,) in groups], float),
        is_bad=np.array([not each.faithful for each in examples]),
        sources=np.unique([each.source for each in examples], return_inverse=True)[1],
    )
    print(f"{len(examples)} pairs of {pool.sources.max() + 1} sources, {pool.is_bad.mean():.0%} of them bad.")
    print(f"{selector.signature}\n")

    header = ["Bad allowed (%)", "Sources labelled", "Threshold given (%)", "Promise broken (%)", "Median kept (%)"]
    show(f"Calibration, over {arguments.runs} samples", header, simulate(pool, arguments.runs), digits=1)
    header = ["Allowed (%)", "Sent (%)", "Agreement (%)", "Bad among kept (%)"]
    show("Review", header, review_curve(pool, sorted(doubts(items, groups, DEFAULT_MIN))), digits=1)


if __name__ == "__main__":
    main()
