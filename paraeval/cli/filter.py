"""`paraeval filter`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from paraeval.cli import console, flags
from paraeval.core.declarations import setting

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup
    from paraeval.jobs.selected import Selection
    from paraeval.results.segments import Row

_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")


class _MetricName(click.Choice[str]):
    """The shell completes the usual metrics. Any other name goes through, for the registry to judge."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


@dataclass(frozen=True)
class Destination:
    path: str
    format: str
    table_of: Callable[[Selection], tuple[list[str], Iterator[Row]]]


@dataclass(frozen=True, kw_only=True)
class RowOutputs:
    """Where the rows go."""

    output: str | None = setting(
        None, "Write the kept rows here, not to standard output.", flags=["-o", "--output"], metavar="FILE"
    )
    rejected: str | None = setting(None, "Write the other rows here, each with its reason.", metavar="FILE")
    sentences: str | None = setting(None, "Write the Filter's grade and problems for each part.", metavar="FILE")
    format: str | None = setting(None, "By default the file's suffix, or jsonl.", choices=_FORMATS)

    def destinations(self, inputs: Sequence[str]) -> list[Destination]:
        """`--format` is for the kept rows. The others take it only if their file's suffix names no format."""
        from paraeval.core.storage import check_outputs
        from paraeval.jobs.selected import sentence_table_of, table_of
        from paraeval.output.rows import choose_format, names_format

        output = self.output or "-"
        console.check_one_stream({"-o": output, "--rejected": self.rejected, "--sentences": self.sentences})
        check_outputs([output, self.rejected, self.sentences], inputs)

        def format_for(path: str) -> str:
            return choose_format(path, None if names_format(path) else self.format)

        destinations = [Destination(output, choose_format(output, self.format), partial(table_of, kept=True))]
        if self.rejected:
            destinations.append(Destination(self.rejected, format_for(self.rejected), partial(table_of, kept=False)))
        if self.sentences:
            destinations.append(Destination(self.sentences, format_for(self.sentences), sentence_table_of))
        return destinations


@click.command("filter")
@click.argument("preds")
@click.option("--top", type=click.IntRange(1), metavar="K", help="Keep the best K of each source.")
@click.option(
    "--min", type=float, metavar="X", help="Keep scores of at least X.  [default: 3 under the shipped Filter]"
)
@click.option("--max", type=float, metavar="X", help="Keep scores of at most X, as suits ter.")
@click.option(
    "--by",
    type=_MetricName(("filter", "meaning", "relevance", "judge", "bleu", "meteor", "ter")),
    default="filter",
    show_default=True,
    metavar="METRIC",
    help="The score: any metric that needs only a source, or bleu, meteor or ter against the source.",
)
@click.option(
    "--max-overlap", type=float, metavar="X", help="Skip one whose ROUGE-L with a kept one is over X (0-100)."
)
@click.option("--keep", metavar="COLUMN|placeholders", multiple=True, help="Reject one that loses any of these.")
@click.option(
    "--label-column", metavar="NAME", help="Rows that differ in it do not compete.  [default: label, intent...]"
)
@flags.together(flags.record("rows", RowOutputs()), flags.unwrap, flags.files(), flags.setup(without=["pick"]))
def select(
    preds: str,
    *,
    top: int | None,
    min: float | None,
    max: float | None,
    by: str,
    max_overlap: float | None,
    keep: Sequence[str],
    label_column: str | None,
    rows: RowOutputs,
    unwrap: bool,
    files: flags.InputFiles,
    setup: Setup,
) -> None:
    """Keep each source's best candidates.

    Empty candidates, copies and duplicates always go. Rows come out source by source, the best first,
    with item, source, prediction, score and the input's other columns.
    """
    from paraeval.core import spools
    from paraeval.core.corpus import any_length
    from paraeval.jobs.candidates import Rules
    from paraeval.jobs.selection import select_from

    checked_rules = Rules(top=top, min=min, max=max, max_overlap=max_overlap, keep=keep, label_column=label_column)
    inputs = replace(files, label_column=label_column).inputs([preds], pool_systems=True)
    destinations = rows.destinations([*inputs.paths, *setup.settings.paths])
    with spools.on_disk(), setup.resumable() as journal:
        with any_length():
            (corpus,) = inputs.read()
        sentences = bool(rows.sentences)
        selection = select_from(corpus, by, checked_rules, setup, unwrap=unwrap, sentences=sentences, journal=journal)
        console.emit_together([console.RowFile(to.path, to.format, *to.table_of(selection)) for to in destinations])
        summary = selection.summary()
    for line in summary:
        console.say(line)
