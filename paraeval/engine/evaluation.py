"""From corpora to reports: checks, normalisation, statistics and signatures."""

from __future__ import annotations

import contextlib
import copy
import functools
import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from urllib.parse import quote

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, warn, warn_by_system
from paraeval.core.items import CountRange, Item, Items
from paraeval.core.settings import Settings
from paraeval.core.store import Store, count_batches
from paraeval.engine.cache import Cache
from paraeval.engine.compute import InProcess, InThreads, InWorkers, Job, Progress, Runner, compute, compute_at_once
from paraeval.metrics import registry
from paraeval.metrics.base import Metric, score_of
from paraeval.metrics.batch import MAX_PAIRS
from paraeval.metrics.rows import Rows
from paraeval.models.model_cache import ModelCache, available_cores, choose_device, choose_precision
from paraeval.readers.diagnostics import diagnose
from paraeval.results.report import Report, Result, or_none
from paraeval.results.scored import Scored, finds_problems
from paraeval.text.languages import with_language
from paraeval.text.ngrams import uses_kernels
from paraeval.text.normalize import normalize_corpus

BatchScorer = Callable[[Sequence[Item], int], Report]
"""Scores some items of a corpus. The number says how many of its predictions they stand for, to show progress."""
_FEW_PREDICTIONS = 8
# Python's own share of the work leaves nothing for more.
_MOST_THREADS = 4
_HOW_TO_GIVE = {
    "source": "sources. Give --source or a source column",
    "references": "references. Give --ref or a reference column",
    "trees": "parse trees of the predictions. Give --trees",
    "reference-trees": "parse trees of the references. Give --ref-trees",
    "exemplar-trees": "parse trees of the exemplars. Give --exemplar-trees",
}


