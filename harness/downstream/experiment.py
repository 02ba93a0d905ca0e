"""What each arm trains on, and a classifier for each size, arm and seed, whose test labels are kept."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.downstream import paraphrases
from harness.downstream.classifiers import (
    ClassifierTask,
    EmbeddingClassifier,
    FineTunedClassifier,
    LinearClassifier,
    SentenceVectors,
)
from harness.downstream.config import (
    BASE,
    BEAMS,
    FILTER,
    KEPT,
    PAPERS_RULES,
    PARAPHRASED,
    RANDOM,
    REPEATED,
    FilterRules,
)
from harness.downstream.split import Example, Size, Split, shuffling
from harness.paraphrasing.paraphraser import Paraphraser, ParaphrasingStep
from harness.training.runs import Run, Scheduler, digest, log
from paraeval.core.arrays import Array
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.storage import write_text
from paraeval.jobs.configuration import Setup
from paraeval.jobs.selector import Candidate, Rules, Selector
from paraeval.metrics import registry
from paraeval.models.inference import unit
from paraeval.results.training_set import Family, TrainingText
from paraeval.text import equality
from paraeval.text.normalize import normalize

_LABELS = "labels.json"

Classifier = LinearClassifier | EmbeddingClassifier | FineTunedClassifier


@dataclass(frozen=True)
class TrainingSample:
    """One seed's indexes in the pool. `kept` has what the arm `filter` adds at each, if the choice has been made."""

    indexes: Sequence[int]
    seed: int
    kept: Mapping[int, Sequence[str]] | None = None


@dataclass(frozen=True)
class AugmentedPool:
    """`paraphrases` follows the pool, and has no blanks."""

    split: Split
    paraphrases: Sequence[Sequence[str]]

    def training_set(self, arm: str, sample: TrainingSample) -> list[Example]:
        """The drawn texts, each followed by what the arm adds under its label."""
        families = self.families(arm, sample)
        return [Example(each.text, family.label) for family in families for each in family.texts]

    def families(self, arm: str, sample: TrainingSample) -> list[Family]:
        families = []
        for index in sample.indexes:
            original, label = self.split.pool[index]
            cells = {"label": label}
            added = [TrainingText(text, cells) for text in self._added(arm, index, sample)]
            families.append(Family(TrainingText(original, cells), added, label))
        return families

    def _added(self, arm: str, index: int, sample: TrainingSample) -> Sequence[str]:
        text = self.split.pool[index].text
        paraphrases = self.paraphrases[index]
        if arm == BASE:
            return ()
        if arm == REPEATED:
            return [text] * len(paraphrases)
        if arm == FILTER:
            assert sample.kept is not None
            return sample.kept[index]
        if arm == RANDOM:
            count = KEPT if sample.kept is None else len(sample.kept[index])
            order = sorted(range(len(paraphrases)), key=lambda at: shuffling(f"seed {sample.seed}, seat {at}", text))
            return [paraphrases[at] for at in order[:count]]
        return paraphrases


PoolScores = Mapping[int, Sequence[Candidate]]
"""The paraphrases that compete, by their source's index in the pool."""


