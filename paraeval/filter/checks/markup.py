"""The structure of a document, which a rewrite has to keep: code, links, tables and the options of a question."""

from __future__ import annotations

import collections
import difflib
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from paraeval.filter.checks.cleaning import DROPPED, MOST_CHANGES, hidden, wording
from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text.markdown import blocks

# Code and links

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


class _CodeLine(NamedTuple):
    code: str
    depth: int
    span: Span


def without_code(text: str) -> str:
    """The text with its code hidden, and all that lies between its blocks, such as the numbers of a list."""
    prose = [block.span for block in blocks(text) if block.kind != "code"]
    edges = [0, *itertools.chain.from_iterable(prose), len(text)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    text = hidden(text, ((start, end) for start, end in gaps if text[start:end].strip() or 0 < start < end < len(text)))
    if "`" in text:
        text = hidden(text, (match.span() for match in _INLINE_CODE.finditer(text)))
    return _BOLD.sub(rf"{2 * DROPPED}\1{2 * DROPPED}", text) if "**" in text else text


def check_code_and_links(source: str, prediction: str) -> list[Problem]:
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
        if not (before and after and before.code == after.code):
            return _first_change(source, prediction, lost, added, before, after) if old else []
        if is_block_for_block and before.depth != after.depth:
            return [Problem(Kind.VERBATIM, before.span, after.span, sure=True)]
    return []


def _first_change(
    source: str,
    prediction: str,
    lost: list[_CodeLine],
    added: list[_CodeLine],
    before: _CodeLine | None,
    after: _CodeLine | None,
) -> list[Problem]:
    gone, made_up = _first_absent(lost, added, prediction), _first_absent(added, lost, source)
    if gone or made_up:
        return [Problem(Kind.VERBATIM, gone, made_up, sure=True)]
    is_reordered = sorted(line.code for line in lost) == sorted(line.code for line in added)
    return [Problem(Kind.VERBATIM, before.span, after.span, sure=True)] if is_reordered and before and after else []


def _first_absent(lines: list[_CodeLine], other_lines: list[_CodeLine], other: str) -> Span | None:
    """The first line that the other text has neither in its changed blocks nor in its prose."""
    kept = {line.code for line in other_lines}
    prose = " ".join(hidden(other, (block.span for block in blocks(other) if block.kind == "code")).split())
    missing = [line for line in lines if line.code not in kept][:MOST_CHANGES]
    return next((line.span for line in missing if not _has(prose, line.code)), None)


def _lines_of_changed(code_blocks: list[list[_CodeLine]], others: list[list[_CodeLine]]) -> list[_CodeLine]:
    kept = {tuple(line[:2] for line in other) for other in others}
    return [line for block in code_blocks if tuple(line[:2] for line in block) not in kept for line in block]


def _code_blocks(text: str) -> list[list[_CodeLine]]:
    return [_lines(text, block.span) for block in blocks(text) if block.kind == "code"]


def _lines(text: str, span: Span) -> list[_CodeLine]:
    start, end = span
    matches = _CODE_LINE.finditer(text, text.rfind("\n", 0, start) + 1, end)
    coded = [(match, code) for match in matches if (code := _COMMENT.sub("", match["code"]).rstrip())]
    depths = {width: depth for depth, width in enumerate(sorted({len(match["indent"]) for match, _ in coded}))}
    return [
        _CodeLine(" ".join(code.split()), depths[len(match["indent"])], (match.start(2), match.start(2) + len(code)))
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
        for lost in [each for code, each in old.items() if code not in new][:MOST_CHANGES]:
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
    missing = [code for code in own if code not in spellings][:MOST_CHANGES]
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
    gone = [link for link in changed if link["target"] not in targets][:MOST_CHANGES]
    absent = (link for link in gone if not _has(prediction, link["target"]))
    return problems + [Problem(Kind.VERBATIM, in_source=link.span("target"), sure=True) for link in absent]


def _has(text: str, piece: str) -> bool:
    """Whether the piece stands in the text, and not as a part of a longer name."""
    return piece in text and bool(re.search(rf"(?<![\w-]){re.escape(piece)}(?![\w/-])", text, re.ASCII))


# The cells of a table, and the options of a question under their labels

_LABEL = re.compile(r"(?<![^\s\x1a*:?：？。，；])[(（]?(?P<letter>[A-Ha-h])(?:[)）]|[.:](?=[ *])|[．、])\** ?")
_NAME = re.compile(r"[\W_]*[^\W\d_]\w*[\W_]*")
_FEWEST_OPTIONS = 3
_ALIKE = 80
_MOST_CELLS = 200  # Changed cells that are read for their values, which keeps the time linear.

Compare = Callable[[str, str], list[Problem]]


class _Cell(NamedTuple):
    text: str
    span: Span

    @property
    def key(self) -> str:
        return "".join(self.text.lower().strip("*_` .,;。").split())


_Table = list[list[_Cell]]


def check_cells(source: str, prediction: str, compare: Compare) -> list[Problem]:
    """Prose in a cell may be reworded, and a table may be sorted, turned or told in sentences.

    Args:
        compare: Finds the changed values and literals in a pair of cells.
    """
    problems = list(_check_options(_options(source), _options(prediction), compare))
    old, new = _tables(source), _tables(prediction)
    if len(old) == len(new):
        places = _match([_title(table) for table in old], [_title(table) for table in new])
        for before, after in places.items():
            problems += _check_table(old[before], new[after], source, prediction, compare)
    return problems


def _options(text: str) -> list[_Cell]:
    """The contents after labels that run A, B, C. Each run starts again at A."""
    runs: list[list[re.Match[str]]] = []
    for label in _LABEL.finditer(text):
        if label["letter"] in "Aa":
            runs.append([label])
        elif runs and ord(label["letter"]) == ord(runs[-1][-1]["letter"]) + 1:
            runs[-1].append(label)
    options = []
    for run in runs:
        if len(run) >= _FEWEST_OPTIONS or (len(run) == 2 and run[0]["letter"] == "A"):
            limits = [*(label.start() for label in run[1:]), run[-1].end() + 500]
            for label, limit in zip(run, limits, strict=True):
                content = text[label.end() : limit].partition("\n")[0].rstrip()
                options.append(_Cell(content, (label.start(), label.end() + len(content))))
    return options


def _check_options(old: list[_Cell], new: list[_Cell], compare: Compare) -> Iterator[Problem]:
    if not old or not new:
        return
    if len(old) == len(new):
        yield from _check_column(list(zip(old, new, strict=True)), compare, holds_names=False)
        return
    old_keys, new_keys = {cell.key for cell in old}, {cell.key for cell in new}
    # The labels of a list's items, unlike those of a question's options, may give way to a sentence.
    sure = abs(len(old) - len(new)) < 2 or old_keys.issubset(new_keys) or new_keys.issubset(old_keys)
    if len(old) > len(new):
        lost = next((cell for cell in reversed(old) if cell.key not in new_keys), old[-1])
        yield Problem(Kind.LOST, in_source=lost.span, sure=sure)
    else:
        added = next((cell for cell in reversed(new) if cell.key not in old_keys), new[-1])
        yield Problem(Kind.ADDED, in_prediction=added.span, sure=sure)


def _tables(text: str) -> list[_Table]:
    tables: list[_Table] = []
    for block in blocks(text):
        if block.is_header:
            tables.append([])
        if block.kind == "row" and tables:
            tables[-1].append([_Cell(text[slice(*span)], span) for span in block.cells])
    return [[_filled(row, len(table[0])) for row in table] for table in tables]


def _filled(row: list[_Cell], width: int) -> list[_Cell]:
    return (row + [_Cell("", row[-1].span)] * width)[:width]


def _title(table: _Table) -> str:
    return "|".join(row[0].key for row in table[1:])


def _check_table(old: _Table, new: _Table, source: str, prediction: str, compare: Compare) -> Iterator[Problem]:
    headers = {cell.key for cell in old[0][1:]}
    if len(headers & {row[0].key for row in new}) > len(headers & {cell.key for cell in new[0]}):
        new = [list(column) for column in zip(*new, strict=True)]
    columns = _match([cell.key for cell in old[0]], [cell.key for cell in new[0]])
    first = min(columns)
    old_rows, new_rows = old[1:], new[1:]
    rows = _match([row[first].key for row in old_rows], [row[columns[first]].key for row in new_rows])
    for column, new_column in columns.items():
        pairs = [(old_rows[row][column], new_rows[new_row][new_column]) for row, new_row in rows.items()]
        yield from _check_column(pairs, compare, holds_names=True)
    for row, new_row in rows.items():
        pairs = [(old_rows[row][column], new_rows[new_row][new_column]) for column, new_column in columns.items()]
        yield from _moved(pairs)
    if lost := _left_over(old, set(rows), set(columns)):
        yield Problem(Kind.LOST, in_source=lost.span, sure=wording(lost.text) not in wording(prediction))
    if added := _left_over(new, set(rows.values()), set(columns.values())):
        yield Problem(Kind.ADDED, in_prediction=added.span, sure=wording(added.text) not in wording(source))


def _left_over(table: _Table, rows: set[int], columns: set[int]) -> _Cell | None:
    """The name of the first row or column that the other table lacks."""
    names = [row[0] for index, row in enumerate(table[1:]) if index not in rows]
    names += [cell for index, cell in enumerate(table[0]) if index not in columns]
    return next((name for name in names if name.text), None)


def _match(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """By place in `old`, the place in `new`: that of the same name, or else the next one that is free."""
    old_counts, new_counts = collections.Counter(old), collections.Counter(new)
    places = {name: place for place, name in enumerate(new) if old_counts[name] == new_counts[name] == 1}
    matched = {place: places[name] for place, name in enumerate(old) if name in places}
    taken = set(matched.values())
    old_rest = [place for place in range(len(old)) if place not in matched]
    new_rest = [place for place in range(len(new)) if place not in taken]
    if len(old_rest) == len(new_rest) or not matched:
        matched |= zip(old_rest, new_rest, strict=False)
    return matched


def _check_column(pairs: list[tuple[_Cell, _Cell]], compare: Compare, *, holds_names: bool) -> Iterator[Problem]:
    changed = [(before, after) for before, after in pairs if before.key != after.key]
    yield from _moved(pairs)
    for before, after in changed[:_MOST_CELLS]:
        for problem in compare(before.text, after.text):
            if problem.sure:
                yield Problem(problem.kind, before.span, after.span, sure=True)
    # A rewrite that rewords a column rewords more than one word of it.
    if holds_names and len(changed) == 1 < len(pairs) and _is_other_name(*changed[0]):
        yield Problem(Kind.NAME, changed[0][0].span, changed[0][1].span, sure=True)


def _moved(pairs: list[tuple[_Cell, _Cell]]) -> Iterator[Problem]:
    """The first cell that now holds what another one of its row or column held."""
    keys = {before.key for before, _ in pairs}
    changed = [(before, after) for before, after in pairs if before.key != after.key][:_MOST_CELLS]
    for before, after in changed:
        if after.key in keys and before.key and after.key:
            yield Problem(Kind.ROLES, before.span, after.span, sure=True)
            return
    for (before, after), (other_before, other_after) in itertools.combinations(changed[:MOST_CHANGES], 2):
        crossed = min(_likeness(before, other_after), _likeness(other_before, after))
        if crossed >= _ALIKE and crossed > max(_likeness(before, after), _likeness(other_before, other_after)) + 20:
            yield Problem(Kind.ROLES, before.span, after.span, sure=True)
            return


def _likeness(one: _Cell, other: _Cell) -> float:
    return fuzz.token_set_ratio(wording(one.text[:200]), wording(other.text[:200]))


def _is_other_name(before: _Cell, after: _Cell) -> bool:
    are_names = all(_NAME.fullmatch(cell.text) and len(wording(cell.text).split()) == 1 for cell in (before, after))
    return are_names and not (after.key.startswith(before.key[:4]) or before.key.startswith(after.key[:4]))
