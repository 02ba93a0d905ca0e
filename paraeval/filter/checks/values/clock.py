"""Times of day, as minutes after midnight."""

from __future__ import annotations

import re
from collections.abc import Iterator

from paraeval.filter.checks.values.records import CLOCK, DURATION, Numeral, Reading, Value, Weight
from paraeval.filter.checks.values.scan import Scan, pattern
from paraeval.filter.problems import Span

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
_OFFSET = re.compile(r"(?:minutes?|quarter|half|five|ten|twenty) (?:to|past|before|after) $")
_SIGN_OF_NOON = re.compile("noon|mid|dia|día|mitt|noite|noche|minuit|午")


def take_noon_and_midnight(scan: Scan) -> Iterator[Value]:
    if not _SIGN_OF_NOON.search(scan.text):
        return
    for match in scan.find(_NOON_OR_MIDNIGHT):
        scan.take(match.span())
        hour = 12 if match["noon"] else 0
        minutes = 60 * hour + (30 if match["half"] else 0)
        is_loose = match["noon"] in ("mittag", "mittags", "中午", "mediodía") or _OFFSET.search(
            scan.before(match.start())
        )
        yield Value(
            scan.text, match.span(), (Reading(CLOCK, minutes),), (12, hour), Weight.SILENT if is_loose else Weight.FIRM
        )


def take_times(scan: Scan) -> Iterator[Value]:
    for match in scan.find_each([*_CERTAIN, *_IN_CONTEXT]):
        if time := _time(scan, match):
            scan.take(time.span)
            yield time


def clock_readings(hour: float, minute: float) -> tuple[Reading, ...]:
    """Of a time that does not say in which half of the day it is."""
    if hour % 1 or not (0 <= hour <= 24 and minute < 60):
        return ()
    hours = (hour, hour + 12) if 1 <= hour <= 12 else (hour,)
    return tuple(Reading(CLOCK, (60 * each + minute) % 1440) for each in hours)


def _time(scan: Scan, match: re.Match[str]) -> Value | None:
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
    if _is_range(scan, match, minute):
        return None
    readings = clock_readings(hour, minute)
    if not readings:
        return None
    if part and part.lastgroup and hour <= 12:
        is_later = part["later"] or (part["night"] and 5 <= hour < 12)
        readings = (Reading(CLOCK, (60 * (hour % 12 + (12 if is_later else 0)) + minute) % 1440),)
    elif scan.text[numeral.start] == "0":
        readings = readings[:1]
    if not part:
        readings += (Reading(DURATION, 3600 * hour + 60 * minute), Reading(DURATION, 60 * hour + minute))
    span: Span = (match.start() - (len(before[0]) if before else 0), (after or match).end())
    if scan.text[span[1] - 1] == "." and scan.text[span[1] - 3] != ".":
        span = (span[0], span[1] - 1)
    return Value(scan.text, span, readings, _numbers(hour, minute, readings))


def _is_range(scan: Scan, match: re.Match[str], minute: float) -> bool:
    """Both numbers are hours in "9-11 am" and "from five to six pm"."""
    if match.re is _TO_THE_HOUR:
        return -minute not in (5, 10, 20, 25) or not scan.before(match.start()).endswith("at ")
    return match.re is _SPOKEN and "-" in match[0] and scan.text[match.start()].isdigit()


def _follows_at(scan: Scan, match: re.Match[str]) -> bool:
    """A lone number after such a word may count anything, as in "las tres hermanas"."""
    if match.re is _TO_THE_HOUR:
        return scan.text[match.start()].isalpha()
    is_lone = match.re in (_SPOKEN, _LONE_HOUR)
    return not is_lone and scan.lang != "en" and bool(_AT.search(scan.before(match.start())))


def _hour_and_minute(scan: Scan, match: re.Match[str], hour: Numeral) -> tuple[float, float]:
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


def _numbers(hour: float, minute: float, readings: tuple[Reading, ...]) -> tuple[float, ...]:
    """7:30 pm may be written 7.30, 19.30, 730 or 1930, and its parts may be a score or a ratio."""
    numbers = [hour, abs(minute)] if minute else [hour]
    for reading in readings:
        if reading.dimension == CLOCK:
            hours, minutes = divmod(reading.amount, 60)
            for shown in (hours, hours % 12 or 12):
                numbers += [shown + minutes / 100, 100 * shown + minutes]
    return tuple(numbers)
