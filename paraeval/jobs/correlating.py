"""The work of `correlate`: how well metrics agree with ratings, your own or those of the public rated sets."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

import numpy as np

from paraeval.core.errors import InputError, unknown, warn
from paraeval.engine.evaluation import Evaluator
from paraeval.jobs.configuration import (
    AnyMetric,
    Column,
    Data,
    Keywords,
    Setup,
    check_whole,
    configure,
    listed_metrics,
    resampling_of,
)
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.readers.rated_sets import RATED_SETS, SPLITS, RatedSet
from paraeval.readers.ratings import Ratings, ratings_of, read_ratings
from paraeval.results.correlation import KINDS, Correlation, correlations
from paraeval.results.report import Report
from paraeval.results.resampling import Resampling
from paraeval.results.segments import Row, as_html

if TYPE_CHECKING:
    import pandas

DEFAULT_METRICS = ("relevance", "self-bleu", "filter", "meaning")


@dataclass(frozen=True)
class Agreement:
    """One metric beside the ratings, over the `pairs` that it could score.

    In a benchmark, `rated_set` names the ratings, and `trained` says whether the metric learned from that set.
    """

    metric: str
    pairs: int
    correlations: Mapping[str, Correlation]
    signature: str | None = None
    rated_set: str | None = None
    trained: bool = False

    def row(self) -> Row:
        row: Row = {"metric": self.metric, "pairs": self.pairs}
        if self.rated_set:
            row = {"set": self.rated_set, **row, "trained": self.trained}
        for kind, correlation in self.correlations.items():
            row[kind] = correlation.value
            row[f"{kind}_low"], row[f"{kind}_high"] = correlation.ci or (None, None)
        return row | {"signature": self.signature}


def measure_agreement(
    rated: Ratings, metrics: Sequence[AnyMetric] | None, setup: Setup, resampling: Resampling
) -> list[Agreement]:
    evaluator = setup.evaluator(setup.with_own_filter(DEFAULT_METRICS if metrics is None else metrics))
    (report,) = setup.evaluate(evaluator, [rated.corpus])
    return agreements_of(report, rated, resampling)


def agreements_of(report: Report, rated: Ratings, resampling: Resampling) -> list[Agreement]:
    """`report` is that of `rated.corpus`."""
    agreements = []
    for name, result in report.items():
        scores = np.array(result.segments, np.float64)
        found = correlations(scores, rated.values, rated.sources, resampling)
        agreements.append(Agreement(name, int(np.count_nonzero(~np.isnan(scores))), found, result.signature))
    return agreements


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
        return Correlations(run_benchmark(listed_metrics(metrics), setup, resampling, sample).agreements)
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


@dataclass(frozen=True)
class BenchmarkResult:
    """An agreement for each set and metric, on up to `sample` pairs of the set's test split."""

    agreements: Sequence[Agreement]
    sample: int

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(agreement.metric for agreement in self.agreements))

    def by_set(self) -> dict[str, dict[str, Agreement]]:
        found: dict[str, dict[str, Agreement]] = {}
        for agreement in self.agreements:
            found.setdefault(str(agreement.rated_set), {})[agreement.metric] = agreement
        return found

    def unseen_sets(self) -> list[str]:
        """Those that every metric scored and none trained on, which make a fair comparison."""
        return [
            name
            for name, by_metric in self.by_set().items()
            if list(by_metric) == self.metrics and not any(agreement.trained for agreement in by_metric.values())
        ]

    def unseen_mean(self, metric: str) -> float | None:
        """The metric's mean Pearson over the unseen sets, unless one of them has none."""
        pearsons = [self.by_set()[name][metric].correlations["pearson"].value for name in self.unseen_sets()]
        defined = [value for value in pearsons if value is not None]
        return statistics.fmean(defined) if defined and defined == pearsons else None


def run_benchmark(
    metrics: Sequence[AnyMetric] | None, setup: Setup, resampling: Resampling, sample: int
) -> BenchmarkResult:
    """Each set is scored in its own language. A metric that refuses a language is left out of its sets."""
    check_whole("sample", sample, least=10)
    only_lang = setup.settings.lang if setup.settings.lang_given else None
    chosen = setup.with_own_filter(DEFAULT_METRICS if metrics is None else metrics)
    languages = list(dict.fromkeys(rated.lang for rated in RATED_SETS.values()))
    if only_lang and only_lang not in languages:
        raise unknown("language of a rated set:", only_lang, languages)
    agreements: list[Agreement] = []
    for evaluator in _evaluators(chosen, setup, [only_lang] if only_lang else languages):
        for rated_set in RATED_SETS.values():
            if rated_set.lang == evaluator.settings.lang:
                agreements += _agreements(rated_set, sample, evaluator, setup, resampling)
    return BenchmarkResult(agreements, sample)


def _evaluators(metrics: Sequence[AnyMetric], setup: Setup, languages: Sequence[str]) -> Iterator[Evaluator]:
    """One for each language that any metric takes, made only when the last one's models can go."""
    setups = {lang: replace(setup, settings=replace(setup.settings, lang=lang, lang_given=True)) for lang in languages}
    refusals: dict[str, dict[str, InputError]] = {}
    for lang in languages:
        for metric in setups[lang].evaluator(metrics).metrics([]):
            if unmet := set(metric.needs) - {"source"}:
                raise InputError(f"{metric.name} needs {min(unmet)}, which the rated sets lack. Leave it out.")
            try:
                metric.signature()
            except InputError as error:
                refusals.setdefault(metric.name, {})[lang] = error
    for name, by_language in refusals.items():
        if len(by_language) == len(languages):
            raise by_language[languages[0]]
        warn(f"{name} is left out of the sets in {', '.join(by_language)}, which it cannot score as it is set up.")
    names = [registry.metric_class(metric).name for metric in metrics]
    for lang in languages:
        if able := [name for name in names if lang not in refusals.get(name, ())]:
            yield setups[lang].evaluator(metrics).only(able)


def _agreements(
    rated_set: RatedSet, sample: int, evaluator: Evaluator, setup: Setup, resampling: Resampling
) -> list[Agreement]:
    rated = ratings_of(rated_set.name, rated_set.pairs("test")[:sample])
    (report,) = setup.evaluate(evaluator, [rated.corpus])
    trained = {metric.name: _has_trained_on(metric, rated_set) for metric in evaluator.metrics([])}
    return [
        replace(agreement, rated_set=rated_set.name, trained=trained[agreement.metric])
        for agreement in agreements_of(report, rated, resampling)
    ]


def _has_trained_on(metric: Metric, rated_set: RatedSet) -> bool:
    """A user's own Filter does not know the name of its ratings, but it remembers some of their pairs."""
    from paraeval.filter.model import fingerprint
    from paraeval.metrics.filter import Filter

    if rated_set.name in metric.trained_on:
        return True
    if not (isinstance(metric, Filter) and (remembered := set(metric.model.card.fingerprints))):
        return False
    pairs = (row for split in SPLITS for row in rated_set.pairs(split))
    return any(fingerprint((row.source, row.prediction)) in remembered for row in pairs)
