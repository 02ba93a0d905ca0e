"""Words said twice in a row, as a decoder that is stuck writes them. An entailment model reads straight through."""

from __future__ import annotations

import regex

from paraeval.filter.checks.cleaning import fold, words
from paraeval.filter.checks.values import number_words
from paraeval.filter.problems import Kind, Problem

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


def check(source: str, prediction: str, lang: str) -> list[Problem]:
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
