"""Reads the dates, times and amounts of a text as values, which are the same however they were written."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from babel.dates import get_day_names, get_month_names
from babel.units import format_unit

from paraeval.filter.checks.cleaning import LETTER, fold, read_table, remembered
from paraeval.filter.checks.number_words import Numeral, Weight
from paraeval.filter.checks.numerals import (
    AND_A_HALF,
    READ_IN_PART,
    READ_IN_WORDS,
    Scanner,
    join_composites,
    mark_numerals,
    pattern,
)
from paraeval.filter.problems import Span

COUNT = "count"
DURATION = "duration"
PERIOD = "period"
TEMPERATURE = "temperature"
PERCENT = "percent"
CLOCK = "clock"
DAY = "day"
MONTH = "month"
WEEKDAY = "weekday"
CALENDAR = (CLOCK, DAY, MONTH, WEEKDAY)


class Quantity(NamedTuple):
    """An amount in the base unit of its dimension. Each currency is a dimension of its own."""

    dimension: str
    amount: float


@dataclass(frozen=True, slots=True, eq=False)
class Value:
    text: str
    """The whole folded text that it stands in."""
    span: Span
    quantities: tuple[Quantity, ...]
    """The likeliest first: "5 pounds" is a mass or money, and "7:30" morning or evening."""
    numbers: tuple[float, ...]
    """The bare numbers that may stand for it, the written one first: "3 pm" may become "until 3" or "15"."""
    weight: Weight = Weight.FIRM
    ordinal: bool = False

    @property
    def dimension(self) -> str:
        return self.quantities[0].dimension

    @property
    def amount(self) -> float:
        return self.quantities[0].amount

    @property
    def written(self) -> str:
        return self.text[slice(*self.span)]

    @property
    def digits(self) -> str:
        return "".join(filter(str.isdecimal, self.written))


def read_values(text: str, lang: str, in_formulas: frozenset[int]) -> list[Value]:
    """In the order of the text. A value that starts at one of the places `in_formulas` is never missed."""
    values = _read(text, lang)
    return [replace(value, weight=Weight.SILENT) if value.span[0] in in_formulas else value for value in values]


@remembered
def _read(text: str, lang: str) -> tuple[Value, ...]:
    """Each reader takes its words, so that the later ones do not read them again."""
    scan = Scanner(text, lang)
    values = [*_take_dates_in_digits(scan), *_take_weekdays(scan), *_take_noon_and_midnight(scan)]
    mark_numerals(scan)
    values += _take_named_dates(scan)
    values += _take_times(scan)
    join_composites(scan)
    values += _read_amounts(scan)
    values += _read_periods(scan)
    return tuple(sorted(values, key=lambda value: value.span))


# Days of the month, months and weekdays. A year is a number like any other.

_IN_DIGITS = re.compile(
    r"(?<![\d.,/-])(?:(?P<year>\d{4})(?P<mark>[./-]| [/-] )(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
    r"|(?P<one>\d\d?)(?P<sign>[./-]| / )(?P<other>\d\d?)(?P=sign)(?P<last>\d{4}|\d\d)"
    r"|(?P<first>\d\d)/(?P<second>\d\d))(?![./-]?\d)"
)
_WORD = re.compile(rf"{LETTER}+(?:-feira)?|(?:星期|周|礼拜)[一二三四五六日天](?![次天个周])|.曜日?|.요일")
_OTHER_SENSES = frozenset("may march august mar sat sun wed mon segunda terça quarta quinta sexta".split())
_BEFORE_NAME = re.compile(
    r"\b(?:in|on|of|since|until|till|by|from|next|last|early|late|mid|every|na|às?|até|toda)[ -]$"
)
_HAN_DATES = [pattern(r"{month}[月월]份?(?:(?:(?<=월) )?{day}[日号일]?)?"), pattern(r"{day}[日号](?![线楼门房])")]
_DAY_AFTER = pattern(r"\.? (?:the )?{day}(?! ?(?::|[ap]\.?m\b|%|h\b))")
_DAY_BEFORE = re.compile(r"\x01\x02*(?:\.| of| de| day of)? ?$")
_DAY_NUMERAL = pattern("{day}")


def _take_dates_in_digits(scan: Scanner) -> Iterator[Value]:
    """Where day and month could be either way round, each is read as both."""
    for match in scan.find(_IN_DIGITS):
        if match["year"]:
            orders = [(int(match["day"]), int(match["month"]))]
        else:
            one = int(match["one"] or match["first"])
            other = int(match["other"] or match["second"])
            orders = [(one, other), (other, one)]
        orders = [(day, month) for day, month in orders if 1 <= day <= 31 and 1 <= month <= 12]
        if not orders:
            continue
        scan.take(match.span())
        days, months = zip(*orders, strict=True)
        yield _date_value(scan, match.span(), DAY, *days)
        yield _date_value(scan, match.span(), MONTH, *months)
        if not match["first"]:
            year = int(match["year"] or match["last"])
            yield _date_value(scan, match.span(), COUNT, *([year] if year > 99 else [2000 + year, 1900 + year]))


def _take_weekdays(scan: Scanner) -> Iterator[Value]:
    """These go before numerals, of which 周三 and quinta-feira look like one."""
    if scan.lang not in READ_IN_WORDS:
        return
    weekdays = _weekdays(scan.lang)
    for match in scan.find_among(_WORD, weekdays):
        weight = _name_weight(scan, match)
        if weight is Weight.FIRM:
            scan.take(match.span())
        yield Value(scan.text, match.span(), (Quantity(WEEKDAY, weekdays[match[0]]),), (), weight)


def _take_named_dates(scan: Scanner) -> Iterator[Value]:
    if scan.lang in ("zh", "ja", "ko"):
        yield from _take_han_dates(scan)
    elif scan.lang in READ_IN_WORDS:
        months = _months(scan.lang)
        for match in scan.find_among(_WORD, months):
            yield from _take_date(scan, match, months[match[0]])


def _take_date(scan: Scanner, name: re.Match[str], month: int) -> Iterator[Value]:
    before = _DAY_BEFORE.search(name.string, max(0, name.start() - 30), name.start())
    beside = [before and _DAY_NUMERAL.match(name.string, before.start()), _DAY_AFTER.match(name.string, name.end())]
    numerals = [scan.numeral(match, "day") for match in beside if match]
    day = next((numeral for numeral in numerals if numeral.is_whole(1, 31) and numeral.weight > Weight.SILENT), None)
    if day and name[0] in _OTHER_SENSES and not day.ordinal and not scan.text[day.start].isdigit():
        day = None  # "One may ask."
    if not day:
        is_dated = any(numeral.is_whole(1000, 2200) for numeral in numerals)
        yield _date_value(scan, name.span(), MONTH, month, weight=Weight.FIRM if is_dated else _name_weight(scan, name))
        return
    span = (min(day.start, name.start()), max(day.end, name.end()))
    scan.take(span)
    yield _date_value(scan, span, DAY, day.number)
    yield _date_value(scan, span, MONTH, month)


def _take_han_dates(scan: Scanner) -> Iterator[Value]:
    for match in scan.find_each(_HAN_DATES):
        parts = {name: scan.numeral(match, name) for name, text in match.groupdict().items() if text}
        if all(numeral.is_whole(1, 12 if name == MONTH else 31) for name, numeral in parts.items()):
            scan.take(match.span())
            for name, numeral in parts.items():
                # 三日 is also "three days", and 三号 "number three".
                yield _date_value(scan, match.span(), name if MONTH in parts else COUNT, numeral.number)


def _date_value(scan: Scanner, span: Span, dimension: str, *numbers: float, weight: Weight = Weight.FIRM) -> Value:
    return Value(scan.text, span, tuple(Quantity(dimension, number) for number in numbers), numbers, weight)


def _name_weight(scan: Scanner, name: re.Match[str]) -> Weight:
    """A short name, or one such as "may", counts only after a word such as "in"."""
    is_doubtful = name[0] in _OTHER_SENSES or (len(name[0]) <= 3 and name[0].isascii() and name[0] != "mai")
    return Weight.SILENT if is_doubtful and not _BEFORE_NAME.search(scan.before(name.start())) else Weight.FIRM


@functools.cache
def _months(lang: str) -> dict[str, int]:
    wide = (get_month_names("wide", context, lang) for context in ("format", "stand-alone"))
    names = {fold(name): month for by_month in wide for month, name in by_month.items()}
    if lang in READ_IN_PART:
        return names | {name[:-1] + "е": month for name, month in names.items() if lang == "ru"}
    short = {name.lower().rstrip("."): month for month, name in get_month_names("abbreviated", locale=lang).items()}
    return short | names | ({"sept": 9} if lang != "fr" else {})


@functools.cache
def _weekdays(lang: str) -> dict[str, int]:
    names: dict[str, int] = {}
    for day, wide in get_day_names("wide", locale=lang).items():
        name = fold(wide)
        forms = {name, name + "s", name.removesuffix("-feira"), name.replace("-feira", "s")}
        if lang == "en":
            forms |= {name[:3]}
        elif lang == "de":
            forms |= {name + part for part in ("morgen", "vormittag", "mittag", "nachmittag", "abend", "nacht")}
        elif lang == "ja":
            forms |= {name.removesuffix("日")}
        elif lang == "ru":
            forms |= {name.rstrip("ае") + ending for ending in ("а", "у", "ы", "ам", "я", "ям")}
        elif lang == "zh":
            forms |= {name.replace("星期", week) for week in ("周", "礼拜")}
        names |= dict.fromkeys(forms, day)
    return names | {"tues": 1, "thur": 3, "thurs": 3, "sonnabend": 5, "星期天": 6, "礼拜天": 6, "周天": 6}


# Times of day, as minutes after midnight

_MORNING = r"a ?\.? ?m\b\.?|in the morning|da manhã|da madrugada|de la mañana|de la madrugada|du matin|morgens|früh"
_MORNING += "|del mattino|di mattina|(?:час[аов]* )?утра|صباحاً?"
_LATER = r"p ?\.? ?m\b\.?|in the (?:afternoon|evening)|da tarde|de la tarde|de l'après-midi|du soir|nachmittags|abends"
_LATER += "|del pomeriggio|di sera|(?:час[аов]* )?вечера|час[аов]* дня|مساءً?"
_NIGHT = r"at night|tonight|da noite|de la noche|nachts"
_PART_OF_DAY = pattern(rf" ?(?:(?P<morning>{_MORNING})|(?P<later>{_LATER})|(?P<night>{_NIGHT}))\b")
_HAN_PART_OF_DAY = re.compile(
    "(?:(?P<morning>上午|午前|오전|朝|早上|早晨|凌晨|清晨|[明今]早)"
    "|(?P<later>下午|午后|오후|傍晚)|(?P<night>晚上?|夜里|저녁|밤)|中午) ?$"
)
_AT = re.compile(r"\b(?:às|das|até as|las?|à|vers|dès|um|gegen|ab|d?alle) $")

_HOURS = r"(?:h|horas?|heures?)"
_MINUTES = r"(?: ?(?:min(?:ut[oe]s?)?|分))?"
_HALF = frozenset("half meia media demi demie halb mezza mezzo 半 반".split())
_HAN_TIME = pattern(
    r"{hour}(?:[点时]| ?시)(?![间간])(?:钟|整| ?(?P<named>半|반)|(?:(?<=시) )?{minute}(?P<quarters>刻)?(?:分| ?분)?)?"
)
_CERTAIN = [
    pattern(r"(?:\b(?:a )?(?P<named>half|quarter|viertel)|{minute}(?: minutes?)?)[ -](?:past|nach)[ -]{hour}"),
    pattern(r"\b(?:a )?(?P<named>quarter|viertel|halb)(?P<less>[ -](?:to|vor)[ -]|(?<=halb) ){hour}"),
    pattern(r"{minute}(?P<less> minutes? to | vor ){hour}"),
    pattern(r"{hour}(?::| : ){minute}(?::{second})?(?: ?(?:h|hrs?|uhr|horas)\b)?"),
    pattern(r"{hour} ?(?:o ?' ?clock|o ?clock|uhr|बजे)\b(?: {minute})?"),
    _HAN_TIME,
]
_TO_THE_HOUR = pattern(r"{minute}(?P<less> to ){hour}")
_SPOKEN = pattern(r"{hour}[ -]{minute}")
_LONE_HOUR = pattern(r"{hour}")
# These are times only after a word such as "às", or before one such as "pm".
_IN_CONTEXT = [
    pattern(
        rf"{{hour}}(?: ?{_HOURS})? (?:e|y|et|(?P<less>menos|meno|moins)(?: le)?) "
        r"(?:(?P<named>meia|media|mezz[ao]|demie?|quart)\b|{minute}(?P<quarters> {quarter})?)"
    ),
    pattern(rf"{{hour}} ?{_HOURS}\b(?: ?{{minute}}{_MINUTES})?"),
    _TO_THE_HOUR,
    _SPOKEN,
    _LONE_HOUR,
]
_NOON_OR_MIDNIGHT = pattern(
    r"\b(?:12 |twelve )?(?:(?P<noon>noon|midday|meio-dia|mediodía|(?<!-)midi|mittags?|正午|中午(?![\d十一]))"
    r"|midnight|meia-noite|medianoche|minuit|mitternacht|午夜)\b(?P<half> e meia| et demie?)?"
)
_AROUND_NOON = ("mittag", "mittags", "中午", "mediodía")
_OFFSET = re.compile(r"(?:minutes?|quarter|half|five|ten|twenty) (?:to|past|before|after) $")
_SIGN_OF_NOON = re.compile("noon|mid|dia|día|mitt|noite|noche|minuit|午")


def _take_noon_and_midnight(scan: Scanner) -> Iterator[Value]:
    if not _SIGN_OF_NOON.search(scan.text):
        return
    for match in scan.find(_NOON_OR_MIDNIGHT):
        scan.take(match.span())
        hour = 12 if match["noon"] else 0
        minutes = 60 * hour + (30 if match["half"] else 0)
        is_loose = match["noon"] in _AROUND_NOON or _OFFSET.search(scan.before(match.start()))
        weight = Weight.SILENT if is_loose else Weight.FIRM
        yield Value(scan.text, match.span(), (Quantity(CLOCK, minutes),), (12, hour), weight)


def _take_times(scan: Scanner) -> Iterator[Value]:
    for match in scan.find_each([*_CERTAIN, *_IN_CONTEXT]):
        if time := _time(scan, match):
            scan.take(time.span)
            yield time


def _clock_quantities(hour: float, minute: float) -> tuple[Quantity, ...]:
    """Of a time that does not say in which half of the day it is."""
    if hour % 1 or not (0 <= hour <= 24 and minute < 60):
        return ()
    hours = (hour, hour + 12) if 1 <= hour <= 12 else (hour,)
    return tuple(Quantity(CLOCK, (60 * each + minute) % 1440) for each in hours)


def _time(scan: Scanner, match: re.Match[str]) -> Value | None:
    after = _PART_OF_DAY.match(scan.text, match.end())
    before = _HAN_PART_OF_DAY.search(scan.before(match.start(), 3)) if match.re is _HAN_TIME else None
    part = after or before
    numeral = scan.numeral(match, "hour")
    if match.re in _IN_CONTEXT and not after and not _follows_at(scan, match):
        return None
    if numeral.ordinal or (numeral.weight is Weight.SILENT and match[0].endswith("点") and not part):
        return None
    if match.re is _SPOKEN and numeral.weight is Weight.SILENT:
        return None
    hour, minute = _hour_and_minute(scan, match, numeral)
    if _is_range_of_hours(scan, match, minute):
        return None
    quantities = _clock_quantities(hour, minute)
    if not quantities:
        return None
    if part and part.lastgroup and hour <= 12:
        is_later = part["later"] or (part["night"] and 5 <= hour < 12)
        quantities = (Quantity(CLOCK, (60 * (hour % 12 + (12 if is_later else 0)) + minute) % 1440),)
    elif scan.text[numeral.start] == "0":
        quantities = quantities[:1]
    if not part:
        quantities += (Quantity(DURATION, 3600 * hour + 60 * minute), Quantity(DURATION, 60 * hour + minute))
    span: Span = (match.start() - (len(before[0]) if before else 0), (after or match).end())
    if scan.text[span[1] - 1] == "." and scan.text[span[1] - 3] != ".":
        span = (span[0], span[1] - 1)
    return Value(scan.text, span, quantities, _clock_numbers(hour, minute, quantities))


def _is_range_of_hours(scan: Scanner, match: re.Match[str], minute: float) -> bool:
    """Both numbers are hours in "9-11 am" and "from five to six pm"."""
    if match.re is _TO_THE_HOUR:
        return -minute not in (5, 10, 20, 25) or not scan.before(match.start()).endswith("at ")
    return match.re is _SPOKEN and "-" in match[0] and scan.text[match.start()].isdigit()


def _follows_at(scan: Scanner, match: re.Match[str]) -> bool:
    """A lone number after such a word may count anything, as in "las tres hermanas"."""
    if match.re is _TO_THE_HOUR:
        return scan.text[match.start()].isalpha()
    is_lone = match.re in (_SPOKEN, _LONE_HOUR)
    return not is_lone and scan.lang != "en" and bool(_AT.search(scan.before(match.start())))


def _hour_and_minute(scan: Scanner, match: re.Match[str], hour: Numeral) -> tuple[float, float]:
    groups = match.groupdict()
    if groups.get("named"):
        minute = 30.0 if groups["named"] in _HALF else 15.0
    elif groups.get("minute"):
        minute = scan.numeral(match, "minute").number
        if groups.get("quarters") or scan.text.startswith(("cuarto", "un quarto"), match.start("minute")):
            minute = 15 * (minute if groups.get("quarters") else 1)
    elif hour.number % 1:
        return int(hour.number), round(hour.number % 1 * 100)
    elif hour.number >= 100:
        return divmod(hour.number, 100)
    else:
        minute = 0
    return hour.number, -minute if groups.get("less") else minute


def _clock_numbers(hour: float, minute: float, quantities: tuple[Quantity, ...]) -> tuple[float, ...]:
    """7:30 pm may be written 7.30, 19.30, 730 or 1930, and its parts may be a score or a ratio."""
    numbers = [hour, abs(minute)] if minute else [hour]
    for reading in quantities:
        if reading.dimension == CLOCK:
            hours, minutes = divmod(reading.amount, 60)
            for shown in (hours, hours % 12 or 12):
                numbers += [shown + minutes / 100, 100 * shown + minutes]
    return tuple(numbers)


# Units and currencies. Each language's names for units come from CLDR, through Babel.

_HOUR = 3600
_DAY = 24 * _HOUR
_YEAR = 365.25 * _DAY
DISCOUNT = "折"
"""Counts the tenths that are still paid, and is read as the percent that is taken off."""


@dataclass(frozen=True, slots=True)
class Unit:
    dimension: str
    size: float
    names: list[str]
    """Symbols and everyday words, in any language. Several units may share one, or differ only in its case."""
    cldr: str | None = None
    zero: float = 0

    def quantity(self, number: float) -> Quantity:
        return Quantity(self.dimension, (number - self.zero) * self.size)


_TABLE = read_table("units.toml")
_UNITS = [Unit(**row) for row in _TABLE["units"]]
_CURRENCIES = [Unit(currency, 1, names) for currency, names in _TABLE["currencies"].items()]
MONEY = frozenset(currency.dimension for currency in _CURRENCIES)

_LOCALES = {"en": ("en", "en_GB"), "pt": ("pt", "pt_PT"), "zh": ("zh", "zh_Hant")}
_ENDINGS = {"de": ("n", "s", "es"), "ar": ("ا", "ات")}
_LONGEST_NAME = 26
_NAME_END = re.compile(rf"(?<!{LETTER})|(?!{LETTER}|'[a-zà-ÿ]{{2}})")


def _units_at(scan: Scanner, start: int) -> tuple[tuple[Unit, ...], int]:
    """The units that the longest name at `start` may mean, and where that name ends."""
    names = _names(scan.lang)
    window = scan.text[start : start + _LONGEST_NAME].replace("-", " ")
    for length in range(len(window), 0, -1):
        if window[:length] in names and _NAME_END.match(scan.text, start + length):
            return names.get(scan.cased[start : start + length], names[window[:length]]), start + length
    return (), start


@functools.cache
def _names(lang: str) -> dict[str, tuple[Unit, ...]]:
    cents = [Unit(currency.dimension, 0.01, _TABLE["cent"]) for currency in _CURRENCIES]
    names: dict[str, tuple[Unit, ...]] = {}
    # Where the case does not tell, as in "mw", a prefix more likely means mega than milli.
    units = sorted(_UNITS, key=lambda unit: bool(unit.names and re.match("m[A-ZΩ]", unit.names[0])))
    for unit in (*units, *_CURRENCIES, *cents):
        for name in {*unit.names, *map(fold, unit.names), *_cldr_names(unit, lang)}:
            names[name] = (*names.get(name, ()), unit)
    return names


def _cldr_names(unit: Unit, lang: str) -> set[str]:
    if not unit.cldr or lang not in READ_IN_WORDS:
        return set()
    locales = _LOCALES.get(lang, [lang])
    phrases = [format_unit(count, unit.cldr, locale=locale) for locale in locales for count in (1, 2, 5, 11, 100)]
    # Arabic says "two hours" in one word, which is no name for an hour.
    names = {" ".join(fold(re.sub(r"^\d+|-", " ", phrase)).split()) for phrase in phrases if phrase[0].isdigit()}
    return names | {name + ending for name in names for ending in _ENDINGS.get(lang, ())}


# Numbers with their units and signs, and periods such as "per day"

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
    pattern(r"hourly|stündlich\w*"): _HOUR,
    pattern(r"daily|nightly|di[aá]ri[ao](?:s|mente)?|quotidien\w*|täglich\w*|每日|天天"): _DAY,
    pattern(r"weekly|semana(?:l|lmente|is|les)|hebdomadaires?|wöchentlich\w*"): 7 * _DAY,
    pattern(r"fortnightly|biweekly|quin[zc]enal\w*"): 14 * _DAY,
    pattern(r"monthly|mensu?a(?:l|lmente|is|les)|mensuel\w*|monatlich\w*|每月"): _YEAR / 12,
    pattern(r"quarterly|trimestr(?:a|iel)\w+|vierteljährlich\w*"): _YEAR / 4,
    pattern(r"yearly|ann?u[ae](?:l\w*|is)|per annum|jährlich\w*"): _YEAR,
}
_ADVERB = pattern(rf"\b(?:{'|'.join(adverb.pattern for adverb in _ADVERBS)})\b")


@dataclass(frozen=True, slots=True)
class _Amount:
    numeral: Numeral
    units: tuple[Unit, ...]
    start: int
    end: int


def _read_amounts(scan: Scanner) -> list[Value]:
    """Every numeral that is left, and every "an hour" or "a kilo"."""
    numerals = sorted([*scan.numerals(), *_articles(scan)], key=lambda numeral: numeral.start)
    amounts: list[_Amount] = []
    for numeral in numerals:
        if not amounts or numeral.start >= amounts[-1].end:
            amounts.append(_with_unit(scan, numeral))
    amounts = _summed(scan, amounts)
    for index in reversed(range(len(amounts) - 1)):
        amounts[index : index + 2] = _as_range(scan, amounts[index], amounts[index + 1])
    return [_amount_value(scan, amount) for amount in amounts]


def _read_periods(scan: Scanner) -> Iterator[Value]:
    for match in scan.find(_PER):
        units, end = _units_at(scan, match.end())
        if units and units[0].dimension == DURATION:
            yield _period(scan, match.start(), end, units[0].size)
    for match in scan.find(_ADVERB):
        size = next(size for adverb, size in _ADVERBS.items() if adverb.fullmatch(match[0]))
        yield _period(scan, *match.span(), size)


def _period(scan: Scanner, start: int, end: int, seconds: float) -> Value:
    return Value(scan.text, (start, end), (Quantity(PERIOD, seconds), Quantity(DURATION, seconds)), (), Weight.SILENT)


def _articles(scan: Scanner) -> Iterator[Numeral]:
    for match in _ARTICLE.finditer(scan.text):
        units, end = _units_at(scan, match.end())
        if units and end - match.end() > 2 and (scan.lang == "en") == bool(match[0]):
            yield Numeral(match.start(), match.start() + len(match[0].rstrip()), 1, Weight.SILENT)


def _with_unit(scan: Scanner, numeral: Numeral) -> _Amount:
    if sign := _SIGN_BEFORE.search(scan.text, max(0, numeral.start - 4), numeral.start):
        start = numeral.start - len(sign[0])
        units, _ = _units_at(Scanner(sign[0], scan.lang), 0)
        is_suffix_of_previous = scan.before(start, 2).strip()[-1:].isdigit() and sign[0].endswith(" ")
        if not is_suffix_of_previous:
            return _Amount(replace(numeral, weight=Weight.FIRM), units, start, numeral.end)
    bare = _Amount(numeral, (), numeral.start, numeral.end)
    takes_of = numeral.number < 1 or numeral.number >= 1e6
    gap = (takes_of and _GAP_AFTER_PART.match(scan.text, numeral.end)) or _GAP.match(scan.text, numeral.end)
    if numeral.ordinal or not gap:
        return bare
    units, end = _units_at(scan, gap.end())
    name = scan.text[gap.end() : end]
    is_year = numeral.is_whole(1000, 2200) and name in ("年", "년", "s", "г", "год", "года")
    if name == DISCOUNT and numeral.number > 10:
        numeral = replace(numeral, number=numeral.number / 10)
    if not units or is_year or (numeral.weight is Weight.SILENT and numeral.number not in (0.25, 0.5, 1)):
        return bare
    if half := _HALF_MORE.match(scan.text, end):
        numeral = replace(numeral, number=numeral.number + 0.5)
        end = half.end()
    if half or numeral.weight is Weight.WEAK or numeral.number < 1:
        numeral = replace(numeral, weight=Weight.FIRM)
    return _Amount(numeral, units, numeral.start, end)


def _summed(scan: Scanner, amounts: list[_Amount]) -> list[_Amount]:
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
    parts = {_HOUR: 60, 0.3048: 12}.get(unit.size, 100 if unit.dimension in MONEY else 0)
    return number / parts if number < parts and first.end > first.numeral.end else None


def _as_range(scan: Scanner, low: _Amount, high: _Amount) -> tuple[_Amount, _Amount]:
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


def _is_scale(scan: Scanner, scale: float, numeral: Numeral) -> bool:
    if scale == 1e2:
        return numeral.number % scale == 0
    return numeral.number >= scale and (scale in (1e8, 1e4)) == (scan.lang in ("zh", "ja", "ko"))


def _amount_value(scan: Scanner, amount: _Amount) -> Value:
    numeral = amount.numeral
    start, end = _signed_span(scan, amount)
    number = numeral.number if (start, end) == (amount.start, amount.end) else -numeral.number
    numbers = (number, *numeral.also)
    if numeral.is_whole(1900, 2090) and scan.text.startswith(("s", "'s", "年代"), end):
        numbers += (number % 100,)
    if not amount.units:
        quantities = (*(Quantity(COUNT, each) for each in numbers), *_calendar_quantities(scan, numeral))
        return Value(scan.text, (start, end), quantities, numbers, numeral.weight, numeral.ordinal)
    quantities = tuple(unit.quantity(number) for unit in amount.units)
    dimension, size = quantities[0]
    if dimension == PERCENT:
        quantities += (Quantity(COUNT, size / 100),)
    elif dimension == DURATION:
        quantities += (Quantity(PERIOD, size),)
        if amount.units[0].size == _HOUR:
            quantities += _clock_quantities(int(number), round(number % 1 * 60))
    return Value(scan.text, (start, end), quantities, numbers, numeral.weight)


def _signed_span(scan: Scanner, amount: _Amount) -> tuple[int, int]:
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


def _calendar_quantities(scan: Scanner, numeral: Numeral) -> list[Quantity]:
    """3/4 may be a date, and "the 5th" a day."""
    quantities = [Quantity(DAY, numeral.number)] if numeral.ordinal else []
    if "/" in scan.text[numeral.start : numeral.end]:
        quantities += [Quantity(part, number) for part in (DAY, MONTH) for number in numeral.also]
    return quantities
