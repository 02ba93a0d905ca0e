"""Markdown's code and links, which a rewrite has to keep exactly."""

from __future__ import annotations

import difflib
import itertools
import re
from typing import NamedTuple

from paraeval.filter.checks.cleaning import DROPPED, hidden, wording
from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text.markdown import blocks

# A backtick is also typed for an apostrophe or an opening quote, and then it has a letter before it or a space.
_INLINE_CODE = re.compile(r"(?<![`A-Za-z0-9])(`{1,3})(?![`\s])(?P<code>[^`\n]{1,300})(?<!\s)\1(?!`)")
_BOLD = re.compile(r"(?<![A-Za-z\d)])\*\*(?! )([^*]{1,300})\*\*")
_LINK = re.compile(r"\[(?P<text>[^\[\]]{0,200})\]\(<?(?P<target>(?:[^\s()<>]|\([^\s()]{0,80}\)){1,500})")
_CODE_LINE = re.compile(r"^(?P<indent>[> \t]*)(?:\$ )?(?P<code>\S.*)", re.MULTILINE)
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|^--) [^\"\n]*$|^(?:#|//|--) .*")
_SIGNATURE = re.compile(
    r"^[ \t]*(?P<code>(?P<head>(?:async )?def \w+)\([^\"]{0,500}?\)(?: ?-> ?[^:\n]+)?):", re.MULTILINE
)
_DOCTEST = re.compile(
    r"^[ \t]*>>> (?P<code>(?P<head>[^\n]+)(?:\n[ \t]*\.\.\. [^\n]+)*"
    # The output, unless the docstring ends or goes on with a sentence.
    r"(?:\n[ \t]*+(?!>>>|\"{3}|'{3}|```|[A-Z][a-z]+(?: [a-z]+){2}|\w+:\s*$)(?:(?!\"{3}|'{3})[^\n])+)?)",
    re.MULTILINE,
)
_MOST_CHANGES = 20  # Keeps the time linear.


class _Line(NamedTuple):
    code: str
    depth: int
    span: Span


