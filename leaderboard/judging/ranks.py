"""Puts scored entries in order, with the range of ranks that the tests leave open."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leaderboard.store.entries import Entry
from leaderboard.store.metadata import TRACKS
from leaderboard.store.results import Result
from leaderboard.store.suites import Suite
from leaderboard.tasks.base import Column, SuiteTask
from paraeval.results.resampling import holm

_SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True)
class Place:
    """`best` is one more than the entries that are surely better; `worst` leaves room for those surely worse.

    `beats_baselines` says whether it is surely better than every baseline, which only the standard track can show.
    """

    entry: Entry
    result: Result
    track: str
    rank: int
    best: int
    worst: int
    beats_baselines: bool

    @property
    def is_open(self) -> bool:
        """Whether the tests leave it more than one rank."""
        return self.best < self.worst

    @property
    def span(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


@dataclass(frozen=True)
class Standings:
    """Each track that has entries, best first, and the entries that could not be ranked.

    `description` and `instruction` are its task's. `successor` names the suite that outdates this one, if any does.
    """

    suite: Suite
    description: str
    instruction: str
    columns: Sequence[Column]
    tracks: Mapping[str, Sequence[Place]]
    unranked: Sequence[Entry]
    closed: bool
    changed_metrics: Sequence[str]
    successor: str | None = None

    @property
    def is_current(self) -> bool:
        return not (self.successor or self.closed)

    @property
    def places(self) -> list[Place]:
        """Of every track in turn."""
        return list(itertools.chain(*self.tracks.values()))

    @property
    def ranking(self) -> Column:
        return next(column for column in self.columns if column.name == self.suite.scoring.rank_by)


def standings(task: SuiteTask, scored: Mapping[Entry, Result], unranked: Sequence[Entry] = ()) -> Standings:
    tracks = {}
    for track in TRACKS:
        members = {entry: result for entry, result in scored.items() if entry.metadata.track(task.suite.rules) == track}
        if members:
            tracks[track] = _ranked(task, track, members)
    return Standings(
        task.suite,
        task.description,
        task.instruction,
        task.columns(),
        tracks,
        unranked,
        task.closed,
        task.changed_metrics,
    )


def _ranked(task: SuiteTask, track: str, scored: Mapping[Entry, Result]) -> list[Place]:
    ranking = next(column for column in task.columns() if column.name == task.suite.scoring.rank_by)
    sign = 1 if ranking.higher_is_better else -1
    merits = {entry: sign * (result.scores[ranking.name].score or 0) for entry, result in scored.items()}
    best_first = sorted(scored, key=lambda entry: (-merits[entry], entry.system))
    statistics = [np.array(scored[entry].statistics, np.float64) for entry in best_first]
    beaten_by: dict[Entry, set[Entry]] = {entry: set() for entry in best_first}
    for (better, worse), p in zip(itertools.combinations(best_first, 2), holm(task.p_values(statistics)), strict=True):
        if p < _SIGNIFICANCE_LEVEL:
            beaten_by[better].add(worse)
    baselines = {entry for entry in best_first if entry.baseline}
    return [
        Place(
            entry,
            scored[entry],
            track,
            rank=1 + sum(merit > merits[entry] for merit in merits.values()),
            best=1 + sum(entry in beaten for beaten in beaten_by.values()),
            worst=len(best_first) - len(beaten_by[entry]),
            beats_baselines=bool(baselines) and baselines <= beaten_by[entry],
        )
        for entry in best_first
    ]
