"""`paraeval downstream`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import click

from harness.cli import flags
from harness.downstream.config import ARMS, BERT, FILTER, SEEDS, TUNING, FilterRules
from harness.paraphrasing.config import ParaphraseConfig
from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError
from paraeval.core.settings import PRECISIONS
from paraeval.core.storage import check_outputs, write_bytes


@dataclasses.dataclass(frozen=True)
class _DesignFlags:
    paraphrases: str | None
    paraphraser: str | None
    arms: Sequence[str]
    size: Sequence[str]
    shots: Sequence[str]
    seeds: int
    split: str | None
    classifier: str
    encoder: str | None
    filter_by: str | None
    filter_min: float | None
    filter_top: int | None
    filter_margin: float | None
    filter_max_overlap: float | None
    filter_precision: str

    @property
    def rules(self) -> FilterRules:
        return FilterRules(
            by=self.filter_by,
            min=self.filter_min,
            top=self.filter_top,
            margin=self.filter_margin,
            max_overlap=self.filter_max_overlap,
        )


@click.command()
@click.argument("data", required=False)
@options.once("--test", help="A table of labelled texts to test on. All of DATA is then for training.")
@options.once("--export", help="Write the training pool, one text a line, and stop.")
@options.once("--paraphrases", help="The output of `paraphrase` or `filter`, or as many lines for each text.")
@click.option("--paraphraser", metavar="NAME_OR_DIR", help="The model that makes five of each, if no file is given.")
@flags.settings("asking", ParaphraseConfig(), "endpoint", "extra_body", "prompt", "concurrency")
@click.option("--arms", metavar="ARM,...", multiple=True, help=f"Any of {', '.join(ARMS)}; all five by default.")
@click.option("--size", metavar="N,...", multiple=True, help="Texts to train on.  [default: 500, 1000 and the pool]")
@click.option("--shots", metavar="K,...", multiple=True, help="Texts of each class to train on, in place of --size.")
@click.option("--seeds", type=click.IntRange(1, 1000), metavar="N", default=SEEDS, show_default=True, help="How many.")
@click.option("--split", metavar="POOL,DEV,TEST", help="Their sizes.  [default: 3000,1000,2000, or that proportion]")
@click.option(
    "--classifier",
    metavar="linear|embeddings|MODEL",
    default=BERT,
    show_default=True,
    help="TF-IDF, a frozen sentence encoder, or an encoder to fine-tune.",
)
@click.option("--encoder", metavar="NAME_OR_DIR", help="The sentence encoder for embeddings and --filter-margin.")
@options.together(flags.settings("tuning", TUNING), options.language)
@click.option("--filter-by", metavar="METRIC", help="The score that the arm filter chooses by.  [default: filter]")
@click.option("--filter-min", type=float, metavar="X", help="Its lowest score.  [default: 3 under the shipped Filter]")
@click.option("--filter-top", type=int, metavar="K", help="At most K for each text.  [default: 3, if no limit is set]")
@click.option("--filter-margin", type=float, metavar="X", help="Only those this much nearer their class than another.")
@click.option("--filter-max-overlap", type=float, metavar="X", help="None whose ROUGE-L with a kept one is over X.")
@options.tuning
@options.choice("--filter-precision", PRECISIONS, "Of the Filter's models.")
@options.together(options.table, options.column("text"), options.column("label"), options.table_output)
@click.option("--require", metavar="'filter.gain>0'", multiple=True, help="Exit 1 unless each row meets this.")
@options.once("--plot", help="A .png, .svg or .pdf file; accuracy.png in the folder of the runs by default.")
@options.once("--training-set", help="Write the texts and labels that the arm filter trained on.")
@options.once("-o", "--output", metavar="DIR", help="The folder for runs; runs/downstream by default.")
@options.together(options.device, options.jobs, options.no_cache, options.cluster)
@typed.gather(chosen=_DesignFlags, table=typed.TableFlags, scoring=typed.ScoringFlags, style=typed.FormatFlags)
def downstream(
    *,
    data: str | None,
    test: str | None,
    export: str | None,
    require: Sequence[str],
    plot: str | None,
    training_set: str | None,
    output: str | None,
    chosen: _DesignFlags,
    asking: flags.Changes,
    tuning: flags.Changes,
    table: typed.TableFlags,
    scoring: typed.ScoringFlags,
    style: typed.FormatFlags,
) -> int:
    """Check whether paraphrases help a classifier.

    DATA is a table with text and label columns; without it, StackOverflow titles in 20 classes. Run the
    same command again to resume.
    """
    from harness.downstream import job, report
    from harness.downstream.job import DownstreamRequest, ordered_arms
    from harness.downstream.split import read_split
    from harness.training.runs import Scheduler
    from paraeval.output.rows import FORMATS, format_of

    requirements = list(map(report.requirement, require))
    arms = [*(options.listed(chosen.arms) or ARMS), *report.arms_needed(requirements)]
    if training_set:
        format_of(training_set, FORMATS)
        arms.append(FILTER)
    arms = ordered_arms(arms)
    folder = Path(output or "runs/downstream")
    plot_path = plot or str(folder / "accuracy.png")
    plot_format = format_of(plot_path, report.PLOT_FORMATS)
    for flag, path in (("--plot", plot), ("--training-set", training_set)):
        if path == "-":
            raise InputError(f"Standard output takes the table. Give {flag} a file name.")
    paraphrasing = flags.Changes({**asking.given, "model": chosen.paraphraser}).applied_to(ParaphraseConfig())
    check_outputs([export, plot, training_set], [data, test, chosen.paraphrases, paraphrasing.prompt, *scoring.paths])
    split = read_split(data, test, _numbers("--split", [chosen.split or ""]), table.columns, table.encoding)
    if export:
        console.emit((f"{text}\n" for text in split.sources), export)
        console.say(f"Wrote the pool's {len(split.pool)} texts. Give their paraphrases to --paraphrases.")
        return 0

    tuning.applied_to(TUNING)  # A bad value is named by its flag.
    plan = DownstreamRequest(
        arms=arms,
        sizes=_numbers("--size", chosen.size),
        shots=_numbers("--shots", chosen.shots, least=1),
        seeds=chosen.seeds,
        classifier=chosen.classifier,
        encoder=chosen.encoder,
        rules=chosen.rules,
        tuning=tuning.given,
        paraphrases=chosen.paraphrases,
        paraphrasing=paraphrasing,
        columns=table.columns,
        encoding=table.encoding,
    ).plan(split, dataclasses.replace(scoring, precision=chosen.filter_precision).setup())
    with flags.showing_progress():
        check = job.run(plan, Scheduler(folder, scoring.ray, scoring.device))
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


def _numbers(flag: str, values: Sequence[str], least: int = 2) -> list[int]:
    entries = options.listed(values)
    if not all(entry.isdecimal() and len(entry) < 10 and int(entry) >= least for entry in entries):
        given = ",".join(values)
        raise InputError(f"{flag} takes whole numbers from {least} up, with commas between, not {given!r:.40}.")
    return list(map(int, entries))