def without_code(text: str) -> str:
    """The text with its code hidden, and all that lies between its blocks, such as the numbers of a list."""
    prose = [block.span for block in blocks(text) if block.kind != "code"]
    edges = [0, *itertools.chain.from_iterable(prose), len(text)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    text = hidden(text, ((start, end) for start, end in gaps if text[start:end].strip() or 0 < start < end < len(text)))
    text = hidden(text, (match.span() for match in _INLINE_CODE.finditer(text)))
    return _BOLD.sub(rf"{2 * DROPPED}\1{2 * DROPPED}", text)


def check(source: str, prediction: str) -> list[Problem]:
    return [
        *_check_code_blocks(source, prediction),
        *_check_function(source, prediction),
        *_check_inline_code(source, prediction),
        *_check_links(source, prediction),
    ]


def _check_code_blocks(source: str, prediction: str) -> list[Problem]:
    """Blocks may be moved, split, joined or set in a sentence, and their comments may be reworded."""
    old, new = _code_blocks(source), _code_blocks(prediction)
    lost, added = _lines_of_changed(old, new), _lines_of_changed(new, old)
    is_block_for_block = len(old) == len(new)
    for before, after in itertools.zip_longest(lost, added):
        if before and after and before.code == after.code:
            if is_block_for_block and before.depth != after.depth:
                return [Problem(Kind.VERBATIM, before.span, after.span, sure=True)]
        else:
            return _first_change(source, prediction, lost, added, before, after) if old else []
    return []


def _first_change(
    source: str, prediction: str, lost: list[_Line], added: list[_Line], before: _Line | None, after: _Line | None
) -> list[Problem]:
    gone, made_up = _first_absent(lost, added, prediction), _first_absent(added, lost, source)
    if gone or made_up:
        return [Problem(Kind.VERBATIM, gone, made_up, sure=True)]
    is_reordered = sorted(line.code for line in lost) == sorted(line.code for line in added)
    return [Problem(Kind.VERBATIM, before.span, after.span, sure=True)] if is_reordered and before and after else []


def _first_absent(lines: list[_Line], other_lines: list[_Line], other: str) -> Span | None:
    """The first line that the other text has neither in its changed blocks nor in its prose."""
    kept = {line.code for line in other_lines}
    prose = " ".join(hidden(other, (block.span for block in blocks(other) if block.kind == "code")).split())
    missing = [line for line in lines if line.code not in kept][:_MOST_CHANGES]
    return next((line.span for line in missing if not _has(prose, line.code)), None)


def _lines_of_changed(code_blocks: list[list[_Line]], others: list[list[_Line]]) -> list[_Line]:
    kept = {tuple(line[:2] for line in other) for other in others}
    return [line for block in code_blocks if tuple(line[:2] for line in block) not in kept for line in block]


def _code_blocks(text: str) -> list[list[_Line]]:
    return [_lines(text, block.span) for block in blocks(text) if block.kind == "code"]


def _lines(text: str, span: Span) -> list[_Line]:
    start, end = span
    matches = _CODE_LINE.finditer(text, text.rfind("\n", 0, start) + 1, end)
    coded = [(match, code) for match in matches if (code := _COMMENT.sub("", match["code"]).rstrip())]
    depths = {width: depth for depth, width in enumerate(sorted({len(match["indent"]) for match, _ in coded}))}
    return [
        _Line(" ".join(code.split()), depths[len(match["indent"])], (match.start(2), match.start(2) + len(code)))
        for match, code in coded
    ]


def _check_function(source: str, prediction: str) -> list[Problem]:
    """A Python function needs no fence. Its docstring may be reworded, but not its signature or its examples."""
    if not _SIGNATURE.search(source):
        return []
    problems = []
    for pattern in (_SIGNATURE, _DOCTEST):
        old, new = (
            {"".join(each["code"].split()): each for each in pattern.finditer(text)} for text in (source, prediction)
        )
        added = {each["head"]: each.span("code") for code, each in new.items() if code not in old}
        for lost in [each for code, each in old.items() if code not in new][:_MOST_CHANGES]:
            successor = added.get(lost["head"]) or min(added.values(), default=None)
            # An example may be told in a sentence, with its call and its output.
            is_told = all(line.strip().removeprefix("def ") in prediction for line in lost["code"].splitlines())
            if successor or not is_told:
                problems.append(Problem(Kind.VERBATIM, lost.span("code"), successor, sure=True))
    return problems


def _check_inline_code(source: str, prediction: str) -> list[Problem]:
    lost, added = _absent_code(source, prediction), _absent_code(prediction, source)
    problems = []
    for code, span in lost.items():
        successor = difflib.get_close_matches(code, added, n=1, cutoff=0 if len(lost) == 1 else 0.5)
        if successor:
            problems.append(Problem(Kind.VERBATIM, span, added.pop(successor[0]), sure=True))
        else:
            problems.append(Problem(Kind.VERBATIM, in_source=span, sure=wording(code) not in wording(prediction)))
    return problems + [Problem(Kind.VERBATIM, in_prediction=span) for span in added.values()]


def _absent_code(text: str, other: str) -> dict[str, Span]:
    """Code may lose its backticks, or become a line of a block, but not a part of other inline code."""
    if "`" not in text:
        return {}
    kept = list(_INLINE_CODE.finditer(other))
    spellings = {match["code"] for match in kept}
    own = {match["code"]: match.span() for match in _INLINE_CODE.finditer(text)}
    rest = hidden(other, (match.span() for match in kept if match["code"] not in own))
    missing = [code for code in own if code not in spellings][:_MOST_CHANGES]
    return {code: own[code] for code in missing if not _has(rest, code)}


def _check_links(source: str, prediction: str) -> list[Problem]:
    """A link's words may change, but not to those of another link, and its target stays."""
    old, new = list(_LINK.finditer(source)), list(_LINK.finditer(prediction))
    if not old:
        return []
    old_links, new_links = ({(wording(link["text"]), link["target"]) for link in links} for links in (old, new))
    by_text = {wording(link["text"]): link for link in new if (wording(link["text"]), link["target"]) not in old_links}
    targets = {link["target"] for link in new}
    changed = [link for link in old if (wording(link["text"]), link["target"]) not in new_links]
    problems = []
    for link in changed:
        if successor := by_text.get(wording(link["text"])):
            problems.append(Problem(Kind.VERBATIM, link.span("target"), successor.span("target"), sure=True))
    gone = [link for link in changed if link["target"] not in targets][:_MOST_CHANGES]
    absent = (link for link in gone if not _has(prediction, link["target"]))
    return problems + [Problem(Kind.VERBATIM, in_source=link.span("target"), sure=True) for link in absent]


def _has(text: str, piece: str) -> bool:
    """Whether the piece stands in the text, and not as a part of a longer name."""
    return piece in text and bool(re.search(rf"(?<![\w-]){re.escape(piece)}(?![\w/-])", text, re.ASCII))
