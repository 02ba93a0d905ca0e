"""Single numbers, in digits, in words and in Chinese characters."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass, replace

from paraeval.filter.checks.values import number_words
from paraeval.filter.checks.values.records import Numeral, Weight
from paraeval.filter.checks.values.scan import LETTER, Scan, pattern

_DECIMAL_POINT = ("en", "zh", "ja", "ko", "th", "hi", "he", "ar")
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


@dataclass(frozen=True, slots=True)
class _Words:
    """What ICU's rules do not spell."""

    firm: dict[str, float]
    silent: dict[str, float]


_WORDS = {
    "en": _Words(
        firm={"twice": 2, "thrice": 3, "dozen": 12},
        silent={"once": 1, "single": 1, "both": 2, "pair": 2, "couple": 2, "double": 2, "doubled": 2, "twofold": 2}
        | {"triple": 3, "tripled": 3, "threefold": 3, "trio": 3, "quadrupled": 4, "tenfold": 10, "nil": 0, "no": 0},
    ),
    "pt": _Words(
        firm={"dúzia": 12, "dezena": 10, "centena": 100},
        silent={"ambos": 2, "ambas": 2, "par": 2, "casal": 2, "dobro": 2, "dobrou": 2, "triplo": 3, "triplicou": 3},
    ),
    "es": _Words(
        firm={"docena": 12, "decena": 10, "centenar": 100, "veintiún": 21},
        silent={"ambos": 2, "ambas": 2, "par": 2, "doble": 2, "duplicado": 2, "triple": 3, "un": 1, "una": 1},
    ),
    "fr": _Words(
        firm={"douzaine": 12},
        silent={"dizaine": 10, "quinzaine": 15, "vingtaine": 20, "trentaine": 30, "centaine": 100, "millier": 1000}
        | {"paire": 2, "double": 2, "doublé": 2, "triple": 3, "triplé": 3},
    ),
    "de": _Words(
        firm={"dutzend": 12, "anderthalb": 1.5, "eineinhalb": 1.5, "zweieinhalb": 2.5, "dreieinhalb": 3.5}
        | {"zweimal": 2, "dreimal": 3, "viermal": 4, "fünfmal": 5, "zehnmal": 10, "dreiviertel": 0.75},
        silent={"eine": 1, "einen": 1, "einem": 1, "einer": 1, "eines": 1, "einmal": 1, "beide": 2, "beiden": 2}
        | {"doppelt": 2, "verdoppelt": 2, "zweit": 2, "dritt": 3, "viert": 4, "verdreifacht": 3},
    ),
    "it": _Words(firm={"dozzina": 12}, silent={"entrambi": 2, "entrambe": 2, "paio": 2, "doppio": 2, "triplo": 3}),
    "ru": _Words(
        firm={"полтора": 1.5, "полторы": 1.5, "полутора": 1.5, "дважды": 2, "трижды": 3}
        | {"двое": 2, "трое": 3, "четверо": 4, "пятеро": 5},
        silent={"оба": 2, "обе": 2, "пару": 2, "вдвое": 2, "втрое": 3},
    ),
    "hi": _Words(firm={"डेढ़": 1.5, "ढाई": 2.5, "दर्जन": 12}, silent={"दोनों": 2, "तीनों": 3, "दोगुना": 2, "दोगुनी": 2}),
    "ar": _Words(firm={"مرتين": 2, "مرتان": 2}, silent={"كلا": 2, "ضعف": 2}),
}
_ALSO_OTHER_WORDS = frozenset(
    "un une um uma ein o oh neuf seconds seconde secondes segundo segundos segunda segundas quarto quartos"
    " cuarto cuartos quarta quinta sexta achte achten hundreds thousands millions billions milhões millones"
    " sei secondo seconda secondi seconde prima primo семью сорока दो पहले पहला احد ست".split()
)
READ_IN_WORDS = frozenset({*_WORDS, "zh", "ja", "ko"})
READ_IN_PART = frozenset({"it", "ru", "hi", "ar", "ja", "ko"})
"""Those of them with inflections, fractions and ways to tell the time that are not all read."""


def mark_numerals(scan: Scan) -> None:
    for match in scan.find(_DIGITS):
        if match[0]:
            scan.mark(_from_digits(match, scan))
    for match in scan.find(_VULGAR_FRACTION):
        scan.mark(Numeral(*match.span(), unicodedata.numeric(match[0])))
    for numeral in number_words.find(_KILO.sub("  ", scan.unread), scan.lang):
        if weighed := _weighed(numeral, scan):
            scan.mark(weighed)
    if extra := _WORDS.get(scan.lang):
        for word in scan.find(_WORD):
            if word[0] in extra.firm:
                scan.mark(Numeral(*word.span(), extra.firm[word[0]]))
            elif word[0] in extra.silent:
                scan.mark(Numeral(*word.span(), extra.silent[word[0]], Weight.SILENT))


def _from_digits(match: re.Match[str], scan: Scan) -> Numeral:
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


def _weighed(numeral: Numeral, scan: Scan) -> Numeral | None:
    """None for words that are no number where they stand."""
    if scan.lang in ("zh", "ja"):
        return _weighed_han(numeral, scan)
    if scan.lang == "ko":
        return _weighed_korean(numeral, scan)
    written = scan.text[numeral.start : numeral.end]
    if scan.lang not in READ_IN_WORDS or written in _ALSO_OTHER_WORDS or number_words.is_vague(written, scan.lang):
        return replace(numeral, weight=Weight.SILENT)
    if numeral.number == 1 and written in _WORDS[scan.lang].silent:
        return replace(numeral, weight=Weight.SILENT)
    is_firm = numeral.number > (2 if numeral.ordinal else 1)
    return replace(numeral, weight=Weight.FIRM if is_firm else Weight.WEAK)


def _weighed_han(numeral: Numeral, scan: Scan) -> Numeral | None:
    start, end = numeral.start, numeral.end
    follows_digits = scan.before(start, 2).strip()[-1:].isdecimal() and scan.text[start] in "百千万亿"
    if follows_digits or _HAN_IDIOM.match(scan.text, start):
        return None
    ordinal = scan.before(start, 1) == "第"
    counts = ordinal or end - start > 1 or _HAN_COUNTED.match(scan.text, end)
    return replace(numeral, weight=Weight.FIRM if counts and numeral.number != 1 else Weight.SILENT, ordinal=ordinal)


def _weighed_korean(numeral: Numeral, scan: Scan) -> Numeral | None:
    """Each digit's syllable starts many other words, as 사 does 사원, so a number needs a counter after it."""
    written = scan.text[numeral.start : numeral.end]
    counter = _KOREAN_COUNTED.match(scan.text, numeral.end)
    if scan.before(numeral.start, 1).isdecimal() or not (counter or len(written) > 1):
        return None
    if len(written) == 1 and counter and (written == "이" or not counter[0].startswith(" ")):
        return None
    return replace(numeral, weight=Weight.FIRM if counter and numeral.number != 1 else Weight.SILENT)
