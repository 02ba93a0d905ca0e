"""Flags that several commands share. `typed` gathers their values into records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

from paraeval.core.errors import InputError
from paraeval.core.settings import DEVICES, PRECISIONS

_Command = TypeVar("_Command", bound=Callable[..., Any])
_LAYOUTS = ("text", "jsonl", "json", "csv", "tsv", "parquet", "xlsx", "fairseq", "moses")


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def choice(name: str, choices: Sequence[str], text: str) -> Callable[[Any], Any]:
    """A flag whose first choice is its default."""
    return click.option(name, type=click.Choice(choices), default=choices[0], show_default=True, help=text)


def once(*names: str, **settings: Any) -> Callable[[Any], Any]:
    """A flag that names one file. click would keep the last of several without a word."""

    def only(context: click.Context, flag: click.Parameter, given: Sequence[str]) -> str | None:
        if len(given) > 1:
            raise InputError(f"{names[-1]} is given {len(given)} times. Give it once.")
        return given[0] if given else None

    return click.option(*names, multiple=True, callback=only, **{"metavar": "FILE", **settings})


def column(role: str) -> Callable[[Any], Any]:
    text = f"The {role} column: a name, a position from 1, or a path into nested JSON."
    return click.option(f"--{role}-column", metavar="COLUMN", help=text)


encoding = click.option("--encoding", metavar="NAME", help="Encoding of the files that are not UTF-8, such as cp1252.")
table = together(encoding, column("source"), column("prediction"), column("reference"))
rating_table = together(table, column("rating"))
files = together(
    once("-s", "--source", help="Sources, one on each line."),
    click.option("-r", "--ref", metavar="FILE", multiple=True, help="References; repeat for several."),
    click.option("--candidates", metavar="K[,K...]", help="Lines for each source, for all systems or for each."),
    click.option("--layout", type=click.Choice(_LAYOUTS), help="Layout of the predictions, if it is not recognised."),
    table,
)
names = click.option("--name", metavar="NAME", multiple=True, help="Each system's name, in order. Runs share a name.")
trees = together(
    click.option("--trees", metavar="FILE", multiple=True, help="Parses of the predictions, a file for each system."),
    click.option("--ref-trees", metavar="FILE", multiple=True, help="Parses of the references."),
    once("--exemplar-trees", help="Parses of the exemplars."),
)
metrics = click.option("-m", "--metrics", metavar="METRIC,...", multiple=True, help="See `paraeval metrics`.")
language = click.option(
    "--lang", metavar="CODE", default="en", help="Picks tokenizers and models. By default, the language of the text."
)
filter_model = once("--filter-model", help="A model from `paraeval train-filter`, in place of the shipped Filter.")
normalize = click.option(
    "--normalize", metavar="STEP,...", multiple=True, help="Any of special, lower, detok, bpe, quotes."
)
metric_settings = click.option("--set", metavar="METRIC.OPTION=VALUE", multiple=True, help="An option of a metric.")
tuning = together(normalize, metric_settings, filter_model)
fast = click.option("--fast", is_flag=True, help="Small, fast models for filter, meaning, relevance and bertscore.")
encoder = together(
    click.option("--model", metavar="NAME_OR_DIR", help="Encoder for relevance and bertscore."),
    click.option("--layer", type=int, metavar="N", help="Its layer; bert-score's by default."),
    fast,
)
endpoint = together(
    click.option("--endpoint", metavar="URL", help="An OpenAI-compatible server, such as http://127.0.0.1:8080/v1."),
    click.option("--extra-body", metavar="JSON", help="Further fields for each request to that server."),
)
unwrap = click.option("--unwrap", is_flag=True, help="Take off a chat model's preambles and quotes; split its lists.")
sentences = once("--sentences", help="Write the Filter's grade and problems for each aligned part of each text.")
jobs = click.option("--jobs", type=click.IntRange(1), metavar="N", help="Cores to score with; all by default.")
no_cache = click.option("--no-cache", is_flag=True, help="Neither read nor write the result cache.")
precision = choice("--precision", PRECISIONS, "int8 is for CPUs, fp16 for CUDA.")
device = choice("--device", DEVICES, "Where models run.")
machine = together(precision, device, jobs, no_cache)
cluster = click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")
seed = click.option("--seed", type=click.IntRange(0), metavar="N", default=0, show_default=True, help="Random seed.")
sampling = together(
    click.option(
        "--resamples",
        type=click.IntRange(20, 10**6),
        metavar="N",
        default=1000,
        show_default=True,
        help="Draw at least this many resamples.",
    ),
    seed,
)
table_output = together(
    choice("--format", ("table", "json", "markdown", "latex", "csv"), "Form of the results."),
    click.option("--digits", type=click.IntRange(0, 12), metavar="N", help="Decimals in tables."),
)


def is_given(flag: str) -> bool:
    """Whether the running command has this flag, and the user gave it."""
    return click.get_current_context().get_parameter_source(flag) is click.core.ParameterSource.COMMANDLINE


def listed(values: Sequence[str]) -> list[str]:
    """The entries of a flag that takes commas and may repeat."""
    return [entry.strip() for value in values for entry in value.split(",") if entry.strip()]
