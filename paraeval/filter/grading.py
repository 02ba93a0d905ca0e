"""From pairs to scores: the trees, the rubric's rules on top of them, and why a score is low."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.filter import rubric
from paraeval.filter.alignment import Part
from paraeval.filter.blocks import TRUNCATED, Checks, count_problems
from paraeval.filter.error_spans import diagnose
from paraeval.filter.model import Model
from paraeval.filter.pairs import Pair, Pairs, has_words
from paraeval.filter.problems import Kind, Problem
from paraeval.filter.reader import Reading
from paraeval.text.equality import is_copy


@dataclass(frozen=True)
class PartGrade:
    """One aligned part. The spans of its problems are places in the pair's whole texts."""

    part: Part
    score: float
    problems: Sequence[Problem]


@dataclass(frozen=True)
class Grade:
    """A pair's score and what is wrong with it. `parts` is empty where the pair was judged whole."""

    score: float
    problems: Sequence[Problem] = ()
    truncated: bool = False
    parts: Sequence[PartGrade] = ()


def grade(model: Model, pairs: Pairs) -> list[Grade]:
    """Pairs with no words, and under the rubric copies, get the lowest score and need no model."""
    card = model.card
    grades = {}
    for index, (source, prediction) in enumerate(pairs.raw):
        if not (has_words(source) and has_words(prediction)):
            grades[index] = Grade(card.low, [Problem(Kind.EMPTY)])
        elif card.rubric and is_copy(source, prediction) and not _sure(pairs.at([index]).checked[0]):
            grades[index] = Grade(rubric.COPY, [Problem(Kind.COPY)])
    if remaining := [index for index in range(len(pairs.raw)) if index not in grades]:
        grades.update(zip(remaining, _by_trees(model, pairs.at(remaining)), strict=True))
    return [grades[index] for index in range(len(pairs.raw))]


def _by_trees(model: Model, pairs: Pairs) -> list[Grade]:
    feature_set = model.card.feature_set
    columns = feature_set.extract(pairs)
    features = feature_set.matrix(columns)
    verdicts = model.predict(features)
    if feature_set.reader is None:
        return [Grade(score, truncated=cut) for score, cut in zip(verdicts, columns[TRUNCATED], strict=True)]

    scores = rubric.with_novelty(pairs.raw, verdicts) if model.card.rubric else verdicts
    judged = zip(pairs.raw, scores.tolist(), features, feature_set.reader.read(pairs), pairs.checked, strict=True)
    return [_explained(model, *each, pairs.lang) for each in judged]


def _explained(
    model: Model, pair: Pair, score: float, row: Array, readings: Sequence[Reading], checked: list[Problem], lang: str
) -> Grade:
    """A pair that the trees gave `score`, with the rules applied and each failing part's problem, the worst first."""
    card = model.card
    if len(readings) == 1:
        scores, suspected = np.array([score]), [checked]
    else:
        suspected = [list(filter(reading.part.holds, checked)) for reading in readings]
        scores = _part_scores(model, score, row, readings, suspected)

    sure = _sure(checked)
    parts = []
    for reading, part_score, in_part in zip(readings, scores.tolist(), suspected, strict=True):
        problems = _sure(in_part)
        if problems and card.rubric:
            part_score = min(part_score, rubric.BROKEN)
        elif not problems and part_score < card.passing:
            problems = [diagnose(reading, in_part, lang)]
        parts.append(PartGrade(reading.part, part_score, problems))

    worst_first = sorted(parts, key=lambda part: part.score)
    problems = list(dict.fromkeys([*sure, *(problem for part in worst_first for problem in part.problems)]))
    if card.rubric and sure:
        score = min(score, rubric.BROKEN)
    elif card.rubric and score > rubric.NOT_REWRITTEN and not rubric.is_rewritten(*pair):
        score = rubric.NOT_REWRITTEN
        problems = problems or [Problem(Kind.NOT_REWRITTEN)]
    return Grade(score, problems, parts=parts if len(parts) > 1 else ())


def _part_scores(
    model: Model, score: float, row: Array, readings: Sequence[Reading], suspected: Sequence[Sequence[Problem]]
) -> Array:
    """What the pair would get if each part were its worst. Some part fails exactly if the pair does."""
    card = model.card
    columns = {name: np.full(len(readings), value) for name, value in zip(card.feature_set.names, row, strict=True)}
    columns.update(zip(Checks.features, np.array(list(map(count_problems, suspected))).T, strict=True))
    columns["faithful"] = np.array([reading.faithful for reading in readings])
    columns["equivalent"] = np.array([reading.equivalent for reading in readings])
    columns["least-meaning"] = np.array([reading.meaning for reading in readings])
    scores = model.predict(card.feature_set.matrix(columns))
    if card.rubric:
        scores = rubric.with_novelty([reading.part.pair for reading in readings], scores)
    if score >= card.passing:
        return np.maximum(scores, card.passing)
    if not card.rubric or scores.min() >= card.passing:
        # Trees that read the pair as a whole do not tell its parts apart, so the reader's worst takes the blame.
        scores = np.maximum(scores, card.passing)
        scores[columns["faithful"].argmin()] = score
    return scores


def _sure(problems: Sequence[Problem]) -> list[Problem]:
    return [problem for problem in problems if problem.sure]
