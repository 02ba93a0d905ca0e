"""Pairs each value that a rewrite lost with one that it added."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from paraeval.filter.checks.values.certainty import (
    in_like_places,
    is_derived,
    is_sure,
    is_sure_if_read_in_part,
    is_sure_in_any_language,
)
from paraeval.filter.checks.values.equality import agree, comparable, only_unit_differs
from paraeval.filter.checks.values.numerals import READ_IN_PART, READ_IN_WORDS
from paraeval.filter.checks.values.reading import read_values
from paraeval.filter.checks.values.records import CALENDAR, COUNT, PERIOD, Reading, Value, Weight
from paraeval.filter.checks.values.units import MONEY
from paraeval.filter.problems import Kind, Problem

_MOST_COMPARISONS = 50_000
_BESIDE = len(" times ")
_MOST_CHANGES = 20  # Keeps the time linear, and is more than anyone reads.


class _Change(NamedTuple):
    before: Value
    after: Value


def check(
    source: str, prediction: str, lang: str, old_formulas: frozenset[int], new_formulas: frozenset[int]
) -> list[Problem]:
    old = read_values(source, lang, old_formulas)
    new = read_values(prediction, lang, new_formulas)
    lost = [value for value in _unmatched(old, new) if value.span[0] not in old_formulas]
    added = [value for value in _unmatched(new, old) if value.span[0] not in new_formulas]
    if not (lost or added) or _is_regrouped(lost, added):
        return []
    if len(_firm(lost)) == len(_firm(added)) == 1:
        lost, added = _priced(lost, _firm(added)[0]), _priced(added, _firm(lost)[0])
    changes = _pair_up(lost, added, _repeated(old, new), _repeated(new, old))
    # A rate may be restated, as when $12 a year becomes $1 a month.
    is_restated = len({_is_period(change) for change in changes}) > 1
    paired = {value for change in changes for value in change}
    only_lost = [value for value in _firm(lost) if value not in paired]
    only_added = [value for value in _firm(added) if value not in paired]
    problems = []
    for before, after in changes:
        is_whole = not _adjoins(before, only_lost) and not _adjoins(after, only_added)
        sure = is_whole and not is_restated and is_sure(before, after)
        sure = sure and in_like_places(before, after) and not is_derived(before, after, old)
        if lang in READ_IN_PART:
            sure = sure and is_sure_if_read_in_part(before, after, lang)
        elif lang not in READ_IN_WORDS:
            sure = sure and len(lost) == len(added) == 1 and is_sure_in_any_language(before, after)
        if sure or max(before.weight, after.weight) > Weight.SILENT:
            kind = Kind.UNIT if only_unit_differs(before, after) else _kind(before)
            problems.append(Problem(kind, before.span, after.span, sure))
    problems += [Problem(_kind(value), in_source=value.span) for value in only_lost]
    problems += [Problem(_kind(value), in_prediction=value.span) for value in only_added]
    return problems


def _priced(values: list[Value], other: Value) -> list[Value]:
    """A bare number that gave way to a like sum of money was one too."""
    if other.dimension not in MONEY:
        return values
    return [
        replace(value, readings=(Reading(other.dimension, value.amount),)) if _may_be_sum(value, other) else value
        for value in values
    ]


def _may_be_sum(value: Value, other: Value) -> bool:
    is_year = value.written.isdecimal() and 1900 <= value.amount <= 2100
    is_count = value.dimension == COUNT and value.weight is Weight.FIRM and not value.ordinal and not is_year
    return is_count and value.amount >= 100 and other.amount / 20 < value.amount < other.amount * 20


def _adjoins(value: Value, unexplained: list[Value]) -> bool:
    """A number right beside a value may make one fact with it: "twice a day" is "every 12 hours"."""
    start, end = value.span
    counts = (other for other in unexplained if other.dimension == COUNT)
    return any(0 <= start - other.span[1] <= _BESIDE or 0 <= other.span[0] - end <= _BESIDE for other in counts)


def _unmatched(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    """The first few values that nothing in the other text accounts for."""
    distinct = {other.readings: other for other in others}
    doubtful = [value for value in values if value.readings not in distinct]
    doubtful.sort(key=lambda value: value.weight is Weight.SILENT)
    affordable = max(_MOST_CHANGES, _MOST_COMPARISONS // (len(distinct) + 1))
    unmatched = (value for value in doubtful[:affordable] if not _is_among(value, distinct.values()))
    return list(itertools.islice(unmatched, _MOST_CHANGES))


def _is_among(value: Value, others: Iterable[Value]) -> bool:
    return any(agree(value, other) for other in others)


def _repeated(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    """Values that the other text has too, but less often: one of them may be what was changed."""
    room = collections.Counter(other.readings[0] for other in others)
    repeated = []
    for value in _firm(values):
        if value.readings[0] in room:
            room[value.readings[0]] -= 1
            if room[value.readings[0]] < 0:
                repeated.append(value)
    return repeated[:_MOST_CHANGES]


def _is_regrouped(lost: list[Value], added: list[Value]) -> bool:
    """Whether the same digits are only grouped otherwise, as in a phone number or a text stripped of its marks."""
    before = [_digits_said(value) for value in lost if value.weight > Weight.SILENT]
    after = [_digits_said(value) for value in added if value.weight > Weight.SILENT]
    return len(before) != len(after) and "".join(before).lstrip("0") == "".join(after).lstrip("0") != ""


def _digits_said(value: Value) -> str:
    return value.digits or "".join(f"{number:.0f}" for number in value.numbers[:1])


def _pair_up(
    lost: list[Value], added: list[Value], old_repeats: list[Value], new_repeats: list[Value]
) -> list[_Change]:
    """Takes the most alike pairs first, and among equals keeps the order of the texts."""
    candidates = [_Change(before, after) for before in lost for after in added]
    candidates.sort(key=lambda change: (in_like_places(*change), _likeness(change)), reverse=True)
    with_repeats = [_Change(before, after) for before in _firm(lost) for after in new_repeats]
    with_repeats += [_Change(before, after) for before in old_repeats for after in _firm(added)]
    candidates += [change for change in with_repeats if change.before.dimension == change.after.dimension]
    changes = []
    paired: set[Value] = set()
    for change in candidates:
        if paired.isdisjoint(change) and _likeness(change):
            changes.append(change)
            paired.update(change)
    return changes


def _likeness(change: _Change) -> int:
    """0 for values that have nothing to do with each other."""
    before, after = change
    weight = min(before.weight, after.weight)
    if COUNT in (before.dimension, after.dimension) and weight is Weight.SILENT:
        return 0
    likeness = bool(comparable(before, after)) + 2 * (before.dimension == after.dimension)
    likeness += 2 * only_unit_differs(before, after)
    return likeness + weight if likeness else 0


def _is_period(change: _Change) -> bool:
    """Also "a month", which is a period as often as a duration."""
    return all(value.dimension == PERIOD or value.weight is Weight.SILENT for value in change)


def _firm(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value.weight is Weight.FIRM]


def _kind(value: Value) -> Kind:
    return Kind.DATE_TIME if value.dimension in CALENDAR else Kind.NUMBER
