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
from harness.downstream.arms import Draw
from harness.downstream.choosing import Chooser, Scores
from harness.downstream.embeddings import Embeddings
from harness.downstream.linear import Linear
from harness.downstream.recipes import ALL, BASE, EMBEDDINGS, FILTER, LINEAR, RANDOM, Choice
from harness.runs.progress import log

NAME = "hwu64-dev"
CELLS = [(pool, classifier) for classifier in (LINEAR, EMBEDDINGS) for pool in ("mixed", "noisy")]
RECIPES = [
    Choice(by="filter", min=0, top=3),
    *(Choice(by="filter", min=least, margin=margin) for least in (2, 3) for margin in (None, 0.05)),
    *(Choice(by="meaning", min=least, margin=margin) for least in (2, 2.5, 3) for margin in (None, 0.05, 0.1)),
    *(Choice(by="meaning", min=least, margin=0.1) for least in (1, 1.5)),
    Choice(by="meaning", min=2.5, margin=0.05, top=3),
    Choice(by="meaning", min=2.5, margin=0.05, max_overlap=70),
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
    signatures = [_scores("mixed", by).signature for by in ("filter", "meaning")]
    tasks.save(NAME, {"winner": best["choice"], **plain, "recipes": recipes, "signatures": signatures})


def winner() -> Choice:
    return Choice(**tasks.load(NAME)["winner"])


def flags(choice: Choice) -> str:
    given = {key: value for key, value in dataclasses.asdict(choice).items() if value is not None}
    return " ".join(f"--filter-{key.replace('_', '-')} {value}" for key, value in given.items())


def _accuracies(arm: str, choice: Choice | None, cells: Sequence[tuple[str, str]]) -> Accuracies:
    classifiers: dict[str, Linear | Embeddings] = {LINEAR: Linear(), EMBEDDINGS: Embeddings(tasks.vectors())}
    found = {}
    for pool, classifier in cells:
        material = tasks.hwu64()[pool].material
        texts, truth = zip(*material.split.dev, strict=True)
        predicted = [
            classifiers[classifier](material.training_set(arm, draw), [], texts, draw.seed, Path(), "auto")[0]
            for draw in _draws(pool, choice)
        ]
        found[f"{pool} {classifier}"] = round(100 * float(np.mean(np.array(predicted) == np.array(truth))), 2)
    return found


@functools.cache
def _draws(pool: str, choice: Choice | None) -> list[Draw]:
    task = tasks.hwu64()[pool]
    split = task.material.split
    draws = [Draw(split.drawn(task.size, seed), seed) for seed in task.seeds]
    if choice is None:
        return draws
    chooser = Chooser(choice, tasks.SETUP, tasks.vectors())
    return [chooser.filled(draw, split, _scores(pool, choice.by)) for draw in draws]


@functools.cache
def _scores(pool: str, by: str) -> Scores:
    task = tasks.hwu64()[pool]
    return Chooser(Choice(by=by), tasks.SETUP).scores(task.material, task.places)
