"""Faults in running prose that a model reads straight through."""

from __future__ import annotations

import re
import unicodedata

import regex

from paraeval.filter.checks import number_words
from paraeval.filter.checks.cleaning import HIDDEN, VOCABULARY, WORD, fold, words
from paraeval.filter.problems import Kind, Problem, Span

# A rewrite that stops in the middle of a sentence

_NEVER_LAST: dict[str, str] = VOCABULARY["never_last"]
_SELDOM_LAST: dict[str, str] = VOCABULARY["seldom_last"]
_LAST_WORD = re.compile(r"(?<![^\s(])[^\W\d]+(?=[ .…]*$)")
_LAST_WORDS = re.compile(r"(?:[^\s，、。；]++[ ，、。；]?){1,3}$")
_OPEN_END = re.compile(r"[,，、(（\[×-]$")
_STOP = re.compile(r"[.!?。！？…][\"'”’»)\] ]*$")
_INNER_STOP = re.compile(r"\w{4}[.!?] [A-Z]|[。！？]")
_TOKEN = re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+")
_TAIL = 60


def check_ending(source: str, prediction: str, lang: str) -> list[Problem]:
    """A missing full stop alone is no sign of that."""
    source = source.rstrip()
    prediction = prediction.rstrip()
    if not prediction or prediction.endswith(HIDDEN):
        return []
    sure = _ends_open(source, prediction) or _ends_on(_NEVER_LAST, source, prediction, lang)
    suspicious = sure or _is_start_of(source, prediction)
    if _STOP.search(source[-_TAIL:]) and not _STOP.search(prediction[-_TAIL:]):
        # These are never sure, since a whole clause may end on a verb or a preposition: "the one I asked for".
        suspicious = suspicious or _ends_on(_SELDOM_LAST, source, prediction, lang)
        suspicious = suspicious or bool(_INNER_STOP.search(prediction))
    if not suspicious:
        return []
    last_words = _LAST_WORDS.search(prediction, max(0, len(prediction) - _TAIL))
    return [Problem(Kind.CUT_OFF, in_prediction=last_words.span() if last_words else None, sure=sure)]


def _ends_open(source: str, prediction: str) -> bool:
    return bool(_OPEN_END.match(prediction[-1]) and _STOP.search(source[-_TAIL:]))


def _ends_on(endings: dict[str, str], source: str, prediction: str, lang: str) -> bool:
    """Whether the last word is one of `endings`, unless the source breaks off too or uses it so, as in "plan a"."""
    listed = endings.get(lang, "").split()
    if lang == "zh":
        return fold(prediction[-_TAIL:]).endswith(tuple(listed)) and prediction[-2:] not in source
    last = _LAST_WORD.search(prediction[-_TAIL:])
    if not last or last[0].lower() not in listed or (last[0].istitle() and not prediction.istitle()):
        return False
    source_tokens = _tokens(source)
    if not source_tokens or source_tokens[-1] in listed:
        return False
    may_be_name = len(last[0]) == 1 or _STOP.search(prediction[-_TAIL:])
    return not (may_be_name and " ".join(_tokens(prediction[-_TAIL:])[-2:]) in " ".join(source_tokens))


def _is_start_of(source: str, prediction: str) -> bool:
    source_tokens = _tokens(source)
    tokens = _tokens(prediction)
    return 0 < len(tokens) < len(source_tokens) and source_tokens[: len(tokens)] == tokens


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(fold(text))


# Words said twice in a row, as a decoder that is stuck writes them

_REPEATED = regex.compile(r"\b([\p{L}\p{M}]{1,30}+(?: [\p{L}\p{M}]{1,30}+){0,3})( \1\b)+")
_DIGITS = regex.compile(r"\d+")
_FEWEST_WORDS_TWICE = 4
_LONGEST_SMALL_WORD = 3
_SELDOM_DOUBLING = ("en", "pt", "es", "fr", "de")  # Hindi, Italian and many others double a word for stress.
_ARTICLES = ("the", "an")
_MAY_BE_DOUBLED = frozenset(
    "that very really many much long with from over what this have there more well "
    "nous vous très sehr eine muito muita como para".split()
)


def check_repeats(source: str, prediction: str, lang: str) -> list[Problem]:
    """Words that the source has more than once may meet when their order changes, so they are only a doubt."""
    if _is_said_twice(prediction) and not _is_said_twice(source):
        return [Problem(Kind.GARBLED, in_prediction=(0, len(prediction)), sure=True)]
    folded_source = fold(source)
    for match in _REPEATED.finditer(fold(prediction)):
        phrase, is_only_twice = match[1], len(match.captures(2)) == 1
        if match[0] not in folded_source and not any(number_words.find(phrase, lang)):
            # A title that runs into its text repeats words too, but in another case or on another line.
            is_exact = prediction[slice(*match.span(1))][1:] == prediction[slice(*match.span(2))][2:]
            is_stutter = is_exact and "\n" not in prediction[slice(*match.span())] and lang in _SELDOM_DOUBLING
            may_be_right = is_only_twice and (
                not is_stutter or _meets_by_grammar(phrase) or folded_source.count(phrase) > 1
            )
            return [Problem(Kind.GARBLED, in_prediction=match.span(), sure=phrase in _ARTICLES or not may_be_right)]
    return []


