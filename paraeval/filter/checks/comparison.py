"""Compares the values of two texts, and pairs each one that a rewrite lost with one that it added."""

from __future__ import annotations

import collections
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from paraeval.filter.checks import number_words
from paraeval.filter.checks.cleaning import MOST_CHANGES, WORD
from paraeval.filter.checks.number_words import Weight
from paraeval.filter.checks.numerals import READ_IN_PART, READ_IN_WORDS, pattern
from paraeval.filter.checks.values import (
    CALENDAR,
    CLOCK,
    COUNT,
    DAY,
    DISCOUNT,
    DURATION,
    MONEY,
    PERCENT,
    PERIOD,
    TEMPERATURE,
    Quantity,
    Value,
    read_values,
)
from paraeval.filter.problems import Kind, Problem, Span

_MOST_COMPARISONS = 50_000
_BESIDE = len(" times ")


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
        sure = is_whole and not is_restated and _is_sure(before, after)
        sure = sure and _in_like_places(before, after) and not _is_derived(before, after, old)
        if lang in READ_IN_PART:
            sure = sure and _is_sure_if_read_in_part(before, after, lang)
        elif lang not in READ_IN_WORDS:
            sure = sure and len(lost) == len(added) == 1 and _is_sure_in_any_language(before, after)
        if sure or max(before.weight, after.weight) > Weight.SILENT:
            kind = Kind.UNIT if _only_unit_differs(before, after) else _kind(before)
            problems.append(Problem(kind, before.span, after.span, sure))
    problems += [Problem(_kind(value), in_source=value.span) for value in only_lost]
    problems += [Problem(_kind(value), in_prediction=value.span) for value in only_added]
    return problems


