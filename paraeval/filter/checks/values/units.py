"""The names and sizes of units and currencies. Each language's names for units come from CLDR, through Babel."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from babel.units import format_unit

from paraeval.filter.checks.cleaning import fold
from paraeval.filter.checks.values.numerals import READ_IN_WORDS
from paraeval.filter.checks.values.records import COUNT, DURATION, TEMPERATURE, Reading
from paraeval.filter.checks.values.scan import LETTER, Scan

HOUR = 3600
DAY = 24 * HOUR
YEAR = 365.25 * DAY
PERCENT = "percent"
DISCOUNT = "折"
"""Counts the tenths that are still paid, and is read as the percent that is taken off."""


@dataclass(frozen=True, slots=True)
class Unit:
    dimension: str
    size: float
    names: tuple[str, ...]
    """Symbols and everyday words, in any language. Several units may share one, or differ only in its case."""
    cldr: str | None = None
    zero: float = 0

    def reading(self, number: float) -> Reading:
        return Reading(self.dimension, (number - self.zero) * self.size)


_UNITS = (
    Unit("length", 1e-9, ("nm",), "length-nanometer"),
    Unit("length", 1e-3, ("mm", "мм"), "length-millimeter"),
    Unit("length", 1e-2, ("cm", "см", "سم", "公分", "センチ", "센티"), "length-centimeter"),
    Unit("length", 1, ("m", "м"), "length-meter"),
    Unit(
        "length",
        1e3,
        ("km", "kms", "kph", "kmh", "км", "كم", "キロ", "킬로", "千米", "stundenkilometer"),
        "length-kilometer",
    ),
    Unit("length", 0.0254, ("inch", "″"), "length-inch"),
    Unit("length", 0.3048, ("ft", "′"), "length-foot"),
    Unit("length", 0.9144, ("yd",), "length-yard"),
    Unit("length", 1609.344, ("mi", "mph", "mpg"), "length-mile"),
    Unit("length", 1852, ("knot", "knots"), "length-nautical-mile"),
    Unit("area", 1, ("m²", "m2", "sq m", "sqm", "qm", "平米"), "area-square-meter"),
    Unit("area", 1e6, ("km²", "km2", "sq km"), "area-square-kilometer"),
    Unit("area", 0.09290304, ("ft²", "sq ft", "sq. ft", "sqft"), "area-square-foot"),
    Unit("area", 2589988.11, ("sq mi",), "area-square-mile"),
    Unit("area", 1e4, ("ha",), "area-hectare"),
    Unit("area", 4046.856, (), "area-acre"),
    Unit("mass", 1e-6, ("µg", "mcg", "ug"), "mass-microgram"),
    Unit("mass", 1e-3, ("mg", "мг"), "mass-milligram"),
    Unit("mass", 1, ("g", "gr", "г", "граммов"), "mass-gram"),
    Unit(
        "mass",
        1e3,
        ("kg", "kgs", "kilo", "kilos", "quilo", "quilos", "chili", "кг", "килограммов", "公斤", "キロ", "킬로", "किलो"),
        "mass-kilogram",
    ),
    Unit("mass", 1e6, ("t", "ton", "tons", "tonne", "tonnes", "tonelada", "toneladas", "tonnen", "吨")),
    Unit("mass", 28.349523125, ("oz",), "mass-ounce"),
    Unit("mass", 453.59237, ("lb", "lbs"), "mass-pound"),
    Unit("mass", 500, ("斤", "pfund")),
    Unit("volume", 1e-3, ("ml", "cc", "мл"), "volume-milliliter"),
    Unit("volume", 1e-2, ("cl",), "volume-centiliter"),
    Unit("volume", 1e-1, ("dl",), "volume-deciliter"),
    Unit("volume", 1, ("l", "л"), "volume-liter"),
    Unit("volume", 1e3, ("m³", "m3"), "volume-cubic-meter"),
    Unit("volume", 0.005, ("tsp", "tl", "cuillère à café", "cuillères à café"), "volume-teaspoon"),
    Unit("volume", 0.015, ("tbsp",), "volume-tablespoon"),
    Unit("volume", 0.0295735, ("fl oz", "oz", "ounce", "ounces"), "volume-fluid-ounce"),
    Unit("volume", 0.24, ("cup", "cups")),
    Unit("volume", 0.473176, (), "volume-pint"),
    Unit("volume", 0.568261, ("pint", "pints")),
    Unit("volume", 3.785412, ("gal",), "volume-gallon"),
    Unit(DURATION, 1e-3, ("ms",), "duration-millisecond"),
    Unit(DURATION, 1, ("s", "sec", "secs", "秒"), "duration-second"),
    Unit(DURATION, 60, ("min", "mins", "m", "мин"), "duration-minute"),
    Unit(DURATION, 900, ("刻钟",)),
    Unit(DURATION, HOUR, ("h", "hr", "hrs", "std", "ч", "钟头"), "duration-hour"),
    Unit(DURATION, DAY, ("journée", "journées", "суток", "сутки"), "duration-day"),
    Unit(DURATION, 7 * DAY, ("wk", "wks", "星期", "礼拜"), "duration-week"),
    Unit(DURATION, 14 * DAY, ("fortnight", "fortnights")),
    Unit(DURATION, 15 * DAY, ("quinzena", "quincena")),
    Unit(DURATION, YEAR / 12, ("mo", "mos", "ヶ月", "カ月", "ヵ月", "달"), "duration-month"),
    Unit(DURATION, YEAR / 4, ("trimestre", "trimestres", "quartal", "季度")),
    Unit(DURATION, YEAR / 2, ("semestre", "semestres")),
    Unit(DURATION, YEAR, ("yr", "yrs", "année", "années", "岁", "歳", "살", "साल", "周岁", "周年"), "duration-year"),
    Unit(DURATION, 10 * YEAR, ("jahrzehnt", "jahrzehnte", "jahrzehnten"), "duration-decade"),
    Unit(DURATION, 100 * YEAR, (), "duration-century"),
    Unit(TEMPERATURE, 1, ("°c", "° c", "ºc", "℃", "celsius", "degrees c", "centigrade"), "temperature-celsius"),
    Unit(TEMPERATURE, 5 / 9, ("°f", "° f", "ºf", "℉", "fahrenheit", "degrees f"), "temperature-fahrenheit", zero=32),
    Unit(TEMPERATURE, 1, ("°",), "angle-degree"),
    Unit(TEMPERATURE, 5 / 9, ("°",), "angle-degree", zero=32),
    Unit("power", 1e-3, ("mW",), "power-milliwatt"),
    Unit("power", 1, ("w",), "power-watt"),
    Unit("power", 1e3, ("kw",), "power-kilowatt"),
    Unit("power", 1e6, ("MW",), "power-megawatt"),
    Unit("power", 1e9, ("gw",), "power-gigawatt"),
    Unit("power", 745.7, ("hp",), "power-horsepower"),
    Unit("energy", 3.6e-3, ("mWh",)),
    Unit("energy", 3.6e6, ("MWh", "megawatt hour", "megawatt hours")),
    Unit("energy", 1e-6, ("mJ", "millijoules")),
    Unit("energy", 1e3, ("MJ", "megajoules")),
    Unit("energy", 3600, ("kwh", "度"), "energy-kilowatt-hour"),
    Unit("energy", 4.184, ("kcal", "calories", "calorias", "calorías", "kalorien"), "energy-kilocalorie"),
    Unit("energy", 1, ("kj",), "energy-kilojoule"),
    Unit("voltage", 1e-3, ("mV", "millivolts")),
    Unit("voltage", 1e3, ("kv", "kilovolts")),
    Unit("voltage", 1e6, ("MV", "megavolts")),
    Unit("resistance", 1e-3, ("mΩ", "milliohms")),
    Unit("resistance", 1e6, ("MΩ", "megaohms", "megohms")),
    Unit("voltage", 1, ("v",), "electric-volt"),
    Unit("current", 1, ("amp", "amps"), "electric-ampere"),
    Unit("frequency", 1e-3, ("mHz", "millihertz")),
    Unit("frequency", 1, ("hz",), "frequency-hertz"),
    Unit("frequency", 1e3, ("khz",), "frequency-kilohertz"),
    Unit("frequency", 1e6, ("MHz",), "frequency-megahertz"),
    Unit("frequency", 1e9, ("ghz",), "frequency-gigahertz"),
    Unit("pressure", 100, ("bar",)),
    Unit("pressure", 6.894757, ("psi", "pounds per square inch")),
    Unit("pressure", 1e-6, ("mPa", "millipascals")),
    Unit("pressure", 1, ("kpa",), "pressure-kilopascal"),
    Unit("pressure", 1e3, ("MPa",), "pressure-megapascal"),
    Unit("data", 1e3, ("kb",), "digital-kilobyte"),
    Unit("data", 1e6, ("MB", "MBps", "megs", "megas", "兆"), "digital-megabyte"),
    Unit("data", 1e9, ("GB", "GBps", "gig", "gigs", "gigas"), "digital-gigabyte"),
    Unit("data", 1e12, ("tb",), "digital-terabyte"),
    Unit("data", 2**20, ("mib", "mebibyte", "mebibytes")),
    Unit("data", 2**30, ("gib", "gibibyte", "gibibytes")),
    Unit("data", 1e3 / 8, ("kbps", "kbit"), "digital-kilobit"),
    Unit("data", 1e6 / 8, ("Mbps", "mbit", "Mb", "megs", "megas", "兆"), "digital-megabit"),
    Unit("data", 1e9 / 8, ("Gbps", "gbit", "Gb", "gig", "gigs", "gigas"), "digital-gigabit"),
    Unit(
        PERCENT,
        1,
        (
            "%",
            "per cent",
            "pct",
            "por cento",
            "por ciento",
            "pour cent",
            "per cento",
            "百分之",
            "في المئة",
            "في المائة",
            "بالمئة",
            "फीसदी",
        ),
        "concentr-percent",
    ),
    Unit(PERCENT, 0.1, ("‰", "千分之"), "concentr-permille"),
    Unit(PERCENT, 1, ("percentage point", "percentage points", "百分点")),
    Unit(PERCENT, 0.01, ("basis point", "basis points", "万分之")),
    Unit(PERCENT, 10, ("成", "割")),
    Unit(PERCENT, -10, (DISCOUNT,), zero=10),
    Unit(COUNT, 1e6, ("m",)),
)
_CURRENCIES = (
    Unit(
        "dollar",
        1,
        (
            "$",
            "us$",
            "usd",
            "dollar",
            "dollars",
            "us dollars",
            "buck",
            "bucks",
            "dólar",
            "dólares",
            "美元",
            "美金",
            "dollari",
            "доллара",
            "долларов",
            "ドル",
            "달러",
            "डॉलर",
            "دولار",
        ),
    ),
    Unit("euro", 1, ("€", "eur", "euro", "euros", "欧元", "евро", "ユーロ", "유로", "يورو")),
    Unit("sterling", 1, ("£", "gbp", "pound", "pounds", "quid", "libra", "libras", "livres", "pfund", "英镑")),
    Unit("real", 1, ("r$", "brl", "real", "reais")),
    Unit("yuan", 1, ("¥", "cny", "rmb", "yuan", "元", "块", "块钱")),
    Unit("yen", 1, ("¥", "jpy", "yen", "ienes", "yenes", "日元", "円")),
    Unit("rupee", 1, ("₹", "inr", "rs", "rupee", "rupees", "रुपये", "रुपए")),
    Unit("franc", 1, ("chf", "franc", "francs", "swiss francs", "franken", "francos")),
    Unit("won", 1, ("₩", "krw", "韩元", "원")),
    Unit("rouble", 1, ("₽", "rub", "roubles", "rubles", "rublos", "rubel", "卢布", "руб", "рубль", "рубля", "рублей")),
    Unit("zloty", 1, ("zł", "pln", "zloty", "zlotys")),
    Unit("krona", 1, ("kr", "nok", "dkk", "kronor", "kroner", "kronen")),
    Unit("peso", 1, ("$", "mxn", "peso", "pesos")),
)
_CENT = ("¢", "cent", "cents", "centavo", "centavos", "céntimos", "cêntimos", "centime", "centimes", "p", "pence")
MONEY = frozenset(currency.dimension for currency in _CURRENCIES)

_LOCALES = {"en": ("en", "en_GB"), "pt": ("pt", "pt_PT"), "zh": ("zh", "zh_Hant")}
_ENDINGS = {"de": ("n", "s", "es"), "ar": ("ا", "ات")}
_LONGEST_NAME = 26
_NAME_END = re.compile(rf"(?<!{LETTER})|(?!{LETTER}|'[a-zà-ÿ]{{2}})")


def units_at(scan: Scan, start: int) -> tuple[tuple[Unit, ...], int]:
    """The units that the longest name at `start` may mean, and where that name ends."""
    names = _names(scan.lang)
    window = scan.text[start : start + _LONGEST_NAME].replace("-", " ")
    for length in range(len(window), 0, -1):
        if window[:length] in names and _NAME_END.match(scan.text, start + length):
            return names.get(scan.cased[start : start + length], names[window[:length]]), start + length
    return (), start


@functools.cache
def _names(lang: str) -> dict[str, tuple[Unit, ...]]:
    cents = [Unit(currency.dimension, 0.01, _CENT) for currency in _CURRENCIES]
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
