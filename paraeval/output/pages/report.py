"""The page of `--html`. Its tables are written here; its scripts draw the pairs and the plots."""

from __future__ import annotations

import collections
from collections.abc import Sequence
from dataclasses import dataclass, replace
from html import escape
from string import Template

from paraeval.core.errors import counted
from paraeval.filter.problems import Kind, Problem
from paraeval.output import scores, text_table
from paraeval.output.pages.frame import asset, document
from paraeval.output.pages.report_data import ReportData
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.results.report import corpus_of
from paraeval.results.scored import Tally
from paraeval.results.summary import Summary

_SCRIPTS = ("scatter.js", "view.js", "records.js", "marks.js", "texts.js", "pairs.js", "duel.js", "plots.js")
_WARNINGS_IN_VIEW = 5
_ANY_KIND = "any"


@dataclass(frozen=True)
class _ShareColumn:
    """`system` and `group` are the values that the list of pairs is filtered by. No `group` stands for all."""

    title: str
    tally: Tally
    system: int
    group: int | None = None


def page(summary: Summary, digits: int, warnings: Sequence[str] = (), failures: Sequence[str] = ()) -> str:
    """`failures` are the requirements that were not met."""
    summary = _by_group(summary)
    data = ReportData(summary)
    body = Template(asset("report.html")).substitute(
        failures=_failures(failures),
        warnings=_warnings(warnings),
        problems=_problems(data),
        scores=_scores(summary, digits),
    )
    scripts = list(map(asset, _SCRIPTS))
    return document("Paraphrase scores", body, data.for_scripts(digits), scripts, asset("report.css"))


def _by_group(summary: Summary) -> Summary:
    """With the systems of each group next to each other, since those are the ones to compare."""
    groups = list(dict.fromkeys(system.group for system in summary.systems))
    return replace(summary, systems=sorted(summary.systems, key=lambda system: groups.index(system.group)))


def _failures(failures: Sequence[str]) -> str:
    if not failures:
        return ""
    entries = "".join(f"<li>{escape(failure)}</li>" for failure in failures)
    return f'<section id="failures" class="alert"><h2>This run fails --require</h2><ul>{entries}</ul></section>'


def _warnings(warnings: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(warnings))
    if not distinct:
        return ""
    state = " open" if len(distinct) <= _WARNINGS_IN_VIEW else ""
    entries = "".join(f"<li>{escape(warning)}</li>" for warning in distinct)
    title = f"{counted(len(distinct), 'warning')} from this run"
    return f'<details id="warnings" class="alert"{state}><summary>{title}</summary><ul>{entries}</ul></details>'


def _problems(data: ReportData) -> str:
    """The share of each system's predictions that have each kind of problem."""
    if not data.tallies:
        return f'<p class="note">{_why_no_problems(data.summary)}</p>'
    columns = _share_columns(data)
    overall = _pooled([column.tally for column in columns if column.group is None])
    headings = {_ANY_KIND: "<b>Any problem</b>"}
    for kind in overall.kinds:
        headings[kind] = f"<b>{kind}</b> <small>{escape(Problem(Kind(kind)).reason)}</small>"
    rows = [
        f'<th scope="row">{heading}</th>' + "".join(_share(kind, column) for column in columns)
        for kind, heading in headings.items()
    ]
    table = _scrolling_table("problems", "Problems", ["Kind", *(column.title for column in columns)], rows)
    note = (
        "Shares of the predictions, as the Filter judges them. One may have several. Choose a share to see its pairs."
    )
    return f'{table}\n<p class="note">{note}</p>'


def _why_no_problems(summary: Summary) -> str:
    if summary.metrics.keys() & {"filter", "meaning"}:
        return "This run's Filter model gives only a score. The shipped Filter names the problems."
    has_sources = corpus_of(summary.systems[0].reports[0]).has_sources
    flags = "<code>-m filter</code>" if has_sources else "<code>--source</code> and <code>-m filter</code>"
    return f"No metric of this run looks for problems. The Filter does: score with {flags}."


