"""The blocks of a Markdown document, with their places in the text as it was written."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Span = tuple[int, int]

# On a lone line, "3. Mai" and "> 5 mg" start with a value and not with a marker.
_MAY_BE_MARKDOWN = re.compile(r"[\r\n]|^\s*(?:#{1,6}|[-*+>])\s+[^\d\s]")
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_CELL = re.compile(r"(?:\\.?|[^|\\])*")


@dataclass(frozen=True, slots=True)
class TextBlock:
    """A block that holds text and no other block. A list item's text is a paragraph."""

    kind: Literal["paragraph", "heading", "code", "row"]
    span: Span
    """Without the markers before it, the fences of code, or the outer bars of a table's row."""
    cells: tuple[Span, ...] = ()
    is_header: bool = False
    """Whether it is the first row of a table."""


@functools.lru_cache(maxsize=16)
def _blocks(text: str) -> tuple[TextBlock, ...]:
    return tuple(block for block in _parse(text) if block.span[0] < block.span[1])


def blocks(text: str) -> list[TextBlock]:
    r"""The blocks in order. Plain prose gives paragraphs, and only fenced text is code, since prose may be indented.

    >>> text = "# Setup\n\n1. Run it.\n\n```sh\nmake\n```"
    >>> [(block.kind, text[slice(*block.span)]) for block in blocks(text)]
    [('heading', 'Setup'), ('paragraph', 'Run it.'), ('code', 'make')]
    """
    if _MAY_BE_MARKDOWN.search(text.strip()):
        return list(_blocks(text))
    return [TextBlock("paragraph", _stripped(text, (0, len(text))))] if text.strip() else []


def _parse(text: str) -> Iterator[TextBlock]:
    # The parser gives only line numbers, and it reads a NUL as the replacement character.
    text = text.replace("\0", "\ufffd")
    lines = [match.span(1) for match in _LINE.finditer(text)]
    tokens = _parser().parse(text)
    for index, token in enumerate(tokens):
        if token.type == "fence":
            yield TextBlock("code", _place(token, text, lines, skipped=1))
        elif token.type == "paragraph_open":
            yield TextBlock("paragraph", _place(tokens[index + 1], text, lines))
        elif token.type == "heading_open":
            yield TextBlock("heading", _place(tokens[index + 1], text, lines))
        elif token.type == "tr_open" and token.map:
            yield _row(text, lines[token.map[0]], is_header=tokens[index - 1].type == "thead_open")


def _place(token: Token, text: str, lines: list[Span], skipped: int = 0) -> Span:
    """Where the token's content stands, which begins `skipped` lines after the token does."""
    filled = [(number, line.strip()) for number, line in enumerate(token.content.split("\n")) if line.strip()]
    if not filled or not token.map:
        return 0, 0
    first_line = token.map[0] + skipped
    (first_number, first), (last_number, last) = filled[0], filled[-1]
    start = text.rfind(first, *lines[first_line + first_number])
    end = text.rfind(last, *lines[first_line + last_number]) + len(last)
    return (start, end) if start >= 0 else (0, 0)


def _row(text: str, line: Span, *, is_header: bool) -> TextBlock:
    start, end = line
    start = end - len(text[start:end].lstrip("> \t").removeprefix("|"))
    end = start + len(text[start:end].rstrip().removesuffix("|"))
    cells = []
    position = start
    while position <= end and (cell := _CELL.match(text, position, end)):
        cells.append(_stripped(text, cell.span()))
        position = cell.end() + 1
    return TextBlock("row", _stripped(text, (start, end)), tuple(cells), is_header)


def _stripped(text: str, span: Span) -> Span:
    start, end = span
    start = end - len(text[start:end].lstrip())
    return start, start + len(text[start:end].rstrip())


@functools.cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt

    # Without these rules, indented text, HTML and the definitions of links are all paragraphs.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
    return parser.disable(["code", "html_block", "reference", "inline", "text_join"])
