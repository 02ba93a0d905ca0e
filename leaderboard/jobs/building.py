"""Brings the stored results up to date, or verifies them, and ranks every suite."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from leaderboard.jobs import git
from leaderboard.jobs.ranking import EntryValidator, Standings
from leaderboard.jobs.tasks import TASKS, task_of
from leaderboard.jobs.tasks.base import SuiteTask
from leaderboard.store import entries, results, suites
from leaderboard.store.entries import BoardEntry
from leaderboard.store.results import EntryResult, ResultFault
from paraeval.core.errors import ParaevalError, first_line
from paraeval.core.settings import Settings
from paraeval.jobs.baselines import TRIVIAL


@dataclass
class BoardBuilder:
    """What is broken adds to `problems`, and leaves the rest.

    Attributes:
        machine: Where scoring is done.
        tell: Gets a line of progress for each entry that is scored.
        verify: Rescore every open suite and store nothing. A stored result that differs is a problem.
    """

    machine: Settings
    tell: Callable[[str], None]
    verify: bool = False
    problems: list[str] = field(default_factory=list)

    def build(self, since: str | None = None) -> list[Standings]:
        """Every suite's standings, in the site's order. A result that changed after `since`, a commit, is rescored."""
        changed = git.changed_since(since) if since else set()
        self.problems += filter(None, map(entries.path_problem, entries.paths()))
        if not self.verify:
            _remove_results(changed)
        board = []
        for name in suites.names():
            try:
                board.append(self.rank(name))
            except ParaevalError as error:
                self.problems.append(str(error))
        for standings in board:
            standings.successor = _successor(standings.suite.name, [each.suite for each in board])
        kinds = list(TASKS)
        board.sort(key=lambda each: (not each.is_current, each.suite.position, kinds.index(each.suite.scoring.task)))
        return board

    def rank(self, suite_name: str) -> Standings:
        """Score what is new or stale in one suite, and rank its entries."""
        task = task_of(suites.read(suite_name), self.machine)
        submitted = entries.read_all(task.suite)
        if self.verify and task.closed:
            self.tell(f"{suite_name} is closed, and is not rescored.")
        validator = EntryValidator(task, submitted)
        validator.validate(again=submitted if self.verify else (), guard=_kept_apart)
        result_of = self._verified if self.verify else self._up_to_date
        scored = {}
        for entry in validator.entries:
            if not entry.problems:
                with _kept_apart(entry):
                    scored[entry] = result_of(task, entry, validator.stored[entry])
            self.problems += entry.problems
        return Standings(task, scored, [entry for entry in validator.entries if entry.problems])

    def _up_to_date(self, task: SuiteTask, entry: BoardEntry, stored: EntryResult | ResultFault) -> EntryResult:
        if isinstance(stored, ResultFault):
            self.tell(f"Scoring {task.suite.name}/{entry.system}, whose result {stored}.")
            result = task.score(entry)
        else:
            result = stored.model_copy(update={"name": entry.metadata.name})
        if result != stored:
            results.write(entry, result)
        return result

    def _verified(self, task: SuiteTask, entry: BoardEntry, stored: EntryResult | ResultFault) -> EntryResult:
        """The stored result where rescoring bears it out, and else the fresh one."""
        if isinstance(stored, EntryResult) and task.closed:
            return stored
        self.tell(f"Scoring {task.suite.name}/{entry.system}.")
        fresh = task.score(entry)
        flaws = [stored] if isinstance(stored, ResultFault) else list(results.differences(stored, fresh, task.suite))
        self.problems += [f"{entry.result_path} {flaw}. Delete it, and build again." for flaw in flaws]
        return stored if isinstance(stored, EntryResult) and not flaws else fresh


def _successor(name: str, board: Collection[suites.Suite]) -> str | None:
    """Its latest version, or else a suite that says that it replaces it. `board` has the latest versions first."""
    latest = next(other.name for other in board if suites.family(other.name) == suites.family(name))
    return latest if latest != name else next((other.name for other in board if name in other.replaces), None)


def _remove_results(changed: Collection[str]) -> None:
    """Before anything can fail, so that no later build believes a result that came with a push or has no entry."""
    for folder in suites.children(suites.RESULTS):
        with contextlib.suppress(ParaevalError):
            # A suite that a maintainer brought in closed could not be scored again.
            if f"suites/{folder.name}.toml" in changed and task_of(suites.read(folder.name)).closed:
                continue
        for path in suites.children(folder):
            is_result = path.suffix == ".json" and not suites.is_folder(path)
            has_entry = path.stem in TRIVIAL or (suites.SUBMISSIONS / folder.name / path.stem).exists()
            if is_result and (path.as_posix() in changed or not has_entry):
                path.unlink()


@contextlib.contextmanager
def _kept_apart(entry: BoardEntry) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever one entry's text sets off in a library, the others are still published.
        reason = error if isinstance(error, ParaevalError) else f"{first_line(error)}. Report this as a bug."
        entry.problems.append(f"{entry.called} could not be scored. {reason}")
