"""Confidence intervals, and paired tests with Holm's correction. Both resample sources rather than candidates."""

from __future__ import annotations

import functools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.metrics.base import Metric, score_of
from paraeval.results.report import Report, corpus_of, or_none, scored_of
from paraeval.results.resampling import Paired, Resampling, holm, percentiles

TESTS = ("bootstrap", "randomisation")
_TESTS_AT_ONCE = 64


def source_keys(corpus: Corpus) -> list[Hashable]:
    """What is drawn as one: an item's source, or failing that its references, or failing those its place."""
    return [item.source or item.references or index for index, item in enumerate(corpus.items)]


def clusters(keys: list[Hashable], numbering: list[Hashable]) -> tuple[Array, int]:
    """Each key's number, by first appearance in `numbering`, and how many numbers there are."""
    numbers = {key: number for number, key in enumerate(dict.fromkeys(numbering))}
    return np.array([numbers[key] for key in keys]), len(numbers)


def intervals(runs: Sequence[Report], resampling: Resampling) -> dict[str, tuple[float, float] | None]:
    """For each metric, the interval of its mean over the runs, all of which see the same resamples."""
    numbering = source_keys(corpus_of(runs[0]))
    scores: dict[str, list[Array]] = {name: [] for name in runs[0]}
    for run in runs:
        numbers, count = clusters(source_keys(corpus_of(run)), numbering)
        if count < 2:
            return dict.fromkeys(scores)
        scored = {name: scored_of(result) for name, result in run.items()}
        sums = [each.sums(numbers, count) for each in scored.values()]
        # All metrics are resampled in one product, and then taken apart again.
        ends = np.cumsum([each.shape[1] for each in sums])
        totals = np.split(resampling.bootstrap(np.hstack(sums)), ends[:-1], axis=1)
        for name, total in zip(scored, totals, strict=True):
            scores[name].append(score_of(scored[name].metric, total))
    return {name: percentiles(np.mean(values, axis=0)) for name, values in scores.items()}


def with_intervals(report: Report, resampling: Resampling) -> Report:
    drawn = intervals([report], resampling)
    return Report(corpus_of(report), {name: replace(result, ci=drawn[name]) for name, result in report.items()})


@dataclass(frozen=True)
class Comparison:
    """A system less the first one. `p` is the Holm-corrected value of the chosen test."""

    delta: float | None
    delta_ci: tuple[float, float] | None
    p_bootstrap: float | None
    p_randomisation: float | None
    p_bootstrap_holm: float | None = None
    p_randomisation_holm: float | None = None
    p: float | None = None


def against_first(systems: Sequence[Sequence[Report]], metrics: Mapping[str, Metric]) -> list[Paired]:
    """A test for each later system and each metric, in that order. A system is the reports of its runs."""
    sources = source_keys(corpus_of(systems[0][0]))
    first, *others = (_pooled(runs, sources) for runs in systems)
    return [
        Paired(functools.partial(score_of, metric), first[name], other[name])
        for other in others
        for name, metric in metrics.items()
    ]


def _pooled(runs: Sequence[Report], sources: list[Hashable]) -> dict[str, Array]:
    """By metric, each source's statistics averaged over the runs."""
    sums: dict[str, list[Array]] = {name: [] for name in runs[0]}
    for run in runs:
        numbers, count = clusters(source_keys(corpus_of(run)), sources)
        for name, result in run.items():
            sums[name].append(scored_of(result).sums(numbers, count))
    return {name: np.mean(of_runs, axis=0) for name, of_runs in sums.items()}


def tested(tests: Sequence[Paired], deltas: Sequence[float | None], resampling: Resampling) -> Iterator[Comparison]:
    """Both uncorrected tests of each difference, over the same sources. An undefined difference gets none."""
    for start in range(0, len(tests), _TESTS_AT_ONCE):
        chunk = slice(start, start + _TESTS_AT_ONCE)
        resampled = resampling.bootstrap_differences(tests[chunk])
        swapped = resampling.swapped_differences(tests[chunk])
        for test, delta, by_resample, by_swaps in zip(tests[chunk], deltas[chunk], resampled, swapped, strict=True):
            if delta is None:
                yield Comparison(None, None, None, None)
                continue
            interval = percentiles(by_resample) if len(test.one) > 1 else None
            p_bootstrap = or_none(test.bootstrap_p(by_resample))
            yield Comparison(delta, interval, p_bootstrap, or_none(test.randomisation_p(by_swaps)))


def corrected(family: Sequence[Comparison], test: str) -> Iterator[Comparison]:
    """The comparisons with Holm's correction of both tests, and `p` from the one that is named."""
    bootstraps = map(or_none, holm([each.p_bootstrap or np.nan for each in family]))
    randomisations = map(or_none, holm([each.p_randomisation or np.nan for each in family]))
    for comparison, bootstrap, randomisation in zip(family, bootstraps, randomisations, strict=True):
        chosen = bootstrap if test == "bootstrap" else randomisation
        yield replace(comparison, p_bootstrap_holm=bootstrap, p_randomisation_holm=randomisation, p=chosen)