class FilterArm:
    """Scores the pool's paraphrases once, and selects among them for each sample. A margin needs `vectors`."""

    def __init__(self, rules: FilterRules, setup: Setup, vectors: SentenceVectors | None = None) -> None:
        by = rules.by or "filter"
        metric = registry.metric_class(by)
        name = metric.name
        if name != "filter" and any(key.startswith("filter.") for key in setup.settings.metric_options):
            raise InputError(
                f"--filter-model and --set filter.OPTION have no part in --filter-by {name}. Use --set {name}.OPTION."
            )
        if rules.min is not None and not metric.higher_is_better:
            raise InputError(f"A lower {name} is better, so --filter-min would drop the best. Use --filter-top.")
        # Under the shipped Filter, a minimum of 0 only lifts the default one, and is no limit of its own.
        is_shipped = name == "filter" and "filter.model" not in setup.settings.metric_options
        least = None if is_shipped and rules.min == 0 else rules.min
        top = KEPT if {least, rules.top, rules.margin, rules.max_overlap} == {None} else rules.top
        applied = Rules(top=top, min=rules.min, max_overlap=rules.max_overlap)
        self.rules = rules
        self.selector = Selector(by, applied, setup, by_flag="--filter-by", min_flag="--filter-min")
        self._setup = setup
        self._vectors = vectors

    @property
    def signatures(self) -> list[str]:
        """Those of the limits that apply, unless they are the paper's, and of the scores."""
        applied = self.selector.rules
        limits = {**dataclasses.asdict(self.rules), "by": None, "min": applied.min, "top": applied.top}
        parts = [f"{key}:{value:g}" for key, value in limits.items() if value is not None]
        if self._vectors and self.rules.margin is not None:
            parts.append(f"encoder:{self._vectors.label}")
        own = "|".join(["choice|v:2", f"by:{self.selector.metric.name}", *parts])
        signatures = [None if self.rules == PAPERS_RULES else own, self.selector.signature]
        return [signature for signature in signatures if signature]

    def score(self, augmented: AugmentedPool, indexes: Sequence[int]) -> PoolScores:
        sources = [augmented.split.pool[index].text for index in indexes]
        offered = [augmented.paraphrases[index] for index in indexes]
        scored = self.selector.score(sources, offered)
        if self.rules == PAPERS_RULES:
            scored = list(map(_with_the_unscored, offered, scored))
        return dict(zip(indexes, scored, strict=True))

    def select(self, sample: TrainingSample, split: Split, scores: PoolScores) -> TrainingSample:
        """The sample with the paraphrases to add to each of its texts, best first."""
        drawn = {index: split.pool[index] for index in sample.indexes}
        strays = self._strays(scores, drawn)
        kept = {}
        for index, (source, label) in drawn.items():
            group = [each for each in scores[index] if Example(each.text, label) not in strays]
            if self.rules == PAPERS_RULES:
                best = sorted(group, key=lambda each: -(each.score or 0))[:KEPT]
            else:
                best = self.selector.choose(source, group)
            kept[index] = [each.text for each in best]
        return dataclasses.replace(sample, kept=kept)

    def _strays(self, scores: PoolScores, drawn: Mapping[int, Example]) -> set[Example]:
        """Those that fall short of the margin. Only the drawn texts make the classes, so no other label is used."""
        offered = [Example(each.text, drawn[index].label) for index in drawn for each in scores[index]]
        if self.rules.margin is None or not offered:
            return set()
        assert self._vectors is not None
        found = margins(offered, list(drawn.values()), self._vectors, self._setup.settings.device)
        return {example for example, margin in zip(offered, found, strict=True) if margin < self.rules.margin}


def _with_the_unscored(texts: Sequence[str], scored: Sequence[Candidate]) -> list[Candidate]:
    """In the paper's protocol, a duplicate competes with its twin's score, and a copy with the Filter's 0."""
    score_of = {equality.key(each.text): each.score for each in reversed(scored)}
    score_of |= {each.text: each.score for each in scored}
    return [
        Candidate(at, text, score_of.get(text, score_of.get(equality.key(text), 0))) for at, text in enumerate(texts)
    ]


def margins(offered: Sequence[Example], known: Sequence[Example], vectors: SentenceVectors, device: str) -> list[float]:
    """Each offered text's cosine with the mean of its class's known texts, less that with the nearest other class."""
    labels, classes = np.unique([example.label for example in known], return_inverse=True)
    known_vectors = vectors([example.text for example in known], device)
    centres = unit(np.array([known_vectors[classes == number].mean(axis=0) for number in range(len(labels))]))
    cosines = vectors([example.text for example in offered], device) @ centres.T
    is_own = np.array([example.label for example in offered])[:, None] == labels
    nearest_other = np.where(is_own, -np.inf, cosines).max(axis=1)
    return list(cosines[is_own] - nearest_other)


_Samples = dict[tuple[Size, int], TrainingSample]
"""By size and seed."""


@dataclass(frozen=True)
class DownstreamPlan:
    """`source` is the pool's paraphrases or the model that makes them. `filter_arm` is there if an arm needs it.

    `normalize` has the steps of `--normalize` for a model's paraphrases. Those that were given have had them.
    """

    split: Split
    sizes: Sequence[Size]
    arms: Sequence[str]
    seeds: Sequence[int]
    classifier: Classifier
    source: Sequence[Sequence[str]] | Paraphraser | None
    filter_arm: FilterArm | None = None
    normalize: Sequence[str] = ()


@dataclass(frozen=True)
class ArmPredictions:
    """One arm at one size. `predicted` has a row of labels for each seed, and a column for each test text.

    `families` is the first of the `training_sets`, with its originals told from what was added. `training` has each
    seed's figures, such as its accuracy at each check on dev.
    """

    training_sets: Sequence[Sequence[Example]]
    families: Sequence[Family]
    predicted: Array
    training: Sequence[Mapping[str, Any]] = ()


@dataclass(frozen=True)
class DownstreamResult:
    plan: DownstreamPlan
    trials: Mapping[tuple[Size, str], ArmPredictions]
    signatures: Sequence[str]

    @functools.cached_property
    def truth(self) -> Array:
        return np.array([example.label for example in self.plan.split.test])

    def correct(self, size: Size, arm: str) -> Array:
        """For each seed and test text, whether the classifier gave the right label."""
        return np.asarray(self.trials[size, arm].predicted == self.truth)