def _priced(values: list[Value], other: Value) -> list[Value]:
    """A bare number that gave way to a like sum of money was one too."""
    if other.dimension not in MONEY:
        return values
    return [
        replace(value, quantities=(Quantity(other.dimension, value.amount),)) if _may_be_sum(value, other) else value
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
    distinct = {other.quantities: other for other in others}
    doubtful = [value for value in values if value.quantities not in distinct]
    doubtful.sort(key=lambda value: value.weight is Weight.SILENT)
    affordable = max(MOST_CHANGES, _MOST_COMPARISONS // (len(distinct) + 1))
    unmatched = (value for value in doubtful[:affordable] if not any(_agree(value, each) for each in distinct.values()))
    return list(itertools.islice(unmatched, MOST_CHANGES))


def _repeated(values: Sequence[Value], others: Sequence[Value]) -> list[Value]:
    """Values that the other text has too, but less often: one of them may be what was changed."""
    room = collections.Counter(other.quantities[0] for other in others)
    repeated = []
    for value in _firm(values):
        if value.quantities[0] in room:
            room[value.quantities[0]] -= 1
            if room[value.quantities[0]] < 0:
                repeated.append(value)
    return repeated[:MOST_CHANGES]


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
    candidates.sort(key=lambda change: (_in_like_places(*change), _likeness(change)), reverse=True)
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
    likeness = bool(_comparable(before, after)) + 2 * (before.dimension == after.dimension)
    likeness += 2 * _only_unit_differs(before, after)
    return likeness + weight if likeness else 0


def _is_period(change: _Change) -> bool:
    """Also "a month", which is a period as often as a duration."""
    return all(value.dimension == PERIOD or value.weight is Weight.SILENT for value in change)


def _firm(values: Sequence[Value]) -> list[Value]:
    return [value for value in values if value.weight is Weight.FIRM]


def _kind(value: Value) -> Kind:
    return Kind.DATE_TIME if value.dimension in CALENDAR else Kind.NUMBER


# Whether two values are the same, however they are written

_EXACT = 1e-13
_CONVERTED = 0.025  # 5 miles is 8 km, a month 30 days and a gigabyte 1,024 MB.


def _agree(one: Value, other: Value) -> bool:
    for bare, full in ((one, other), (other, one)):
        if bare.dimension == COUNT != full.dimension and _any_equal(bare.numbers[:1], full.numbers):
            return True
    if one.dimension == other.dimension in (COUNT, DAY) and len(one.numbers) > 1 and len(other.numbers) > 1:
        return _any_equal([one.amount], [other.amount])  # 1/4 and 3/4 share a part, and no more.
    is_converted = (
        one.dimension not in (COUNT, *CALENDAR) and other.dimension not in CALENDAR and not _same_unit(one, other)
    )
    tolerance = _CONVERTED if is_converted else _EXACT
    return any(math.isclose(*pair, rel_tol=tolerance, abs_tol=1e-15) for pair in _comparable(one, other))


def _comparable(one: Value, other: Value) -> list[tuple[float, float]]:
    """The amounts of the quantities that share a dimension, which is the likeliest one if both have the same."""
    return [
        (mine.amount, theirs.amount)
        for mine in one.quantities
        for theirs in other.quantities
        if mine.dimension == theirs.dimension and (one.dimension != other.dimension or mine.dimension == one.dimension)
    ]


def _same_unit(one: Value, other: Value) -> bool:
    if not one.numbers or not other.numbers:
        return False
    if one.dimension == other.dimension == TEMPERATURE:
        return (one.amount == one.numbers[0]) == (other.amount == other.numbers[0])
    sizes = ((mine * other.numbers[0], theirs * one.numbers[0]) for mine, theirs in _comparable(one, other))
    return any(math.isclose(*pair, rel_tol=1e-9) for pair in sizes)


def _only_unit_differs(one: Value, other: Value) -> bool:
    """Of two values that do not agree."""
    dimensions = {one.dimension, other.dimension}
    if dimensions & {COUNT, *CALENDAR}:
        return False
    if PERIOD in dimensions:
        return bool(_comparable(one, other)) and {*one.numbers, *other.numbers} <= {1}
    is_stated = min(one.weight, other.weight) > Weight.SILENT or len(dimensions) == 1
    return is_stated and _any_equal(one.numbers[:1], other.numbers[:1])


def _any_equal(numbers: Sequence[float], others: Sequence[float]) -> bool:
    return any(math.isclose(number, other, rel_tol=_EXACT) for number in numbers for other in others)


# Whether a changed value is surely a fault, or something that a faithful rewrite could have done

_HEDGE = pattern(
    r"\b(?:about|around|roughly|approx\w*|nearly|almost|some|circa|close to|or so|odd|cerca|quase|casi|unos|unas",
    r"aproximadamente|alrededor|environ|près|presque|etwa|rund|knapp|fast|ungefähr|quasi|около|примерно|почти",
    r"حوالي|نحو|تقريبا|लगभग|करीब)\b|[~≈约近多余약]|左右|大概|ほど|くらい|およそ|정도",
)
_BOUND = pattern(
    r"\b(?:than|over|under|above|below|least|most|up to|before|after|older|younger|more|fewer|less",
    r"mais|menos|más|plus|moins|antes|avant|après|mehr|weniger|über|unter|vor|più|meno|oltre|более|менее|больше",
    r"меньше|старше|младше|اكثر|اقل|अधिक|ज़्यादा|कम)\b|以[上下内]|超过|不到|未满|미만|초과|넘",
)
_INCLUSIVE = pattern(
    r"\b(?:at least|at most|up to|through|from|max\w*|minimum|no \w+ than",
    r"(?:or|and) (?:\w+er|more|less|above|below|up)",
    r"pelo menos|al menos|au moins|m[aáií][xn]imo|partir|até|hasta|jusqu|o[u]? m[aáe]\w+|ou plus",
    r"non (?:\w+ )?(?:più|meno)|या (?:अधिक|ज़्यादा|कम)|не (?:более|менее|больше|меньше)",
    r"mindestens|höchstens|ab|bis|almeno|fino|до|от)\b|\+|以[上下内]|至少|最多|满|이[상하]",
)
_TIMES = pattern(
    r"\b(?:twice|thrice|times|vezes|veces|fois|volte|раза?|дважды|трижды|बार|مرتين|مرات)\b", r"mal\b|[次回번회]"
)
_NEXT_WORD = re.compile(r"[ -]?([\u3040-\u9fff가-힣]|[^\W\d]+)")
_EXCLUSIVE = pattern(
    r"\b(?:before|after|antes|depois|después|avant|après|vor|nach|except|exceto|excepto|sauf|außer)\b|除"
)
_SCALE = pattern(r"\b(?:thousand|[mb]illion\w*|mil\w*|tausend|тыс\w*|млн|миллион\w*)\b|[万亿만억]")
_UNREAD_PART = pattern(r"\b(?:mezz|quart|пол[^у]|четверт|без\b)|نصف|ربع|ثلث|الا\b|साढ़े|सवा|पौन|[半반]|分前|분 전")
_THOUSANDS_OR_DECIMALS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
_ROUNDED = 0.05
_HEDGED = 0.15
_MINUTE = 60
_SMALL = 10  # Among small numbers, one is often the sum of two others by chance.
_NEIGHBOURHOOD = 300  # Characters, or about two sentences.


def _is_sure(before: Value, after: Value) -> bool:
    """Of two values that do not agree, in a language whose words are read."""
    weights = (before.weight, after.weight)
    if _only_unit_differs(before, after):
        return not (_is_a_moment(before) and _is_a_moment(after))
    if before.dimension == after.dimension == COUNT:
        counts_same = _next_word(before) is not None and _next_word(before) == _next_word(after)
        if before.ordinal != after.ordinal or (min(weights) < Weight.FIRM and not counts_same):
            return False
    elif Weight.FIRM not in weights or _is_a_moment(before) or _is_a_moment(after) or not _are_of_a_kind(before, after):
        return False
    if any(value.weight is Weight.SILENT and _is_beside(_TIMES, value) for value in (before, after)):
        return False  # "Twice a day" is "every 12 hours".
    if before.dimension in CALENDAR:
        if before.dimension != CLOCK and _is_beside_one(_EXCLUSIVE, before, after):
            return False  # "Before 1 June" is "by 31 May".
        return Weight.SILENT not in weights and all(one != other for one, other in _comparable(before, after))
    return not (_is_other_side(before, after) or _is_shortened(before, after) or _is_near(before, after))


def _in_like_places(before: Value, after: Value) -> bool:
    """In long texts, a value that one part lost has nothing to do with a value that another part added."""
    if max(len(before.text), len(after.text)) <= _NEIGHBOURHOOD:
        return True
    expected = before.span[0] * len(after.text) / len(before.text)
    is_close = abs(after.span[0] - expected) <= _NEIGHBOURHOOD / 3
    return is_close or len(_words_around(before) & _words_around(after)) >= 2


def _is_derived(before: Value, after: Value, source: Sequence[Value]) -> bool:
    """Whether the new value is a sum or difference with another: what "fell by 40 to 360" fell "from 400"."""
    if before.dimension != after.dimension or before.dimension in CALENDAR or _neighbours(before) == _neighbours(after):
        return False
    gaps = (abs(after.amount - before.amount), after.amount + before.amount)
    others = (other for other in source if 0 < abs(other.span[0] - before.span[0]) < _NEIGHBOURHOOD / 3)
    alike = (other for other in others if other.dimension == before.dimension and other.weight is Weight.FIRM)
    return any(math.isclose(other.amount, gap) for other in alike if max(other.numbers) > _SMALL for gap in gaps)


def _is_sure_if_read_in_part(before: Value, after: Value, lang: str) -> bool:
    """A word beside a value may be a part of it that was not read, such as a half or an inflected ten."""
    if _has_unread_part(before, lang) or _has_unread_part(after, lang):
        return False
    if _only_unit_differs(before, after) or before.dimension in CALENDAR:
        return True
    if before.dimension == COUNT:
        is_like_size = len(f"{before.amount:f}") == len(f"{after.amount:f}")
        neighbours = zip(_neighbours(before), _neighbours(after), strict=True)
        return is_like_size or any(one[:3] == other[:3] for one, other in neighbours)
    if not _same_unit(before, after):
        return False
    # An hour may differ by an unread "in the evening", and minutes by an unread hour or two before them.
    is_explained = before.dimension == DURATION and abs(before.numbers[0] - after.numbers[0]) in (12, 60, 120)
    return not is_explained


def _has_unread_part(value: Value, lang: str) -> bool:
    start, end = value.span
    if _UNREAD_PART.search(f"{value.text[max(0, start - 12) : start]} {value.text[end : end + 12]}"):
        return True
    return any(number_words.looks_like_number(word.removeprefix("و"), lang) for word in _neighbours(value))


def _neighbours(value: Value) -> tuple[str, str]:
    """The words before and after it."""
    start, end = value.span
    before, after = WORD.findall(value.text, max(0, start - 24), start), WORD.findall(value.text, end, end + 24)
    return before[-1] if before else "", after[0] if after else ""


def _words_around(value: Value) -> set[str]:
    start, end = value.span
    words = WORD.findall(value.text, max(0, start - 50), end + 50)
    return {word[:5] for word in words if len(word) > 3 or not word.isascii()}


def _is_shortened(before: Value, after: Value) -> bool:
    """As '92 is 1992, and as the 3 in "to 4 million, from 3" is 3 million."""
    smaller, larger = sorted((before, after), key=lambda value: value.amount)
    if re.fullmatch(r"\d\d", smaller.written) and re.fullmatch(r"(?:19|20)\d\d", larger.written):
        return True
    is_bare = any(0 < number < 1000 for number in smaller.numbers[:1]) and larger.amount >= 1000 * smaller.amount
    return _differs_in_marks(before, after) or (is_bare and _is_beside(_SCALE, smaller))


def _is_sure_in_any_language(before: Value, after: Value) -> bool:
    """Unread words may hold a scale, a half or "in the afternoon", so the word after each value must be the same."""
    if _only_unit_differs(before, after):
        return DURATION not in (before.dimension, after.dimension)
    difference = abs(before.numbers[0] - after.numbers[0]) if before.numbers and after.numbers else 0
    return difference >= 1 and difference != 12 and _next_word(before) == _next_word(after)


def _is_a_moment(value: Value) -> bool:
    """As in "wait a second" and "just a minute"."""
    return value.dimension == DURATION and value.weight is Weight.SILENT and value.amount <= _MINUTE


def _are_of_a_kind(before: Value, after: Value) -> bool:
    dimensions = {before.dimension, after.dimension}
    if dimensions == {COUNT, PERCENT}:
        return all(0 < value.amount < 1 for value in (before, after) if value.dimension == COUNT)
    return len(dimensions) == 1 or dimensions.isdisjoint({COUNT, PERIOD, *CALENDAR})


def _is_other_side(before: Value, after: Value) -> bool:
    """Words can turn -5% into a fall of 5%, 70% into the other 30%, and "twice" into "half"."""
    if before.amount == -after.amount:
        return before.dimension != TEMPERATURE
    if before.dimension == after.dimension == PERCENT:
        are_discounts = DISCOUNT in before.written and DISCOUNT in after.written
        return before.amount + after.amount == 100 and not are_discounts
    shares = [value.amount / 100 if value.dimension == PERCENT else value.amount for value in (before, after)]
    if before.dimension != after.dimension and math.isclose(sum(shares), 1):
        return True
    in_words = not before.digits and not after.digits
    return in_words and before.dimension == after.dimension == COUNT and (before.amount < 1) != (after.amount < 1)


def _differs_in_marks(before: Value, after: Value) -> bool:
    """1.234 can be read two ways, and a transcript has no marks at all."""
    smaller, larger = sorted((before, after), key=lambda value: value.amount)
    if _THOUSANDS_OR_DECIMALS.search(smaller.written) and math.isclose(1000 * smaller.amount, larger.amount):
        return smaller.numbers[0] < 1000
    if not before.digits or before.digits != after.digits:
        return False
    return not all(re.search(r"[.,!?。，]", value.text) for value in (before, after))


def _is_near(before: Value, after: Value) -> bool:
    """Whether one may be a rounding of the other, or the same bound: "under 18" is "up to 17"."""
    one, other = min(_comparable(before, after), key=lambda pair: abs(pair[0] - pair[1]))
    difference = abs(one - other) / (max(abs(one), abs(other)) or 1)
    if not _same_unit(before, after):
        return difference <= _HEDGED
    first, second = before.numbers[0], after.numbers[0]
    if abs(first - second) == 1 and _is_beside_one(_INCLUSIVE, before, after):
        return _is_beside(_BOUND, before) or _is_beside(_BOUND, after)
    if _is_beside(_HEDGE, before) or _is_beside(_HEDGE, after) or _is_beside_one(_BOUND, before, after):
        return difference <= _HEDGED and abs(first - second) < max(_step(first), _step(second)) * (1 - 1e-9)
    are_years = all(re.fullmatch(r"\d{4}", value.written) for value in (before, after))
    return not are_years and difference <= _ROUNDED and abs(first - second) <= max(_step(first), _step(second)) / 2


def _step(number: float) -> float:
    """What a number may have been rounded to: 100 for 1,200."""
    mantissa, _, exponent = f"{number:.11e}".partition("e")
    return 10.0 ** (int(exponent) - len(mantissa.rstrip("0").partition(".")[2]))


def _is_beside(words: re.Pattern[str], value: Value) -> bool:
    start, end = value.span
    return bool(words.search(value.text, max(0, start - 18), end + 16))


def _is_beside_one(words: re.Pattern[str], before: Value, after: Value) -> bool:
    return _is_beside(words, before) != _is_beside(words, after)


def _next_word(value: Value) -> str | None:
    match = _NEXT_WORD.match(value.text, value.span[1])
    return match[1].removesuffix("s") if match else None


# The values that a rewrite gives in another unit or notation, such as 15:00 for 3 pm

_REACH = 10  # Values on either side of the like place in the source, which keeps the time linear.


def find_conversions(
    source: str, prediction: str, lang: str, old_formulas: frozenset[int], new_formulas: frozenset[int]
) -> dict[Span, Span]:
    """By place in the prediction, the place of the one value of the source that it converts."""
    old = _stated(read_values(source, lang, old_formulas))
    new = _stated(read_values(prediction, lang, new_formulas))
    converted = {}
    for index, value in enumerate(new):
        middle = index * len(old) // len(new)
        near = old[max(0, middle - _REACH) : middle + _REACH]
        same = {other.written: other for other in near if other.dimension == value.dimension and _agree(value, other)}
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
