"""`paraeval score` and `paraeval compare`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from paraeval.cli import console, flags
from paraeval.core.errors import InputError

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup
    from paraeval.results.resampling import Resampling

_scoring = flags.together(
    flags.metrics,
    flags.files("name", "group_by", "trees", "ref_trees", "exemplar_trees"),
    flags.unwrap,
    flags.style,
    flags.once("--segments", help="Write each prediction's scores as .jsonl, .csv, .tsv, .parquet or .xlsx."),
    flags.sentences,
    flags.once("--html", help="Write a report as one self-contained page."),
    click.option("--baselines", is_flag=True, help="Add rows for a copy, a synonym, a shuffle and the like."),
    click.option("--require", metavar="'pass-rate>=90'", multiple=True, help="Exit 1 unless every system meets this."),
    click.option("--ci", is_flag=True, help="Add 95% bootstrap intervals."),
    flags.resampling,
    flags.setup(),
)


@click.command()
@click.argument("preds", nargs=-1, required=True)
@_scoring
def score(preds: Sequence[str], **shared: Any) -> int:
    """Score the predictions of one or more systems.

    Each of PREDS is a text file with one prediction on each line, a JSONL, JSON, CSV, TSV, Parquet or
    Excel table, a fairseq log or a Moses n-best list; - is standard input.
    """
    return _run(preds, test=None, **shared)


@click.command()
@click.argument("baseline")
@click.argument("other", nargs=-1)
@flags.choice("--test", ("bootstrap", "randomisation"), "The test behind the significance marks.")
@_scoring
def compare(baseline: str, other: Sequence[str], files: flags.InputFiles, **shared: Any) -> int:
    """Test whether systems differ from the first.

    Gives paired bootstrap and approximate randomisation for every metric, Holm-corrected. Files that
    share a --name are runs of one system. One table is enough if --group-by names its column of systems.
    """
    if len(set(files.name)) == 1 and len(files.name) > 1:
        raise InputError("Every file has the same --name, so there is one system. Name at least two.")
    return _run([baseline, *other], files=files, **shared)


def _run(
    preds: Sequence[str],
    *,
    test: str | None,
    metrics: Sequence[str],
    files: flags.InputFiles,
    unwrap: bool,
    style: flags.TableStyle,
    segments: str | None,
    sentences: str | None,
    html: str | None,
    baselines: bool,
    require: Sequence[str],
    ci: bool,
    resampling: Resampling,
    setup: Setup,
) -> int:
    from paraeval.core.storage import check_outputs
    from paraeval.jobs.comparison import CompareOptions, score_systems
    from paraeval.output import scores
    from paraeval.output.rows import format_of
    from paraeval.results.gate import Requirement

    inputs = files.inputs(preds)
    plan = CompareOptions(
        metrics=metrics or None,
        group_by=files.group_by,
        unwrap=unwrap,
        baselines=baselines,
        sentences=bool(sentences),
        ci=ci,
        test=test,
        requirements=[Requirement.parse(text) for text in require],
        resampling=resampling,
    )
    console.check_one_stream({"--segments": segments, "--sentences": sentences, "--html": html})
    formats = {path: format_of(path) for path in (segments, sentences) if path}
    check_outputs([segments, sentences, html], [*inputs.paths, *setup.settings.paths])

    with console.keeping_warnings() as warnings:
        outcome = score_systems(inputs.read(), plan, setup)
    failures = outcome.failures()

    tables = []
    if segments:
        tables.append(console.RowFile(segments, formats[segments], outcome.segments()))
    if sentences:
        tables.append(console.RowFile(sentences, formats[sentences], outcome.sentences()))
    pages = {}
    if html:
        from paraeval.output.pages.report import page

        # The report repeats the warnings, since it is read away from the terminal.
        pages[html] = page(outcome.with_intervals(), style.decimals(), warnings, failures)
    console.emit_together(tables, pages)
    if "-" not in (segments, sentences, html):
        console.emit(scores.render(outcome.summary, style.format, style.decimals()))
    for failure in failures:
        console.say(failure)
    return 1 if failures else 0
