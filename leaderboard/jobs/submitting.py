"""A submitter's jobs: start an entry, and check entries, which finds their ranks and stores nothing."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leaderboard.jobs import git
from leaderboard.jobs.ranking import EntryValidator, Standings
from leaderboard.jobs.tasks import task_of
from leaderboard.store import entries, metadata, suites
from leaderboard.store.entries import METADATA, PREDICTIONS, BoardEntry
from leaderboard.store.results import EntryResult
from paraeval.core.errors import InputError
from paraeval.core.settings import Settings
from paraeval.core.storage import write_files


def new_entry(suite_name: str, system: str) -> str:
    """Write the entry's folder and the inputs that its system is to read. Gives what the submitter is to do next."""
    suite = suites.read(suite_name)
    if problem := entries.name_problem(system):
        raise InputError(problem)
    task = task_of(suite)
    if task.closed:
        raise InputError(task.why_closed)
    inputs = {Path("inputs", suite.name, name): content for name, content in task.inputs().items()}
    write_files({**inputs, Path("inputs", suite.name, ".gitignore"): "*\n"})
    input_paths = " or ".join(path.as_posix() for path in inputs)

    folder = BoardEntry(suite, system).path
    if os.path.lexists(folder):
        raise InputError(f"{folder} exists, and is left as it is. Choose another name; inputs are in {input_paths}.")
    blank = metadata.unfilled(system, candidates=task.usual_candidates)
    write_files({Path(folder, METADATA): metadata.as_toml(blank), Path(folder, PREDICTIONS): ""})
    return (
        f"1. Give your system the {suite.scoring.items} sources in {input_paths}, which git ignores.\n"
        f"2. In {folder}/{PREDICTIONS}, write {task.instruction}.\n"
        f"3. Fill in {folder}/{METADATA}.\n"
        f"4. Run: paraeval leaderboard check {folder}\n"
        "5. Open a pull request that adds this folder and nothing else.\n\n"
        f"Entries are ranked by {suite.scoring.rank_by}. {suite.terms}"
    ).rstrip() + "\n"


@dataclass
class EntryCheck:
    """A check of some entries, and then its outcome.

    Attributes:
        machine: Where scoring is done.
        tell: Gets a line of progress for each entry that is scored.
        score: Without it, entries are only validated.
        problems: Those of no one entry.
        standings: By suite, the board as it would be.
    """

    machine: Settings
    tell: Callable[[str], None]
    score: bool = True
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checked: list[BoardEntry] = field(default_factory=list)
    standings: dict[str, Standings] = field(default_factory=dict)

    @property
    def problem_count(self) -> int:
        return len(self.problems) + sum(len(entry.problems) for entry in self.checked)

    def check_paths(self, paths: Sequence[Path]) -> None:
        """The entries that these paths lie in or hold; all, for no path. Any other path is refused."""
        everything = entries.paths()
        found = [] if paths else everything
        for path in paths:
            found += [each for each in everything if each.is_relative_to(path) or path.is_relative_to(each)] or [path]
        self._check({path: path for path in found})

    def check_pull_request(self, commit: str) -> None:
        """What merging this commit would bring."""
        with tempfile.TemporaryDirectory() as scratch:
            request = git.pull_request(commit, Path(scratch))
            self._check(request.copies)
        self.problems += request.problems
        self.notes += request.notes

    def _check(self, files_of: Mapping[Path, Path]) -> None:
        """`files_of` maps each entry's path on the board to the folder where its files are."""
        folders_by_suite: dict[str, list[Path]] = {}
        for path, folder in files_of.items():
            if problem := entries.path_problem(path):
                self.problems.append(problem)
            else:
                folders_by_suite.setdefault(path.parent.name, []).append(folder)
        for suite_name, folders in folders_by_suite.items():
            task = task_of(suites.read(suite_name), self.machine)
            checked = [entries.read(task.suite, folder) for folder in folders]
            others = [entry for entry in entries.read_all(task.suite) if Path(entry.path) not in files_of]
            validator = EntryValidator(task, [*others, *checked])
            validator.validate(again=checked)
            self.checked += checked
            if self.score and not all(entry.problems for entry in checked):
                self.standings[suite_name] = Standings(task, self._results(validator))

    def _results(self, validator: EntryValidator) -> dict[BoardEntry, EntryResult]:
        scored = {}
        for entry in validator.entries:
            if entry.problems:
                continue
            stored = validator.stored[entry]
            if isinstance(stored, EntryResult) and (entry not in self.checked or validator.task.closed):
                scored[entry] = stored
            elif entry in self.checked or entry.baseline:
                self.tell(f"Scoring {entry.suite.name}/{entry.system}.")
                scored[entry] = validator.task.score(entry)
            else:
                self.notes.append(f"The ranks leave out {entry.path}, which the board has not scored yet.")
        return scored


def from_root(path: str, board_root: Path) -> Path:
    """A user's path, from the board's root. A link inside the board stays a link."""
    absolute = Path(os.path.abspath(path))
    if not os.path.lexists(absolute):
        raise InputError(f"{path} does not exist. Check the path.")
    for folder in (*reversed(absolute.parents), absolute):
        if folder.resolve() == board_root:
            return absolute.relative_to(folder)
    return absolute
