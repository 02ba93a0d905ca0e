"""Several systems side by side: runs averaged, intervals drawn, and each tested against the first."""

from __future__ import annotations

import collections
import statistics
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.metrics.base import Metric
from paraeval.results import significance
from paraeval.results.report import Report, corpus_of, findings_of, scored_of
from paraeval.results.resampling import Resampling
from paraeval.results.scored import Tally
from paraeval.results.significance import Comparison, intervals, source_keys


@dataclass(frozen=True)
class Entry:
    """One system under one metric, with the score of each run."""

    runs: list[float | None]
    signature: str
    ci: tuple[float, float] | None = None
    comparison: Comparison | None = None

    @property
    def score(self) -> float | None:
        defined = [score for score in self.runs if score is not None]
        return statistics.mean(defined) if len(defined) == len(self.runs) else None

    @property
    def sd(self) -> float | None:
        return None if self.score is None or len(self.runs) < 2 else float(np.std(np.array(self.runs), ddof=1))


@dataclass(frozen=True)
class System:
    """A row of the table. `group` is its value under --group-by."""

    name: str
    sources: int
    predictions: int
    baseline: bool
    entries: dict[str, Entry]
    reports: Sequence[Report]
    group: str | None = None

    @property
    def problems(self) -> Tally | None:
        """Over all its runs, if a metric found them."""
        runs = [findings_of(report, counted_only=True) for report in self.reports]
        return None if None in runs else Tally.of(each for findings in runs for each in findings or ())

    @property
    def label(self) -> str:
        label = self.name if self.group is None else f"{self.name}: {self.group}"
        return f"{label} (baseline)" if self.baseline else label


@dataclass(frozen=True)
class Summary:
    systems: list[System]
    metrics: Mapping[str, Metric]
    resampling: Resampling | None = None
    test: str | None = None


def check_pairing(corpora: Sequence[Corpus], *, all_together: bool) -> None:
    """Runs of one system, and systems that are tested against each other, must cover the same items."""
    firsts: dict[str, Corpus] = {}
    for corpus in corpora:
        first = firsts.setdefault("" if all_together else corpus.name, corpus)
        if first is not corpus:
            _check_covered(corpus, first)
            _check_covered(first, corpus)


def _check_covered(corpus: Corpus, other: Corpus) -> None:
    known = set(_identities(other))
    for index, identity in enumerate(_identities(corpus)):
        if identity not in known:
            raise InputError(
                f"{corpus.locate('predictions', index)}: {other.name} has no item with this source and these "
                "references. Give every system and run the same items."
            )


def _identities(corpus: Corpus) -> list[Hashable]:
    return [(key, item.references) for key, item in zip(source_keys(corpus), corpus.items, strict=True)]


def summarise(
    reports: Sequence[Report],
    resampling: Resampling | None = None,
    *,
    ci: bool = False,
    test: str | None = None,
    groups: Sequence[str | None] | None = None,
) -> Summary:
    """Reports with the same name, and the same entry in `groups`, are runs of one system.

    Each system is tested against the first of its group, and Holm's correction covers the whole table. Baselines get
    intervals but no tests. The summary's `resampling` is the one used, which a large table makes larger.
    """
    runs: dict[tuple[str | None, str, bool], list[Report]] = collections.defaultdict(list)
    for report, group in zip(reports, groups or [None] * len(reports), strict=True):
        runs[group, corpus_of(report).name, corpus_of(report).baseline].append(report)
    systems = [_system(of_system, group) for (group, _, _), of_system in runs.items()]
    metrics = {name: scored_of(result).metric for name, result in reports[0].items()}
    if resampling and test:
        contests = _contests(systems)
        resampling = resampling.enough_for(len(metrics) * sum(len(contest) - 1 for contest in contests))
        _compare(contests, metrics, resampling, test)
    if resampling and ci:
        for system in systems:
            for name, interval in intervals(system.reports, resampling).items():
                system.entries[name] = replace(system.entries[name], ci=interval)
    return Summary(systems, metrics, resampling if ci or test else None, test)


def _system(runs: Sequence[Report], group: str | None) -> System:
    corpus = corpus_of(runs[0])
    entries = {}
    for name in runs[0]:
        signature, *others = dict.fromkeys(run[name].signature for run in runs)
        if others:
            raise InputError(f"The runs of {corpus.name} differ: {signature} and {others[0]}. Name them apart.")
        entries[name] = Entry([run[name].score for run in runs], signature)
    return System(corpus.name, len(corpus.items), int(corpus.sizes.sum()), corpus.baseline, entries, runs, group)


def _contests(systems: Sequence[System]) -> list[list[System]]:
    """The systems of each group, without the baselines."""
    by_group: dict[str | None, list[System]] = collections.defaultdict(list)
    for system in systems:
        if not system.baseline:
            by_group[system.group].append(system)
    return list(by_group.values())


def _compare(
    contests: Sequence[Sequence[System]], metrics: Mapping[str, Metric], resampling: Resampling, test: str
) -> None:
    """Give each entry of a contest's later systems its comparison with the first."""
    cells: list[tuple[System, str]] = []
    family: list[Comparison] = []
    for first, *others in contests:
        own_cells = [(system, name) for system in others for name in metrics]
        deltas = [_delta(first.entries[name], system.entries[name]) for system, name in own_cells]
        tests = significance.against_first([system.reports for system in (first, *others)], metrics)
        cells += own_cells
        family += significance.tested(tests, deltas, resampling)
    for (system, name), comparison in zip(cells, significance.corrected(family, test), strict=True):
        system.entries[name] = replace(system.entries[name], comparison=comparison)


def _delta(before: Entry, after: Entry) -> float | None:
    return None if before.score is None or after.score is None else after.score - before.score
