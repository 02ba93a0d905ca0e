"""Chooses a recipe on HWU64's dev set. No test text is labelled here, and the classifiers have fixed settings.

A recipe qualifies if, with the linear classifier, it beats `base`, `all` and `random` on the mixed pool and does not
lose to `base` on the noisy one. Of those, the winner has the best mean over both pools and both cheap classifiers.
"""

from __future__ import annotations

import dataclasses
import functools
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from experiments.downstream import tasks
from harness.downstream.classifiers import ClassifierTask, EmbeddingClassifier, LinearClassifier
from harness.downstream.config import ALL, BASE, EMBEDDINGS, FILTER, LINEAR, RANDOM, FilterRules
from harness.downstream.experiment import FilterArm, PoolScores, TrainingSample
from harness.training.runs import log

NAME = "hwu64-dev"
CELLS = [(pool, classifier) for classifier in (LINEAR, EMBEDDINGS) for pool in ("mixed", "noisy")]
RECIPES = [
    FilterRules(by="filter", min=0, top=3),
    *(FilterRules(by="filter", min=least, margin=margin) for least in (2, 3) for margin in (None, 0.05)),
    *(FilterRules(by="meaning", min=least, margin=margin) for least in (2, 2.5, 3) for margin in (None, 0.05, 0.1)),
    *(FilterRules(by="meaning", min=least, margin=0.1) for least in (1, 1.5)),
    FilterRules(by="meaning", min=2.5, margin=0.05, top=3),
    FilterRules(by="meaning", min=2.5, margin=0.05, max_overlap=70),
]

Accuracies = dict[str, float]
"""Means over the seeds, by a cell's name, such as `mixed linear`."""


def run() -> None:
    plain = {arm: _accuracies(arm, None, CELLS) for arm in (BASE, ALL)}
    recipes: list[dict[str, Any]] = []
    for choice in RECIPES:
        found = _accuracies(FILTER, choice, CELLS)
        by_chance = _accuracies(RANDOM, choice, [("mixed", LINEAR)])
        best_rival = max(rival["mixed linear"] for rival in (plain[BASE], plain[ALL], by_chance))
        qualifies = found["mixed linear"] > best_rival and found["noisy linear"] >= plain[BASE]["noisy linear"]
        recipes.append({"choice": dataclasses.asdict(choice), FILTER: found, RANDOM: by_chance, "qualifies": qualifies})
        log.info(f"{flags(choice)}: {found}")
    best = max(recipes, key=lambda recipe: (recipe["qualifies"], statistics.mean(recipe[FILTER].values())))
    signatures = [_scored("mixed", by)[0].selector.signature for by in ("filter", "meaning")]
    tasks.save(NAME, {"winner": best["choice"], **plain, "recipes": recipes, "signatures": signatures})


def winner() -> FilterRules:
    return FilterRules(**tasks.load(NAME)["winner"])


def flags(choice: FilterRules) -> str:
    given = {key: value for key, value in dataclasses.asdict(choice).items() if value is not None}
    return " ".join(f"--filter-{key.replace('_', '-')} {value}" for key, value in given.items())


def _accuracies(arm: str, choice: FilterRules | None, cells: Sequence[tuple[str, str]]) -> Accuracies:
    classifiers: dict[str, LinearClassifier | EmbeddingClassifier] = {
        LINEAR: LinearClassifier(),
        EMBEDDINGS: EmbeddingClassifier(tasks.vectors()),
    }
    found = {}
    for pool, classifier in cells:
        augmented = tasks.hwu64()[pool].augmented
        texts, truth = zip(*augmented.split.dev, strict=True)
        seeds = [
            ClassifierTask(augmented.training_set(arm, sample), [], texts, sample.seed)
            for sample in _samples(pool, choice)
        ]
        predicted = [classifiers[classifier](task, Path(), "auto")[0] for task in seeds]
        found[f"{pool} {classifier}"] = round(100 * float(np.mean(np.array(predicted) == np.array(truth))), 2)
    return found


@functools.cache
def _samples(pool: str, choice: FilterRules | None) -> list[TrainingSample]:
    task = tasks.hwu64()[pool]
    split = task.augmented.split
    samples = [TrainingSample(split.drawn(task.size, seed), seed) for seed in task.seeds]
    if choice is None:
        return samples
    filter_arm = FilterArm(choice, tasks.SETUP, tasks.vectors())
    return [filter_arm.select(sample, split, _scored(pool, choice.by)[1]) for sample in samples]


@functools.cache
def _scored(pool: str, by: str) -> tuple[FilterArm, PoolScores]:
    task = tasks.hwu64()[pool]
    filter_arm = FilterArm(FilterRules(by=by), tasks.SETUP)
    return filter_arm, filter_arm.score(task.augmented, task.indexes)
