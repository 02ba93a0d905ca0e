"""`paraeval filter`."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import click

from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError

_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")


class _MetricName(click.Choice[str]):
    """The shell completes the usual metrics. Any other name goes through, for the registry to judge."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    """The fields of `Rules`, which `--help` must not import."""

    top: int | None
    min: float | None
    max: float | None
    max_overlap: float | None
    keep: Sequence[str]
    label_column: str | None


@dataclass(frozen=True)
class Destination:
    path: str
    format: str
    kept: bool


@dataclass(frozen=True, kw_only=True)
class RowFlags:
    """Where the rows go."""

    output: str | None
    rejected: str | None
    format: str | None

    def destinations(self, inputs: Sequence[str]) -> list[Destination]:
        """`--format` is for the kept rows. The rejected ones take it only if their file's suffix names no format."""
        from paraeval.core.storage import check_outputs
        from paraeval.output.rows import choose_format, names_format

        output = self.output or "-"
        if self.rejected == output == "-":
            raise InputError("Standard output (-) can take one file only. Give -o or --rejected a name.")
        check_outputs([output, self.rejected], inputs)
        kept = Destination(output, choose_format(output, self.format), kept=True)
        if not self.rejected:
            return [kept]
        asked = None if names_format(self.rejected) else self.format
        return [Destination(self.rejected, choose_format(self.rejected, asked), kept=False), kept]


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
@options.once("-o", "--output", help="Write the kept rows here, not to standard output.")
@options.once("--rejected", help="Write the other rows here, each with its reason.")
@click.option("--format", type=click.Choice(_FORMATS), help="By default the file's suffix, or jsonl.")
@options.together(options.unwrap, options.language, options.files, options.tuning, options.encoder, options.endpoint)
@options.together(options.machine, options.cluster)
@typed.gather(rules=RuleFlags, rows=RowFlags, files=typed.FileFlags, scoring=typed.ScoringFlags)
def select(
    preds: str,
    by: str,
    unwrap: bool,
    rules: RuleFlags,
    rows: RowFlags,
    files: typed.FileFlags,
    scoring: typed.ScoringFlags,
) -> None:
    """Keep each source's best candidates.

    Empty candidates, copies and duplicates always go. Rows come out source by source, the best first,
    with item, source, prediction, score and the input's other columns.
    """
    from paraeval.core import spools
    from paraeval.core.corpus import any_length
    from paraeval.jobs.candidates import Rules
    from paraeval.jobs.selected import table_of
    from paraeval.jobs.selection import select_from
    from paraeval.output.rows import staged_rows

    checked_rules = Rules(**asdict(rules))
    inputs = files.inputs([preds], pool_systems=True)
    destinations = rows.destinations([*inputs.paths, *scoring.paths])
    setup = scoring.setup()
    with spools.on_disk(), setup.resumable() as journal:
        with any_length():
            (corpus,) = inputs.read()
        selection = select_from(corpus, by, checked_rules, setup, unwrap=unwrap, journal=journal)
        with contextlib.ExitStack() as staged:  # No file is replaced until all are written.
            for destination in destinations:
                if destination.path != "-":
                    columns, table = table_of(selection, kept=destination.kept)
                    staged.enter_context(staged_rows(table, columns, destination.path, destination.format))
        for destination in destinations:
            if destination.path == "-":
                columns, table = table_of(selection, kept=destination.kept)
                console.emit_rows(table, columns, "-", destination.format)
        summary = selection.summary()
    for line in summary:
        console.say(line)
