"""The work of `rate merge`: reading raters' sheets and exports, and summing them up for each system."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paraeval.core.arrays import Array, divide
from paraeval.core.errors import InputError, counted, warn
from paraeval.jobs.rating.schemes import MARKS
from paraeval.jobs.rating.study import RatingTask, Study
from paraeval.readers.files import Files
from paraeval.readers.ratings import FORMAT, FORMAT_COLUMN, number, open_table
from paraeval.readers.tables import Table
from paraeval.results.correlation import krippendorff_alpha
from paraeval.results.resampling import Resampling, percentiles

RATING_COLUMNS = ("item", "source", "prediction", "rating", "raters", "choices", "rated_by", "systems", FORMAT_COLUMN)


@dataclass(frozen=True)
class Answer:
    """`choice` is an index into the scheme's choices, and each mark an index into `MARKS`."""

    rater: str
    task: str
    choice: int
    marks: Mapping[str, int]


@dataclass(frozen=True)
class _Scale:
    """What a column may hold: one of `names`, or the shortcut that goes with it."""

    column: str
    names: Sequence[str]
    shortcuts: Sequence[str]

    def index(self, cell: str, place: str) -> int:
        value = number(cell)
        words = cell.lower().replace("-", " ").replace("_", " ").split()
        spelling = " ".join(words) if value is None else f"{value:g}"
        for spellings in (self.names, self.shortcuts):
            if spelling in spellings:
                return spellings.index(spelling)
        raise InputError(
            f"{place}: the {self.column} {cell!r:.40} is not on the scale. Write one of: {', '.join(self.names)}."
        )


@dataclass(frozen=True)
class _ReturnedRow:
    """A row of a rater's file, with no `answer` if it is unrated.

    The page gives each rater's work in a browser a `work_id`, which outlasts a change of name, and dates its exports.
    """

    file: str
    place: str
    rater: str
    task: str
    answer: Answer | None
    work_id: str
    exported_at: str


def read_answers(paths: Sequence[str], study: Study, encoding: str | None = None) -> list[Answer]:
    """A rater is named by the `rater` column, or else by the file. An answer that is given twice counts once."""
    paths = list({Path(path).resolve(): path for path in paths}.values())
    stems = [Path(path).stem for path in paths]
    rows: list[_ReturnedRow] = []
    for path, stem in zip(paths, stems, strict=True):
        file_rater = stem if stems.count(stem) == 1 else str(Path(path))
        rows += _rows_in(open_table(path, Files(encoding)), file_rater, study)
    rows = _without_earlier_exports(rows)

    rated: dict[tuple[str, str], _ReturnedRow] = {}
    for row in rows:
        if row.answer and (earlier := rated.setdefault((row.rater, row.task), row)).answer != row.answer:
            raise InputError(
                f"{row.place}: {row.rater} rated {row.task} otherwise in {earlier.place}. "
                "Give each rater's last file only, and each rater a name of their own."
            )
    if not rated:
        raise InputError(f"{', '.join(paths)}: no row has a rating. Give the files that the raters filled in.")
    _warn_of_unrated(rows, rated, study)
    return [row.answer for row in rated.values() if row.answer]


def _without_earlier_exports(rows: Sequence[_ReturnedRow]) -> list[_ReturnedRow]:
    """An export holds all of a rater's work, so the last one replaces the others, cleared grades included."""
    last = {row.work_id: row for row in sorted(rows, key=lambda row: row.exported_at) if row.work_id}
    kept = []
    replaced = {}
    for row in rows:
        if row.work_id and row.exported_at < last[row.work_id].exported_at:
            replaced[row.file, row.work_id] = last[row.work_id]
        else:
            kept.append(row)
    for (file, _), later in replaced.items():
        warn(f"The export by {later.rater} in {file} is left out, since {later.file} has a later one.")
    return kept


def _warn_of_unrated(rows: Sequence[_ReturnedRow], rated: Mapping[tuple[str, str], _ReturnedRow], study: Study) -> None:
    for file in dict.fromkeys(row.file for row in rows):
        of_file = [row for row in rows if row.file == file]
        if unrated := len(study.tasks) - len({row.task for row in of_file if row.answer}):
            warn(f"{file} leaves {unrated} of {counted(len(study.tasks), 'text')} unrated.")
        # Sheets have no date, and work in two browsers is separate, so a blank there cannot be taken for a withdrawal.
        if blank := next((row for row in of_file if not row.answer and (row.rater, row.task) in rated), None):
            other = rated[blank.rater, blank.task]
            warn(
                f"{blank.place} is blank, but {blank.rater}'s rating in {other.place} counts. "
                "If it was withdrawn, give only the last file."
            )


def _rows_in(table: Table, file_rater: str, study: Study) -> Iterator[_ReturnedRow]:
    ratings = _cells(table, _rating_column(table))
    task_ids = [cell.lower() for cell in _cells(table, "id")]
    raters = [cell or file_rater for cell in _cells(table, "rater")]
    work_ids = _cells(table, "work_id")
    dates = _cells(table, "exported_at")
    criteria = {criterion.name: _cells(table, criterion.name) for criterion in study.scheme.criteria}
    choices = study.scheme.choices
    rating_scale = _Scale("rating", [choice.name for choice in choices], [choice.key for choice in choices])
    mark_scales = {name: _Scale(name, MARKS, [mark[0] for mark in MARKS]) for name in criteria}

    known_ids = {task.id for task in study.tasks}
    for row, (task_id, rating) in enumerate(zip(task_ids, ratings, strict=True)):
        place = table.place(row)
        answer = None
        if rating:
            if task_id not in known_ids:
                raise InputError(
                    f"{place}: the id {task_id!r:.40} is not in this study, {study.id}. Use the key that goes with it."
                )
            marks = {name: mark_scales[name].index(cells[row], place) for name, cells in criteria.items() if cells[row]}
            answer = Answer(raters[row], task_id, rating_scale.index(rating, place), marks)
        yield _ReturnedRow(table.name, place, raters[row], task_id, answer, work_ids[row], dates[row])


