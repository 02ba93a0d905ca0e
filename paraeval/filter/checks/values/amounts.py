"""Numbers with their units and signs, and periods such as "per day"."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from paraeval.filter.checks.values.clock import clock_readings
from paraeval.filter.checks.values.composites import AND_A_HALF
from paraeval.filter.checks.values.records import COUNT, DURATION, PERIOD, TEMPERATURE, Numeral, Reading, Value, Weight
from paraeval.filter.checks.values.records import DAY as DAY_OF_MONTH
from paraeval.filter.checks.values.records import MONTH as MONTH_OF_YEAR
from paraeval.filter.checks.values.scan import Scan, pattern
from paraeval.filter.checks.values.units import DAY, DISCOUNT, HOUR, MONEY, PERCENT, YEAR, Unit, units_at

_GAP = re.compile(r"(?:[ -]|(?<=un)')?(?:us |full |whole |more )?多?(?:个(?!月)多?)?")
_GAP_AFTER_PART = re.compile(r"[ -](?:(?:of )?an? |de |d')")
_HALF_MORE = pattern(AND_A_HALF)
_SIGN_BEFORE = re.compile(r"(?:[$€£¥₹₩]|(?<![a-z])(?:us\$|r\$|usd|eur|gbp|brl|chf|cny|rmb|inr|rs)|[百千万]分之) ?$")
_MINUS = re.compile(r"(?<![^\s(=:到至为是])(?<!\d )-$")
_BELOW_ZERO_BEFORE = re.compile(r"(?:minus |negative |零下|(?<!pelo )(?<!al )(?<!lo )menos |(?<!au )moins )$")
_BELOW_ZERO_AFTER = re.compile(r" (?:below(?: zero| freezing|(?! \w))|negativos?|abaixo de zero|bajo cero|unter null)")
_RANGE = re.compile(r" ?(?:[-–—~〜x×到至或和]|to|and|or|by|[aàeyo]|ou|et|bis|und|oder|до|или|الى|से|から) ?")
_SUM = re.compile(r",? ?(?:and |e |y |et |und |con |и |و|零)?")

_ARTICLE = re.compile(r"\b(?:an?|another) |\b(?=(?:hora|ano|año|mês|mes|[kq]u?ilo|litro|metro) [ey] me)")
_PER = pattern(
    r"\b(?:per|each|every|por|cada|ogni|ao|al|par|chaque|pro|jede[nrs]?|am|im|tod[oa]s? (?:l?[oa]s )?)\b ?",
    r"/ ?|每个?(?!月)|每",
)
_ADVERBS = {
    pattern(r"hourly|stündlich\w*"): HOUR,
    pattern(r"daily|nightly|di[aá]ri[ao](?:s|mente)?|quotidien\w*|täglich\w*|每日|天天"): DAY,
    pattern(r"weekly|semana(?:l|lmente|is|les)|hebdomadaires?|wöchentlich\w*"): 7 * DAY,
    pattern(r"fortnightly|biweekly|quin[zc]enal\w*"): 14 * DAY,
    pattern(r"monthly|mensu?a(?:l|lmente|is|les)|mensuel\w*|monatlich\w*|每月"): YEAR / 12,
    pattern(r"quarterly|trimestr(?:a|iel)\w+|vierteljährlich\w*"): YEAR / 4,
    pattern(r"yearly|ann?u[ae](?:l\w*|is)|per annum|jährlich\w*"): YEAR,
}
_ADVERB = pattern(rf"\b(?:{'|'.join(adverb.pattern for adverb in _ADVERBS)})\b")


@dataclass(frozen=True, slots=True)
class _Amount:
    numeral: Numeral
    units: tuple[Unit, ...]
    start: int
    end: int


def read_amounts(scan: Scan) -> list[Value]:
    """Every numeral that is left, and every "an hour" or "a kilo"."""
    numerals = sorted([*scan.numerals(), *_articles(scan)], key=lambda numeral: numeral.start)
    amounts: list[_Amount] = []
    for numeral in numerals:
        if not amounts or numeral.start >= amounts[-1].end:
            amounts.append(_with_unit(scan, numeral))
    amounts = _summed(scan, amounts)
    for index in reversed(range(len(amounts) - 1)):
        amounts[index : index + 2] = _as_range(scan, amounts[index], amounts[index + 1])
    return [_value(scan, amount) for amount in amounts]


def read_periods(scan: Scan) -> Iterator[Value]:
    for match in scan.find(_PER):
        units, end = units_at(scan, match.end())
        if units and units[0].dimension == DURATION:
            yield _period(scan, match.start(), end, units[0].size)
    for match in scan.find(_ADVERB):
        size = next(size for adverb, size in _ADVERBS.items() if adverb.fullmatch(match[0]))
        yield _period(scan, *match.span(), size)


def _period(scan: Scan, start: int, end: int, seconds: float) -> Value:
    return Value(scan.text, (start, end), (Reading(PERIOD, seconds), Reading(DURATION, seconds)), (), Weight.SILENT)


def _articles(scan: Scan) -> Iterator[Numeral]:
    for match in _ARTICLE.finditer(scan.text):
        units, end = units_at(scan, match.end())
        if units and end - match.end() > 2 and (scan.lang == "en") == bool(match[0]):
            yield Numeral(match.start(), match.start() + len(match[0].rstrip()), 1, Weight.SILENT)


def _with_unit(scan: Scan, numeral: Numeral) -> _Amount:
    if sign := _SIGN_BEFORE.search(scan.text, max(0, numeral.start - 4), numeral.start):
        start = numeral.start - len(sign[0])
        units, _ = units_at(Scan(sign[0], scan.lang), 0)
        is_suffix_of_previous = scan.before(start, 2).strip()[-1:].isdigit() and sign[0].endswith(" ")
        if not is_suffix_of_previous:
            return _Amount(replace(numeral, weight=Weight.FIRM), units, start, numeral.end)
    bare = _Amount(numeral, (), numeral.start, numeral.end)
    takes_of = numeral.number < 1 or numeral.number >= 1e6
    gap = (takes_of and _GAP_AFTER_PART.match(scan.text, numeral.end)) or _GAP.match(scan.text, numeral.end)
    if numeral.ordinal or not gap:
        return bare
    units, end = units_at(scan, gap.end())
    name = scan.text[gap.end() : end]
    is_year = numeral.is_whole(1000, 2200) and name in ("年", "년", "s", "г", "год", "года")
    if name == DISCOUNT and numeral.number > 10:
        numeral = replace(numeral, number=numeral.number / 10)
    if not units or is_year or (numeral.weight is Weight.SILENT and numeral.number not in (0.25, 0.5, 1)):
        return bare
    if half := _HALF_MORE.match(scan.text, end):
        return _Amount(
            replace(numeral, number=numeral.number + 0.5, weight=Weight.FIRM), units, numeral.start, half.end()
        )
    if numeral.weight is Weight.WEAK or numeral.number < 1:
        numeral = replace(numeral, weight=Weight.FIRM)
    return _Amount(numeral, units, numeral.start, end)


def _summed(scan: Scan, amounts: list[_Amount]) -> list[_Amount]:
    """Joins "2 h 45 min" and "three euros fifty"."""
    summed = amounts[:1]
    for amount in amounts[1:]:
        last = summed[-1]
        part = _part_of(last, amount, scan.text[last.end : amount.start]) if last.units else None
        if part is None:
            summed.append(amount)
        else:
            also = (*last.numeral.also[:4], last.numeral.number, amount.numeral.number)
            numeral = replace(last.numeral, number=last.numeral.number + part, also=also, weight=Weight.FIRM)
            summed[-1] = _Amount(numeral, last.units, last.start, amount.end)
    return summed


def _part_of(first: _Amount, second: _Amount, between: str) -> float | None:
    """The second amount in the first one's unit, if it continues the first."""
    if not _SUM.fullmatch(between) or (between and first.numeral.weight is second.numeral.weight is Weight.SILENT):
        return None
    number = second.numeral.number
    for unit, smaller in itertools.product(first.units, second.units):
        if unit.dimension == smaller.dimension and 0 < number * smaller.size < unit.size > smaller.size:
            return number * smaller.size / unit.size
    unit = first.units[-1]
    if second.units or between not in ("", " ", " con "):
        return None
    if not between and number < 100 and (unit.dimension, unit.size) in (("yuan", 1), ("length", 1)):
        return number / (10 if number < 10 else 100)  # As in 三块五 and 1米75.
    if second.numeral.weight is Weight.SILENT:
        return None
    parts = {HOUR: 60, 0.3048: 12}.get(unit.size, 100 if unit.dimension in MONEY else 0)
    return number / parts if number < parts and first.end > first.numeral.end else None


