"""The table that opens the report: the share of each system's predictions that have each kind of problem."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from paraeval.filter.problems import Kind, Problem
from paraeval.output import grid
from paraeval.output.pages.frame import scrolling_table
from paraeval.output.pages.report_data import group_places, system_places
from paraeval.results.explanations import Tally
from paraeval.results.report import corpus_of
from paraeval.results.summary import Summary

_ANY = "any"


@dataclass(frozen=True)
class _Column:
    """`system` and `group` are the values that the list of pairs is filtered by. No `group` stands for all."""

    title: str
    tally: Tally
    system: int
    group: int | None = None


def section(summary: Summary) -> str:
    columns = _columns(summary)
    if not columns:
        return f'<p class="note">{_why_none(summary)}</p>'
    overall = _pooled([column.tally for column in columns if column.group is None])
    rows = [_row(_ANY, "<b>Any problem</b>", columns)]
    for kind in overall.kinds:
        rows.append(_row(kind, f"<b>{kind}</b> <small>{escape(Problem(Kind(kind)).reason)}</small>", columns))
    table = scrolling_table("problems", "Problems", ["Kind", *(column.title for column in columns)], rows)
    note = (
        "Shares of the predictions, as the Filter judges them. One may have several. Choose a share to see its pairs."
    )
    return f'{table}\n<p class="note">{note}</p>'


def _why_none(summary: Summary) -> str:
    if summary.metrics.keys() & {"filter", "meaning"}:
        return "This run's Filter model gives only a score. The shipped Filter names the problems."
    has_sources = corpus_of(summary.systems[0].reports[0]).has_sources
    flags = "<code>-m filter</code>" if has_sources else "<code>--source</code> and <code>-m filter</code>"
    return f"No metric of this run looks for problems. The Filter does: score with {flags}."


def _columns(summary: Summary) -> list[_Column]:
    """Each system as a whole, and after them their groups. Baselines are left out."""
    systems = system_places(summary)
    groups = group_places(summary)
    tallies: dict[str, list[Tally]] = collections.defaultdict(list)
    of_groups = []
    for system in summary.systems:
        if not system.baseline and (tally := system.problems):
            tallies[system.name].append(tally)
            if system.group is not None:
                of_groups.append(_Column(system.label, tally, systems[system.name, False], groups[system.group]))
    wholes = [_Column(name, _pooled(parts), systems[name, False]) for name, parts in tallies.items()]
    return wholes + sorted(of_groups, key=lambda column: column.group or 0)


def _pooled(tallies: Sequence[Tally]) -> Tally:
    kinds: collections.Counter[str] = collections.Counter()
    for tally in tallies:
        kinds.update(tally.kinds)
    predictions = sum(tally.predictions for tally in tallies)
    return Tally(predictions, sum(tally.faulty for tally in tallies), dict(kinds.most_common()))


def _row(kind: str, heading: str, columns: Sequence[_Column]) -> str:
    return f'<th scope="row">{heading}</th>' + "".join(_cell(kind, column) for column in columns)


def _cell(kind: str, column: _Column) -> str:
    tally = column.tally
    count = tally.faulty if kind == _ANY else tally.kinds.get(kind, 0)
    if not count:
        return '<td class="none">0</td>'
    percent = 100 * count / tally.predictions
    share = "&lt;0.1" if percent < 0.1 else grid.number(percent, 1)
    group = "" if column.group is None else column.group
    bar = f'<svg aria-hidden="true"><rect width="{percent:.2f}%" height="100%"/></svg>'
    return (
        f'<td><button data-kind="{kind}" data-system="{column.system}" data-group="{group}">'
        f"<span>{share}%</span> <small>{count} of {tally.predictions}</small>{bar}</button></td>"
    )
