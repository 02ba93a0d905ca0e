"""`paraeval rate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from paraeval.cli import console, flags
from paraeval.core.errors import counted
from paraeval.core.settings import ResamplingSettings, listed

if TYPE_CHECKING:
    from paraeval.results.resampling import Resampling


@click.group()
def rate() -> None:
    """Run a blind human evaluation."""


@rate.command()
@click.argument("preds", nargs=-1, required=True)
@flags.once("-o", "--output", metavar="DIR", required=True, help="A new folder for the study.")
@click.option("-n", "--items", type=click.IntRange(1), metavar="N", default=100, show_default=True, help="How many.")
@flags.choice("--scheme", ("rubric", "categories"), "0-5 against the source, or six kinds against the reference.")
@flags.choice("--pick", ("first", "all"), "Which of an item's candidates are rated.")
@click.option("--normalize", metavar="STEP,...", multiple=True, help="Hide formatting that gives a system away.")
@flags.together(flags.unwrap, flags.files("name", "group_by"), flags.record("sampling", ResamplingSettings(), "seed"))
def sample(
    preds: Sequence[str],
    output: str,
    items: int,
    scheme: str,
    pick: str,
    normalize: Sequence[str],
    unwrap: bool,
    files: flags.InputFiles,
    sampling: ResamplingSettings,
) -> None:
    """Sample items, and write a page and a sheet for raters.

    Send raters rate.html, or sheet.csv with guide.txt. Keep key.json, which names the systems.
    """
    from paraeval.jobs.rating.study import KEY_FILE, draw_study
    from paraeval.output.ratings import PAGE_FILE, write_study

    corpora = files.inputs(preds).read()
    study = draw_study(
        corpora, scheme=scheme, items=items, pick=pick, normalize=listed(normalize), unwrap=unwrap, seed=sampling.seed
    )
    folder = Path(output)
    write_study(study, folder)
    texts = counted(len(study.tasks), "text")
    console.say(f"{texts} to rate. Send raters {folder / PAGE_FILE}, or the sheet and guide.")
    console.say(f"Keep {folder / KEY_FILE} from them: it names the systems.")


@rate.command()
@click.argument("key")
@click.argument("returned", nargs=-1, required=True)
@flags.once("-o", "--output", help="Write the ratings table here, as .csv, .tsv, .jsonl, .parquet or .xlsx.")
@flags.together(flags.table(), flags.style, flags.resampling)
def merge(
    key: str,
    returned: Sequence[str],
    output: str | None,
    table: flags.TableReading,
    style: flags.TableStyle,
    resampling: Resampling,
) -> None:
    """Merge the raters' files, and report on each system.

    KEY is the study's folder or its key.json. RETURNED are exports of the page and filled sheets.
    """
    from paraeval.core.storage import check_outputs
    from paraeval.jobs.rating.merge import RATING_COLUMNS, StudyResults, read_answers
    from paraeval.jobs.rating.study import key_path, read_key
    from paraeval.output.ratings import render_results

    check_outputs([output], [key_path(key), *returned])
    study = read_key(key_path(key))
    results = StudyResults(study, read_answers(returned, study, table.encoding))
    if output:
        console.emit_rows(results.ratings(), RATING_COLUMNS, output)
    if output != "-":
        console.emit(render_results(results, resampling, style.format, style.decimals()))
