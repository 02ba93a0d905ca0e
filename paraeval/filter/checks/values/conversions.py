"""The values that a rewrite gives in another unit or notation, such as 15:00 for 3 pm."""

from __future__ import annotations

import collections
from collections.abc import Sequence

from paraeval.filter.checks.values.equality import agree
from paraeval.filter.checks.values.reading import read_values
from paraeval.filter.checks.values.records import PERIOD, Value, Weight
from paraeval.filter.problems import Span

_REACH = 10  # Values on either side of the like place in the source, which keeps the time linear.


def find(
    source: str, prediction: str, lang: str, old_formulas: frozenset[int], new_formulas: frozenset[int]
) -> dict[Span, Span]:
    """By place in the prediction, the place of the one value of the source that it converts."""
    old = _stated(read_values(source, lang, old_formulas))
    new = _stated(read_values(prediction, lang, new_formulas))
    converted = {}
    for index, value in enumerate(new):
        middle = index * len(old) // len(new)
        near = old[max(0, middle - _REACH) : middle + _REACH]
        same = {other.written: other for other in near if other.dimension == value.dimension and agree(value, other)}
        if len(same) == 1 and _is_spelled_otherwise(original := same.popitem()[1], value):
            converted[value.span] = original.span
    return converted


def _stated(values: Sequence[Value]) -> list[Value]:
    """Periods and ordinals are left out, since their words take another place in a sentence than a number's do.

    So are the day, month and year of a date, which share their words.
    """
    spans = collections.Counter(value.span for value in values)
    firm = [value for value in values if value.weight is Weight.FIRM and spans[value.span] == 1]
    return [value for value in firm if value.dimension != PERIOD and not value.ordinal]


def _is_spelled_otherwise(one: Value, other: Value) -> bool:
    """A model knows that "two" is 2, but not that "two oh five" is 205, or what 6' 2" is."""
    if not (one.digits or other.digits):
        return False
    if one.numbers[:1] != other.numbers[:1] or _has_primes(one) != _has_primes(other):
        return True
    return one.digits != other.digits and one.numbers[0] > 100


def _has_primes(value: Value) -> bool:
    return "′" in value.written or "″" in value.written
