"""`paraeval score` and `paraeval compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError

if TYPE_CHECKING:
    from paraeval.jobs.systems import Outcome, Plan


@dataclass(frozen=True, kw_only=True)
class PlanFlags(typed.SamplingFlags):
    """What to find out. Only `compare` has a `test`."""

    metrics: Sequence[str]
    group_by: str | None
    unwrap: bool
    baselines: bool
    sentences: str | None
    require: Sequence[str]
    ci: bool
    test: str | None = None

    def plan(self) -> Plan:
        from paraeval.jobs.systems import Plan
        from paraeval.results.gate import Requirement

        return Plan(
            metrics=options.listed(self.metrics) or None,
            group_by=self.group_by,
            unwrap=self.unwrap,
            baselines=self.baselines,
            sentences=bool(self.sentences),
            ci=self.ci,
            test=self.test,
            requirements=[Requirement.parse(text) for text in self.require],
            resampling=self.resampling(),
        )


@dataclass(frozen=True, kw_only=True)
class OutputFlags(typed.FormatFlags):
    """Where the results go."""

    segments: str | None
    sentences: str | None
    html: str | None

    def check(self, inputs: Sequence[str]) -> None:
        from paraeval.core.storage import check_outputs
        from paraeval.output.rows import format_of

        console.check_one_stream({"--segments": self.segments, "--sentences": self.sentences, "--html": self.html})
        for path in filter(None, (self.segments, self.sentences)):
            format_of(path)
        check_outputs([self.segments, self.sentences, self.html], inputs)

    def show(self, outcome: Outcome, warnings: Sequence[str]) -> None:
        """`warnings` are repeated in the HTML report, which is read away from the terminal."""
        from paraeval.output import scores
        from paraeval.output.rows import format_of

        tables = []
        if self.segments:
            tables.append(console.RowFile(self.segments, format_of(self.segments), *outcome.segments()))
        if self.sentences:
            tables.append(console.RowFile(self.sentences, format_of(self.sentences), *outcome.sentences()))
        pages = {}
        if self.html:
            from paraeval.output.pages.report import page

            pages[self.html] = page(outcome.with_intervals(), self.decimals(), warnings)
        console.emit_together(tables, pages)
        if "-" not in (self.segments, self.sentences, self.html):
            console.emit(scores.render(outcome.summary, self.format, self.decimals()))


_scoring = options.together(
    options.metrics,
    options.language,
    options.files,
    options.names,
    options.trees,
    options.choice("--pick", ("all", "first", "best"), "Which of an item's candidates count; best is an oracle."),
    click.option("--group-by", metavar="COLUMN", help="Score the rows of each value of this column apart."),
    options.unwrap,
    options.tuning,
    options.encoder,
    options.endpoint,
    options.table_output,
    options.once("--segments", help="Write each prediction's scores as .jsonl, .csv, .tsv, .parquet or .xlsx."),
    options.sentences,
    options.once("--html", help="Write a report as one self-contained page."),
    click.option("--baselines", is_flag=True, help="Add rows for a copy, a synonym, a shuffle and the like."),
    click.option("--require", metavar="'filter>=3'", multiple=True, help="Exit 1 unless every system meets this."),
    click.option("--ci", is_flag=True, help="Add 95% bootstrap intervals."),
    options.sampling,
    options.machine,
    options.cluster,
    typed.gather(files=typed.FileFlags, scoring=typed.ScoringFlags, asked=PlanFlags, output=OutputFlags),
)


@click.command()
@click.argument("preds", nargs=-1, required=True)
@_scoring
def score(
    preds: Sequence[str], files: typed.FileFlags, scoring: typed.ScoringFlags, asked: PlanFlags, output: OutputFlags
) -> int:
    """Score the predictions of one or more systems.

    Each of PREDS is a text file with one prediction on each line, a JSONL, JSON, CSV, TSV, Parquet or
    Excel table, a fairseq log or a Moses n-best list; - is standard input.
    """
    return _run(preds, files, scoring, asked, output)


@click.command()
@click.argument("baseline")
@click.argument("other", nargs=-1)
@options.choice("--test", ("bootstrap", "randomisation"), "The test behind the significance marks.")
@_scoring
def compare(
    baseline: str,
    other: Sequence[str],
    files: typed.FileFlags,
    scoring: typed.ScoringFlags,
    asked: PlanFlags,
    output: OutputFlags,
) -> int:
    """Test whether systems differ from the first.

    Gives paired bootstrap and approximate randomisation for every metric, Holm-corrected. Files that
    share a --name are runs of one system. One table is enough if --group-by names its column of systems.
    """
    if len(set(files.name)) == 1 and len(files.name) > 1:
        raise InputError("Every file has the same --name, so there is one system. Name at least two.")
    return _run([baseline, *other], files, scoring, asked, output)


def _run(
    preds: Sequence[str], files: typed.FileFlags, scoring: typed.ScoringFlags, asked: PlanFlags, output: OutputFlags
) -> int:
    from paraeval.jobs.systems import score_systems

    inputs = files.inputs(preds)
    plan = asked.plan()
    output.check([*inputs.paths, *scoring.paths])
    with console.keeping_warnings() as warnings:
        outcome = score_systems(inputs.read(), plan, scoring.setup())
    failures = outcome.failures()
    output.show(outcome, [*failures, *warnings])
    for failure in failures:
        console.say(failure)
    return 1 if failures else 0
