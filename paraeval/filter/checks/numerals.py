"""Finds the numbers of a text.

A `Scanner` puts a mark in place of each, so that one pattern matches "7 pm" and "seven pm" alike.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from paraeval.filter.checks import number_words
from paraeval.filter.checks.cleaning import LETTER, VOCABULARY, fold
from paraeval.filter.checks.number_words import Numeral, Weight
from paraeval.filter.problems import Span

_FIRST = "\x01"
_REST = "\x02"
_TAKEN = "\x03"
_NO_MARKS = str.maketrans(_FIRST + _REST + _TAKEN, "   ")
_EDGE = f"(?:(?<!{LETTER})|(?!{LETTER}))"
_FEET_AND_INCHES = re.compile(r"(?<![\d.,'])\d{1,3}' ?\d{1,2}(?!\d)(?:\"|”|'')?")
_FEET_OR_INCHES = re.compile(r"(?<=\d)(?:''|['\"”])(?![\w'])")
_OPENING_QUOTE = re.compile(r"(?<![\w'])['\"“]")


def _with_primes(text: str) -> str:
    """With the marks for feet and inches in place of the quotes that were typed for them."""
    text = _FEET_AND_INCHES.sub(_primes, text)
    return text if _OPENING_QUOTE.search(text) else _FEET_OR_INCHES.sub(_primes, text)


def _primes(match: re.Match[str]) -> str:
    return match[0].replace("''", "″ ").translate(str.maketrans("'\"”", "′″″"))


def pattern(*alternatives: str) -> re.Pattern[str]:
    r"""A pattern in which `{name}` is a numeral, and `\b` is anywhere but inside a word of a spaced script."""
    source = re.sub(r"\{([a-z]+)\}", rf"(?P<\1>{_FIRST}{_REST}*+)", "|".join(alternatives))
    return re.compile(source.replace(r"\b", _EDGE))


class Scanner:
    """What is still unread in a text, once it is folded. Every character keeps its place."""

    def __init__(self, text: str, lang: str) -> None:
        self.cased = text
        self.text = text = _with_primes(fold(text))
        self.lang = lang
        self._numerals: dict[int, Numeral] = {}
        self._characters = list(text.translate(_NO_MARKS))
        self._unread: str | None = None

    @property
    def unread(self) -> str:
        if self._unread is None:
            self._unread = "".join(self._characters)
        return self._unread

    def find(self, wanted: re.Pattern[str]) -> Iterator[re.Match[str]]:
        return wanted.finditer(self.unread)

    def find_among(self, word: re.Pattern[str], names: Mapping[str, object]) -> Iterator[re.Match[str]]:
        """The words that are among the names. Few texts have any, which is quicker to see without match objects."""
        if not names.keys().isdisjoint(word.findall(self.unread)):
            yield from (match for match in self.find(word) if match[0] in names)

    def find_each(self, patterns: Iterable[re.Pattern[str]]) -> Iterator[re.Match[str]]:
        """For patterns with numerals. Each one sees what was marked and taken at the matches of those before it."""
        for wanted in patterns:
            if _FIRST not in self.unread:
                return
            yield from self.find(wanted)

    def numeral(self, match: re.Match[str], name: str) -> Numeral:
        return self._numerals[match.start(name)]

    def numerals(self) -> list[Numeral]:
        return [self._numerals[match.start()] for match in re.finditer(_FIRST, self.unread)]

    def is_free(self, start: int, end: int) -> bool:
        return not {_FIRST, _REST, _TAKEN}.intersection(self._characters[start:end])

    def mark(self, numeral: Numeral) -> None:
        """Puts a numeral in the place of whatever it spans."""
        self._numerals[numeral.start] = numeral
        self._characters[numeral.start : numeral.end] = _FIRST.ljust(numeral.end - numeral.start, _REST)
        self._unread = None

    def take(self, span: Span) -> None:
        start, end = span
        self._characters[start:end] = _TAKEN * (end - start)
        self._unread = None

    def before(self, position: int, length: int = 24) -> str:
        return self.text[max(0, position - length) : position]


# Single numbers, in digits, in words and in Chinese characters

_DECIMAL_POINT = ("en", "zh", "ja", "ko", "th", "hi", "he", "ar")
_DIGIT = re.compile(r"\d")
_DIGITS = re.compile(
    r"(?P<grouped>[1-9]\d{0,2}(?:,\d\d){0,3}(?P<separator>[,.' ]| [,.] )\d{3}(?:(?P=separator)\d{3}){0,4}(?!\d|-\d{4}))"
    r"(?:(?:[.,]| \. )(?P<decimals>\d{1,12}))?"
    r"|(?P<whole>\d{1,12}(?!\d)|(?<![\w.])(?=\.\d))"
    r"(?:(?:\.|,(?!\d{1,12},\d)|(?<!\d{4}) [.,] (?!\d{4}|\d{1,3}[.,]\d))(?P<fraction>\d{1,12}))?"
)
_IN_NAME = re.compile(r"(?<![a-z])(?!usd|eur|gbp|brl|cny|rmb|chf|[hx]\b)[a-z]{1,6}-?$")
_ORDINAL_MARK = pattern(r"(?:st|nd|rd|th|\.?[ºª]|er|re|e|ème|ère|-[а-я]{1,2}|व[ांीे]+)\b")
_BILLIONS = pattern(r"b\b")  # 7B is a size, or a seat.
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_WORD = re.compile(f"{LETTER}+")

_HAN_COUNTED = re.compile(
    "[个位名人只条张本次天年月日号周岁元块件台辆间层楼倍份片粒颗家种点小分秒公千米斤克升毫度成折杯瓶页章美欧"
    "户部篇题时円回枚冊匹階歳泊錠割つかヶカ]"
)
_HAN_IDIOM = re.compile(
    "十分(?![钟之间])|千万(?![元人美欧円])|万一|万分|百分|千分|[万亿兆]|[千百](?![一二两三四五六七八九十百千万亿円人])"
)
_KILO = re.compile("千[克米瓦卡]")  # Here 千 is a part of the unit.
_KOREAN_COUNTED = re.compile(
    " ?(?:[개명시분초원년월일번살권잔대장달주층병회배곳알건채쪽]|마리|가지|사람|퍼센트|킬로|미터|리터|그램|센티)"
)


_NUMBERS: dict[str, dict[str, float]] = VOCABULARY["numbers"]
_IMPLIED: dict[str, dict[str, float]] = VOCABULARY["implied_numbers"]
_ALSO_OTHER_WORDS = frozenset(
    "un une um uma ein o oh neuf seconds seconde secondes segundo segundos segunda segundas quarto quartos"
    " cuarto cuartos quarta quinta sexta achte achten hundreds thousands millions billions milhões millones"
    " sei secondo seconda secondi seconde prima primo семью сорока दो पहले पहला احد ست".split()
)
READ_IN_WORDS = frozenset({*_NUMBERS, "zh", "ja", "ko"})
READ_IN_PART = frozenset({"it", "ru", "hi", "ar", "ja", "ko"})
"""Those of them with inflections, fractions and ways to tell the time that are not all read."""


def mark_numerals(scan: Scanner) -> None:
    for match in scan.find(_DIGITS) if _DIGIT.search(scan.text) else ():
        if match[0]:
            scan.mark(_from_digits(match, scan))
    for match in scan.find(_VULGAR_FRACTION):
        scan.mark(Numeral(*match.span(), unicodedata.numeric(match[0])))
    for numeral in number_words.find(_KILO.sub("  ", scan.unread), scan.lang):
        if weighed := _weighed(numeral, scan):
            scan.mark(weighed)
    if scan.lang in _NUMBERS:
        for word in scan.find(_WORD):
            if word[0] in _NUMBERS[scan.lang]:
                scan.mark(Numeral(*word.span(), _NUMBERS[scan.lang][word[0]]))
            elif word[0] in _IMPLIED[scan.lang]:
                scan.mark(Numeral(*word.span(), _IMPLIED[scan.lang][word[0]], Weight.SILENT))


def _from_digits(match: re.Match[str], scan: Scanner) -> Numeral:
    if match["grouped"]:
        whole = re.sub(r"\D", "", match["grouped"])
        number = float(f"{whole}.{match['decimals'] or 0}")
        decimal_mark = "." if scan.lang in _DECIMAL_POINT else ","
        if match["separator"].strip() == decimal_mark and len(whole) <= 6 and not match["decimals"]:
            number /= 1000
    else:
        number = float(f"{match['whole'] or 0}.{match['fraction'] or 0}")
    weight = Weight.FIRM
    also: tuple[float, ...] = ()
    if " , " in match[0] or " . " in match[0]:
        # In tokenised text these may as well be two numbers of a list.
        also = tuple(map(float, re.findall(r"\d+", match[0])))
    if _BILLIONS.match(scan.text, match.end()):
        also = (number * 1e9,)
    if _IN_NAME.search(scan.before(match.start(), 8)):
        weight = Weight.SILENT
    suffix = _ORDINAL_MARK.match(scan.text, match.end())
    return Numeral(match.start(), (suffix or match).end(), number, weight, also, ordinal=bool(suffix))


def _weighed(numeral: Numeral, scan: Scanner) -> Numeral | None:
    """None for words that are no number where they stand."""
    if scan.lang in ("zh", "ja"):
        return _weighed_han(numeral, scan)
    if scan.lang == "ko":
        return _weighed_korean(numeral, scan)
    written = scan.text[numeral.start : numeral.end]
    if scan.lang not in READ_IN_WORDS or written in _ALSO_OTHER_WORDS or number_words.is_vague(written, scan.lang):
        return replace(numeral, weight=Weight.SILENT)
    if numeral.number == 1 and written in _IMPLIED[scan.lang]:
        return replace(numeral, weight=Weight.SILENT)
    is_firm = numeral.number > (2 if numeral.ordinal else 1)
    return replace(numeral, weight=Weight.FIRM if is_firm else Weight.WEAK)


def _weighed_han(numeral: Numeral, scan: Scanner) -> Numeral | None:
    start, end = numeral.start, numeral.end
    follows_digits = scan.before(start, 2).strip()[-1:].isdecimal() and scan.text[start] in "百千万亿"
    if follows_digits or _HAN_IDIOM.match(scan.text, start):
        return None
    ordinal = scan.before(start, 1) == "第"
    counts = ordinal or end - start > 1 or _HAN_COUNTED.match(scan.text, end)
    return replace(numeral, weight=Weight.FIRM if counts and numeral.number != 1 else Weight.SILENT, ordinal=ordinal)


def _weighed_korean(numeral: Numeral, scan: Scanner) -> Numeral | None:
    """Each digit's syllable starts many other words, as 사 does 사원, so a number needs a counter after it."""
    written = scan.text[numeral.start : numeral.end]
    counter = _KOREAN_COUNTED.match(scan.text, numeral.end)
    if scan.before(numeral.start, 1).isdecimal() or not (counter or len(written) > 1):
        return None
    if len(written) == 1 and counter and (written == "이" or not counter[0].startswith(" ")):
        return None
    return replace(numeral, weight=Weight.FIRM if counter and numeral.number != 1 else Weight.SILENT)


