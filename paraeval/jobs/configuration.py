"""How a job scores: the settings, the metrics' options and the machine, whether flags or keywords gave them."""

from __future__ import annotations

import contextlib
import numbers
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypedDict, Unpack

from paraeval.core.corpus import Corpus
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError
from paraeval.core.settings import Settings, listed
from paraeval.engine.compute import Progress
from paraeval.engine.evaluation import Evaluator
from paraeval.metrics.base import Metric
from paraeval.models.model_cache import ModelCache
from paraeval.results.report import Report
from paraeval.results.resampling import Resampling
from paraeval.text.languages import parse_language, with_language
from paraeval.text.normalize import parse_steps

AnyPath = str | os.PathLike[str]
Data = AnyPath | Iterable[Any]
"""A path, a pandas DataFrame or Series, a `datasets.Dataset`, or a list."""
Column = str | int | None
"""A column's name, its position from 1, or a path into nested JSON. None finds it by its usual name."""
AnyMetric = str | type[Metric]
Watcher = Callable[[ModelCache], contextlib.AbstractContextManager[Progress | None]]
"""Shows progress for as long as it is open."""


def _unwatched(models: ModelCache) -> contextlib.AbstractContextManager[None]:
    return contextlib.nullcontext()


@dataclass(frozen=True)
class Setup:
    """The settings of a job, and what shows its progress."""

    settings: Settings = field(default_factory=Settings)
    watch: Watcher = _unwatched

    @property
    def options(self) -> Mapping[str, object]:
        return self.settings.metric_options

    def with_own_filter(self, metrics: Sequence[AnyMetric]) -> list[AnyMetric]:
        """Whoever names a Filter model of their own wants its score too."""
        return [*metrics, "filter"] if "filter.model" in self.options else list(metrics)

    def in_language_of(self, corpora: Sequence[Corpus]) -> Setup:
        """For a job that needs the language itself. An evaluator finds it unasked."""
        return replace(self, settings=with_language(self.settings, corpora))

    def evaluator(self, metrics: Sequence[AnyMetric] | None) -> Evaluator:
        """Checks the metrics and their options, and loads nothing yet."""
        return Evaluator(metrics, self.settings)

    @contextlib.contextmanager
    def watching(self, evaluator: Evaluator) -> Iterator[None]:
        with self.watch(evaluator.models) as progress:
            evaluator.progress = progress
            yield

    def evaluate(self, evaluator: Evaluator, corpora: Sequence[Corpus]) -> list[Report]:
        with self.watching(evaluator):
            return evaluator.evaluate(corpora)


class Keywords(TypedDict, total=False):
    """The types in which Python's callers may give the fields of `Settings`. `Scorer` explains them."""

    lang: str | None
    normalize: str | Iterable[str]
    options: Mapping[str, object] | None
    filter_model: AnyPath | None
    model: AnyPath | None
    layer: int | None
    fast: bool
    precision: str
    device: str
    pick: str
    endpoint: str | None
    extra_body: str | Mapping[str, object] | None
    jobs: int | None
    cache: bool
    ray: str | None


def configure(**keywords: Unpack[Keywords]) -> Setup:
    settings = updated(Settings(), keywords)
    return Setup(
        replace(
            settings,
            lang=parse_language(settings.lang),
            lang_given=keywords.get("lang") is not None,
            normalize=parse_steps(settings.normalize),
        )
    )


def resampling_of(resamples: int, seed: int) -> Resampling:
    return updated(Resampling(), {"resamples": resamples, "seed": seed})


def check_whole(name: str, value: object, *, least: int) -> None:
    """Python's callers pass no parser of flags on their way in."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")


def listed_metrics(metrics: AnyMetric | Iterable[AnyMetric] | None) -> list[AnyMetric] | None:
    if metrics is None:
        return None
    if isinstance(metrics, str):
        return [*listed(metrics)]
    entries = metrics if isinstance(metrics, Iterable) else [metrics]
    return [metric.strip() if isinstance(metric, str) else metric for metric in entries if metric]
