"""Numbers that are made of several: fractions, ratios, and multiples of a thousand, a million or a dozen."""

from __future__ import annotations

import re
from dataclasses import replace

from paraeval.filter.checks.values import number_words
from paraeval.filter.checks.values.records import Numeral, Weight
from paraeval.filter.checks.values.scan import Scan, pattern

AND_A_HALF = (
    r"[ -](?:and[ -]a[ -]half|e mei[ao]|y medi[ao]|et demie?|und ein(?:e[rn]?)? halbe[rn]?|e mezz[ao]|с половиной"
    r"|ونصف|반)\b|个?半"
)

_DENOMINATORS = {
    "en": {"half": 2, "halves": 2, "halved": 2, "quarter": 4, "quarters": 4},
    "pt": {"meio": 2, "meia": 2, "metade": 2, "terço": 3, "terços": 3},
    "es": {"medio": 2, "media": 2, "mitad": 2, "tercio": 3, "tercios": 3},
    "fr": {"demi": 2, "demie": 2, "moitié": 2, "tiers": 3, "quart": 4, "quarts": 4},
    "de": {"halb": 2, "halbe": 2, "halben": 2, "halber": 2, "halbes": 2, "hälfte": 2, "drittel": 3, "viertel": 4}
    | {"fünftel": 5, "zehntel": 10},
    "it": {"mezzo": 2, "mezza": 2, "metà": 2},
    "zh": {"半": 2},
    "ja": {"半": 2},
}
_NAMED_FRACTIONS = {
    lang: pattern(rf"(?:{{count}}[ -]?)?\b(?P<name>{'|'.join(names)})(?:\b|(?=stunde|jahr))")
    for lang, names in _DENOMINATORS.items()
}
_SCALES = {
    pattern(r"dozen|dúzias?|docenas?|douzaines?|dutzend|打"): 12.0,
    pattern(r"hundred|百|백"): 1e2,
    pattern(r"thousand|grand|k|mil|mille|tausend|tsd|千|천|тыс"): 1e3,
    pattern(r"万|만"): 1e4,
    pattern(r"lakhs?"): 1e5,
    pattern(r"million(?:s|en)?|milh(?:ão|ões)|mill[oó]n(?:es)?|mn|mio|mln|млн|百万|백만"): 1e6,
    pattern(r"crores?|千万|천만"): 1e7,
    pattern(r"亿|억"): 1e8,
    pattern(r"billions?|bn|bi|bilh(?:ão|ões)|mil mi(?:llones|lhões)|milliard(?:s|en?)?|mrd|mds?|mld|млрд"): 1e9,
    pattern(r"trillions?|tn|trilh(?:ão|ões)|bill[oó]n(?:es)?|billionen|万亿|조|трлн"): 1e12,
}
_MONEY_SCALES = {"m": 1e6, "mm": 1e6, "mi": 1e6, "b": 1e9}
_MONEY_SCALE = pattern(r" ?(?P<letter>mm|mi|m|b)\b(?P<sign> ?[€$£])?")
_MONEY_BEFORE = re.compile(r"(?:[$€£¥₹]|usd|eur|gbp) ?(?:[\d.]+ ?[-–] ?)?$")
_SCALE_NAMES = "|".join(name.pattern for name in reversed(_SCALES))
_SCALE = pattern(rf"[ -]?(?P<of>(?:of )?an? |de )?多?(?P<name>{_SCALE_NAMES})\b(?:(?<=тыс)\.)?(?![克米瓦卡分])")

_HALF_MORE = pattern(rf"{{whole}}(?:{AND_A_HALF})")
_FRACTIONS = [
    pattern(r"{above} ?/ ?{below}"),
    pattern(r"{below}(?:分之|分の|분의 ?){above}"),
    pattern(r"{above} (?:in|out of|of|em|de|sur|von)(?: every| cada)? {below}"),
    pattern(r"{above}[ -]{below}"),
]
_A_FRACTION = pattern(r"\ban? {below}")
_MIXED = pattern(r"{whole}(?: and (?:a )?| ?){part}")
_WITH_OH = pattern(r"{first}[ -]{zero}[ -]{last}")
_ADJACENT = pattern(r"{first}[ -]?{second}")


def join_composites(scan: Scan) -> None:
    for match in scan.find_each([_HALF_MORE]):
        _add_half(scan, match)
    if scan.lang in _NAMED_FRACTIONS:
        for match in scan.find(_NAMED_FRACTIONS[scan.lang]):
            scan.mark(_named_fraction(scan, match))
    for match in scan.find_each(_FRACTIONS):
        _join_fraction(scan, match)
    for match in scan.find_each([_A_FRACTION]):
        below = scan.numeral(match, "below")
        if below.ordinal and below.number > 2 and scan.lang == "en":
            scan.mark(Numeral(*match.span(), 1 / below.number, also=(below.number,)))
    for match in scan.find_each([_MIXED]):
        whole, part = scan.numeral(match, "whole"), scan.numeral(match, "part")
        if whole.number % 1 == 0 and 0 < part.number < 1 and not re.search("[.,]", scan.text[part.start : part.end]):
            scan.mark(Numeral(*match.span(), whole.number + part.number, also=(whole.number, part.number)))
    _apply_scales(scan)
    for match in scan.find_each([_WITH_OH]):
        if scan.text[slice(*match.span("zero"))] == "oh":
            hundreds, last = scan.numeral(match, "first").number, scan.numeral(match, "last").number
            scan.mark(Numeral(*match.span(), 100 * hundreds + last))
    for match in scan.find_each([_ADJACENT, _ADJACENT]):
        _join_adjacent(scan, match)


