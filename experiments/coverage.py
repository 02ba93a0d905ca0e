"""Do intervals cover, and do tests keep their level? `python -m experiments.coverage`

A simulated population stands for all sources, so its score is the truth. Each source has its own difficulty,
shared by its five candidates: resampling candidates instead of sources would cover far too seldom.
"""

from __future__ import annotations

import functools
import random
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

import paraeval
from experiments.tables import show
from paraeval.core.arrays import Array
from paraeval.metrics.base import Metric, score_of
from paraeval.results.report import scored_of
from paraeval.results.resampling import Paired, Resampling, percentiles
from paraeval.results.significance import tested

METRICS = ("bleu", "chrf++", "ter", "rouge-l", "group-bleu")
_CANDIDATES, _VOCABULARY = 5, [f"w{number}" for number in range(300)]


@dataclass(frozen=True)
class Rates:
    """Shares of trials: the interval held the truth, and each test called two equal systems different."""

    covered: float
    bootstrap: float
    randomisation: float


def population(size: int, metrics: Sequence[str]) -> list[tuple[Metric, Array, Array]]:
    """For each metric, every source's statistics under two systems that spoil references in the same way."""
    chance = random.Random(0)
    references = [
        (chance.choices(_VOCABULARY, k=chance.randint(6, 20)), chance.uniform(0.05, 0.6)) for _ in range(size)
    ]

    def spoiled(words: list[str], difficulty: float) -> str:
        return " ".join(chance.choice(_VOCABULARY) if chance.random() < difficulty else word for word in words)

    def system() -> paraeval.Report:
        made = [[spoiled(*reference) for _ in range(_CANDIDATES)] for reference in references]
        return paraeval.score(made, references=[" ".join(words) for words, _ in references], metrics=metrics)

    both = zip(map(scored_of, system().values()), map(scored_of, system().values()), strict=True)
    return [(one.metric, one.sums(np.arange(size), size), other.sums(np.arange(size), size)) for one, other in both]


def both_tests(test: Paired, resampling: Resampling) -> tuple[float, float]:
    """The p-values of the bootstrap and of randomisation, as `compare` finds them."""
    (comparison,) = tested([test], [test.observed], resampling)
    return comparison.p_bootstrap or np.nan, comparison.p_randomisation or np.nan


def simulate(metric: Metric, one: Array, other: Array, sources: int, trials: int, resamples: int = 1000) -> Rates:
    aggregate = functools.partial(score_of, metric)
    truth = float(aggregate(one.sum(axis=0)))
    chance = np.random.default_rng(0)
    outcomes = []
    for trial in range(trials):
        drawn, resampling = chance.integers(len(one), size=sources), Resampling(resamples, seed=trial)
        interval = percentiles(aggregate(resampling.bootstrap(one[drawn])))
        # Either output is as likely to come from either system, so the two are equal exactly.
        swap = chance.random((sources, 1)) < 0.5
        left, right = np.where(swap, other[drawn], one[drawn]), np.where(swap, one[drawn], other[drawn])
        p_values = both_tests(Paired(aggregate, left, right), resampling)
        outcomes.append([bool(interval and interval[0] <= truth <= interval[1]), *(p < 0.05 for p in p_values)])
    return Rates(*np.mean(outcomes, axis=0).tolist())


def main() -> None:
    rows = (
        [metric.name, sources, *(100 * rate for rate in astuple(simulate(metric, one, other, sources, trials=2000)))]
        for metric, one, other in population(10_000, METRICS)
        for sources in (30, 300)
    )
    show(
        "Shares of 2,000 trials (%)",
        ["Metric", "Sources", "Covered", "Bootstrap alarms", "Randomisation alarms"],
        rows,
        1,
    )


if __name__ == "__main__":
    main()
