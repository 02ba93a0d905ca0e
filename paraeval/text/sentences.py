"""Where a text's sentences start and end."""

from __future__ import annotations

from collections.abc import Iterator

import regex
import sentencex

Span = tuple[int, int]

_MOST_BYTES = 400
"""About 80 English words or 130 Chinese characters. Text with no full stops is cut to this size."""
_AFTER_QUESTION = regex.compile(r"(?<=[?!] )\p{Ll}")
_AFTER_STOP = regex.compile(r"(?<=[.?!] )(?<!\b\p{L}\.\p{L}\. )\p{Ll}")
_INSIDE_TOKEN = regex.compile(r"(?<=[!-~])[^\sA-Z\x80-\U0010ffff]")  # As in "$n!$" and "?page=2".
_PAUSES = (regex.compile(r"[,;:.\n\u3001\uff0c\uff1b]\s*(?!\d)"), regex.compile(r"\s+"))


def sentence_spans(text: str, lang: str) -> list[Span]:
    """Slices that hold every letter and digit of the text."""
    # The splitter goes by capitals, so a text without any is given some, though never after "U.S." or "p.m.".
    capitalised = (_AFTER_STOP if text.islower() else _AFTER_QUESTION).sub(_capitalise, text)
    boundaries = sentencex.get_sentence_boundaries(lang, capitalised)
    found = (boundary["start_index"] for boundary in boundaries)
    starts = sorted({0, *(start for start in found if not _INSIDE_TOKEN.match(text, start))})
    sentences = zip(starts, [*starts[1:], len(text)], strict=True)
    pieces = (piece for sentence in sentences for piece in _short_pieces(text, sentence))
    return [(start, end) for start, end in pieces if any(map(str.isalnum, text[start:end]))]


def halves(text: str, span: Span) -> tuple[Span, Span]:
    """A slice cut near its middle: at punctuation if there is any, or else between words."""
    start, end = span
    middle, reach = (start + end) // 2, (end - start) // 4
    for pause in _PAUSES:
        if places := [match.end() for match in pause.finditer(text, middle - reach, middle + reach)]:
            middle = min(places, key=lambda place: abs(2 * place - start - end))
            break
    return (start, middle), (middle, end)


def _capitalise(word: regex.Match[str]) -> str:
    capitalised = word[0].capitalize()
    return capitalised if len(capitalised) == len(word[0]) else word[0]


def _short_pieces(text: str, span: Span) -> Iterator[Span]:
    if len(text[slice(*span)].encode()) <= _MOST_BYTES:
        yield span
        return
    for half in halves(text, span):
        yield from _short_pieces(text, half)
