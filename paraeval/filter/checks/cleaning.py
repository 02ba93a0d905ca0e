"""What all checks share: their vocabulary, and the forms of a text with a way back to the user's own characters."""

from __future__ import annotations

import functools
import re
import tomllib
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import resources
from typing import Any, Concatenate, ParamSpec, TypeVar

import regex

from paraeval.filter.problems import Span

WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}--\p{Han}--\p{Hiragana}--\p{Katakana}]+", regex.V1)
"""A run of letters, or one character of Chinese or Japanese."""

LETTER = "[a-zß-ÿа-я\u0621-\u0652\u0900-\u0963]"
"""Of the scripts whose number words are read, those that put spaces between words."""

MOST_CHANGES = 20
"""How many changes of one kind a check follows up. It keeps the time linear, and is more than anyone reads."""

HIDDEN = "\x1a"
"""Stands for each character of what is not prose. It is neither a letter nor a space, so it keeps words apart."""
DROPPED = "\u2060"
"""Stands for a mark that prose reads straight through. It is invisible, so `clean` drops it."""

_WORD_OR_NUMBER = regex.compile(rf"{WORD.pattern}|\d+", regex.V1)
_INVISIBLE = r"[\p{Cf}\u0640\u064b-\u0652]"  # With the vowel marks of Arabic, which a writer may put or leave.
_UNTIDY = regex.compile(rf"{_INVISIBLE}|[^\S \n]|  ")
_PIECE = regex.compile(
    rf"(?P<invisible>{_INVISIBLE}+)|(?P<space>[^\S\n]+)|.(?:(?!{_INVISIBLE})\p{{M}}){{0,8}}", regex.DOTALL
)
# The full-width comma stays, since it never separates the digits of one number.
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F) if chr(code) != "，"}
_DIGITS = {code: ord("0") + int(chr(code)) for code in range(0x660, 0x1A00) if chr(code).isdecimal()}
# Only the characters that a check looks for, so that its patterns need one script of Chinese.
_SIMPLIFIED = str.maketrans(
    "兩萬億點時鐘間個週禮號歲塊錢圓幣歐鎊韓盧噸釐裡後約餘過滿張條臺輛層樓顆種頁線門戶為並雖於將從與對給",
    "两万亿点时钟间个周礼号岁块钱元币欧镑韩卢吨厘里后约余过满张条台辆层楼颗种页线门户为并虽于将从与对给",
)
_PLAIN = _FULL_WIDTH | _DIGITS | _SIMPLIFIED | str.maketrans("’‘‐‑−İμ\n⁄￥٫٬٪أإآёँ", "''---iµ /¥.,%اااеं")
_ASCII_WORD = re.compile("[a-z]+")
_LONGEST_SENTENCE = 400
_Others = ParamSpec("_Others")
_Result = TypeVar("_Result")


def remembered(read: Callable[Concatenate[str, _Others], _Result]) -> Callable[Concatenate[str, _Others], _Result]:
    """Caches a function of a text: for a batch of sentences, which is walked twice, but for only a few long texts."""
    of_short: Callable[..., _Result] = functools.lru_cache(maxsize=4096)(read)
    of_long: Callable[..., _Result] = functools.lru_cache(maxsize=64)(read)

    @functools.wraps(read)
    def recall(text: str, /, *others: _Others.args, **named: _Others.kwargs) -> _Result:
        return (of_short if len(text) <= _LONGEST_SENTENCE else of_long)(text, *others, **named)

    return recall


def read_table(name: str) -> dict[str, Any]:
    return tomllib.loads((resources.files("paraeval.text") / "data" / name).read_text(encoding="utf-8"))


VOCABULARY = read_table("vocabulary.toml")


@dataclass(frozen=True, slots=True)
class Cleaned:
    text: str
    origins: list[Span] | None = None
    """Where each character came from, unless the text was clean already."""

    def raw_span(self, span: Span | None) -> Span | None:
        if span is None or self.origins is None:
            return span
        return self.origins[span[0]][0], self.origins[span[1] - 1][1]


def clean(raw: str) -> Cleaned:
    """With composed accents, single plain spaces and no invisible characters."""
    if not _UNTIDY.search(raw) and unicodedata.is_normalized("NFC", raw):
        return Cleaned(raw)
    pieces = []
    origins: list[Span] = []
    for match in _PIECE.finditer(raw):
        if not match["invisible"]:
            piece = " " if match["space"] else unicodedata.normalize("NFC", match[0])
            pieces.append(piece)
            origins += [match.span()] * len(piece)
    return Cleaned("".join(pieces), origins)


def fold(text: str) -> str:
    """One line in lower case with plain digits and marks. Every character keeps its place."""
    return (text.replace("\n", " ") if text.isascii() else text.translate(_PLAIN)).lower()


def words(text: str) -> list[str]:
    return (_ASCII_WORD if text.isascii() else WORD).findall(fold(text))


def wording(text: str) -> str:
    """The words and numbers alone, between spaces, so that one text can be looked for in another."""
    return f" {' '.join(_WORD_OR_NUMBER.findall(fold(unicodedata.normalize('NFC', text))))} "


def replaced(text: str, replacements: Iterable[tuple[Span, str]]) -> str:
    """The spans must be in order, and must not overlap."""
    pieces = []
    position = 0
    for (start, end), replacement in replacements:
        pieces += [text[position:start], replacement]
        position = end
    return "".join(pieces) + text[position:]


def hidden(text: str, spans: Iterable[Span]) -> str:
    replacements = [((start, end), HIDDEN * (end - start)) for start, end in spans]
    return replaced(text, replacements) if replacements else text
