"""Reads numbers in words, by turning round what ICU's rules spell for each language."""

from __future__ import annotations

import contextlib
import enum
import functools
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from unicode_rbnf import RbnfEngine
from unicode_rbnf.engine import NoRuleForNumberError

from paraeval.filter.checks.cleaning import LETTER, VOCABULARY, fold

_LOCALES = {"pt": ("pt", "pt_PT"), "fr": ("fr", "fr_BE", "fr_CH"), "no": ("nb",), "tl": ("fil",)}
_UNSPACED = ("zh", "ja", "th")
_AND: dict[str, str] = VOCABULARY["number_joiners"]
_POINT: dict[str, str] = VOCABULARY["decimal_points"]
_VARIANTS: dict[str, list[list[str]]] = VOCABULARY["number_variants"]
_SCALES = (10**2, 10**3, 10**4, 10**5, 10**6, 10**7, 10**8, 10**9, 10**12)
_MOST_WORDS = 40
_FEWEST_DIGITS = 3
_WORD_START = re.compile(rf"(?<![^\W\d_])(?<!{LETTER})[^\W\d_]")
_ANY_LETTER = re.compile(r"[^\W\d_]")
_IN_WORD = re.compile(rf"{LETTER}|[^\W\d_가-힣]")
_PREFIX = re.compile("[وبل]?(?:ال)?")


class Weight(enum.IntEnum):
    """How surely some words state a value."""

    SILENT = 0
    """Such as "both" or "a day": it can account for a value in the other text, but is never missed."""
    WEAK = 1
    """Such as "one" or "first", which are often no number at all."""
    FIRM = 2


@dataclass(frozen=True, slots=True)
class Numeral:
    start: int
    end: int
    number: float
    weight: Weight = Weight.FIRM
    also: tuple[float, ...] = ()
    """Other numbers that it may be written as: "three in four" has 3 and 4."""
    ordinal: bool = False

    def is_whole(self, lowest: int, highest: int) -> bool:
        return self.number % 1 == 0 and lowest <= self.number <= highest


class _NumberWord(NamedTuple):
    number: int
    is_scale: bool = False
    is_plural: bool = False
    is_ordinal: bool = False


@dataclass
class _Lexicon:
    lang: str
    words: dict[str, _NumberWord] = field(default_factory=dict)
    starts: set[str] = field(default_factory=set)
    """Every start of a spelling, so that a search can stop early."""

    def add(self, spelling: str, word: _NumberWord) -> None:
        spellings = {spelling}
        for old, new in _VARIANTS.get(self.lang, ()):
            spellings |= {re.sub(old, new, each) for each in spellings}
        if self.lang in ("pt", "es", "it"):
            spellings |= {unicodedata.normalize("NFD", each).encode("ascii", "ignore").decode() for each in spellings}
        for each in filter(None, spellings):
            self.words.setdefault(each, word)
            self.starts.update(each[:length] for length in range(1, len(each) + 1))

    def may_be_at(self, text: str, start: int) -> bool:
        """A look at three letters, which rules out nearly every word."""
        opening = text[start : start + 3]
        return opening in self.starts or opening[:2] in self.words or opening[:1] in self.words

    def at(self, text: str, start: int, depth: int = 0) -> tuple[_NumberWord, int] | None:
        """The longest spelling at a place, and its end. It may end inside a word only if more of a number follows."""
        limit = start
        while limit < len(text) and text[start : limit + 1] in self.starts:
            limit += 1
        for end in range(limit, start, -1):
            if text[start:end] in self.words and self._may_end(text, end, depth):
                return self.words[text[start:end]], end
        return None

    def _may_end(self, text: str, end: int, depth: int) -> bool:
        if self.lang in _UNSPACED or not _IN_WORD.match(text, end):
            return True
        if self.lang in ("en", "pt", "es", "fr", "ru", "hi") or depth > 8:
            return False
        return bool(self.at(text, end + 3 * text.startswith("und", end), depth + 1))


