"""What has to stay in its place: the cells of a table, and the options of a question under their labels."""

from __future__ import annotations

import collections
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rapidfuzz import fuzz

from paraeval.filter.checks.cleaning import wording
from paraeval.filter.problems import Kind, Problem, Span
from paraeval.text.markdown import blocks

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


def check(source: str, prediction: str, compare: Compare) -> list[Problem]:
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
    for (before, after), (other_before, other_after) in itertools.combinations(changed[:20], 2):
        crossed = min(_likeness(before, other_after), _likeness(other_before, after))
        if crossed >= _ALIKE and crossed > max(_likeness(before, after), _likeness(other_before, other_after)) + 20:
            yield Problem(Kind.ROLES, before.span, after.span, sure=True)
            return


def _likeness(one: _Cell, other: _Cell) -> float:
    return fuzz.token_set_ratio(wording(one.text[:200]), wording(other.text[:200]))


def _is_other_name(before: _Cell, after: _Cell) -> bool:
    are_names = all(_NAME.fullmatch(cell.text) and len(wording(cell.text).split()) == 1 for cell in (before, after))
    return are_names and not (after.key.startswith(before.key[:4]) or before.key.startswith(after.key[:4]))
