"""What is stored of a scored entry: figures and statistics, and no text of the corpus."""

from __future__ import annotations

import enum
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from leaderboard.store.entries import BoardEntry
from leaderboard.store.suites import Suite, fingerprint, is_linked
from paraeval.core.arrays import Array
from paraeval.core.errors import InputError
from paraeval.core.records import Record
from paraeval.core.storage import write_files

FORMAT = 1
_DECIMALS = 6
_ROUNDING_ERROR = 2 * 10**-_DECIMALS
_ITEM_SLACK = 5  # Single items move more between machines than their mean does.
_SHARE_SLACK = 0.02  # On another machine, a grade near the pass mark can fall on its other side.


class MetricScore(Record):
    """A metric's score with its 95% interval. An entry has none where the metric does not apply to it."""

    score: float | None = None
    ci: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None

    @classmethod
    def rounded(cls, score: float | None, ci: Sequence[float] | None) -> MetricScore:
        if score is None:
            return cls()
        ends = [round(end, _DECIMALS) for end in ci] if ci else None
        return cls(score=round(score, _DECIMALS), ci=ends)


class ProblemCounts(Record):
    """Of how many `predictions` the Filter read, how many have any problem, and how many have each kind."""

    predictions: int = Field(ge=1)
    faulty: int = Field(ge=0)
    kinds: dict[str, Annotated[int, Field(ge=0)]]

    @property
    def shares(self) -> dict[str, float]:
        return {kind: count / self.predictions for kind, count in self.kinds.items()}


class EntryResult(Record):
    """`statistics` are the ranking metric's, a row for each kind with a value for each source.

    `name` is the name that the entry held when it was accepted, which a later one cannot take from it.
    `outputs` is how many texts paraeval's metrics read, without blank ones. It has `problems` only in a suite whose
    Filter finds them.
    """

    name: str
    suite_sha256: str
    predictions_sha256: str
    scores: dict[str, MetricScore]
    outputs: int | None = None
    problems: ProblemCounts | None = None
    statistics: list[list[int | float]]


class ResultFault(enum.StrEnum):
    """Why there is no stored result to use. Each value follows the result's name in a message."""

    MISSING = "is missing"
    LATER_FORMAT = "has a later format than this paraeval reads"
    EDITED = "was edited"
    DAMAGED = "is damaged"
    SUITE_CHANGED = "is stale: the suite has changed"
    PREDICTIONS_CHANGED = "is stale: the predictions have changed"


def stored_rows(rows: Array) -> list[list[int | float]]:
    """Whole numbers lose their decimal point, which keeps the files of counts small."""
    return [[int(value) if value == int(value) else value for value in row] for row in rows.round(_DECIMALS).tolist()]


def spell_shape(shape: Sequence[int]) -> str:
    return "x".join(map(str, shape))


def write(entry: BoardEntry, result: EntryResult) -> None:
    path = Path(entry.result_path)
    if is_linked(path):
        raise InputError(f"{path} is behind a link. Remove the link.")
    content = result.model_dump(exclude={key for key, value in result if value is None})
    fields = {"format": FORMAT, "checksum": fingerprint(content), **content}
    lines = [f' "{key}": {json.dumps(value, separators=(",", ":"))}' for key, value in fields.items()]
    write_files({path: "{\n" + ",\n".join(lines) + "\n}\n"})


def read(entry: BoardEntry) -> EntryResult | ResultFault:
    """The stored result. Its checksum catches a slip; only rescoring catches a forger."""
    suite = entry.suite
    path = Path(entry.result_path)
    if not path.is_file() or is_linked(path):
        return ResultFault.MISSING
    try:
        content = dict(json.loads(path.read_bytes()))
        if content.pop("format") > FORMAT:
            return ResultFault.LATER_FORMAT
        if content.pop("checksum") != fingerprint(content):
            return ResultFault.EDITED
        result = EntryResult.model_validate(content)
        statistics = np.array(result.statistics, np.float64)
    except (OSError, ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return ResultFault.DAMAGED
    if result.suite_sha256 != suite.sha256:
        return ResultFault.SUITE_CHANGED
    fits_the_suite = (
        result.scores.keys() == suite.signatures.keys()
        and result.scores[suite.scoring.rank_by].score is not None
        and spell_shape(statistics.shape) == suite.scoring.statistics
        and np.isfinite(statistics.sum())
    )
    if not fits_the_suite:
        return ResultFault.DAMAGED
    return result if entry.baseline or result.predictions_sha256 == entry.sha256 else ResultFault.PREDICTIONS_CHANGED


def differences(stored: EntryResult, fresh: EntryResult, suite: Suite) -> Iterator[str]:
    """Where a stored result lies outside the suite's tolerance of what rescoring gave."""
    if stored.predictions_sha256 != fresh.predictions_sha256:
        yield ResultFault.PREDICTIONS_CHANGED
        return
    tolerances = {name: max(suite.tolerances.get(name, 0), _ROUNDING_ERROR) for name in suite.signatures}
    for name, tolerance in tolerances.items():
        stored_figures = _figures(stored.scores[name])
        fresh_figures = _figures(fresh.scores[name])
        if len(stored_figures) != len(fresh_figures) or not np.allclose(stored_figures, fresh_figures, 0, tolerance):
            yield f"has {name} and its interval as {stored_figures}, but rescoring gives {fresh_figures}"
    gaps = np.abs(np.array(stored.statistics, np.float64) - np.array(fresh.statistics, np.float64))
    if gaps.mean() > _ITEM_SLACK * tolerances[suite.scoring.rank_by]:
        yield "has other statistics than rescoring gives"
    if stored.outputs not in (None, fresh.outputs):
        yield "has another number of outputs than rescoring gives"
    if not _are_alike(stored.problems, fresh.problems):
        yield "has other shares of problems than rescoring gives"


def _are_alike(stored: ProblemCounts | None, fresh: ProblemCounts | None) -> bool:
    if stored is None or fresh is None:
        return stored is fresh
    gaps = [stored.faulty - fresh.faulty]
    gaps += [stored.kinds.get(kind, 0) - fresh.kinds.get(kind, 0) for kind in {*stored.kinds, *fresh.kinds}]
    return stored.predictions == fresh.predictions and max(map(abs, gaps)) <= max(1, _SHARE_SLACK * fresh.predictions)


def _figures(score: MetricScore) -> list[float]:
    return [] if score.score is None else [score.score, *(score.ci or ())]