def find(text: str, lang: str) -> Iterator[Numeral]:
    """The numbers in a folded text. A language for which ICU has no rules has none."""
    lexicon = _lexicon(lang)
    text = re.sub(r"(?<=[^\W\d])-(?=[^\W\d])", " ", text).replace("〇", "零")
    read_to = 0
    for first in (_ANY_LETTER if lang in _UNSPACED else _WORD_START).finditer(text):
        start = first.start()
        if lang == "ar" and not lexicon.at(text, start) and (prefix := _PREFIX.match(text, start)):
            start = prefix.end()
        if start < read_to or not (lexicon.may_be_at(text, start) or text.startswith("double ", start)):
            continue
        if numeral := _digits_said(text, start, lexicon) or _number(text, start, lexicon):
            read_to = numeral.end
            yield numeral


def scale_of(spelling: str, lang: str) -> int:
    """1,000 for "thousand", and 1 for a word that multiplies nothing."""
    word = _lexicon(lang).words.get(spelling)
    return word.number if word and word.is_scale else 1


def is_vague(spelling: str, lang: str) -> bool:
    """Whether it is a word such as "millones", which needs a number before it."""
    word = _lexicon(lang).words.get(spelling)
    return bool(word and word.is_plural)


def looks_like_number(word: str, lang: str) -> bool:
    """Whether a word that was not read starts as a number does, and so may be an inflected one."""
    return len(word) >= 4 and word[: max(4, len(word) - 2)] in _lexicon(lang).starts


