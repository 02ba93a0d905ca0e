"""`paraeval rate`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import click

from paraeval.cli import console, options, typed
from paraeval.core.errors import counted


@click.group()
def rate() -> None:
    """Run a blind human evaluation."""


@rate.command()
@click.argument("preds", nargs=-1, required=True)
@options.once("-o", "--output", metavar="DIR", required=True, help="A new folder for the study.")
@click.option("-n", "--items", type=click.IntRange(1), metavar="N", default=100, show_default=True, help="How many.")
@options.choice("--scheme", ("rubric", "categories"), "0-5 against the source, or six kinds against the reference.")
@options.choice("--pick", ("first", "all"), "Which of an item's candidates are rated.")
@click.option("--normalize", metavar="STEP,...", multiple=True, help="Hide formatting that gives a system away.")
@click.option("--group-by", metavar="COLUMN", help="The column that names the systems, if one table holds several.")
@options.together(options.unwrap, options.files, options.names, options.seed)
@typed.gather(files=typed.FileFlags)
def sample(
    preds: Sequence[str],
    output: str,
    items: int,
    scheme: str,
    pick: str,
    normalize: Sequence[str],
    unwrap: bool,
    seed: int,
    files: typed.FileFlags,
) -> None:
    """Sample items, and write a page and a sheet for raters.

    Send raters rate.html, or sheet.csv with guide.txt. Keep key.json, which names the systems.
    """
    from paraeval.jobs.rating.study import KEY_FILE, draw_study
    from paraeval.output.sheets import PAGE_FILE, write_study

    corpora = files.inputs(preds).read()
    steps = options.listed(normalize)
    study = draw_study(corpora, scheme=scheme, items=items, pick=pick, normalize=steps, unwrap=unwrap, seed=seed)
    folder = Path(output)
    write_study(study, folder)
    texts = counted(len(study.tasks), "text")
    console.say(f"{texts} to rate. Send raters {folder / PAGE_FILE}, or the sheet and guide.")
    console.say(f"Keep {folder / KEY_FILE} from them: it names the systems.")


@rate.command()
@click.argument("key")
@click.argument("returned", nargs=-1, required=True)
@options.once("-o", "--output", help="Write the ratings table here, as .csv, .tsv, .jsonl, .parquet or .xlsx.")
@options.together(options.encoding, options.table_output, options.sampling)
@typed.gather(style=typed.FormatFlags, sampling=typed.SamplingFlags)
def merge(
    key: str,
    returned: Sequence[str],
    output: str | None,
    encoding: str | None,
    style: typed.FormatFlags,
    sampling: typed.SamplingFlags,
) -> None:
    """Merge the raters' files, and report on each system.

    KEY is the study's folder or its key.json. RETURNED are exports of the page and filled sheets.
    """
    from paraeval.core.storage import check_outputs
    from paraeval.jobs.rating.merge import RATING_COLUMNS, StudyResults, read_answers
    from paraeval.jobs.rating.study import key_path, read_key
    from paraeval.output import human

    check_outputs([output], [key_path(key), *returned])
    study = read_key(key_path(key))
    results = StudyResults(study, read_answers(returned, study, encoding))
    if output:
        console.emit_rows(results.ratings(), RATING_COLUMNS, output)
    if output != "-":
        console.emit(human.render(results, sampling.resampling(), style.format, style.decimals()))
