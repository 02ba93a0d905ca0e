"""A rewrite that is wholly or partly in another language than its source."""

from __future__ import annotations

import functools
import math
import unicodedata
from typing import Any

import regex

from paraeval.filter.checks.cleaning import VOCABULARY, WORD, fold, remembered, words
from paraeval.filter.problems import Kind, Problem

_WORDS = {
    lang: frozenset(common.split() + VOCABULARY["courtesies"].get(lang, "").split())
    for lang, common in VOCABULARY["common"].items()
}
# These are ordinary words, or parts of names, in a second language, so they are no sign of the first.
_SHARED = frozenset(
    "al an are as at au be by ce com come como con da das de del den des di die dit do dos du el ele ella em"
    " en er es est esta este et eu for has hat hay il im in it je la las le les lo los mais mas me met mi mon"
    " na ne no non nos of on or os ou par per plus pour sans se sin so son su sua sur to um un una van was wat"
    " we will ya ma dal mio sono".split()
)
_NO_ENGLISH = frozenset(
    "das de del des di du el em en er es est et il im je la las le les los mi na ne nos ou se su sur un una".split()
)
# Creoles and close cousins of these are left out, since informal text is often taken for them.
_CANDIDATES = "en pt es fr de zh it nl sv da fi pl cs hr hu ro tr id vi sw ru uk el ar fa he hi th ja ko".split()
_SAME_SCRIPT = {"KATAKANA": "HIRAGANA", "KATAKANA-HIRAGANA": "HIRAGANA", "IDEOGRAPHIC": "CJK", "FULLWIDTH": "LATIN"}
_LOWER_CASE_WORD = regex.compile(r"(?<![\p{Latin}\d.'-]|\d |\p{Latin} )[a-z]{3,}(?![\p{Latin}\d])")
_GREEK_SYMBOL = regex.compile(r"\p{Greek}\p{L}?|\p{L}\p{Greek}|µ\p{L}?")
_BORROWED = frozenset("app apps blog bug email emoji logo mail online spa sms vip vlog web wifi".split())
_SAMPLE = 1000  # Characters are enough to name a language.
_FEWEST_WORDS = 3
_LONGEST_NAME = 4
_SUSPICIOUS_MARGIN = 3.0
_CLEAR_MARGIN = 6.0
_FEWEST_CHARACTERS = 12  # Of Japanese, which would then have some kana.


@remembered
def identify(source: str, expected: str) -> str:
    """The source's language, which is the expected one unless it clearly is not."""
    source_words = words(source[:_SAMPLE])
    counts = {lang: len(common.intersection(source_words)) for lang, common in _WORDS.items()}
    if counts.pop(expected, 0) > max(counts.values()):
        return expected
    best, margin = _likeliest(" ".join(source_words), rather_than=expected)
    return best if margin > _SUSPICIOUS_MARGIN else expected


def check(source: str, prediction: str, lang: str) -> list[Problem]:
    """Only words that the source lacks count, so names and quotations that both texts have do not."""
    known = set(words(source))
    all_words = list(WORD.finditer(fold(prediction)))
    if not prediction.isascii():
        all_words = [word for word in all_words if not _GREEK_SYMBOL.fullmatch(word[0])]
    new = [word for word in all_words if word[0] not in known]
    if not new:
        return []
    scripts = {_script(word) for word in known if len(word) > 1 or not word.isascii()}
    if not scripts:
        return []
    # A Latin letter or two are a symbol, and Japanese may be written with or without either of its scripts.
    foreign = [word for word in new if _script(word[0]) not in scripts and (len(word[0]) > 2 or word[0] > "\u03ff")]
    foreign = [word for word in foreign if lang != "ja" or _script(word[0]) not in ("CJK", "HIRAGANA")]
    if len(foreign) >= _FEWEST_WORDS or 2 * len(foreign) > len(all_words):
        if len(foreign) > 1 and not _may_be_name(foreign, prediction):
            return [_problem(foreign, sure=True)]
        return _left_in_latin(source, prediction, known) or [_problem(foreign, sure=False)]
    if lang == "ja" and len(all_words) >= _FEWEST_CHARACTERS and _lost_its_kana(scripts, all_words):
        return [_problem(new, sure=True)]
    if _is_mostly_not_latin(source) and (left := _left_in_latin(source, prediction, known)):
        return left
    if lang in ("zh", "ja", "ko") and not any(word[0].isascii() for word in new):
        return []
    foreign = _common_elsewhere(new, known, lang)
    telling = {word[0] for word in foreign}
    distinct = len(telling)
    is_wholly_new = len(new) == len(all_words)
    if distinct >= _FEWEST_WORDS:
        return [_problem(foreign, sure=True)]
    if is_wholly_new and 2 * distinct >= len(new) and any(len(word) > 3 for word in telling):
        return [_problem(new, sure=True)]
    if lang == "en" and (small := _small_words_elsewhere(new, telling, prediction)):
        return [_problem(small, sure=True)]
    has_own_words = not _telling(lang).isdisjoint(word[0] for word in new)
    if not foreign and (has_own_words or len(new) < max(2, len(all_words) / 3)):
        return []
    margin = _margin(new, lang)
    if margin > _SUSPICIOUS_MARGIN:
        is_backed = distinct > 1 or _margin(all_words, lang) > (0 if distinct else _SUSPICIOUS_MARGIN)
        is_long = len(new) >= (_FEWEST_WORDS if lang in _WORDS else 2 * _FEWEST_WORDS)
        # A phrase of two words has to be wholly new, and clearer in a language that has close cousins.
        is_clear = is_wholly_new and len(new) > 1 and (lang == "en" or (margin > _CLEAR_MARGIN and lang in _WORDS))
        return [_problem(new, sure=(is_backed and is_long) or is_clear)]
    return [_problem(foreign, sure=False)] if foreign else []