def _number(text: str, start: int, lexicon: _Lexicon) -> Numeral | None:
    """Each part is less than the scale before it, and a scale multiplies the smaller parts before it."""
    parts: list[tuple[int, int, int]] = []  # Each one's number, its scale, and its end.
    position = start
    for _ in range(_MOST_WORDS):
        found = lexicon.at(text, position)
        if not found or (parts and (found[0].is_ordinal or not found[0].number)):
            break
        word, end = found
        if word.is_ordinal:
            return Numeral(start, end, word.number, ordinal=True)
        kept = [part for part in parts if not word.is_scale or part[0] >= word.number]
        count = sum(part[0] for part in parts[len(kept) :]) or 1
        number = count * word.number
        if lexicon.lang == "zh" and parts and number < 10 and parts[-1][2] == position:
            is_tenth = not _is_scale_at(text, end, lexicon)
            number *= max(1, parts[-1][1] // 10) if is_tenth else 1  # 三万五 is 35,000.
        if kept and number >= kept[-1][1]:
            parts = kept
            break
        scale = 10 ** (len(str(word.number)) - 1) if word.number >= 100 else 0
        parts = [*kept, (number, scale, end)]
        position = _next_word(text, start, end, lexicon.lang, may_join=bool(scale))
    if not parts:
        return None
    return _with_decimals(text, Numeral(start, parts[-1][2], sum(part[0] for part in parts)), lexicon)


def _is_scale_at(text: str, start: int, lexicon: _Lexicon) -> bool:
    found = lexicon.at(text, start)
    return bool(found and found[0].is_scale)


def _next_word(text: str, start: int, end: int, lang: str, *, may_join: bool) -> int:
    position = end + text.startswith(" ", end)
    joiner = _AND.get(lang, "") if may_join and not text.endswith("between ", 0, start) else ""
    if joiner and text.startswith(joiner, position):
        position += len(joiner)
        position += text.startswith(" ", position)
    return position


def _with_decimals(text: str, whole: Numeral, lexicon: _Lexicon) -> Numeral:
    point = _POINT.get(lexicon.lang)
    if not point or not text.startswith(point, whole.end):
        return whole
    digits, end = _digit_run(text, whole.end + len(point), lexicon, highest=9 if lexicon.lang == "zh" else 99)
    if not digits or text.startswith(("刻", "分"), end):  # 三点一刻 is a time.
        return whole
    return replace(whole, end=end, number=float(f"{whole.number}.{digits}"))


def _digits_said(text: str, start: int, lexicon: _Lexicon) -> Numeral | None:
    """As in "four four one eight". In Korean, too many words are made of such syllables."""
    digits, end = _digit_run(text, start, lexicon, highest=9)
    is_discount = len(digits) == 2 and text.startswith("折", end)
    is_number = (len(digits) >= _FEWEST_DIGITS or is_discount) and lexicon.lang != "ko"
    return Numeral(start, end, int(digits)) if is_number and not _is_scale_at(text, end + 1, lexicon) else None


def _digit_run(text: str, start: int, lexicon: _Lexicon, highest: int) -> tuple[str, int]:
    digits = ""
    position = end = start
    while len(digits) < _MOST_WORDS:
        times = 2 if text.startswith("double ", position) else 1
        found = lexicon.at(text, position + len("double ") * (times - 1))
        if not found or found[0].number > highest or found[0].is_ordinal:
            break
        digits += str(found[0].number) * times
        end = found[1]
        position = end + text.startswith(" ", end)
    return digits, end


@functools.cache
def _lexicon(lang: str) -> _Lexicon:
    lexicon = _Lexicon(lang)
    supported = RbnfEngine.get_supported_languages()
    engines = [RbnfEngine.for_language(locale) for locale in _LOCALES.get(lang, [lang]) if locale in supported]
    for number in range(100):
        for spelling in _spellings(engines, number, "cardinal"):
            lexicon.add(spelling, _NumberWord(number))
    for scale in _SCALES:
        for count in range(1, 10):
            _add_multiple(lexicon, engines, count, scale)
    if lang in ("pt", "es"):
        for spelling in _spellings(engines, 101, "cardinal"):
            lexicon.add(spelling.split()[0], _NumberWord(100))
    if lang == "en":
        lexicon.add("oh", _NumberWord(0))
    for number in () if lang in (*_UNSPACED, "ko") else (*range(1, 101), 1000):
        for spelling in _spellings(engines, number, "ordinal"):
            # The plural is a denominator, as in "two thirds".
            for ending in ("", "s") if lang in ("en", "pt", "fr") and number % 10 != 2 else ("",):
                lexicon.add(spelling.removeprefix("one ") + ending, _NumberWord(number, is_ordinal=True))
    return lexicon


def _add_multiple(lexicon: _Lexicon, engines: list[RbnfEngine], count: int, scale: int) -> None:
    """Learns "hundred" from "two hundred", and "doscientos" as a word of its own."""
    counts = sorted(_spellings(engines, count, "cardinal"), key=len, reverse=True)
    for spelling in _spellings(engines, count * scale, "cardinal"):
        said = next((each for each in counts if spelling.startswith(each)), "")
        is_fused = " " not in spelling and lexicon.lang in ("pt", "es", "ru", "ar")
        rest = spelling if is_fused else spelling.removeprefix(said).strip()
        if " " not in rest and not _is_known(spelling, lexicon) and not _is_known(rest, lexicon):
            is_scale = count == 1 or rest != spelling
            lexicon.add(
                rest, _NumberWord(scale if is_scale else count * scale, is_scale, is_plural=is_scale and count > 1)
            )


def _is_known(spelling: str, lexicon: _Lexicon) -> bool:
    known = _number(spelling, 0, lexicon)
    return known is not None and known.end == len(spelling)


def _spellings(engines: list[RbnfEngine], number: int, kind: str) -> list[str]:
    spellings = set()
    for engine in engines:
        public = [name for name, rules in engine.rulesets.items() if not rules.is_private and "financial" not in name]
        names = [name for name in public if name.startswith(f"spellout-{kind}")]
        if kind == "cardinal" and "spellout-numbering" in public:
            names.append("spellout-numbering")
        if not names:
            continue
        # Some languages' rules stop short of the largest numbers, or have gaps.
        with contextlib.suppress(NoRuleForNumberError):
            spellings |= set(engine.format_number(number, ruleset_names=names).text_by_ruleset.values())
    return sorted(fold(unicodedata.normalize("NFC", spelling)).replace("-", " ") for spelling in spellings)
