"""The commands that read a table of ratings: `paraeval calibrate`, `correlate` and `train-filter`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from paraeval.cli import console, flags
from paraeval.core.errors import InputError
from paraeval.core.rules import Goal

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup
    from paraeval.results.resampling import Resampling

_rating_table = flags.table("source", "prediction", "reference", "rating")


@click.command()
@click.argument("ratings")
@click.option("--by", default="filter", show_default=True, metavar="METRIC", help="The score to find a threshold for.")
@flags.record("goal", Goal())
@flags.together(_rating_table, flags.style, flags.setup(without=["pick", "ray"]))
def calibrate(
    ratings: str, by: str, goal: Goal, table: flags.TableReading, style: flags.TableStyle, setup: Setup
) -> None:
    """Find the --min that suits your data.

    RATINGS is a random sample of your pairs, with the columns source, prediction and rating (good or bad).
    Recommends the lowest threshold at which, with 90% confidence, at most --max-bad percent of the kept rows are bad.
    """
    from paraeval.jobs.calibrating import find_threshold
    from paraeval.output.correlations import render_calibration

    calibration = find_threshold(ratings, table.encoding, table.columns, by, goal, setup)
    console.emit(render_calibration(calibration, style.format, style.decimals(1)))
    if style.format == "csv":
        console.say(calibration.advice())


@click.command()
@click.argument("ratings", required=False)
@click.option("--benchmark", is_flag=True, help="Use the public rated sets, or with --lang those of one language.")
@click.option(
    "--sample", type=click.IntRange(10), metavar="N", default=400, show_default=True, help="Pairs of each such set."
)
@flags.together(flags.metrics, _rating_table, flags.style, flags.resampling, flags.setup(without=["pick", "ray"]))
def correlate(
    ratings: str | None,
    benchmark: bool,
    sample: int,
    metrics: Sequence[str],
    table: flags.TableReading,
    style: flags.TableStyle,
    resampling: Resampling,
    setup: Setup,
) -> None:
    """Say how well metrics agree with ratings.

    RATINGS is a table with the columns source, prediction and rating. In its place, --benchmark takes the
    test splits of 16 public sets that people rated, and marks those that a metric trained on.
    """
    from paraeval.jobs.correlating import measure_agreement, needs_sources, run_benchmark
    from paraeval.output.correlations import USUAL_DIGITS, render, render_benchmark
    from paraeval.readers.ratings import read_ratings

    if benchmark == (ratings is not None):
        raise InputError("Give either a table of ratings or --benchmark.")
    if flags.is_given("sample") and not benchmark:
        raise InputError("--sample is the size of each set in --benchmark. Your own ratings are all used.")
    chosen = metrics or None
    if benchmark:
        found = run_benchmark(chosen, setup, resampling, sample)
        console.emit(render_benchmark(found, resampling, style.format, style.decimals(USUAL_DIGITS)))
        return
    rated = read_ratings(ratings, table.encoding, table.columns, needs_sources=needs_sources(chosen, setup))
    agreements = measure_agreement(rated, chosen, setup, resampling)
    console.emit(render(agreements, resampling, style.format, style.decimals(USUAL_DIGITS)))


@click.command("train-filter")
@click.argument("ratings")
@flags.once("-o", "--output", metavar="MODEL.json", required=True, help="Where to write the model.")
@flags.choice("--features", ("full", "fast", "paper"), "fast: those of --fast. paper: BERTScore and word overlap.")
@click.option("--folds", type=click.IntRange(2), metavar="N", default=5, show_default=True, help="Of cross-validation.")
@flags.choice("--format", ("table", "json", "markdown"), "Form of the results.")
@flags.together(_rating_table, flags.resampling, flags.setup("lang", "precision", "device", "jobs", "cache"))
def train_filter(
    ratings: str,
    output: str,
    features: str,
    folds: int,
    format: str,
    table: flags.TableReading,
    resampling: Resampling,
    setup: Setup,
) -> None:
    """Fit a Filter to your own ratings.

    RATINGS is a table with the columns source, prediction and rating, on any scale. Reports agreement
    on held-out sources and each feature's importance. --filter-model uses the result.
    """
    from paraeval.core.storage import check_outputs
    from paraeval.jobs.training import fit_filter
    from paraeval.output.correlations import render_fit
    from paraeval.readers.ratings import read_ratings

    if output == "-":
        raise InputError("The results go to standard output. Give the model a file name, such as -o filter.json.")
    check_outputs([output], [ratings])
    rated = read_ratings(ratings, table.encoding, table.columns)
    fit = fit_filter(rated, features, folds, setup, resampling)
    fit.model.save(output)
    console.emit(render_fit(fit, resampling, format))
    console.say(f"Wrote {output}. Score with it through --filter-model.")