def _add_half(scan: Scan, match: re.Match[str]) -> None:
    """The half in "a million and a half" is half a million."""
    if scan.text[slice(*match.span())] == "一半":  # This is "one half".
        return
    whole = scan.numeral(match, "whole").number
    step = next((scale for scale in (1e9, 1e6) if whole >= scale), 1)
    scan.mark(Numeral(*match.span(), whole + step / 2))


def _named_fraction(scan: Scan, match: re.Match[str]) -> Numeral:
    """These words have other senses, as in "the second half" and "three quarters of growth"."""
    below = _DENOMINATORS[scan.lang][match["name"]]
    count = scan.numeral(match, "count") if match["count"] else None
    if count and not count.ordinal and count.is_whole(1, below - 1):
        return Numeral(*match.span(), count.number / below, also=(count.number,))
    is_share = re.match(r" (?:of|d[aeou]s?|del|der|the|an?)\b", scan.text[match.end() : match.end() + 6])
    return Numeral(*match.span("name"), 1 / below, Weight.FIRM if is_share and not count else Weight.SILENT)


def _join_fraction(scan: Scan, match: re.Match[str]) -> None:
    above, below = scan.numeral(match, "above"), scan.numeral(match, "below")
    between = scan.text[above.end : below.start]
    if above.ordinal or not 0 < above.number < below.number or below.number % 1:
        return
    if between in (" ", "-"):
        if not (below.ordinal and below.number > 2 and scan.text[below.start].isalpha()):
            return
    elif between.strip() in ("in", "of", "em", "de", "von") and below.number not in (2, 3, 4, 5, 10, 100, 1000):
        return
    weight = Weight.WEAK if between == " " and below.weight is Weight.SILENT else Weight.FIRM
    scan.mark(Numeral(*match.span(), above.number / below.number, weight, also=(above.number, below.number)))


def _apply_scales(scan: Scan) -> None:
    numerals = scan.numerals()
    read_to = 0
    for index, numeral in enumerate(numerals):
        if numeral.start < read_to or numeral.ordinal:
            continue
        scale, end = _scale_after(scan, numeral)
        following = numerals[index + 1] if index + 1 < len(numerals) else None
        if following and following.start < end < following.end:
            continue
        if scale == 1 and following and scan.text[numeral.end : following.start] in ("", " "):
            scale, end = number_words.scale_of(scan.text[following.start : following.end], scan.lang), following.end
        if scale > 1:
            number = numeral.number * scale
            scan.mark(Numeral(numeral.start, end, number, also=(numeral.number,) if scan.text[end - 1] == "k" else ()))
            read_to = end


def _scale_after(scan: Scan, numeral: Numeral) -> tuple[float, int]:
    letter = _MONEY_SCALE.match(scan.text, numeral.end)
    if letter and (letter["sign"] or _MONEY_BEFORE.search(scan.before(numeral.start))):
        return _MONEY_SCALES[letter["letter"]], letter.end("letter")
    if scan.lang == "ja" and scan.text.startswith("兆", numeral.end):  # In Chinese it is a megabyte.
        return 1e12, numeral.end + 1
    word = _SCALE.match(scan.text, numeral.end)
    if word and (numeral.number < 1 or not word["of"]):
        return next(scale for name, scale in _SCALES.items() if name.fullmatch(word["name"])), word.end()
    return 1, numeral.end


def _join_adjacent(scan: Scan, match: re.Match[str]) -> None:
    """Joins "2 million 500 thousand", and a year that is spoken as "nineteen eighty-four"."""
    first, second = scan.numeral(match, "first"), scan.numeral(match, "second")
    if scan.text[first.end - 1].isdigit() or first.weight is Weight.SILENT or second.ordinal or "-" in match[0]:
        return
    last_scale = number_words.scale_of(scan.text[first.end - 1], scan.lang)
    if scan.lang == "zh" and last_scale > 1 and second.is_whole(1, 9) and first.end == second.start:
        scan.mark(Numeral(*match.span(), first.number + second.number * last_scale / 10))  # 12万6 is 126,000.
    elif first.number % 1000 == 0 and 100 <= second.number < first.number:
        scan.mark(Numeral(*match.span(), first.number + second.number))
    elif scan.lang == "en" and first.is_whole(1, 20) and second.is_whole(10, 99) and scan.text[second.start].isalpha():
        also = (first.number + second.number / 100, first.number, second.number)
        scan.mark(replace(first, end=second.end, number=100 * first.number + second.number, also=also))