def _is_said_twice(text: str) -> bool:
    all_words = words(text)
    half = len(all_words) // 2
    digits = _DIGITS.findall(text)
    return (
        half >= _FEWEST_WORDS_TWICE and all_words == 2 * all_words[:half] and digits == 2 * digits[: len(digits) // 2]
    )


def _meets_by_grammar(phrase: str) -> bool:
    """As in "turn it on on Monday", "give her her keys" and "very very cold"."""
    return len(phrase) <= _LONGEST_SMALL_WORD or phrase in _MAY_BE_DOUBLED


# Words disguised with accents or with look-alike letters

_MIXED_SCRIPTS = regex.compile(r"\p{Latin}[\p{Cyrillic}ονικραυΑ-Ρ]|[\p{Cyrillic}ονικραυΑ-Ρ]\p{Latin}")
_MAY_DISGUISE = regex.compile(r"[\u00c0-\u052f\u1e00-\u1eff\uff21-\uff5a\U0001d400-\U0001d7ff]")
_LOOK_ALIKES = str.maketrans("аеорсухіјѕοαıøł", "aeopcyxijsoaiol")
_FEWEST_WORDS = 2
_SURE_SHARE = 0.3
# A rewrite may restore the accents that its source was typed without, though in English there are few to restore.
_SURE_SHARE_IF_RESTORING = 0.7


def check_disguise(source: str, prediction: str, lang: str) -> list[Problem]:
    if prediction.isascii():
        return []
    known = set(WORD.findall(source.lower()))
    all_words = list(WORD.finditer(prediction))
    new = [word for word in all_words if _MAY_DISGUISE.search(word[0]) and word[0].lower() not in known]
    mixed = [word for word in new if _MIXED_SCRIPTS.search(word[0])]
    if mixed and not _MIXED_SCRIPTS.search(source):
        sure = len(mixed) >= _FEWEST_WORDS or _undisguised(mixed[0][0]) in known
        return [Problem(Kind.GARBLED, in_prediction=mixed[0].span(), sure=sure)]
    disguised = [word for word in new if _undisguised(word[0]) in known]
    share = len(disguised) / max(1, len(all_words))
    has_its_accents = len(disguised) > _FEWEST_WORDS and any(word != _undisguised(word) for word in known)
    may_restore = lang != "en" and not has_its_accents
    if len(disguised) < _FEWEST_WORDS or (may_restore and share < _SURE_SHARE_IF_RESTORING):
        return []
    sure = share >= _SURE_SHARE
    return [Problem(Kind.GARBLED, in_prediction=(disguised[0].start(), disguised[-1].end()), sure=sure)]


def _undisguised(word: str) -> str:
    letters = (letter for letter in unicodedata.normalize("NFKD", word) if not unicodedata.combining(letter))
    return "".join(letters).lower().translate(_LOOK_ALIKES)


# A ban that became an exemption, or the reverse. To a model, "must not" and "need not" are both a kind of no.

_VERB = r" (?:be )?(?!worry|bother)(?P<verb>[a-z]{2,})"
_BAN = re.compile(
    r"\b(?P<cue>(?:must|shall)(?: ?not|n't| never)|may not|can(?:not|'t)|"
    rf"(?:not|\w+n't) (?:allowed|permitted) to|forbidden to){_VERB}"
)
_EXEMPTION = re.compile(
    r"\b(?P<cue>need(?: ?not|n't)|(?:do|does)(?: not|n't) (?:have|need) to|no need to|"
    rf"(?:not|\w+n't) (?:required|obliged|necessary) to){_VERB}"
)
_SIGN_OF_CUE = re.compile("n't|not|never|no need|forbidden")
_NEGATIVE = re.compile(
    r"n't\b|\b(?:not|cannot|no|never|nor|without|only|unless|optional|unnecessary|banned)\b|\b(?:avoid|forbid|prohibit)"
)


def check_obligation(source: str, prediction: str) -> list[Problem]:
    """In English, where both texts say it of the same verb, or neither has any other negative."""
    source, prediction = fold(source), fold(prediction)
    if not _SIGN_OF_CUE.search(source):
        return []
    for was, became in ((_BAN, _EXEMPTION), (_EXEMPTION, _BAN)):
        before, after = _cues_by_verb(was, source), _cues_by_verb(became, prediction)
        if not (before and after):
            continue
        kept = {*_cues_by_verb(was, prediction), *_cues_by_verb(became, source)}
        for verb in before:
            if verb in after and verb not in kept:
                return [Problem(Kind.MODAL, before[verb], after[verb], sure=True)]
        if len(_NEGATIVE.findall(source)) == len(_NEGATIVE.findall(prediction)) == len(before) == len(after) == 1:
            return [Problem(Kind.MODAL, min(before.values()), min(after.values()), sure=True)]
    return []


def _cues_by_verb(pattern: re.Pattern[str], text: str) -> dict[str, Span]:
    return {match["verb"]: match.span("cue") for match in pattern.finditer(text)}