def _as_range(scan: Scan, low: _Amount, high: _Amount) -> tuple[_Amount, _Amount]:
    """The ends of "2 to 8 °C" share a unit, and those of "$55–70k" a scale too."""
    if not _RANGE.fullmatch(scan.text, low.end, high.start) or low.numeral.weight is Weight.SILENT:
        return low, high
    number = low.numeral.number
    is_scaled = high.numeral.number >= 100 and not scan.text[high.numeral.end - 1].isdigit()
    if is_scaled and 0 < number < 1000 and low.end == low.numeral.end:
        scale = next((scale for scale in (1e9, 1e8, 1e6, 1e4, 1e3, 1e2) if _is_scale(scan, scale, high.numeral)), 1)
        if number * scale < high.numeral.number:
            also = (number,) if number * scale < high.numeral.number / 10 else ()
            low = replace(low, numeral=replace(low.numeral, number=number * scale, also=also))
    if not low.units and high.start == high.numeral.start:
        low = replace(low, units=high.units)
    elif not high.units and low.start < low.numeral.start:
        high = replace(high, units=low.units)
    return low, high


def _is_scale(scan: Scan, scale: float, numeral: Numeral) -> bool:
    if scale == 1e2:
        return numeral.number % scale == 0
    return numeral.number >= scale and (scale in (1e8, 1e4)) == (scan.lang in ("zh", "ja", "ko"))


