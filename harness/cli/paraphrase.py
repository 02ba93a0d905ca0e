"""`paraeval paraphrase` and `paraeval train-paraphraser`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from harness.cli import common
from harness.paraphrasing.config import TRAINING, ParaphraseConfig, ParaphraseRequest
from harness.training.config import TrainingConfig
from paraeval.cli import console, flags
from paraeval.core.settings import Settings
from paraeval.core.storage import check_outputs

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup


@click.command()
@click.argument("src")
@flags.once("-o", "--output", help="Write a table, such as .jsonl or .csv, or .txt with N lines for each text.")
@flags.together(flags.record("request", ParaphraseRequest()), flags.record("config", ParaphraseConfig()))
@flags.together(flags.table("source", "text"), flags.setup("options", "filter_model", "fast", "device", "cache"))
def paraphrase(
    src: str,
    output: str | None,
    request: ParaphraseRequest,
    config: ParaphraseConfig,
    table: flags.TableReading,
    setup: Setup,
) -> None:
    """Generate paraphrases of each line or row of a file.

    The rows have item, source, prediction and the input's other columns, and go straight into `score` and `filter`.
    A server's key is read from OPENAI_API_KEY.
    """
    from harness.paraphrasing import job
    from paraeval.output.rows import FORMATS, format_of

    as_lines = format_of(output or "-", (*FORMATS, "txt")) == "txt"
    check_outputs([output], [src, config.prompt, *setup.settings.paths])
    with common.showing_progress():
        made = job.run(request, config, job.read_sources(src, table.columns, table.encoding), setup)
    if as_lines:
        console.emit(made.lines(), output)
    else:
        console.emit_rows(made.rows(), made.columns, output)


@click.command("train-paraphraser")
@click.argument("pairs", nargs=-1, required=True)
@common.model_folder
@click.option("--both-ways", is_flag=True, help="Also train from each target to its source.")
@flags.together(flags.record("config", TRAINING), flags.table("source", "prediction", "reference"), common.seed)
@flags.record("settings", Settings(), "lang", "device")
def train_paraphraser(
    pairs: Sequence[str],
    output: str,
    both_ways: bool,
    config: TrainingConfig,
    table: flags.TableReading,
    seed: int,
    settings: Settings,
) -> None:
    """Fine-tune a paraphraser on pairs.

    PAIRS is a table with source and target columns, or two line-aligned files. A twentieth of the pairs
    is held out for early stopping. Run the same command again to resume.
    """
    from harness.paraphrasing.training_data import paraphraser_spec, read_pairs
    from paraeval.text.languages import detect_language

    examples = read_pairs(pairs, table.encoding, table.columns)
    lang = settings.lang if flags.is_given("lang") else detect_language([source for source, _ in examples])
    spec = paraphraser_spec(examples, pairs[0], config, lang, seed, both_ways=both_ways)
    common.train_into(output, spec, settings.device)