def _share_columns(data: ReportData) -> list[_ShareColumn]:
    """Each system as a whole, and after them their groups. Baselines are left out."""
    tallies: dict[str, list[Tally]] = collections.defaultdict(list)
    of_groups = []
    for system, tally in zip(data.summary.systems, data.tallies, strict=True):
        if system.baseline:
            continue
        tallies[system.name].append(tally)
        if system.group is not None:
            number = data.systems[system.name, False]
            of_groups.append(_ShareColumn(system.label, tally, number, data.groups[system.group]))
    wholes = [_ShareColumn(name, _pooled(parts), data.systems[name, False]) for name, parts in tallies.items()]
    return wholes + of_groups


def _pooled(tallies: Sequence[Tally]) -> Tally:
    kinds: collections.Counter[str] = collections.Counter()
    for tally in tallies:
        kinds.update(tally.kinds)
    predictions = sum(tally.predictions for tally in tallies)
    return Tally(predictions, sum(tally.faulty for tally in tallies), dict(kinds.most_common()))


def _share(kind: str, column: _ShareColumn) -> str:
    tally = column.tally
    count = tally.faulty if kind == _ANY_KIND else tally.kinds.get(kind, 0)
    if not count:
        return '<td class="none">0</td>'
    percent = 100 * count / tally.predictions
    share = "&lt;0.1" if percent < 0.1 else text_table.number(percent, 1)
    group = "" if column.group is None else column.group
    bar = f'<svg aria-hidden="true"><rect width="{percent:.2f}%" height="100%"/></svg>'
    return (
        f'<td><button data-kind="{kind}" data-system="{column.system}" data-group="{group}">'
        f"<span>{share}%</span> <small>{count} of {tally.predictions}</small>{bar}</button></td>"
    )


def _scores(summary: Summary, digits: int) -> str:
    table = scores.scores_table(summary, digits)
    parts = [_table("scores", "Scores", table), f'<p class="note">{escape(" ".join(scores.legend(summary)))}</p>']
    if summary.test:
        parts.append(_folded("Differences and p-values", _table("tests", "Tests", scores.tests_table(summary, digits))))
    if any(len(system.reports) > 1 for system in summary.systems):
        parts.append(_folded("Each run", _table("runs", "Runs", _runs_table(summary, digits))))
    signatures = "".join(f"<li><code>{escape(signature)}</code></li>" for signature in table.signatures)
    parts.append(_folded("Signatures", f"<ul>{signatures}</ul>"))
    return "\n".join(parts)


def _runs_table(summary: Summary, digits: int) -> TextTable:
    rows: list[list[Cell]] = []
    for system in summary.systems:
        if len(system.reports) > 1:
            for number, report in enumerate(system.reports, 1):
                figures = [NumberCell(text_table.number(report[name].score, digits)) for name in summary.metrics]
                rows.append([f"{system.label}, run {number}", *figures])
    return TextTable(["Run", *(scores.heading(summary, name) for name in summary.metrics)], rows)


def _folded(title: str, content: str) -> str:
    return f"<details><summary>{title}</summary>{content}</details>"


def _table(name: str, title: str, table: TextTable) -> str:
    return _scrolling_table(name, title, table.header, ["".join(map(_cell, row)) for row in table.rows])


def _scrolling_table(name: str, title: str, header: Sequence[str], rows: Sequence[str]) -> str:
    """A table that scrolls sideways where it does not fit. `header` is text, and each of `rows` is its cells' HTML."""
    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in header)
    body = "\n".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<div class="scroll" role="group" aria-label="{title}" tabindex="0">'
        f'<table id="{name}"><thead><tr>{head}</tr></thead>\n<tbody>{body}</tbody></table></div>'
    )


def _cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return f'<th scope="row">{escape(cell)}</th>'
    figure = f"<strong>{cell.text}</strong>" if cell.best else cell.text
    return f"<td>{figure}{cell.mark}<small>{cell.after}</small></td>"
