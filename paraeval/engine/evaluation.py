"""From corpora to reports: checks, normalisation, statistics and signatures."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from paraeval.core.arrays import first_best, starts_of
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, warn, warn_by_system
from paraeval.core.settings import Settings
from paraeval.engine import needs, runners, streaming
from paraeval.engine.cache import Cache
from paraeval.engine.compute import Job, Progress, compute
from paraeval.engine.journal import Journal
from paraeval.engine.signatures import sign
from paraeval.metrics import registry
from paraeval.metrics.base import Metric, score_of
from paraeval.metrics.rows import MEAN, Rows
from paraeval.models.loaded import Models, available_cores, choose_device
from paraeval.readers.diagnostics import diagnose
from paraeval.results.explanations import finds_problems
from paraeval.results.report import Report, Result, or_none
from paraeval.results.scored import Scored
from paraeval.text.languages import with_language
from paraeval.text.normalize import normalize_corpus

_SCORES_WORTH_WORKERS = 100_000


@dataclass(frozen=True)
class Resources:
    """Where the work is done. None of this moves a score. `jobs` of 0 means every core, where that pays."""

    jobs: int | None = None
    ray: str | None = None
    cache: bool = False

    @functools.cached_property
    def store(self) -> Cache | None:
        """One for the whole run, so that a cache which cannot be used is reported once."""
        return Cache() if self.cache else None


class Evaluator:
    """Scores corpora with one set of settings, and keeps its models between calls.

    `names` holds metrics' names or classes; None takes the defaults for each call's corpora.
    """

    def __init__(
        self,
        names: Sequence[str | type[Metric]] | None,
        settings: Settings,
        options: Mapping[str, object],
        resources: Resources,
    ) -> None:
        self.settings = settings
        self.progress: Progress | None = None
        self._names = names
        self._options = options
        self._resources = resources
        self._metrics = None if names is None else registry.build(names, settings, options)
        self._metrics_by_lang: dict[str, list[Metric]] = {}
        if self._metrics == []:
            raise InputError("The list of metrics is empty. Name at least one, or leave it out for the defaults.")
        # A class from a notebook or a script is edited between runs, and its signature does not show that.
        self._never_cached = {each.name for each in names or () if not isinstance(each, str)}
        self._cache = resources.store
        self.models = Models(settings.device, settings.precision, resources.jobs)
        self.models.store = self._cache

    def metrics(self, corpora: Sequence[Corpus]) -> list[Metric]:
        if self._metrics is None:
            return registry.build(registry.default_names(corpora), self.settings, self._options)
        return self._metrics

    def only(self, names: Collection[str]) -> Evaluator:
        """An evaluator for some of the metrics that this one was given, with the same models and cache."""
        narrower = copy.copy(self)
        narrower._metrics = [metric for metric in self.metrics([]) if metric.name in names]
        return narrower

    def evaluate(self, corpora: Sequence[Corpus]) -> list[Report]:
        """A baseline gets no score from a metric whose needs it lacks; for a system that is an error."""
        systems = [corpus for corpus in corpora if not corpus.baseline]
        return self._in_language_of(systems or corpora)._evaluate(corpora)

    def _in_language_of(self, corpora: Sequence[Corpus]) -> Evaluator:
        """This evaluator, or one with the same models and cache for the language that the corpora are in."""
        settings = with_language(self.settings, corpora)
        if settings.lang == self.settings.lang:
            return self
        other = copy.copy(self)
        other.settings = settings
        if self._names is not None:
            if settings.lang not in self._metrics_by_lang:  # A metric keeps what it has loaded.
                self._metrics_by_lang[settings.lang] = registry.build(self._names, settings, self._options)
            wanted = {metric.name for metric in self.metrics([])}
            other._metrics = [metric for metric in self._metrics_by_lang[settings.lang] if metric.name in wanted]
        return other

    def _evaluate(self, corpora: Sequence[Corpus]) -> list[Report]:
        metrics = self.metrics([corpus for corpus in corpora if not corpus.baseline])
        normalized = [normalize_corpus(corpus, self.settings.normalize) for corpus in corpora]
        self._check(metrics, [corpus for corpus in normalized if not corpus.baseline])
        jobs_by_corpus = [self._jobs(metrics, corpus) for corpus in normalized]
        self._compute([job for jobs in jobs_by_corpus for job in jobs if job.items])
        reports = []
        notes = []
        for corpus, jobs in zip(corpora, jobs_by_corpus, strict=True):
            reports.append(Report(corpus, {job.metric.name: self._result(job, corpus) for job in jobs}))
            notes += [(corpus.name, note) for job in jobs if job.items for note in job.metric.warnings(job.rows)]
        warn_by_system(notes, len(corpora))
        return reports

    def evaluate_in_blocks(self, corpus: Corpus, journal: Journal | None = None) -> Generator[Report, None, None]:
        """A report for each block of items, for a single metric that reads each prediction apart from the others.

        The checks, the signature and the warnings are those of the whole corpus. Local workers would each take as much
        memory as this process, so they start only where `jobs` asks for some.
        """
        whole = self._in_language_of([corpus])._checked_job(corpus)
        metric = whole.metric
        # A server's replies have a cache of their own, and a failed request must be asked again.
        if metric.uses_endpoint or metric.name in self._never_cached:
            journal = None
        with contextlib.closing(self._runner(metric, self._resources.jobs)) as runner:
            stream = streaming.Stream(whole, runner, journal, self.progress)
            for items in streaming.blocks(corpus.items):
                block = Corpus(corpus.name, items)
                yield Report(block, {metric.name: self._result(stream.score(len(items)), block)})
        for note in dict.fromkeys(stream.warnings()):
            warn(note)

    def signatures(self, corpus: Corpus) -> dict[str, str]:
        """What `evaluate` would sign, by metric, without scoring."""
        evaluator = self._in_language_of([corpus])
        jobs = evaluator._jobs(evaluator.metrics([corpus]), normalize_corpus(corpus, self.settings.normalize))
        return {job.metric.name: job.signature for job in jobs}

    def _checked_job(self, corpus: Corpus) -> Job:
        """On a copy of the corpus, so that the arrays which the checks leave on it are soon freed."""
        metrics = self.metrics([corpus])
        normalized = normalize_corpus(replace(corpus), self.settings.normalize)
        self._check(metrics, [normalized])
        (job,) = self._jobs(metrics, normalized)
        return job

    def _check(self, metrics: Sequence[Metric], systems: Sequence[Corpus]) -> None:
        """All that can be said before a model loads."""
        for corpus in systems:
            for metric in metrics:
                needs.check(metric, corpus, self.settings.pick)
        wants_cuda = self.settings.device == "cuda" or self.settings.precision == "fp16"
        if wants_cuda and any(metric.uses_model for metric in metrics) and not self._resources.ray:
            choose_device(self.settings.device, self.settings.precision)
        needed = {need for metric in metrics for need in metric.needs}
        sides = [side for side, need in (("sources", "source"), ("references", "references")) if need in needed]
        # Models have tokenizers of their own, so they can read a corpus that mixes languages.
        needs_one_language = self.settings.lang_given or not all(metric.uses_model for metric in metrics)
        lang = self.settings.lang if needs_one_language else None
        notes = [(corpus.name, note) for corpus in systems for note in diagnose(corpus, lang, sides)]
        if "group" in needed and systems and all(corpus.sizes.max() == 1 for corpus in systems):
            warn("Every item has one prediction, so there is no diversity to measure. Pass --candidates to group them.")
        warn_by_system(notes, len(systems))

    def _jobs(self, metrics: Sequence[Metric], corpus: Corpus) -> list[Job]:
        picked = corpus.firsts() if self.settings.pick == "first" else corpus
        jobs = []
        for metric in metrics:
            if corpus.baseline and (needs.lacking(metric, corpus) or "group" in metric.needs):
                jobs.append(Job(metric, sign(metric, corpus, self.settings), []))
                continue
            scored = corpus if "group" in metric.needs else picked
            prepared = metric.prepare(scored, self.models)
            # A lexical score is quicker to compute than to look up.
            cache = self._cache if metric.uses_model and metric.name not in self._never_cached else None
            jobs.append(Job(prepared, sign(prepared, corpus, self.settings), scored.items, cache))
        return jobs

    def _compute(self, jobs: Sequence[Job]) -> None:
        remote = [job for job in jobs if job.metric.uses_endpoint]
        local = [job for job in jobs if not job.metric.uses_endpoint]
        lexical = [job for job in local if not job.metric.uses_model]
        neural = [job for job in local if job.metric.uses_model]
        workers = self._resources.jobs
        if workers == 0 and sum(job.size for job in lexical) > _SCORES_WORTH_WORKERS:
            workers = available_cores()
        # The server comes first, since a wrong key or address should not wait for the models.
        for together in filter(None, (remote, lexical, neural)):
            with contextlib.closing(self._runner(together[0].metric, workers)) as runner:
                compute(together, runner, self.progress)

    def _runner(self, metric: Metric, workers: int | None) -> runners.Runner:
        """On one machine, a model is loaded once and spreads its batches over threads."""
        if metric.uses_endpoint:
            return runners.InProcess(self.models)
        if self._resources.ray:
            from paraeval.engine.cluster import OnCluster

            return OnCluster(self._resources.ray, self.models if metric.uses_model else None)
        if workers and workers > 1 and not metric.uses_model:
            return runners.InWorkers(workers)
        return runners.InProcess(self.models)

    def _result(self, job: Job, corpus: Corpus) -> Result:
        metric = job.metric
        if not job.items:
            no_rows = Rows.named(np.zeros((0, len(MEAN))), MEAN)
            nothing = Scored(Metric(self.settings, {}), no_rows, np.zeros(0, np.int64), slice(None), corpus)
            return Result(None, job.signature, None, nothing)
        pick = "all" if "group" in metric.needs else self.settings.pick
        indexes = starts_of(corpus.sizes) if pick == "first" else np.arange(len(job.rows))
        models = self.models.for_rereading() if finds_problems(metric) else None
        scored = Scored(metric, job.rows, indexes, slice(None), corpus, models)
        if pick == "best":
            merit = scored.segments if metric.higher_is_better else -scored.segments
            scored = replace(scored, counted=first_best(np.where(np.isnan(merit), -np.inf, merit), corpus.sizes))
        return Result(or_none(score_of(metric, scored.total())), job.signature, None, scored)
