"""Which entries may stand on a suite's board, and at which ranks."""

from __future__ import annotations

import contextlib
import itertools
import operator
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.training.leakage import split_key
from leaderboard.jobs.tasks.base import SuiteTask
from leaderboard.store import results
from leaderboard.store.entries import ASSISTED, METADATA, STANDARD, BoardEntry
from leaderboard.store.metadata import name_key
from leaderboard.store.results import EntryResult, ResultFault
from paraeval.core.errors import InputError, ParaevalError, warn
from paraeval.results.resampling import holm

_SHARE_OF_A_COPY = 0.99
_SIGNIFICANCE_LEVEL = 0.05


class EntryValidator:
    """A suite's baselines and submitted entries. `stored` has each one's result, or why none holds for it."""

    def __init__(self, task: SuiteTask, submitted: Sequence[BoardEntry]) -> None:
        self.task = task
        self.stored = {entry: results.read(entry) for entry in (*task.baseline_entries(), *submitted)}
        self.entries = list(self.stored)
        if task.closed:  # A suite can close before its baselines were ever scored.
            missing = {entry for entry, stored in self.stored.items() if stored is ResultFault.MISSING}
            self.entries = [entry for entry in self.entries if not (entry.baseline and entry in missing)]
        self._text_keys: dict[BoardEntry, list[str]] = {}

    def validate(
        self,
        again: Collection[BoardEntry] = (),
        guard: Callable[[BoardEntry], contextlib.AbstractContextManager[object]] = contextlib.nullcontext,
    ) -> None:
        """Add to the entries' problems. An accepted one needs no data, unless it is to be looked at `again`.

        In a clash, the accepted entry is in the right, so that a copy cannot push its original off the board.
        `guard` decides what becomes of an error in the work on one entry.
        """

        def seniority(entry: BoardEntry) -> tuple[bool, bool, bool, str]:
            return not entry.baseline, not self._is_accepted(entry), entry in again, entry.system

        earlier: list[BoardEntry] = []
        for entry in sorted(self.entries, key=seniority):
            is_accepted = self._is_accepted(entry)
            needs_a_look = not entry.baseline and (entry in again or not is_accepted)
            entry.problems += _name_clashes(entry, earlier)
            if self.task.closed and isinstance(fault := self.stored[entry], ResultFault):
                fix = "" if fault is ResultFault.MISSING else f" {entry.result_path} {fault}, so undo that change."
                entry.problems.append(f"{entry.called}: {self.task.why_closed}{fix}")
            elif needs_a_look and not self.task.closed and _is_readable(entry):
                with guard(entry):
                    entry.problems += self._screen(entry, earlier)
            if needs_a_look:
                entry.problems += entry.strays
            elif entry.strays:
                warn(" ".join(entry.strays))
            if is_accepted or not entry.problems:
                earlier.append(entry)

    def _is_accepted(self, entry: BoardEntry) -> bool:
        """Whether the board accepted these predictions under this name."""
        stored = self.stored[entry]
        return isinstance(stored, EntryResult) and stored.name == entry.metadata.name

    def _screen(self, entry: BoardEntry, earlier: Sequence[BoardEntry]) -> list[str]:
        try:
            self.task.with_lines(entry)
        except InputError as error:
            return [str(error)]
        return [*self.task.screen(entry), *self._copied_outputs(entry, earlier)]

    def _copied_outputs(self, entry: BoardEntry, earlier: Sequence[BoardEntry]) -> Iterator[str]:
        own = self._keys_of(entry)
        for rival in earlier:
            try:
                same = sum(map(operator.eq, own, self._keys_of(rival)))
            except ParaevalError as error:  # A third party's file that has gone must not close the suite.
                warn(f"{entry.path} was not compared with {rival.called}. {error}")
                continue
            if same >= _SHARE_OF_A_COPY * len(own):
                yield (
                    f"{entry.lines_name}: for {same} of {len(own)} sources, its outputs are identical to those "
                    f"of {rival.called}, but for case and punctuation. Submit a system of your own, once."
                )
                return

    def _keys_of(self, entry: BoardEntry) -> list[str]:
        if entry not in self._text_keys:
            self._text_keys[entry] = list(map(split_key, self.task.ranked_texts(self.task.with_lines(entry))))
        return self._text_keys[entry]


def _is_readable(entry: BoardEntry) -> bool:
    """Faulty metadata may have lost the number of candidates, by which a pinned file is cut."""
    return bool(entry.groups or (entry.pinned and not entry.problems))


def _name_clashes(entry: BoardEntry, earlier: Sequence[BoardEntry]) -> Iterator[str]:
    own = name_key(entry.metadata.name)
    if own.endswith("(baseline)"):
        yield f"{entry.path}/{METADATA}: only the board's own baselines are marked so. Choose another name."
    for rival in earlier:
        if own and name_key(rival.metadata.name) == own:
            yield f"{entry.path}/{METADATA}: {rival.called} has the name {rival.metadata.name!r}. Choose another."


@dataclass(frozen=True)
class RankedEntry:
    """`best` is one more than the entries that are surely better; `worst` leaves room for those surely worse.

    `beats_baselines` says whether it is surely better than every baseline, which only the standard track can show.
    """

    entry: BoardEntry
    result: EntryResult
    rank: int
    best: int
    worst: int
    beats_baselines: bool

    @property
    def span(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}–{self.worst}"


class Standings:
    """Each track that has entries, best first. `successor` names the suite that outdates this one, if any does."""

    def __init__(
        self, task: SuiteTask, scored: Mapping[BoardEntry, EntryResult], unranked: Sequence[BoardEntry] = ()
    ) -> None:
        self.task = task
        self.suite = task.suite
        self.unranked = unranked
        self.successor: str | None = None
        self.ranking = task.columns[self.suite.scoring.rank_by]
        self.tracks: dict[str, list[RankedEntry]] = {}
        for track in (STANDARD, ASSISTED):
            if members := {entry: result for entry, result in scored.items() if entry.track == track}:
                self.tracks[track] = self._ranked(members)
        self.rows = list(itertools.chain(*self.tracks.values()))

    @property
    def is_current(self) -> bool:
        return not (self.successor or self.task.closed)

    def _ranked(self, scored: Mapping[BoardEntry, EntryResult]) -> list[RankedEntry]:
        sign = 1 if self.ranking.higher_is_better else -1
        merits = {entry: sign * (result.scores[self.ranking.name].score or 0) for entry, result in scored.items()}
        best_first = sorted(scored, key=lambda entry: (-merits[entry], entry.system))
        p_values = holm(self.task.p_values([np.array(scored[entry].statistics, np.float64) for entry in best_first]))
        beats: dict[BoardEntry, set[BoardEntry]] = {entry: set() for entry in best_first}
        for (better, worse), p in zip(itertools.combinations(best_first, 2), p_values, strict=True):
            if p < _SIGNIFICANCE_LEVEL:
                beats[better].add(worse)
        baselines = {entry for entry in best_first if entry.baseline}
        return [
            RankedEntry(
                entry,
                scored[entry],
                rank=1 + sum(merit > merits[entry] for merit in merits.values()),
                best=1 + sum(entry in beaten for beaten in beats.values()),
                worst=len(best_first) - len(beats[entry]),
                beats_baselines=bool(baselines) and baselines <= beats[entry],
            )
            for entry in best_first
        ]
