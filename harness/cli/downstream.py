"""`paraeval downstream`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.cli import common
from harness.downstream.config import FILTER, TUNING, DownstreamConfig
from harness.paraphrasing.config import ParaphraseConfig
from paraeval.cli import console, flags
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError
from paraeval.core.storage import check_outputs, write_bytes

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup


@click.command()
@click.argument("data", required=False)
@flags.once("--test", help="A table of labelled texts to test on. All of DATA is then for training.")
@flags.once("--export", help="Write the training pool, one text a line, and stop.")
@flags.once("--paraphrases", help="The output of `paraphrase` or `filter`, or as many lines for each text.")
@flags.record("config", DownstreamConfig())
@flags.record("asking", ParaphraseConfig(), "endpoint", "extra_body", "prompt", "concurrency")
@flags.together(flags.changes("tuning", TUNING), flags.table("source", "prediction", "reference", "text", "label"))
@click.option("--require", metavar="'filter.gain>0'", multiple=True, help="Exit 1 unless each row meets this.")
@flags.once("--plot", help="A .png, .svg or .pdf file; accuracy.png in the folder of the runs by default.")
@flags.once("--training-set", help="Write the texts and labels that the arm filter trained on.")
@flags.once("-o", "--output", metavar="DIR", help="The folder for runs; runs/downstream by default.")
@flags.style
@flags.setup("lang", "normalize", "options", "filter_model", "device", "jobs", "cache", "ray")
def downstream(
    *,
    data: str | None,
    test: str | None,
    export: str | None,
    paraphrases: str | None,
    config: DownstreamConfig,
    asking: ParaphraseConfig,
    tuning: flags.Changes,
    table: flags.TableReading,
    require: Sequence[str],
    plot: str | None,
    training_set: str | None,
    output: str | None,
    style: flags.TableStyle,
    setup: Setup,
) -> int:
    """Check whether paraphrases help a classifier.

    DATA is a table with text and label columns; without it, StackOverflow titles in 20 classes. Run the
    same command again to resume.
    """
    from harness.downstream import job, report
    from harness.downstream.split import read_split
    from paraeval.output.rows import FORMATS, format_of

    requirements = list(map(report.requirement, require))
    arms = [*config.arms, *report.arms_needed(requirements)]
    if training_set:
        format_of(training_set, FORMATS)
        arms.append(FILTER)
    folder = Path(output or "runs/downstream")
    plot_path = plot or str(folder / "accuracy.png")
    plot_format = format_of(plot_path, report.PLOT_FORMATS)
    for flag, path in (("--plot", plot), ("--training-set", training_set)):
        if path == "-":
            raise InputError(f"Standard output takes the table. Give {flag} a file name.")
    check_outputs([export, plot, training_set], [data, test, paraphrases, asking.prompt, *setup.settings.paths])
    split = read_split(data, test, config.split, table.columns, table.encoding)
    if export:
        console.emit((f"{text}\n" for text in split.sources), export)
        console.say(f"Wrote the pool's {len(split.pool)} texts. Give their paraphrases to --paraphrases.")
        return 0

    tuning.applied_to(TUNING)  # A bad value is named by its flag.
    config = updated(config, {"arms": arms})
    request = job.DownstreamRequest(config, tuning.given, paraphrases, asking, table.columns, table.encoding)
    with common.showing_progress():
        check = job.run(request, split, setup, folder)
    write_bytes(plot_path, report.plot(check.results, plot_format))
    console.say(f"The plot is {plot_path}.")
    if training_set:
        examples = check.training_set()
        console.emit_rows(examples.to_dict("records"), list(examples), training_set)
    console.emit(check.render(style.format, style.decimals()))
    if style.format == "csv":
        console.say(check.verdict)
    failures = list(report.failures(check.results, requirements))
    for failure in failures:
        console.say(failure)
    return 1 if failures else 0