def _value(scan: Scan, amount: _Amount) -> Value:
    numeral = amount.numeral
    start, end = _signed_span(scan, amount)
    number = numeral.number if (start, end) == (amount.start, amount.end) else -numeral.number
    numbers = (number, *numeral.also)
    if numeral.is_whole(1900, 2090) and scan.text.startswith(("s", "'s", "年代"), end):
        numbers += (number % 100,)
    if not amount.units:
        readings = (*(Reading(COUNT, each) for each in numbers), *_calendar_readings(scan, numeral))
        return Value(scan.text, (start, end), readings, numbers, numeral.weight, numeral.ordinal)
    readings = tuple(unit.reading(number) for unit in amount.units)
    dimension, size = readings[0]
    if dimension == PERCENT:
        readings += (Reading(COUNT, size / 100),)
    elif dimension == DURATION:
        readings += (Reading(PERIOD, size),)
        if amount.units[0].size == HOUR:
            readings += clock_readings(int(number), round(number % 1 * 60))
    return Value(scan.text, (start, end), readings, numbers, numeral.weight)


def _signed_span(scan: Scan, amount: _Amount) -> tuple[int, int]:
    """The amount's span, with whatever makes it negative."""
    before = scan.before(amount.start)
    if amount.start > 1 and _MINUS.search(before):
        return amount.start - 1, amount.end
    if not amount.units or amount.units[0].dimension == TEMPERATURE:
        if (word := _BELOW_ZERO_BEFORE.search(before)) and (amount.units or word[0] in ("minus ", "negative ")):
            return amount.start - len(word[0]), amount.end
        if word := _BELOW_ZERO_AFTER.match(scan.text, amount.end):
            return amount.start, word.end()
    return amount.start - (before == "-"), amount.end


def _calendar_readings(scan: Scan, numeral: Numeral) -> list[Reading]:
    """3/4 may be a date, and "the 5th" a day."""
    readings = [Reading(DAY_OF_MONTH, numeral.number)] if numeral.ordinal else []
    if "/" in scan.text[numeral.start : numeral.end]:
        readings += [Reading(part, number) for part in (DAY_OF_MONTH, MONTH_OF_YEAR) for number in numeral.also]
    return readings
