"""What can be wrong with a rewrite, and how a user is told."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass


class Kind(enum.StrEnum):
    """Cached statistics hold places in this list, so add to its end only."""

    EMPTY = "empty"
    COPY = "copy"
    NUMBER = "number"
    UNIT = "unit"
    DATE_TIME = "date-time"
    VERBATIM = "verbatim"
    LANGUAGE = "language"
    CUT_OFF = "cut-off"
    WRAPPER = "wrapper"
    LIST = "list"
    REFUSAL = "refusal"
    LOST = "lost"
    ADDED = "added"
    NAME = "name"
    ROLES = "roles"
    NEGATION = "negation"
    MODAL = "modal"
    QUANTIFIER = "quantifier"
    WORD = "word"
    ANSWER = "answer"
    GARBLED = "garbled"
    UNRELATED = "unrelated"
    UNCLEAR = "unclear"
    NOT_REWRITTEN = "not-rewritten"


_IN_WORDS = {
    Kind.EMPTY: "no words",
    Kind.COPY: "a copy of the source",
    Kind.NUMBER: "a number changed",
    Kind.UNIT: "a unit changed",
    Kind.DATE_TIME: "a date or time changed",
    Kind.VERBATIM: "an address, code, formula, quotation or placeholder changed",
    Kind.LANGUAGE: "not in the source's language",
    Kind.CUT_OFF: "stops before its end",
    Kind.WRAPPER: "has a chat model's remarks around it",
    Kind.LIST: "several alternatives in one text",
    Kind.REFUSAL: "a refusal to rewrite",
    Kind.LOST: "leaves out part of the source",
    Kind.ADDED: "says what the source does not",
    Kind.NAME: "a name changed",
    Kind.ROLES: "roles or order changed",
    Kind.NEGATION: "negation changed",
    Kind.MODAL: "obligation or certainty changed",
    Kind.QUANTIFIER: "how many or how often changed",
    Kind.WORD: "a word has another meaning",
    Kind.ANSWER: "replies to the source instead of rewriting it",
    Kind.GARBLED: "less fluent than the source",
    Kind.UNRELATED: "shares little with the source",
    Kind.UNCLEAR: "the meaning differs",
    Kind.NOT_REWRITTEN: "only adds, drops, moves or respells words",
}
OF_VALUES = (Kind.NUMBER, Kind.UNIT, Kind.DATE_TIME, Kind.VERBATIM)
CHANGES = (*OF_VALUES, Kind.NAME, Kind.NEGATION, Kind.MODAL, Kind.QUANTIFIER, Kind.WORD)
"""The kinds in which some words of the source became others."""

_MOST = 3
_NUMBERS_FOR_ONE = 5
WIDTH = _MOST * _NUMBERS_FOR_ONE + 1
"""How many statistics hold a pair's problems: for each one, its kind and the ends of its two spans. The last
counts those that are left out."""
_LONGEST_QUOTE = 100

Span = tuple[int, int]
"""Where some words start and end in a text, as a slice of its characters."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One fault, with the words at fault in either text or both. A `sure` one holds the grade under 3."""

    kind: Kind
    in_source: Span | None = None
    in_prediction: Span | None = None
    sure: bool = False

    @property
    def reason(self) -> str:
        return _IN_WORDS[self.kind]

    @property
    def is_change(self) -> bool:
        """Whether it has words in both texts."""
        return bool(self.in_source and self.in_prediction)

    def describe(self, source: str, prediction: str) -> str:
        """Such as `unit: "500 mg" became "500 g"`."""
        before, after = _quote(source, self.in_source), _quote(prediction, self.in_prediction)
        has_two_sides = self.kind in (*CHANGES, Kind.UNCLEAR)
        if self.kind is Kind.UNCLEAR and not (before or after):
            detail = "the meaning may differ, but the Filter cannot tell how"
        elif self.kind is Kind.CUT_OFF and after:
            detail = f"stops at {after}"
        elif has_two_sides and before and after:
            detail = f"{before} became {after}"
        elif self.kind in OF_VALUES and (before or after):
            detail = f"{before} is lost" if before else f"{after} is added"
        else:
            detail = after or before or self.reason
        return f"{self.kind}: {detail}"


def _quote(text: str, span: Span | None) -> str:
    if span is None:
        return ""
    words = " ".join(text[slice(*span)].split())
    if len(words) > _LONGEST_QUOTE:
        words = f"{words[: _LONGEST_QUOTE // 2]}...{words[-_LONGEST_QUOTE // 2 :]}"
    return f'"{words}"'


def to_numbers(problems: Sequence[Problem]) -> list[int]:
    """The first few problems as statistics, which are cached with the score. 0 stands for nothing."""
    numbers: list[int] = []
    for problem in problems[:_MOST]:
        numbers.append(list(Kind).index(problem.kind) + 1)
        numbers += [*(problem.in_source or (0, 0)), *(problem.in_prediction or (0, 0))]
    return [*numbers, *[0] * (WIDTH - 1 - len(numbers)), len(problems[_MOST:])]


def describe(problems: Sequence[Problem], source: str, prediction: str, left_out: int = 0) -> str:
    """The first few problems in words, and how many more there are."""
    described = list(dict.fromkeys(problem.describe(source, prediction) for problem in problems[:_MOST]))
    if more := left_out + len(problems[_MOST:]):
        described.append(f"and {more} more")
    return "; ".join(described)


def left_out(numbers: Sequence[float]) -> int:
    return int(numbers[-1])


def from_numbers(numbers: Sequence[float]) -> list[Problem]:
    problems = []
    for first in range(0, WIDTH - 1, _NUMBERS_FOR_ONE):
        kind, source_start, source_end, start, end = map(int, numbers[first : first + _NUMBERS_FOR_ONE])
        if kind:
            in_source = (source_start, source_end) if source_end else None
            problems.append(Problem(list(Kind)[kind - 1], in_source, (start, end) if end else None))
    return problems
