"""What raters are asked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

SchemeName = Literal["rubric", "categories"]


@dataclass(frozen=True)
class RatingChoice:
    """`key` picks it on the page, and `value` is what it counts for in the ratings table."""

    name: str
    key: str
    value: int
    meaning: str


class Criterion(NamedTuple):
    """A further question, which raters may answer with one of `MARKS`."""

    name: str
    meaning: str


@dataclass(frozen=True)
class Scheme:
    """`against` is the text that a prediction is compared with. The choices of an `ordinal` scheme are grades."""

    name: SchemeName
    against: Literal["source", "reference"]
    question: str
    choices: tuple[RatingChoice, ...]
    ordinal: bool
    criteria: tuple[Criterion, ...] = ()


MARKS = ("no", "partly", "yes")

RUBRIC = Scheme(
    "rubric",
    "source",
    "How good a paraphrase of the source is this?",
    (
        RatingChoice("0", "0", 0, "A copy: no difference from the source"),
        RatingChoice("1", "1", 1, "Unrelated to the source"),
        RatingChoice("2", "2", 2, "Partly related, or not fluent"),
        RatingChoice("3", "3", 3, "Same meaning and fluent; a word or two changed"),
        RatingChoice("4", "4", 4, "Same meaning and fluent; wording and some structure changed"),
        RatingChoice("5", "5", 5, "Same meaning and fluent; said in a new way"),
    ),
    ordinal=True,
    criteria=(
        Criterion("relevance", "It means what the source means"),
        Criterion("fluency", "It reads well"),
        Criterion("difference", "It is put differently"),
    ),
)

CATEGORIES = Scheme(
    "categories",
    "reference",
    "How does this output stand to the reference?",
    (
        RatingChoice("equivalent", "1", 1, "Valid: the reference, but for details such as determiners"),
        RatingChoice("semantic", "2", 1, "Valid: the same meaning in other words"),
        RatingChoice("syntactic", "3", 1, "Valid: the same meaning in another structure"),
        RatingChoice("missing", "4", 0, "Invalid: near the reference, with some words left out"),
        RatingChoice("partial hallucination", "5", 0, "Invalid: part of the reference, and part made up"),
        RatingChoice("total hallucination", "6", 0, "Invalid: nothing to do with the reference"),
    ),
    ordinal=False,
)

SCHEMES: dict[str, Scheme] = {scheme.name: scheme for scheme in (RUBRIC, CATEGORIES)}