def _rating_column(table: Table) -> str:
    """The sheet's own column, or else one with a name that `correlate` would take."""
    columns = table.named("rating")[:1] or table.find("rating")
    if not (columns and table.named("id")):
        raise InputError(
            f"{table.name}, line 1: no id and rating columns. Give a filled sheet or an export of the page."
        )
    if len(columns) > 1:
        raise InputError(f"{table.name}, line 1: {' and '.join(columns)} all hold ratings. Give each rater a sheet.")
    return columns[0]


def _cells(table: Table, name: str) -> list[str]:
    """A column's cells as text; all blank if the table lacks it."""
    columns = table.named(name.strip())
    if not columns:
        return [""] * len(table.records)
    return ["" if cell is None else str(cell).strip() for cell in table.cells(columns[0])]


@dataclass(frozen=True)
class SystemResult:
    """Every text counts once, however many rated it. `score` is the mean grade, or the percentage that is valid."""

    name: str
    texts: int
    score: float | None = None
    ci: tuple[float, float] | None = None
    shares: dict[str, float] | None = None
    criteria: dict[str, float] | None = None


@dataclass(frozen=True)
class _RatedText:
    task: RatingTask
    answers: list[Answer]

    @property
    def choices(self) -> list[int]:
        return [answer.choice for answer in self.answers]


class StudyResults:
    """A study's answers, by text. A text that nobody rated is left out."""

    def __init__(self, study: Study, answers: Sequence[Answer]) -> None:
        self.study = study
        self.raters = list(dict.fromkeys(answer.rater for answer in answers))
        by_task: dict[str, list[Answer]] = collections.defaultdict(list)
        for answer in answers:
            by_task[answer.task].append(answer)
        self._texts = [_RatedText(task, by_task[task.id]) for task in study.tasks if task.id in by_task]

    @property
    def alpha(self) -> float | None:
        """Krippendorff's alpha, where it is defined."""
        scheme = self.study.scheme
        return krippendorff_alpha([text.choices for text in self._texts], len(scheme.choices), ordinal=scheme.ordinal)

    def systems(self, resampling: Resampling) -> list[SystemResult]:
        return [self._system(name, resampling) for name in self.study.systems]

    def ratings(self) -> Iterator[dict[str, Any]]:
        """The table that `correlate` and `train-filter` read. Its `source` is the text that raters compared with."""
        scheme = self.study.scheme
        for text in self._texts:
            yield {
                "item": text.task.item,
                "source": text.task.compared_with(scheme),
                "prediction": text.task.prediction,
                "rating": self._mean_rating(text),
                "raters": len(text.answers),
                "choices": [scheme.choices[choice].name for choice in text.choices],
                "rated_by": [answer.rater for answer in text.answers],
                "systems": text.task.systems,
                FORMAT_COLUMN: FORMAT,
            }

    def _mean_rating(self, text: _RatedText) -> float:
        return sum(self.study.scheme.choices[choice].value for choice in text.choices) / len(text.answers)

    def _system(self, name: str, resampling: Resampling) -> SystemResult:
        """A text that the system wrote twice for an item counts twice."""
        texts = [text for text in self._texts for author in text.task.systems if author == name]
        if not texts:
            return SystemResult(name, 0)
        scale = 1 if self.study.scheme.ordinal else 100
        ratings = scale * np.array([self._mean_rating(text) for text in texts])
        return SystemResult(
            name,
            len(texts),
            score=float(ratings.mean()),
            ci=_interval_over_items(ratings, [text.task.item for text in texts], resampling),
            shares=self._shares(texts),
            criteria=self._criteria(texts),
        )

    def _shares(self, texts: Sequence[_RatedText]) -> dict[str, float]:
        """Each choice's percentage. A text's raters split its vote."""
        choices = self.study.scheme.choices
        votes = [np.bincount(text.choices, minlength=len(choices)) / len(text.answers) for text in texts]
        shares = 100 * np.mean(votes, axis=0)
        return {choice.name: float(share) for choice, share in zip(choices, shares, strict=True)}

    def _criteria(self, texts: Sequence[_RatedText]) -> dict[str, float]:
        """The percentage of each criterion that was marked, from 0 for "no" to 100 for "yes"."""
        percentages = {}
        for criterion in self.study.scheme.criteria:
            means = []
            for text in texts:
                marks = [answer.marks[criterion.name] for answer in text.answers if criterion.name in answer.marks]
                if marks:
                    means.append(np.mean(marks))
            if means:
                percentages[criterion.name] = float(100 * np.mean(means) / (len(MARKS) - 1))
        return percentages


def _interval_over_items(ratings: Array, items: Sequence[int], resampling: Resampling) -> tuple[float, float] | None:
    distinct, owners = np.unique(items, return_inverse=True)
    if len(distinct) < 2:
        return None
    sums, counts = resampling.bootstrap(np.column_stack([np.bincount(owners, ratings), np.bincount(owners)])).T
    return percentiles(divide(sums, counts))
