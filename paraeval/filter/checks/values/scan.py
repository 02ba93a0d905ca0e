"""A text with a mark in place of each number, so that one pattern matches "7 pm" and "seven pm" alike."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from paraeval.filter.checks.cleaning import fold
from paraeval.filter.checks.values.records import Numeral
from paraeval.filter.problems import Span

_FIRST = "\x01"
_REST = "\x02"
_TAKEN = "\x03"
_NO_MARKS = str.maketrans(_FIRST + _REST + _TAKEN, "   ")
LETTER = "[a-zß-ÿа-я\u0621-\u0652\u0900-\u0963]"
"""Of the scripts whose words are read, those that put spaces between them."""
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


class Scan:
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

    def find_each(self, patterns: Iterable[re.Pattern[str]]) -> Iterator[re.Match[str]]:
        """For patterns with numerals. Each one sees what was marked and taken at the matches of those before it."""
        for wanted in patterns:
            if _FIRST in self.unread:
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
