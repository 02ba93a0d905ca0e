"""Days of the month, months and weekdays. A year is a number like any other."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from babel.dates import get_day_names, get_month_names

from paraeval.filter.checks.cleaning import fold
from paraeval.filter.checks.values.numerals import READ_IN_PART, READ_IN_WORDS
from paraeval.filter.checks.values.records import COUNT, DAY, MONTH, WEEKDAY, Reading, Value, Weight
from paraeval.filter.checks.values.scan import LETTER, Scan, pattern
from paraeval.filter.problems import Span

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


def take_dates_in_digits(scan: Scan) -> Iterator[Value]:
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
        yield _value(scan, match.span(), DAY, *days)
        yield _value(scan, match.span(), MONTH, *months)
        if not match["first"]:
            year = int(match["year"] or match["last"])
            yield _value(scan, match.span(), COUNT, *([year] if year > 99 else [2000 + year, 1900 + year]))


def take_weekdays(scan: Scan) -> Iterator[Value]:
    """These go before numerals, of which 周三 and quinta-feira look like one."""
    if scan.lang not in READ_IN_WORDS:
        return
    weekdays = _weekdays(scan.lang)
    for match in scan.find(_WORD):
        if match[0] in weekdays:
            weight = _weight(scan, match)
            if weight is Weight.FIRM:
                scan.take(match.span())
            yield Value(scan.text, match.span(), (Reading(WEEKDAY, weekdays[match[0]]),), (), weight)


def take_named_dates(scan: Scan) -> Iterator[Value]:
    if scan.lang in ("zh", "ja", "ko"):
        yield from _take_han_dates(scan)
    elif scan.lang in READ_IN_WORDS:
        months = _months(scan.lang)
        for match in scan.find(_WORD):
            if match[0] in months:
                yield from _take_date(scan, match, months[match[0]])


def _take_date(scan: Scan, name: re.Match[str], month: int) -> Iterator[Value]:
    before = _DAY_BEFORE.search(name.string, max(0, name.start() - 30), name.start())
    beside = [before and _DAY_NUMERAL.match(name.string, before.start()), _DAY_AFTER.match(name.string, name.end())]
    numerals = [scan.numeral(match, "day") for match in beside if match]
    day = next((numeral for numeral in numerals if numeral.is_whole(1, 31) and numeral.weight > Weight.SILENT), None)
    if day and name[0] in _OTHER_SENSES and not day.ordinal and not scan.text[day.start].isdigit():
        day = None  # "One may ask."
    if not day:
        is_dated = any(numeral.is_whole(1000, 2200) for numeral in numerals)
        yield _value(scan, name.span(), MONTH, month, weight=Weight.FIRM if is_dated else _weight(scan, name))
        return
    span = (min(day.start, name.start()), max(day.end, name.end()))
    scan.take(span)
    yield _value(scan, span, DAY, day.number)
    yield _value(scan, span, MONTH, month)


def _take_han_dates(scan: Scan) -> Iterator[Value]:
    for match in scan.find_each(_HAN_DATES):
        parts = {name: scan.numeral(match, name) for name, text in match.groupdict().items() if text}
        if all(numeral.is_whole(1, 12 if name == MONTH else 31) for name, numeral in parts.items()):
            scan.take(match.span())
            for name, numeral in parts.items():
                # 三日 is also "three days", and 三号 "number three".
                yield _value(scan, match.span(), name if MONTH in parts else COUNT, numeral.number)


def _value(scan: Scan, span: Span, dimension: str, *numbers: float, weight: Weight = Weight.FIRM) -> Value:
    return Value(scan.text, span, tuple(Reading(dimension, number) for number in numbers), numbers, weight)


def _weight(scan: Scan, name: re.Match[str]) -> Weight:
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
