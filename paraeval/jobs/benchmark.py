"""The work of `correlate --benchmark`: metrics against every public set in which people rated meaning."""

from __future__ import annotations

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from paraeval.core.errors import InputError, unknown, warn
from paraeval.engine.evaluation import Evaluator
from paraeval.filter.model import fingerprint
from paraeval.jobs.agreement import DEFAULT_METRICS, Agreement, agreements_of
from paraeval.jobs.configuration import AnyMetric, Setup, check_whole
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.metrics.filter import Filter
from paraeval.readers.rated_sets import RATED_SETS, SPLITS, RatedSet
from paraeval.readers.ratings import ratings_of
from paraeval.results.resampling import Resampling


@dataclass(frozen=True)
class Benchmark:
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
    metrics: Sequence[AnyMetric] | None, setup: Setup, resampling: Resampling, sample: int, only_lang: str | None
) -> Benchmark:
    """Each set is scored in its own language. A metric that refuses a language is left out of its sets."""
    check_whole("sample", sample, least=10)
    chosen = setup.with_own_filter(DEFAULT_METRICS if metrics is None else metrics)
    languages = list(dict.fromkeys(rated.lang for rated in RATED_SETS.values()))
    if only_lang and only_lang not in languages:
        raise unknown("language of a rated set:", only_lang, languages)
    agreements: list[Agreement] = []
    for evaluator in _evaluators(chosen, setup, [only_lang] if only_lang else languages):
        for rated_set in RATED_SETS.values():
            if rated_set.lang == evaluator.settings.lang:
                agreements += _agreements(rated_set, sample, evaluator, setup, resampling)
    return Benchmark(agreements, sample)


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
    if rated_set.name in metric.trained_on:
        return True
    if not (isinstance(metric, Filter) and (remembered := set(metric.model.card.fingerprints))):
        return False
    pairs = (row for split in SPLITS for row in rated_set.pairs(split))
    return any(fingerprint((row.source, row.prediction)) in remembered for row in pairs)