@dataclass(frozen=True)
class _ClassifierStep:
    """The step that trains one classifier. Its weights are not kept."""

    root: Path
    classifier: Classifier
    task: ClassifierTask

    @functools.cached_property
    def run(self) -> Run:
        task = self.task
        data = {"train": digest(task.train), "dev": digest(task.dev), "test": digest(task.texts)}
        identity = {"task": "labels", "model": self.classifier.signature, "data": data, "seed": task.seed}
        return Run.under(self.root, "labels", identity)

    def do(self, device: str) -> None:
        with self.run.working() as results:
            labels, figures = self.classifier(self.task, self.run.folder, device)
            write_text(self.run.folder / _LABELS, [json.dumps(labels), "\n"])
            results |= {"examples": len(self.task.train), **figures}

    def read(self) -> list[str]:
        return list(json.loads((self.run.folder / _LABELS).read_text(encoding="utf-8")))


def run(plan: DownstreamPlan, scheduler: Scheduler) -> DownstreamResult:
    split = plan.split
    augmented = _augmented_pool(plan, scheduler)
    signatures = [f"data|split:{digest([split.pool, split.dev, split.test])}", plan.classifier.signature]
    if set(plan.arms) & set(PARAPHRASED):
        signatures[0] += f"|paraphrases:{digest(augmented.paraphrases)}"
    keeps_three = not plan.filter_arm or plan.filter_arm.rules == PAPERS_RULES
    if keeps_three and {RANDOM, FILTER} & set(plan.arms) and max(map(len, augmented.paraphrases)) <= KEPT:
        warn(f"No text has more than {KEPT} paraphrases, so the arms random and filter keep them all.")
    samples = {
        (size, seed): TrainingSample(split.drawn(size, seed), seed) for size in plan.sizes for seed in plan.seeds
    }
    if plan.filter_arm:
        samples = _with_selections(samples, augmented, plan.filter_arm)
        signatures += plan.filter_arm.signatures
    texts = [example.text for example in split.test]

    def step(size: Size, arm: str, seed: int) -> _ClassifierStep:
        train = augmented.training_set(arm, samples[size, seed])
        return _ClassifierStep(scheduler.steps, plan.classifier, ClassifierTask(train, split.dev, texts, seed))

    steps = {(size, arm): [step(size, arm, seed) for seed in plan.seeds] for size in plan.sizes for arm in plan.arms}
    scheduler.complete(
        {f"{size.texts}, {arm}, seed {run.task.seed}": run for (size, arm), runs in steps.items() for run in runs}
    )
    trials = {
        (size, arm): ArmPredictions(
            [run.task.train for run in runs],
            augmented.families(arm, samples[size, plan.seeds[0]]),
            np.array([run.read() for run in runs]),
            [each.run.results for each in runs],
        )
        for (size, arm), runs in steps.items()
    }
    if cut_short := sum(_was_still_learning(figures) for trial in trials.values() for figures in trial.training):
        warn(
            f"In {counted(cut_short, 'run')}, dev accuracy was still rising when training ended, so the arms may not "
            "compare fairly. Raise --updates or --head-learning-rate."
        )
    return DownstreamResult(plan, trials, signatures)


def _was_still_learning(figures: Mapping[str, Any]) -> bool:
    return "updates" in figures and bool(figures["dev_accuracy"]) and figures["best_update"] == figures["updates"]


def _with_selections(samples: _Samples, augmented: AugmentedPool, filter_arm: FilterArm) -> _Samples:
    """The samples with what the arm `filter` keeps in each."""
    indexes = sorted({index for sample in samples.values() for index in sample.indexes})
    log.info(f"Scoring the paraphrases of {counted(len(indexes), 'text')}.")
    scores = filter_arm.score(augmented, indexes)
    filled = {cell: filter_arm.select(sample, augmented.split, scores) for cell, sample in samples.items()}
    if not any(sample.kept and any(sample.kept.values()) for sample in filled.values()):
        warn("No paraphrase was kept, so the arms random and filter are the same as base.")
    return filled


def _augmented_pool(plan: DownstreamPlan, scheduler: Scheduler) -> AugmentedPool:
    if plan.source is None:  # No arm reads them, and only their number counts.
        return AugmentedPool(plan.split, [[text] * BEAMS for text in plan.split.sources])
    if not isinstance(plan.source, Paraphraser):
        return AugmentedPool(plan.split, plan.source)
    step = ParaphrasingStep(scheduler.steps, plan.source, plan.split.sources)
    scheduler.complete({"paraphrasing the pool": step})
    made = [[normalize(text, plan.normalize) for text in texts] for texts in step.read()]
    return AugmentedPool(plan.split, paraphrases.from_model(made, plan.split))