def _small_words_elsewhere(new: list[regex.Match[str]], telling: set[str], prediction: str) -> list[regex.Match[str]]:
    """English has none of these words in lower case, so a few of one language are enough, or two if one is telling.

    One is enough where a text has no new words but a few of that language's.
    """
    small = [word for word in new if word[0] in _NO_ENGLISH or word[0] in telling]
    small = [word for word in small if prediction[word.start()].islower()]
    for common in _WORDS.values() if small else ():
        found = [word for word in small if word[0] in common]
        needed = _FEWEST_WORDS - any(word[0] in telling for word in found)
        has_nothing_else = len(new) > 1 and all(word[0] in common for word in new)
        if len({word[0] for word in found}) >= (1 if has_nothing_else else needed):
            return found
    return []


def _may_be_name(foreign: list[regex.Match[str]], prediction: str) -> bool:
    """Brands keep their Latin letters in any script."""
    if not all(word[0].isascii() and word[0] not in _WORDS["en"] for word in foreign):
        return False
    return sum(prediction[word.start()].islower() for word in foreign) <= _LONGEST_NAME


def _lost_its_kana(source_scripts: set[str], all_words: list[regex.Match[str]]) -> bool:
    return "HIRAGANA" in source_scripts and not any(_script(word[0]) == "HIRAGANA" for word in all_words)


def _is_mostly_not_latin(text: str) -> bool:
    if text.isascii():
        return False
    sample = words(text[:_SAMPLE])
    return 2 * sum(_script(word) == "LATIN" for word in sample) < len(sample)


def _left_in_latin(source: str, prediction: str, known: set[str]) -> list[Problem]:
    """A new word in lower case is no name. It is a doubt if it is short, or if the source mixes such words in too."""
    left = [word for word in _LOWER_CASE_WORD.finditer(prediction) if word[0] not in known and word[0] not in _BORROWED]
    if not left:
        return []
    longest = max(left, key=lambda word: len(word[0]))
    return [_problem([longest], sure=len(longest[0]) > 3 and not _LOWER_CASE_WORD.search(source))]


def _script(word: str) -> str:
    if word.isascii():
        return "LATIN"
    script = unicodedata.name(word[0], "LATIN").split()[0]
    return _SAME_SCRIPT.get(script, script)


def _margin(some_words: list[regex.Match[str]], lang: str) -> float:
    return _likeliest(" ".join(word[0] for word in some_words)[:_SAMPLE], rather_than=lang)[1]


@functools.cache
def _telling(lang: str) -> frozenset[str]:
    """The common words that are a sign of this language."""
    return frozenset(word for word in _WORDS.get(lang, ()) if len(word) > 1) - _SHARED


def _problem(foreign: list[regex.Match[str]], sure: bool) -> Problem:
    return Problem(Kind.LANGUAGE, in_prediction=(foreign[0].start(), foreign[-1].end()), sure=sure)


def _common_elsewhere(new: list[regex.Match[str]], known: set[str], lang: str) -> list[regex.Match[str]]:
    """The common words of the one other language that has most of them, unless the source mixes that one in too."""
    own = _WORDS.get(lang, frozenset())
    if not own and lang != "zh":
        return []
    most: list[regex.Match[str]] = []
    unknown = [word for word in new if word[0] not in own]
    for other in _WORDS:
        telling = _telling(other)
        found = [word for word in unknown if word[0] in telling]
        if len(found) > len(most) and telling.isdisjoint(known - own):
            most = found
    return most


def _likeliest(text: str, rather_than: str) -> tuple[str, float]:
    """The likeliest language and its lead, on a scale that does not grow with the length of the text."""
    scores = dict(_identifier().rank(text))
    if not text or rather_than not in scores:
        return rather_than, 0.0
    best = next(iter(scores))
    return best, (scores[best] - scores[rather_than]) / math.sqrt(len(text.encode(errors="replace")))


@functools.cache
def _identifier() -> Any:
    from paraeval.text.identifier import new_identifier

    identifier = new_identifier()
    identifier.set_languages(_CANDIDATES)
    return identifier