# Numbers that are made of several: fractions, ratios, and multiples of a thousand, a million or a dozen

AND_A_HALF = (
    r"[ -](?:and[ -]a[ -]half|e mei[ao]|y medi[ao]|et demie?|und ein(?:e[rn]?)? halbe[rn]?|e mezz[ao]|с половиной"
    r"|ونصف|반)\b|个?半"
)

_DENOMINATORS: dict[str, dict[str, int]] = VOCABULARY["denominators"]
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


def join_composites(scan: Scanner) -> None:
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


def _add_half(scan: Scanner, match: re.Match[str]) -> None:
    """The half in "a million and a half" is half a million."""
    if scan.text[slice(*match.span())] == "一半":  # This is "one half".
        return
    whole = scan.numeral(match, "whole").number
    step = next((scale for scale in (1e9, 1e6) if whole >= scale), 1)
    scan.mark(Numeral(*match.span(), whole + step / 2))


def _named_fraction(scan: Scanner, match: re.Match[str]) -> Numeral:
    """These words have other senses, as in "the second half" and "three quarters of growth"."""
    below = _DENOMINATORS[scan.lang][match["name"]]
    count = scan.numeral(match, "count") if match["count"] else None
    if count and not count.ordinal and count.is_whole(1, below - 1):
        return Numeral(*match.span(), count.number / below, also=(count.number,))
    is_share = re.match(r" (?:of|d[aeou]s?|del|der|the|an?)\b", scan.text[match.end() : match.end() + 6])
    return Numeral(*match.span("name"), 1 / below, Weight.FIRM if is_share and not count else Weight.SILENT)


def _join_fraction(scan: Scanner, match: re.Match[str]) -> None:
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


def _apply_scales(scan: Scanner) -> None:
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


def _scale_after(scan: Scanner, numeral: Numeral) -> tuple[float, int]:
    letter = _MONEY_SCALE.match(scan.text, numeral.end)
    if letter and (letter["sign"] or _MONEY_BEFORE.search(scan.before(numeral.start))):
        return _MONEY_SCALES[letter["letter"]], letter.end("letter")
    if scan.lang == "ja" and scan.text.startswith("兆", numeral.end):  # In Chinese it is a megabyte.
        return 1e12, numeral.end + 1
    word = _SCALE.match(scan.text, numeral.end)
    if word and (numeral.number < 1 or not word["of"]):
        return next(scale for name, scale in _SCALES.items() if name.fullmatch(word["name"])), word.end()
    return 1, numeral.end


def _join_adjacent(scan: Scanner, match: re.Match[str]) -> None:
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
