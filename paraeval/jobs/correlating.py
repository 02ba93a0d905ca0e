"""The work of `correlate`: how well metrics agree with ratings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Unpack

from paraeval.core.errors import InputError
from paraeval.jobs.agreement import Agreement, measure_agreement
from paraeval.jobs.configuration import (
    AnyMetric,
    Column,
    Data,
    Keywords,
    Setup,
    configure,
    listed_metrics,
    resampling_of,
)
from paraeval.readers.ratings import read_ratings
from paraeval.results.correlation import KINDS
from paraeval.results.segments import as_html

if TYPE_CHECKING:
    import pandas


class Correlations:
    """How well each metric agrees with the ratings, as `correlate` gives it. A notebook shows it as a table.

    Examples:
        >>> ratings = {"source": ["a b", "c d", "e f"], "prediction": ["a b", "c x", "y z"], "rating": [5, 3, 1]}
        >>> correlate(ratings, metrics=["self-rouge-1"])
        Correlations(pearson: self-rouge-1 1.000)
    """

    def __init__(self, agreements: Sequence[Agreement]) -> None:
        self._agreements = agreements

    def __repr__(self) -> str:
        table = self.to_frame()
        pearsons = [f"{metric} {value:.3f}" for metric, value in zip(table["metric"], table["pearson"], strict=True)]
        return f"Correlations(pearson: {', '.join(pearsons)})"

    def _repr_html_(self) -> str:
        return as_html(self.to_frame())

    def to_frame(self) -> pandas.DataFrame:
        """Give every figure.

        Returns:
            A row for each metric, with `metric`, `pairs`, `pearson`, `spearman`, `kendall` and `signature`. Each
                correlation's 95% interval is in columns such as `pearson_low` and `pearson_high`. A benchmark has a
                row for each `set` and metric, and `trained` says whether the metric learned from the set.
        """
        import pandas

        frame = pandas.DataFrame([agreement.row() for agreement in self._agreements])
        return frame.astype({column: float for column in frame.columns if column.startswith(KINDS)})


def correlate(
    ratings: Data | None = None,
    *,
    benchmark: bool = False,
    sample: int = 400,
    metrics: AnyMetric | Iterable[AnyMetric] | None = None,
    resamples: int = 1000,
    seed: int = 0,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    rating_column: Column = None,
    encoding: str | None = None,
    **settings: Unpack[Keywords],
) -> Correlations:
    """Say how well metrics agree with ratings. A metric where lower is better correlates negatively.

    Args:
        ratings: A DataFrame, a `datasets.Dataset` or a file's path, with the columns `source`, `prediction` and
            `rating`, on any scale. `reference` may stand in place of `source`, for metrics that need none.
        benchmark: In place of `ratings`, use the test splits of the public rated sets, which are downloaded once. With
            `lang`, use only that language's.
        sample: How many pairs of each of those sets to score, at most.
        metrics: Names of metrics, or `Metric` classes. By default `relevance`, `self-bleu`, `filter` and `meaning`.
        resamples: How many resamples of the sources the intervals draw.
        seed: The seed of the resamples.
        source_column: The column of sources, if its name is unusual.
        prediction_column: The column of predictions, likewise.
        reference_column: The column of references, for metrics that need them.
        rating_column: The column of ratings, likewise.
        encoding: The encoding of a file that is not UTF-8.
        **settings: Any of `Scorer`'s keywords, such as `lang` or `filter_model`.

    Returns:
        Pearson's, Spearman's and Kendall's correlation for each metric, with intervals.

    Raises:
        InputError: If a column is missing, a rating cannot be read, or all ratings are the same.
        ModelError: If a metric's model is missing or unfit.

    Examples:
        >>> ratings = {"source": ["a b", "c d", "e f"], "prediction": ["a b", "c x", "y z"], "rating": [5, 2, 1]}
        >>> correlate(ratings, metrics=["self-rouge-1"]).to_frame()[["metric", "pearson", "spearman"]].round(2)
                 metric  pearson  spearman
        0  self-rouge-1     0.96       1.0
    """
    setup = configure(**settings)
    resampling = resampling_of(resamples, seed)
    if benchmark == (ratings is not None):
        raise InputError("Give either a table of ratings or benchmark=True.")
    if benchmark:
        from paraeval.jobs.benchmark import run_benchmark

        only_lang = setup.settings.lang if setup.settings.lang_given else None
        return Correlations(run_benchmark(listed_metrics(metrics), setup, resampling, sample, only_lang).agreements)
    columns = {
        "source": source_column,
        "prediction": prediction_column,
        "reference": reference_column,
        "rating": rating_column,
    }
    chosen = listed_metrics(metrics)
    rated = read_ratings(ratings, encoding, columns, needs_sources=needs_sources(chosen, setup))
    return Correlations(measure_agreement(rated, chosen, setup, resampling))


def needs_sources(metrics: Sequence[AnyMetric] | None, setup: Setup) -> bool:
    """None stands for the default metrics, which do."""
    if metrics is None:
        return True
    return any("source" in metric.needs for metric in setup.evaluator(setup.with_own_filter(metrics)).metrics([]))
