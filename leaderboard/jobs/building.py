"""Brings the stored results up to date, or verifies them, and ranks every suite."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from leaderboard.jobs import changes
from leaderboard.judging.ranks import Standings, standings
from leaderboard.judging.review import Review
from leaderboard.store import entries, folders, results
from leaderboard.store.entries import Entry
from leaderboard.store.results import Result, Unusable
from leaderboard.store.suites import AMR, AUGMENTATION, PARAPHRASE, Suite
from leaderboard.tasks.base import Machine
from leaderboard.tasks.kinds import task_of
from paraeval.core.errors import ParaevalError, first_line
from paraeval.jobs.baselines import TRIVIAL

_TASK_ORDER = (PARAPHRASE, AUGMENTATION, AMR)


@dataclass
class Board:
    """Every suite's standings, the current ones first. What is broken adds to `problems`, and leaves the rest."""

    suites: list[Standings] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def build(machine: Machine, tell: Callable[[str], None], *, verify: bool = False, since: str | None = None) -> Board:
    """Score what is new or stale, and rank every suite.

    Args:
        machine: Where scoring is done.
        tell: Gets a line of progress for each entry that is scored.
        verify: Rescore everything and store nothing. A stored result that differs is a problem.
        since: A commit. A result that has changed since then is not believed, and is scored again.
    """
    distrusted = changes.since(since) if since else set()
    board = Board()
    board.problems += filter(None, map(folders.path_problem, folders.entry_paths()))
    if not verify:
        _remove_results(distrusted)
    builder = _Builder(machine, tell, verify, board.problems)
    for name in folders.suite_names():
        try:
            board.suites.append(builder.rank(name))
        except ParaevalError as error:
            board.problems.append(str(error))
    board.suites = _current_first(board.suites)
    return board


def _current_first(ranked: Sequence[Standings]) -> list[Standings]:
    suites = [each.suite for each in ranked]
    marked = [replace(each, successor=_successor(each.suite, suites)) for each in ranked]
    return sorted(marked, key=lambda each: (not each.is_current, _TASK_ORDER.index(each.suite.scoring.task)))


def _successor(suite: Suite, suites: Sequence[Suite]) -> str | None:
    """Its latest version, or else a suite that says that it replaces it. `suites` has the latest versions first."""
    latest = next(other for other in suites if folders.family(other.name) == folders.family(suite.name))
    if latest is not suite:
        return latest.name
    return next((other.name for other in suites if suite.name in other.rules.replaces), None)


def _remove_results(distrusted: Collection[str]) -> None:
    """Before anything can fail, so that no later build believes a result that came with a push or has no entry."""
    for folder in folders.children(folders.RESULTS):
        for path in folders.children(folder):
            is_result = path.suffix == ".json" and not folders.is_folder(path)
            has_entry = path.stem in TRIVIAL or (folders.SUBMISSIONS / folder.name / path.stem).exists()
            if is_result and (path.as_posix() in distrusted or not has_entry):
                path.unlink()


@dataclass(frozen=True)
class _Builder:
    machine: Machine
    tell: Callable[[str], None]
    verify: bool
    problems: list[str]

    def rank(self, suite_name: str) -> Standings:
        suite = folders.read_suite(suite_name)
        submitted = [entries.read(suite, path) for path in folders.children(folders.SUBMISSIONS / suite_name)]
        review = Review(task_of(suite, self.machine), submitted)
        if self.verify and review.task.closed:
            self.tell(f"{suite_name} is closed, and is not rescored.")
        review.validate(again=submitted if self.verify else (), guard=_kept_apart)
        result_of = self._verified if self.verify else self._up_to_date
        scored = {}
        for entry in review.entries:
            if not entry.problems:
                with _kept_apart(entry):
                    scored[entry] = result_of(review, entry)
            self.problems.extend(entry.problems)
        return standings(review.task, scored, [entry for entry in review.entries if entry.problems])

    def _up_to_date(self, review: Review, entry: Entry) -> Result:
        stored = review.stored[entry]
        if isinstance(stored, Unusable):
            result = self._score(review, entry)
        else:
            result = stored.model_copy(update={"name": entry.metadata.name})
        if result != stored:
            results.write(folders.result_path(entry.suite, entry.system), result)
        return result

    def _verified(self, review: Review, entry: Entry) -> Result:
        """The stored result where rescoring bears it out, and else the fresh one."""
        suite = review.task.suite
        stored = review.stored[entry]
        if isinstance(stored, Result) and review.task.closed:
            return stored
        fresh = self._score(review, entry)
        if isinstance(stored, Unusable):
            flaws = [stored.value]
        else:
            flaws = list(results.differences(stored, fresh, suite))
            if not flaws:
                return stored
        path = folders.result_path(entry.suite, entry.system).as_posix()
        self.problems.extend(f"{path} {flaw}. Delete it, and build again." for flaw in flaws)
        return fresh

    def _score(self, review: Review, entry: Entry) -> Result:
        stored = review.stored[entry]
        reason = f", whose result {stored}" if isinstance(stored, Unusable) else ""
        self.tell(f"Scoring {entry.suite}/{entry.system}{reason}.")
        return review.score(entry)


@contextlib.contextmanager
def _kept_apart(entry: Entry) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Whatever one entry's text sets off in a library, the others are still published.
        reason = error if isinstance(error, ParaevalError) else f"{first_line(error)}. Report this as a bug."
        entry.problems.append(f"{entry.called} could not be scored. {reason}")
