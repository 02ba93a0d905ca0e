"""`paraeval leaderboard add-suite`."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

import click

from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError

if TYPE_CHECKING:
    from leaderboard.store.suites import TaskName


@dataclass(frozen=True, kw_only=True)
class DataFlags:
    """A suite's data. Which flag gives it says what the task is."""

    source: str | None
    ref: Sequence[str]
    graphs: str | None
    labelled: str | None
    size: int | None
    sample: int | None

    @property
    def main_files(self) -> list[str]:
        return [path for path in (self.source, self.graphs, self.labelled) if path]


@dataclass(frozen=True, kw_only=True)
class RuleFlags:
    """What a maintainer may also edit in the suite's file later."""

    title: str | None
    terms: str
    max_reference_share: float
    max_leak_share: float
    allow_rerankers: bool
    replaces: Sequence[str]


@click.command("add-suite")
@click.argument("name")
@options.once("-s", "--source", help="Sources to paraphrase, one on each line.")
@click.option("-r", "--ref", metavar="FILE", multiple=True, help="Their references; repeat for several.")
@options.once("--graphs", help="A PENMAN test set, for AMR-to-text.")
@options.once("--labelled", help="A table of texts and labels, for augmentation.")
@click.option("--size", type=click.IntRange(2), metavar="N", help="With --labelled: texts to train on; 500 if it can.")
@click.option("--sample", type=click.IntRange(2), metavar="N", help="Take a fixed random sample of N sources.")
@click.option("-m", "--metrics", metavar="METRIC,...", multiple=True, help="The first ranks; with --labelled, none.")
@click.option("--title", metavar="TEXT", help="As the site shows it.")
@click.option("--terms", metavar="TEXT", default="", help="The terms of the data, and of outputs derived from it.")
@click.option(
    "--max-reference-share",
    type=click.FloatRange(0, 1),
    metavar="X",
    default=0.3,
    show_default=True,
    help="Of predictions that may equal a reference.",
)
@click.option(
    "--max-leak-share",
    type=click.FloatRange(0, 1),
    metavar="X",
    default=0.0,
    help="With --labelled: of lines that may repeat a dev or test text, and are left out.",
)
@click.option("--allow-rerankers", is_flag=True, help="Rank filtered and reranked entries in the standard track.")
@click.option("--replaces", metavar="SUITE", multiple=True, help="A suite that the site is to show as outdated.")
@options.together(options.language, options.normalize, options.metric_settings, options.fast, options.precision)
@options.together(options.encoding, *map(options.column, ("source", "reference", "text", "label")))
@typed.gather(data=DataFlags, rules=RuleFlags, table=typed.TableFlags, scoring=typed.ScoringFlags)
def add_suite(
    name: str,
    *,
    metrics: Sequence[str],
    data: DataFlags,
    rules: RuleFlags,
    table: typed.TableFlags,
    scoring: typed.ScoringFlags,
) -> None:
    """Freeze a suite from your own data.

    The data is copied into the folder suites. A NAME that is taken gets its next version.
    """
    from leaderboard.jobs import copies, freezing
    from leaderboard.store import folders
    from leaderboard.store.suites import Rules, Scoring, Suite
    from paraeval.core import records
    from paraeval.output.escaping import plain

    task = _task(data, rules, metrics, scoring)
    settings = scoring.setup().settings
    given_rules = asdict(rules) | {"title": plain(rules.title or name), "terms": plain(rules.terms)}
    frozen_settings = {
        "task": task,
        "lang": settings.lang if settings.lang_given else "",
        "normalize": settings.normalize,
        "fast": settings.fast,
        "precision": settings.precision,
        "size": data.size or 0,
        "sample": data.sample or 0,
    }
    draft = Suite(
        name, records.validate(Rules, given_rules), records.validate(Scoring, frozen_settings), scoring.metric_options
    )
    suite_data = copies.read(task, [*data.main_files, *data.ref], table.encoding, table.columns)
    with contextlib.chdir(folders.root(or_here=True)):
        suite = freezing.add_suite(draft, options.listed(metrics), suite_data)
    console.emit(
        f"Wrote {suite.path}. Run `paraeval leaderboard build` for its baselines, and commit suites and results.\n"
    )


def _task(data: DataFlags, rules: RuleFlags, metrics: Sequence[str], scoring: typed.ScoringFlags) -> TaskName:
    from leaderboard.store.suites import AMR, AUGMENTATION, PARAPHRASE

    if len(data.main_files) != 1:
        raise InputError("Give the suite's data as one of --source, --graphs and --labelled.")
    if data.source:
        _refuse_unused("--source", size=data.size, max_leak_share=rules.max_leak_share)
        return PARAPHRASE
    if data.graphs:
        _refuse_unused("--graphs", size=data.size, ref=data.ref, max_leak_share=rules.max_leak_share)
        return AMR
    _refuse_unused("--labelled", ref=data.ref)
    if not metrics:
        _refuse_unused("--labelled and no -m", normalize=scoring.normalize, set=scoring.set, fast=scoring.fast)
    return AUGMENTATION


def _refuse_unused(data_flag: str, **unused: object) -> None:
    for flag, value in unused.items():
        if value:
            raise InputError(f"A suite with {data_flag} has no use for --{flag.replace('_', '-')}. Leave it out.")
