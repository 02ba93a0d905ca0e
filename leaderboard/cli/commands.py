"""The commands. Each works from the board's root, wherever in the clone it is run."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from paraeval.cli import console, flags
from paraeval.core.errors import InputError, counted

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup

_machine_flags = flags.setup("device", "jobs", "cache")
_SHARE: dict[str, Any] = {"type": click.FloatRange(0, 1), "metavar": "X", "show_default": True}


@click.group()
def leaderboard() -> None:
    """Submit to a leaderboard, or run one."""


@leaderboard.command()
@click.argument("suite")
@click.argument("name")
def new(suite: str, name: str) -> None:
    """Start an entry, and write the suite's inputs.

    SUITE without its version means the latest. NAME is the entry's folder.
    """
    from leaderboard.jobs import submitting
    from leaderboard.store import suites

    with contextlib.chdir(suites.board_root()):
        console.emit(submitting.new_entry(suite, name))


@leaderboard.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--no-score", is_flag=True, help="Only validate, which needs no model.")
@click.option("--pull-request", metavar="COMMIT", help="Check what merging this commit would bring, in place of PATH.")
@_machine_flags
def check(paths: Sequence[str], *, no_score: bool, pull_request: str | None, setup: Setup) -> int:
    """Validate and rescore entries.

    Each PATH is an entry, a file of one, or a folder of entries; without any, all are checked. Prints a
    summary in Markdown, and exits 1 if there is a problem.
    """
    from leaderboard.cli import tables
    from leaderboard.jobs import submitting
    from leaderboard.store import suites

    if paths and pull_request:
        raise InputError("--pull-request finds the entries itself. Give it, or paths.")
    root = suites.board_root()
    paths_from_root = [submitting.from_root(path, root) for path in paths]
    entry_check = submitting.EntryCheck(setup.settings, console.say, score=not no_score)
    with contextlib.chdir(root):
        if pull_request:
            entry_check.check_pull_request(pull_request)
        else:
            entry_check.check_paths(paths_from_root)
        console.emit(tables.check_summary(entry_check))
    return 1 if entry_check.problem_count else 0


@leaderboard.command()
@flags.once("-o", "--output", metavar="DIR", help="The folder for the site; site by default.")
@click.option("--repository", metavar="URL", help="The board's web address, for links; GitHub Actions supplies it.")
@click.option("--verify", is_flag=True, help="Rescore every open suite, and fail where a stored result differs.")
@click.option("--since", metavar="COMMIT", help="Believe no stored result that has changed since this commit.")
@_machine_flags
def build(*, output: str | None, repository: str | None, verify: bool, since: str | None, setup: Setup) -> int:
    """Score what has changed, and write the tables and the site.

    A broken entry is named and left out, the rest is written, and the exit status is 1.
    """
    from leaderboard.cli import site
    from leaderboard.jobs.building import BoardBuilder
    from leaderboard.store import suites
    from paraeval.core.storage import write_files

    root = suites.board_root()
    folder = Path(os.path.abspath(output or root / "site"))
    if any(folder.is_relative_to(root / own) for own in (suites.SUITES, suites.SUBMISSIONS, suites.RESULTS)):
        raise InputError(f"{output} is among the board's own files. Choose another folder for the site.")
    links = site.find_links(repository, root, folder)
    builder = BoardBuilder(setup.settings, console.say, verify)
    with contextlib.chdir(root):
        board = builder.build(since)
        write_files({folder / name: content for name, content in site.files(board, links).items()})
    for problem in builder.problems:
        console.say(problem)
    rows = counted(sum(len(standings.rows) for standings in board), "row")
    console.say(f"{os.path.relpath(folder / site.PAGE)} has {rows} in {counted(len(board), 'suite')}.")
    if not links.repository:
        console.say("It has no link to a repository. Before you publish it, build it with --repository URL.")
    return 1 if builder.problems else 0


@leaderboard.command()
@click.argument("suite")
@_machine_flags
def upgrade(suite: str, setup: Setup) -> int:
    """Move a suite whose metric has changed to its next version.

    The entries are carried over and rescored, and the old version stays on the site as closed. If scoring is
    interrupted, build finishes it.
    """
    from leaderboard.jobs import freezing
    from leaderboard.jobs.building import BoardBuilder
    from leaderboard.store import suites

    builder = BoardBuilder(setup.settings, console.say)
    with contextlib.chdir(suites.board_root()):
        upgraded = freezing.upgrade(suite, builder)
    for problem in builder.problems:
        console.say(problem)
    console.emit(
        f"Wrote {upgraded.path}, with its entries and results. Run `paraeval leaderboard build` for the site.\n"
    )
    return 1 if builder.problems else 0


@leaderboard.command("add-suite")
@click.argument("name")
@flags.once("-s", "--source", help="Sources to paraphrase: one on each line, or a table.")
@click.option("-r", "--ref", metavar="FILE", multiple=True, help="Their references; repeat for several.")
@flags.once("--graphs", help="A PENMAN test set, for AMR-to-text.")
@flags.once("--labelled", help="A table of texts and labels, for augmentation.")
@click.option("--size", type=click.IntRange(2), metavar="N", help="With --labelled: texts to train on; 500 if it can.")
@click.option("--sample", type=click.IntRange(2), metavar="N", help="Take a fixed random sample of N sources.")
@flags.metrics
@click.option("--title", metavar="TEXT", help="As the site shows it.")
@click.option("--terms", metavar="TEXT", default="", help="The terms of the data, and of outputs derived from it.")
@click.option("--max-reference-share", **_SHARE, default=0.3, help="Of predictions that may equal a reference.")
@click.option(
    "--max-leak-share", **_SHARE, default=0.0, help="With --labelled: of lines that may repeat held-out texts."
)
@click.option("--allow-rerankers", is_flag=True, help="Rank filtered and reranked entries in the standard track.")
@click.option("--replaces", metavar="SUITE", multiple=True, help="A suite that the site is to show as outdated.")
@flags.setup("lang", "normalize", "options", "fast", "precision")
@flags.table("source", "reference", "text", "label")
def add_suite(
    *,
    source: str | None,
    ref: Sequence[str],
    graphs: str | None,
    labelled: str | None,
    size: int | None,
    sample: int | None,
    metrics: Sequence[str],
    table: flags.TableReading,
    setup: Setup,
    **rules: Any,
) -> None:
    """Freeze a suite from your own data.

    The data is copied into the folder suites. A NAME that is taken gets its next version. The first metric ranks
    the entries, except with --labelled.
    """
    from leaderboard.jobs import freezing
    from leaderboard.store import suites
    from paraeval.core import records
    from paraeval.output.escaping import plain

    main_files = {suites.PARAPHRASE: source, suites.AMR: graphs, suites.AUGMENTATION: labelled}
    given = [(task, path) for task, path in main_files.items() if path]
    if len(given) != 1:
        raise InputError("Give the suite's data as one of --source, --graphs and --labelled.")
    ((task, path),) = given
    if not source:
        _refuse_unused("without --source", "ref", "source_column", "reference_column")
    if not labelled:
        _refuse_unused("without --labelled", "size", "max_leak_share", "text_column", "label_column")
    elif not metrics:
        _refuse_unused("with --labelled and no -m", "normalize", "options", "fast")

    settings = setup.settings
    frozen: dict[str, object] = {"normalize": settings.normalize, "fast": settings.fast}
    frozen["precision"] = "fp32" if settings.precision == "auto" else settings.precision  # The same on every machine.
    frozen |= {"task": task, "data": (path, *ref), "size": size or 0, "sample": sample or 0}
    frozen["lang"] = settings.lang if settings.lang_given else ""
    files = freezing.clean_copies(task, [path, *ref], table.encoding, table.columns)
    with contextlib.chdir(suites.board_root(or_here=True)):
        rules["title"] = plain(rules["title"] or rules["name"])
        rules["terms"] = plain(rules["terms"])
        rules["replaces"] = [suites.read(each).name for each in rules["replaces"]]
        draft = records.validate(suites.Suite, {**rules, "scoring": frozen, "options": dict(settings.options)})
        suite = freezing.add_suite(draft, metrics, files)
    console.emit(f"Wrote {suite.path}. Run `paraeval leaderboard build` for its baselines, and commit both.\n")


def _refuse_unused(suite: str, *unused: str) -> None:
    for flag in click.get_current_context().command.params:
        if flag.name in unused and flags.is_given(flag.name):
            raise InputError(f"A suite {suite} has no use for {flag.opts[-1]}. Leave it out.")
