"""Whether a changed value is surely a fault, or something that a faithful rewrite could have done."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from paraeval.filter.checks.cleaning import WORD
from paraeval.filter.checks.values import number_words
from paraeval.filter.checks.values.equality import comparable, only_unit_differs, same_unit
from paraeval.filter.checks.values.records import CALENDAR, CLOCK, COUNT, DURATION, PERIOD, TEMPERATURE, Value, Weight
from paraeval.filter.checks.values.scan import pattern
from paraeval.filter.checks.values.units import DISCOUNT, PERCENT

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


def is_sure(before: Value, after: Value) -> bool:
    """Of two values that do not agree, in a language whose words are read."""
    weights = (before.weight, after.weight)
    if only_unit_differs(before, after):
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
        if before.dimension != CLOCK and _is_beside(_EXCLUSIVE, before) != _is_beside(_EXCLUSIVE, after):
            return False  # "Before 1 June" is "by 31 May".
        return Weight.SILENT not in weights and all(one != other for one, other in comparable(before, after))
    return not (_is_other_side(before, after) or _is_shortened(before, after) or _is_near(before, after))


def in_like_places(before: Value, after: Value) -> bool:
    """In long texts, a value that one part lost has nothing to do with a value that another part added."""
    if max(len(before.text), len(after.text)) <= _NEIGHBOURHOOD:
        return True
    expected = before.span[0] * len(after.text) / len(before.text)
    is_close = abs(after.span[0] - expected) <= _NEIGHBOURHOOD / 3
    return is_close or len(_words_around(before) & _words_around(after)) >= 2


def is_derived(before: Value, after: Value, source: Sequence[Value]) -> bool:
    """Whether the new value is a sum or difference with another: what "fell by 40 to 360" fell "from 400"."""
    if before.dimension != after.dimension or before.dimension in CALENDAR or _neighbours(before) == _neighbours(after):
        return False
    gaps = (abs(after.amount - before.amount), after.amount + before.amount)
    others = (other for other in source if 0 < abs(other.span[0] - before.span[0]) < _NEIGHBOURHOOD / 3)
    alike = (other for other in others if other.dimension == before.dimension and other.weight is Weight.FIRM)
    return any(math.isclose(other.amount, gap) for other in alike if max(other.numbers) > _SMALL for gap in gaps)


def is_sure_if_read_in_part(before: Value, after: Value, lang: str) -> bool:
    """A word beside a value may be a part of it that was not read, such as a half or an inflected ten."""
    if _has_unread_part(before, lang) or _has_unread_part(after, lang):
        return False
    if only_unit_differs(before, after) or before.dimension in CALENDAR:
        return True
    if before.dimension == COUNT:
        is_like_size = len(f"{before.amount:f}") == len(f"{after.amount:f}")
        neighbours = zip(_neighbours(before), _neighbours(after), strict=True)
        return is_like_size or any(one[:3] == other[:3] for one, other in neighbours)
    if not same_unit(before, after):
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


def is_sure_in_any_language(before: Value, after: Value) -> bool:
    """Unread words may hold a scale, a half or "in the afternoon", so the word after each value must be the same."""
    if only_unit_differs(before, after):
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
    one, other = min(comparable(before, after), key=lambda pair: abs(pair[0] - pair[1]))
    difference = abs(one - other) / (max(abs(one), abs(other)) or 1)
    if not same_unit(before, after):
        return difference <= _HEDGED
    first, second = before.numbers[0], after.numbers[0]
    if abs(first - second) == 1 and _is_beside(_INCLUSIVE, before) != _is_beside(_INCLUSIVE, after):
        return _is_beside(_BOUND, before) or _is_beside(_BOUND, after)
    if (
        _is_beside(_HEDGE, before)
        or _is_beside(_HEDGE, after)
        or _is_beside(_BOUND, before) != _is_beside(_BOUND, after)
    ):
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


def _next_word(value: Value) -> str | None:
    match = _NEXT_WORD.match(value.text, value.span[1])
    return match[1].removesuffix("s") if match else None
