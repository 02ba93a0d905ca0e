"""`paraeval filter`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from paraeval.cli import console, flags
from paraeval.core.declarations import setting
from paraeval.core.rules import Rules

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup
    from paraeval.jobs.selection import Selection
    from paraeval.results.segments import RowTable

_FORMATS = ("jsonl", "csv", "tsv", "parquet", "xlsx")


class _MetricName(click.Choice[str]):
    """The shell completes the usual metrics. Any other name goes through, for the registry to judge."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


@dataclass(frozen=True)
class Destination:
    path: str
    format: str
    table_of: Callable[[Selection], RowTable]


@dataclass(frozen=True, kw_only=True)
class RowOutputs:
    """Where the rows go."""

    output: str | None = setting(
        None, "Write the kept rows here, not to standard output.", flags=["-o", "--output"], metavar="FILE"
    )
    rejected: str | None = setting(None, "Write the other rows here, each with its reason.", metavar="FILE")
    training_set: str | None = setting(None, "Write each source and its kept rewrites, to train on.", metavar="FILE")
    sentences: str | None = setting(None, "Write the Filter's grade and problems for each part.", metavar="FILE")
    format: str | None = setting(None, "By default the file's suffix, or jsonl.", choices=_FORMATS)

    def destinations(self, inputs: Sequence[str]) -> list[Destination]:
        """`--format` is for the kept rows. The others take it only if their file's suffix names no format."""
        from paraeval.core.storage import check_outputs
        from paraeval.jobs.selection import sentence_table_of, table_of, training_table_of
        from paraeval.output.rows import choose_format, names_format

        output = self.output or "-"
        others = {"--rejected": self.rejected, "--training-set": self.training_set, "--sentences": self.sentences}
        console.check_one_stream({"-o": output, **others})
        check_outputs([output, *others.values()], inputs)

        def format_for(path: str) -> str:
            return choose_format(path, None if names_format(path) else self.format)

        destinations = [Destination(output, choose_format(output, self.format), partial(table_of, kept=True))]
        if self.rejected:
            destinations.append(Destination(self.rejected, format_for(self.rejected), partial(table_of, kept=False)))
        if self.training_set:
            destinations.append(Destination(self.training_set, format_for(self.training_set), training_table_of))
        if self.sentences:
            destinations.append(Destination(self.sentences, format_for(self.sentences), sentence_table_of))
        return destinations


@click.command("filter")
@click.argument("preds", nargs=-1, required=True)
@click.option(
    "--by",
    type=_MetricName(("filter", "meaning", "relevance", "judge", "bleu", "meteor", "ter")),
    default="filter",
    show_default=True,
    metavar="METRIC",
    help="The score: any metric that needs only a source, or bleu, meteor or ter against the source.",
)
@flags.record("rules", Rules())
@flags.together(flags.record("rows", RowOutputs()), flags.unwrap, flags.files(), flags.setup(without=["pick"]))
def select(
    preds: Sequence[str],
    *,
    by: str,
    rules: Rules,
    rows: RowOutputs,
    unwrap: bool,
    files: flags.InputFiles,
    setup: Setup,
) -> None:
    """Keep each source's best candidates.

    Empty candidates, copies and duplicates always go. Rows come out source by source, the best first,
    with item, source, prediction, score and the input's other columns. PREDS is a file, or shards that
    are read as one: a folder, a glob or several files.
    """
    from paraeval.core.corpus import any_length
    from paraeval.jobs.selection import select_from
    from paraeval.readers.text import Shards

    inputs = files.inputs([preds[0] if len(preds) == 1 else Shards(preds)], pool_systems=True)
    destinations = rows.destinations([*inputs.paths, *setup.settings.paths])
    with any_length():
        (corpus,) = inputs.read()
    selection = select_from(corpus, by, rules, setup, unwrap=unwrap, sentences=bool(rows.sentences))
    console.emit_together([console.RowFile(to.path, to.format, to.table_of(selection)) for to in destinations])
    for line in selection.summary(training_set=bool(rows.training_set)):
        console.say(line)
