"""When two texts are equal: they have the same words, numbers and symbols, in the same order.

Case, tokenisation, English contractions and ordinary punctuation make no difference. The point of "1.5", the sign of
"-5" and the symbols of "€25" and "C++" do, and so does a break between letters: "re-signed" is not "resigned".
"""

from __future__ import annotations

import re
import unicodedata

import regex

from paraeval.text import normalize

_PLAIN_DASHES = str.maketrans("\u2010\u2011\u2012\u2013\u2014\u2212", "------")
_RAISED_OR_FRACTION = regex.compile(r"\p{No}+")

_NEGATED = "do does did is are was were has have had could should would must need".split()
_SPELLED_OUT = {
    **{f"{verb}nt": f"{verb} not" for verb in _NEGATED},
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "gonna": "gon na",
    "wanna": "wan na",
    "gotta": "got ta",
    "n't": " not",
    "'re": " are",
    "'m": " am",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "'s": " is",
}
_CONTRACTION = regex.compile(
    r"""
    \b \L<whole> \b
    | (?: n't | '(?:re|m|ve|ll|d) ) \b
    | 's \b (?<= \b (?:what|who|where|how|it|that|there|he|she) 's )
    """,
    regex.VERBOSE,
    whole=[short for short in _SPELLED_OUT if not short.startswith(("'", "n'"))],
)
_WITHIN_A_WORD = regex.compile(r"'(?=s\b)|\.(?<=\b\p{L}\.)(?=\p{L}\b)")  # "Kim's" and "U.S."

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Yi}\p{Line_Break=SA}]"
_TOKEN = regex.compile(
    rf"""(?V1)
    (?: [\p{{L}}--{_UNSPACED}] \p{{M}}* )+
    | \p{{L}} \p{{M}}*
    | \p{{N}}+
    | [[\p{{S}}\#%‰@&{{}}′]--`]
    | (?<= \d\s? ) (?! [.,;]\s ) \p{{P}} (?= \s?\d )  # 1.5, 3:30, 1/2, 10-12
    | (?<! [\w.)] ) [-.] (?= [\p{{Sc}}.]? \d )  # -5, .5
    | (?<= \s-? ) - (?= -? [a-z] )  # -x, --force
    | (?<= \b[a-z] ) [-*] (?! [\w*-] )  # The grades B- and A*
    | (?<= \d ) ['"] (?! \p{{L}} )  # Feet and inches
    | (?<= (?: \b\p{{L}} | [\d)] ) \s? ) [*/] (?= \s? (?: \p{{L}}\b | [\d(] ) )  # a * b
    | \) (?= \s? [*/^×÷] \s? [\w(] ) | (?<= [\w)] \s? [*/^×÷] \s? ) \(  # (2 + 3) * 4
    | ! (?= = )
    """,
    regex.VERBOSE,
)
_LETTER_OR_DIGIT = regex.compile(r"[\p{L}\p{N}]")

# Most words are read alike whatever stands beside them, so their keys can be remembered. Numbers are not, if they
# start the text, as a list's do, or if only marks part them from another.
_ORDINARY_WORD = re.compile(r"""["(]?(?!n't)[a-z]+(?:['-][a-z]+)*[,.?!;:")]*|[0-9]+[,.?!;:]*|[,.?!;:]+""")
_TWO_NUMBERS = re.compile(r" [0-9](?<=[0-9] .)")  # A pattern that starts with a literal is searched faster.
_NOT_ORDINARY = "\0"
_REMEMBERED_WORDS = 100_000


def key(text: str) -> str:
    """What equal texts have in common. A text of punctuation alone is equal only to itself.

    >>> key("It's -5°, isn't it?")
    'it is - 5 ° is not it'
    """
    joined = " ".join(filter(None, map(_WORD_KEYS.__getitem__, text.split())))
    if _NOT_ORDINARY not in joined and joined[:1].isalpha() and not _TWO_NUMBERS.search(joined):
        return joined
    return _key_of_any(text)


class _WordKeys(dict[str, str]):
    """Every word of a file is looked up, and a dict does that faster than `functools.cache`."""

    def __missing__(self, word: str) -> str:
        if len(self) > _REMEMBERED_WORDS:
            self.clear()
        is_ordinary = word.isascii() and _ORDINARY_WORD.fullmatch(word.lower())
        found = self[word] = _spelled_out(word.lower()) if is_ordinary else _NOT_ORDINARY
        return found


_WORD_KEYS = _WordKeys()


def _key_of_any(text: str) -> str:
    plain = text if text.isascii() else _in_plain_characters(text)
    plain = normalize.unquote(normalize.detokenize(normalize.merge_subwords(plain))).casefold()
    return _spelled_out(plain) or text.strip()


def _spelled_out(plain: str) -> str:
    plain = _CONTRACTION.sub(lambda match: _SPELLED_OUT[match[0]], plain)
    return " ".join(_TOKEN.findall(_WITHIN_A_WORD.sub("", plain)))


def is_copy(source: str, prediction: str) -> bool:
    """
    >>> is_copy("It's $1.50.", "it is $ 1.50"), is_copy("It's $1.50.", "It's $150.")
    (True, False)
    """
    return key(source) == key(prediction)


def is_empty(text: str) -> bool:
    """Whether a text has no letter or digit."""
    return is_empty_key(key(text))


def is_empty_key(key: str) -> bool:
    return not (key[:1].isalnum() or _LETTER_OR_DIGIT.search(key))


def _in_plain_characters(text: str) -> str:
    marked = _RAISED_OR_FRACTION.sub(r"^\g<0>", text)  # NFKC alone makes 102 of 10².
    return normalize.straighten(unicodedata.normalize("NFKC", marked)).translate(_PLAIN_DASHES)
