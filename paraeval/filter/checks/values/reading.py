"""All the values of one text."""

from __future__ import annotations

import functools
from dataclasses import replace

from paraeval.filter.checks.values import amounts, clock, composites, dates, numerals
from paraeval.filter.checks.values.records import Value, Weight
from paraeval.filter.checks.values.scan import Scan


def read_values(text: str, lang: str, in_formulas: frozenset[int]) -> list[Value]:
    """In the order of the text. A value that starts at one of the places `in_formulas` is never missed."""
    values = _read(text, lang)
    return [replace(value, weight=Weight.SILENT) if value.span[0] in in_formulas else value for value in values]


@functools.lru_cache(maxsize=64)
def _read(text: str, lang: str) -> tuple[Value, ...]:
    """Each reader takes its words, so that the later ones do not read them again."""
    scan = Scan(text, lang)
    values = [*dates.take_dates_in_digits(scan), *dates.take_weekdays(scan), *clock.take_noon_and_midnight(scan)]
    numerals.mark_numerals(scan)
    values += dates.take_named_dates(scan)
    values += clock.take_times(scan)
    composites.join_composites(scan)
    values += amounts.read_amounts(scan)
    values += amounts.read_periods(scan)
    return tuple(sorted(values, key=lambda value: value.span))
