"""Validates and rescores some entries, and finds the places that they would take. Nothing is stored."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leaderboard.jobs import changes
from leaderboard.judging.ranks import Standings, standings
from leaderboard.judging.review import Review
from leaderboard.store import entries, folders
from leaderboard.store.entries import Entry
from leaderboard.store.results import Result
from leaderboard.tasks.base import Machine
from leaderboard.tasks.kinds import task_of


@dataclass
class Verdict:
    """`problems` are those of no one entry. `standings` has, by suite, the board as it would be."""

    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    tracks: dict[Entry, str] = field(default_factory=dict)
    standings: dict[str, Standings] = field(default_factory=dict)

    @property
    def problem_count(self) -> int:
        return len(self.problems) + sum(len(entry.problems) for entry in self.entries)


@dataclass(frozen=True)
class Checker:
    """`tell` gets a line of progress for each entry that is scored. Without `score`, entries are only validated."""

    machine: Machine
    tell: Callable[[str], None]
    score: bool = True

    def check_paths(self, paths: Sequence[Path]) -> Verdict:
        """The entries that these paths lie in or hold; all, for no path."""
        return self._check({path: path for path in folders.entries_at(paths)})

    def check_pull_request(self, commit: str) -> Verdict:
        """What merging this commit would bring."""
        with tempfile.TemporaryDirectory() as scratch:
            proposal = changes.proposal(commit, Path(scratch))
            verdict = self._check(proposal.copies)
        verdict.problems += proposal.problems
        verdict.notes += proposal.notes
        return verdict

    def _check(self, files_of: Mapping[Path, Path]) -> Verdict:
        """`files_of` maps each entry's path on the board to the folder where its files are."""
        verdict = Verdict()
        folders_by_suite: dict[str, list[Path]] = {}
        for path, folder in files_of.items():
            if problem := folders.path_problem(path):
                verdict.problems.append(problem)
            else:
                folders_by_suite.setdefault(path.parent.name, []).append(folder)
        for suite_name, checked_folders in folders_by_suite.items():
            suite = folders.read_suite(suite_name)
            checked = [entries.read(suite, folder) for folder in checked_folders]
            on_the_board = folders.children(folders.SUBMISSIONS / suite_name)
            others = [entries.read(suite, path) for path in on_the_board if path not in files_of]
            review = Review(task_of(suite, self.machine), [*others, *checked])
            review.validate(again=checked)
            verdict.entries += checked
            verdict.tracks |= {entry: entry.metadata.track(suite.rules) for entry in checked}
            if self.score and not all(entry.problems for entry in checked):
                verdict.standings[suite_name] = standings(review.task, self._results(review, checked, verdict.notes))
        return verdict

    def _results(self, review: Review, checked: Sequence[Entry], notes: list[str]) -> dict[Entry, Result]:
        scored = {}
        for entry in review.entries:
            if entry.problems:
                continue
            stored = review.stored[entry]
            if isinstance(stored, Result) and (entry not in checked or review.task.closed):
                scored[entry] = stored
            elif entry in checked or entry.baseline:
                self.tell(f"Scoring {entry.suite}/{entry.system}.")
                scored[entry] = review.score(entry)
            else:
                notes.append(f"The ranks leave out {entry.path}, which the board has not scored yet.")
        return scored
