"""The commands that read a table of ratings: `paraeval correlate` and `paraeval train-filter`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from paraeval.cli import console, options, typed
from paraeval.core.errors import InputError

_gather = typed.gather(
    table=typed.TableFlags, scoring=typed.ScoringFlags, sampling=typed.SamplingFlags, style=typed.FormatFlags
)


@click.command()
@click.argument("ratings", required=False)
@click.option("--benchmark", is_flag=True, help="Use the public rated sets, or with --lang those of one language.")
@click.option(
    "--sample", type=click.IntRange(10), metavar="N", default=400, show_default=True, help="Pairs of each such set."
)
@options.together(options.metrics, options.language, options.rating_table, options.tuning, options.encoder)
@options.together(options.endpoint, options.table_output, options.sampling, options.machine)
@_gather
def correlate(
    ratings: str | None,
    benchmark: bool,
    sample: int,
    metrics: Sequence[str],
    table: typed.TableFlags,
    scoring: typed.ScoringFlags,
    sampling: typed.SamplingFlags,
    style: typed.FormatFlags,
) -> None:
    """Say how well metrics agree with ratings.

    RATINGS is a table with the columns source, prediction and rating. In its place, --benchmark takes the
    test splits of 16 public sets that people rated, and marks those that a metric trained on.
    """
    from paraeval.jobs.agreement import measure_agreement
    from paraeval.jobs.correlating import needs_sources
    from paraeval.output.correlations import USUAL_DIGITS, render
    from paraeval.readers.ratings import read_ratings

    if benchmark == (ratings is not None):
        raise InputError("Give either a table of ratings or --benchmark.")
    if options.is_given("sample") and not benchmark:
        raise InputError("--sample is the size of each set in --benchmark. Your own ratings are all used.")
    chosen, setup, resampling = options.listed(metrics) or None, scoring.setup(), sampling.resampling()
    if benchmark:
        from paraeval.jobs.benchmark import run_benchmark
        from paraeval.output.benchmark import render as render_benchmark

        only_lang = setup.settings.lang if setup.settings.lang_given else None
        found = run_benchmark(chosen, setup, resampling, sample, only_lang)
        console.emit(render_benchmark(found, resampling, style.format, style.decimals(USUAL_DIGITS)))
        return
    rated = read_ratings(ratings, table.encoding, table.columns, needs_sources=needs_sources(chosen, setup))
    agreements = measure_agreement(rated, chosen, setup, resampling)
    console.emit(render(agreements, resampling, style.format, style.decimals(USUAL_DIGITS)))


@click.command("train-filter")
@click.argument("ratings")
@options.once("-o", "--output", metavar="MODEL.json", required=True, help="Where to write the model.")
@options.choice("--features", ("full", "fast", "paper"), "fast: those of --fast. paper: BERTScore and word overlap.")
@click.option("--folds", type=click.IntRange(2), metavar="N", default=5, show_default=True, help="Of cross-validation.")
@options.choice("--format", ("table", "json", "markdown"), "Form of the results.")
@options.together(options.language, options.rating_table, options.sampling, options.machine)
@_gather
def train_filter(
    ratings: str,
    output: str,
    features: str,
    folds: int,
    table: typed.TableFlags,
    scoring: typed.ScoringFlags,
    sampling: typed.SamplingFlags,
    style: typed.FormatFlags,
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
    fit = fit_filter(rated, features, folds, scoring.setup(), sampling.resampling())
    fit.model.save(output)
    console.emit(render_fit(fit, sampling.resampling(), style.format))
    console.say(f"Wrote {output}. Score with it through --filter-model.")
