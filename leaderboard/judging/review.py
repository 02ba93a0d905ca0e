"""Validates a suite's entries, each beside the data and beside the entries that came before it."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Collection, Iterator, Sequence

from harness.training import texts
from leaderboard.store import results
from leaderboard.store.entries import METADATA, Entry
from leaderboard.store.metadata import name_key
from leaderboard.store.results import Result, Unusable
from leaderboard.tasks import published
from leaderboard.tasks.base import SuiteTask
from paraeval.core.errors import InputError, ParaevalError, warn

Guard = Callable[[Entry], contextlib.AbstractContextManager[object]]
"""Decides what becomes of an error in the work on one entry."""

_SHARE_OF_A_COPY = 0.99


class Review:
    """A suite's baselines and submitted entries. `stored` has each one's result, or why none holds for it."""

    def __init__(self, task: SuiteTask, submitted: Sequence[Entry]) -> None:
        self.task = task
        self._baselines = task.baseline_entries()
        self._submitted = submitted
        self.stored = {entry: self._stored_result(entry) for entry in (*self._baselines, *submitted)}
        if task.closed:  # A suite can close before its baselines were ever scored.
            self._baselines = [entry for entry in self._baselines if self.stored[entry] is not Unusable.MISSING]
        self.entries = [*self._baselines, *submitted]
        self._text_keys: dict[Entry, list[str]] = {}

    def validate(self, again: Collection[Entry] = (), guard: Guard = contextlib.nullcontext) -> None:
        """Adds to the entries' problems. A settled one needs no data, unless it is to be looked at `again`.

        In a clash, the settled entry is in the right, so that a copy cannot push its original off the board.
        """

        def seniority(entry: Entry) -> tuple[bool, bool, str]:
            return not self._is_settled(entry), entry in again, entry.system

        earlier = list(self._baselines)
        for entry in sorted(self._submitted, key=seniority):
            is_settled = self._is_settled(entry)
            entry.problems += _name_clashes(entry, earlier)
            if self.task.closed:
                if isinstance(self.stored[entry], Unusable):
                    entry.problems.append(f"{entry.path}: {self.task.refusal}")
            elif _is_readable(entry) and (entry in again or not is_settled):
                with guard(entry):
                    entry.problems += self._screen(entry, earlier)
            if is_settled or not entry.problems:
                earlier.append(entry)

    def score(self, entry: Entry) -> Result:
        return self.task.score(self._with_lines(entry))

    def _screen(self, entry: Entry, earlier: Sequence[Entry]) -> list[str]:
        try:
            self._with_lines(entry)
        except InputError as error:
            return [str(error)]
        return [*self.task.screen(entry), *self._copied_outputs(entry, earlier)]

    def _stored_result(self, entry: Entry) -> Result | Unusable:
        stored = results.read(self.task.suite, entry.system)
        if isinstance(stored, Result) and not entry.baseline and stored.predictions_sha256 != entry.sha256:
            return Unusable.PREDICTIONS_CHANGED
        return stored

    def _is_settled(self, entry: Entry) -> bool:
        """Whether the board accepted these predictions under this name."""
        stored = self.stored[entry]
        return isinstance(stored, Result) and stored.name == entry.metadata.name

    def _with_lines(self, entry: Entry) -> Entry:
        """A baseline or a pinned file gets its lines only when they are needed, since that reads the data."""
        if entry.baseline:
            entry.groups = self.task.baseline_groups[entry.system]
        elif entry.pinned and not entry.groups:
            entry.groups = published.groups(self.task, entry, entry.pinned)
        return entry

    def _copied_outputs(self, entry: Entry, earlier: Sequence[Entry]) -> Iterator[str]:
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

    def _keys_of(self, entry: Entry) -> list[str]:
        if entry not in self._text_keys:
            self._text_keys[entry] = list(map(texts.key, self.task.ranked_texts(self._with_lines(entry))))
        return self._text_keys[entry]


def _is_readable(entry: Entry) -> bool:
    """Faulty metadata may have lost the number of candidates, by which a pinned file is cut."""
    return bool(entry.groups or (entry.pinned and not entry.problems))


def _name_clashes(entry: Entry, earlier: Sequence[Entry]) -> Iterator[str]:
    own = name_key(entry.metadata.name)
    if own.endswith("(baseline)"):
        yield f"{entry.path}/{METADATA}: only the board's own baselines are marked so. Choose another name."
    for rival in earlier:
        if own and name_key(rival.metadata.name) == own:
            yield f"{entry.path}/{METADATA}: {rival.called} has the name {rival.metadata.name!r}. Choose another."