class Evaluator:
    """Scores corpora with one set of settings, and keeps its models between calls.

    `names` holds metrics' names or classes; None takes the defaults for each call's corpora.
    """

    def __init__(self, names: Sequence[str | type[Metric]] | None, settings: Settings) -> None:
        self.settings = settings
        self.progress: Progress | None = None
        self._names = names
        self._metrics = None if names is None else registry.build(names, settings, settings.metric_options)
        self._metrics_by_lang: dict[str, list[Metric]] = {}
        if self._metrics == []:
            raise InputError("The list of metrics is empty. Name at least one, or leave it out for the defaults.")
        # A class from a notebook or a script is edited between runs, and its signature does not show that.
        self._never_cached = {each.name for each in names or () if not isinstance(each, str)}
        self._cache = Cache() if settings.cache else None
        self.models = ModelCache(settings.device, settings.precision, settings.jobs)
        self.models.store = self._cache

    def metrics(self, corpora: Sequence[Corpus]) -> list[Metric]:
        if self._metrics is None:
            return registry.build(registry.default_names(corpora), self.settings, self.settings.metric_options)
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
                self._metrics_by_lang[settings.lang] = registry.build(
                    self._names, settings, self.settings.metric_options
                )
            wanted = {metric.name for metric in self.metrics([])}
            other._metrics = [metric for metric in self._metrics_by_lang[settings.lang] if metric.name in wanted]
        return other

    def _evaluate(self, corpora: Sequence[Corpus]) -> list[Report]:
        metrics = self.metrics([corpus for corpus in corpora if not corpus.baseline])
        normalized = [normalize_corpus(corpus, self.settings.normalize) for corpus in corpora]
        systems = [corpus for corpus in normalized if not corpus.baseline]
        for corpus, metric in itertools.product(systems, metrics):
            _check_needs(metric, corpus, self.settings.pick)
        self._check(metrics, systems, {need for metric in metrics for need in metric.needs})
        plans = [self._plan(metrics, corpus) for corpus in normalized]
        statistics = self._compute({job: scored for plan in plans for job, scored in plan.items() if scored})
        notes = [
            (corpus.name, note)
            for corpus, plan in zip(corpora, plans, strict=True)
            for job in plan
            for note in job.warnings()
        ]
        warn_by_system(notes, len(corpora))
        return [
            Report(corpus, {job.metric.name: self._result(job, statistics.get(job, ()), corpus) for job in plan})
            for corpus, plan in zip(corpora, plans, strict=True)
        ]

    @contextlib.contextmanager
    def against_sources(self, corpus: Corpus) -> Iterator[BatchScorer]:
        """For a caller that takes a normalised corpus in batches, and scores only some predictions of each.

        A metric that needs references takes the source for one. The signatures and warnings are the whole corpus's.
        """
        evaluator = self._in_language_of([corpus])
        metrics = evaluator.metrics([corpus])
        evaluator._check(metrics, [corpus], {"source"}, scores_blanks=False)
        jobs = [evaluator._job(metric, corpus, corpus, against_source=True) for metric in metrics]
        done = 0

        def score(items: Sequence[Item], size: int) -> Report:
            nonlocal done
            batch = Corpus(
                corpus.name,
                [Item(item.predictions, item.source, (item.source or "",), None, item.lang) for item in items],
            )
            progress = functools.partial(self._show, done, size, corpus.size)
            results = {}
            for job, runner in zip(jobs, runners, strict=True):
                rows = compute([([job], batch.items)], runner, progress)[job]
                results[job.metric.name] = evaluator._result(job, [rows], batch)
            done += size
            return Report(batch, results)

        with contextlib.ExitStack() as stack:
            # A model's actors hold the cluster's cores until the end, so no task could start beside them.
            has_model = any(metric.uses_model for metric in metrics)
            runners = [
                self._runner(each) if each.uses_model == has_model else InProcess(self.models) for each in metrics
            ]
            for runner in runners:
                stack.callback(runner.close)
            yield score
        for note in dict.fromkeys(note for job in jobs for note in job.warnings()):
            warn(note)

    def signatures(self, corpus: Corpus) -> dict[str, str]:
        """What `evaluate` would sign, by metric, without scoring."""
        evaluator = self._in_language_of([corpus])
        jobs = evaluator._plan(evaluator.metrics([corpus]), normalize_corpus(corpus, self.settings.normalize))
        return {job.metric.name: job.signature for job in jobs}

    def _check(
        self,
        metrics: Sequence[Metric],
        systems: Sequence[Corpus],
        needed: Collection[str],
        *,
        scores_blanks: bool = True,
    ) -> None:
        """All that can be said before a model loads. `needed` has what the metrics read beside the predictions."""
        wants_cuda = self.settings.device == "cuda" or self.settings.precision == "fp16"
        if wants_cuda and any(metric.uses_model for metric in metrics) and not self.settings.ray:
            choose_device(self.settings.device, self.settings.precision)
        sides = [side for side, need in (("sources", "source"), ("references", "references")) if need in needed]
        # Models have tokenizers of their own, so they can read a corpus that mixes languages.
        needs_one_language = self.settings.lang_given or not all(metric.uses_model for metric in metrics)
        lang = self.settings.lang if needs_one_language else None
        notes = [
            (corpus.name, note)
            for corpus in systems
            for note in diagnose(corpus, lang, sides, scores_blanks=scores_blanks)
        ]
        if "group" in needed and systems and all(corpus.census.size_range.most == 1 for corpus in systems):
            warn("Every item has one prediction, so there is no diversity to measure. Pass --candidates to group them.")
        warn_by_system(notes, len(systems))

    def _plan(self, metrics: Sequence[Metric], corpus: Corpus) -> dict[Job, Corpus | None]:
        """A job for each metric, with the predictions that it scores."""
        picked = corpus.firsts() if self.settings.pick == "first" else corpus
        plan: dict[Job, Corpus | None] = {}
        for metric in metrics:
            if corpus.baseline and (_lacking(metric, corpus) or "group" in metric.needs):
                plan[Job(metric, sign(metric, corpus, self.settings))] = None
            else:
                scored = corpus if "group" in metric.needs else picked
                plan[self._job(metric, corpus, scored)] = scored
        return plan

    def _job(self, metric: Metric, corpus: Corpus, scored: Corpus, *, against_source: bool = False) -> Job:
        prepared = metric.prepare(scored, self.models)
        # A lexical score is quicker to compute than to look up.
        cache = self._cache if metric.uses_model and metric.name not in self._never_cached else None
        basis = self._job(metric.basis, corpus, scored, against_source=against_source) if metric.based_on else None
        return Job(prepared, sign(prepared, corpus, self.settings, against_source=against_source), cache, basis)

    def _compute(self, plan: Mapping[Job, Corpus]) -> Mapping[Job, Sequence[Rows]]:
        """Each job's statistics, batch by batch."""
        lexical = [job for job in plan if not (job.metric.uses_endpoint or job.metric.uses_model)]
        if len(lexical) == len(plan) and (items := self._few_items(plan)):
            return {job: [rows] for job, rows in compute_at_once(lexical, items, self.models).items()}
        statistics: dict[Job, Store[Rows]] = {job: Store() for job in plan}
        remote = [job for job in plan if job.metric.uses_endpoint]
        neural = [job for job in plan if job.metric.uses_model and not job.metric.uses_endpoint]
        # The server comes first, since a wrong key or address should not wait for the models.
        for jobs in filter(None, (remote, lexical, neural)):
            total = sum({id(plan[job]): plan[job].size for job in jobs}.values())
            done = 0
            runner = self._in_threads({job: plan[job] for job in jobs}) or self._runner(*(job.metric for job in jobs))
            with contextlib.closing(runner):
                for batches in _side_by_side({job: plan[job] for job in jobs}, runner):
                    size = sum(len(items.predictions.texts) for _, items in batches)
                    for job, rows in compute(batches, runner, functools.partial(self._show, done, size, total)).items():
                        statistics[job].add([rows])
                    done += size
        return statistics

    def _few_items(self, plan: Mapping[Job, Corpus]) -> Items | None:
        """The items that all the jobs score, if they are few and nobody is to watch or share the work."""
        corpus = next(iter(plan.values()), None)
        if corpus is None or corpus.size > _FEW_PREDICTIONS or self.progress or self.settings.ray:
            return None
        return None if any(job.basis or plan[job] is not corpus for job in plan) else Items.of(corpus.items)

    def _in_threads(self, plan: Mapping[Job, Corpus]) -> Runner | None:
        """Only for much text that is all in memory, since each thread works on a shard of its own."""
        if not uses_kernels() or self.settings.ray:
            return None
        if not all(registry.suits_threads(job.metric) and count_batches(plan[job].items) == 1 for job in plan):
            return None
        return InThreads(self.settings.jobs or min(available_cores(), _MOST_THREADS))

    def _show(self, before: int, size: int, total: int, share: float) -> None:
        if self.progress:
            self.progress(before + round(share * size), total)

    def _runner(self, *metrics: Metric) -> Runner:
        """On one machine, a model is loaded once and spreads its batches over threads.

        Other metrics get worker processes only if `jobs` asks for them, since each takes as much memory as this one.
        """
        metric = metrics[0]
        if metric.uses_endpoint:
            return InProcess(self.models)
        if self.settings.ray:
            from paraeval.engine.cluster import OnCluster

            return OnCluster(self.settings.ray, self._models_for_nodes(metrics) if metric.uses_model else None)
        workers = self.settings.jobs or 1
        return InWorkers(workers) if workers > 1 and not metric.uses_model else InProcess(self.models)

    def _models_for_nodes(self, metrics: Sequence[Metric]) -> ModelCache:
        """They must run in the precisions that are signed here, whatever devices they have."""
        lowest = self.models.precision_for(any(metric.bears_int8 for metric in metrics))
        if lowest == "int8":
            return ModelCache("cpu", self.settings.precision)
        return ModelCache(self.settings.device, lowest)

    def _result(self, job: Job, statistics: Sequence[Rows], corpus: Corpus) -> Result:
        metric = job.metric
        if not statistics:
            return Result(None, job.signature, None, Scored(Metric(self.settings, {}), (), corpus))
        pick = "all" if "group" in metric.needs else self.settings.pick
        models = self.models.for_rereading() if finds_problems(metric) else None
        scored = Scored(metric, statistics, corpus, pick, models)
        return Result(or_none(score_of(metric, scored.total())), job.signature, None, scored)


