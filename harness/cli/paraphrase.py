"""`paraeval paraphrase` and `paraeval train-paraphraser`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from harness.cli import flags
from harness.paraphrasing.config import TRAINING, USUAL_COUNT, USUAL_TRIES, ParaphraseConfig
from paraeval.cli import console, options, typed


@click.command()
@click.argument("src")
@click.option(
    "-n", "--count", type=click.IntRange(1, 1000), metavar="N", help=f"Of each text.  [default: {USUAL_COUNT}]"
)
@options.once("-o", "--output", help="Write a table, such as .jsonl or .csv, or .txt with N lines for each text.")
@click.option("--min", "least", type=float, metavar="X", help="Keep Filter grades from X up; ask again for more.")
@click.option(
    "--tries", type=click.IntRange(1, 100), metavar="N", help=f"With --min: rounds at most.  [default: {USUAL_TRIES}]"
)
@options.together(options.language, flags.settings("changes", ParaphraseConfig()))
@options.together(options.metric_settings, options.filter_model, options.fast)
@options.together(options.encoding, options.column("source"), options.column("text"))
@options.together(flags.seed, options.device, options.no_cache)
@typed.gather(table=typed.TableFlags, scoring=typed.ScoringFlags)
def paraphrase(
    *,
    src: str,
    count: int | None,
    output: str | None,
    least: float | None,
    tries: int | None,
    changes: flags.Changes,
    seed: int,
    table: typed.TableFlags,
    scoring: typed.ScoringFlags,
) -> None:
    """Generate paraphrases of each line or row of a file.

    The rows have item, source, prediction and the input's other columns, and go straight into `score` and `filter`.
    A server's key is read from OPENAI_API_KEY.
    """
    from harness.paraphrasing import job
    from harness.paraphrasing.job import read_sources
    from paraeval.core.storage import check_outputs
    from paraeval.output.rows import FORMATS, format_of

    lang = scoring.lang if options.is_given("lang") else None
    request = job.ParaphraseRequest(changes.applied_to(ParaphraseConfig()), lang, count, least, tries, seed)
    as_lines = format_of(output or "-", (*FORMATS, "txt")) == "txt"
    check_outputs([output], [src, request.config.prompt, *scoring.paths])
    with flags.showing_progress():
        made = job.run(request, read_sources(src, table.columns, table.encoding), scoring.setup())
    if as_lines:
        console.emit(made.lines(), output)
    else:
        console.emit_rows(made.rows(), made.columns, output)


@click.command("train-paraphraser")
@click.argument("pairs", nargs=-1, required=True)
@flags.model_folder
@click.option("--both-ways", is_flag=True, help="Also train from each target to its source.")
@options.together(options.language, flags.settings("changes", TRAINING), options.table, flags.seed, options.device)
@typed.gather(table=typed.TableFlags)
def train_paraphraser(
    *,
    pairs: Sequence[str],
    output: str,
    both_ways: bool,
    lang: str,
    changes: flags.Changes,
    table: typed.TableFlags,
    seed: int,
    device: str,
) -> None:
    """Fine-tune a paraphraser on pairs.

    PAIRS is a table with source and target columns, or two line-aligned files. A twentieth of the pairs
    is held out for early stopping. Run the same command again to resume.
    """
    from harness.cli.training import train_into
    from harness.paraphrasing.training_data import paraphraser_spec, read_pairs
    from paraeval.text.languages import detect_language

    config = changes.applied_to(TRAINING)
    examples = read_pairs(pairs, table.encoding, table.columns)
    if not options.is_given("lang"):
        lang = detect_language([source for source, _ in examples])
    train_into(output, paraphraser_spec(examples, pairs[0], config, lang, seed, both_ways=both_ways), device)