def _side_by_side(plan: Mapping[Job, Corpus], runner: Runner) -> Iterator[list[tuple[list[Job], Items]]]:
    """Each step has the next batch of every system, so that texts which they share are worked on once."""
    by_system: dict[int, list[Job]] = {}
    for job, corpus in plan.items():
        by_system.setdefault(id(corpus), []).append(job)
    most_batches = max(count_batches(corpus.items) for corpus in plan.values())
    if most_batches == 1:
        yield [(jobs, Items.of(plan[jobs[0]].items)) for jobs in by_system.values()]
        return
    systems = [(jobs, iter(plan[jobs[0]].items), len(plan[jobs[0]].items)) for jobs in by_system.values()]
    steps = math.ceil(most_batches / runner.width)
    for step in range(steps):
        batches = [
            (jobs, list(itertools.islice(unread, count * (step + 1) // steps - count * step // steps)))
            for jobs, unread, count in systems
        ]
        yield [(jobs, Items.of(items)) for jobs, items in batches if items]


def _lacking(metric: Metric, corpus: Corpus) -> str | None:
    """The first of the metric's needs that the corpus does not meet."""
    parses = corpus.census.sample[0].parses
    has = {
        "source": corpus.has_sources,
        "references": corpus.census.reference_range.fewest if corpus.baseline else corpus.has_references,
        "group": True,
        "trees": parses,
        "reference-trees": parses and parses.references,
        "exemplar-trees": parses and parses.exemplars,
    }
    return next((need for need in metric.needs if not has[need]), None)


def _check_needs(metric: Metric, corpus: Corpus, pick: str) -> None:
    if need := _lacking(metric, corpus):
        raise InputError(f"{metric.name} needs {_HOW_TO_GIVE[need]}.")
    if "references" not in metric.needs:
        return
    if not corpus.census.reference_range.fewest:
        place = corpus.locate("references", int(corpus.reference_counts.argmin()))
        raise InputError(
            f"{place}: this item has no reference, which {metric.name} needs. "
            "Add one, or remove the item from every file."
        )
    if corpus.census.size_range.most * corpus.census.reference_range.most <= MAX_PAIRS:
        return
    only_firsts = pick == "first" and "group" not in metric.needs
    pairs = corpus.reference_counts * (1 if only_firsts else corpus.sizes)
    largest = int(pairs.argmax())
    if pairs[largest] > MAX_PAIRS:
        raise InputError(
            f"{corpus.locate('predictions', largest)}: {corpus.sizes[largest]} predictions against "
            f"{corpus.reference_counts[largest]} references are over {metric.name}'s limit of {MAX_PAIRS:,} pairs "
            "for one item. Check that these are not separate items, or keep fewer."
        )


def sign(metric: Metric, corpus: Corpus, settings: Settings, *, against_source: bool = False) -> str:
    """The metric's own choices, and those of the run that the score depends on."""
    fields = {"v": metric.version, **metric.signature()}
    if metric.uses_model:
        fields["precision"] = choose_precision(settings.device, settings.precision, metric.bears_int8)
    if "references" in metric.needs:
        fields["nrefs"] = 1 if against_source else corpus.census.reference_range
    if "reference-trees" in metric.needs:
        counts = [len(item.parses.references) if item.parses else 0 for item in corpus.items]
        fields["nrefs"] = CountRange(min(counts), max(counts))
    sizes = corpus.census.size_range
    if "group" in metric.needs:
        fields["group"] = sizes
    elif settings.pick == "first" and sizes.most > 1:
        fields["pick"] = "first"
    elif settings.pick == "best" and sizes.most > 1:
        fields["pick"] = f"oracle-best-of-{sizes}"
    if "trees" not in metric.needs:
        fields["norm"] = "+".join(settings.normalize) or "none"
    return "|".join([metric.name, *[f"{key}:{_spelled(value)}" for key, value in fields.items()]])


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = str(value)
    return text if text.isascii() and text.isalnum() else quote(text, safe="/@+[]=,")
