"""Trains a classifier for each size, arm and seed, and keeps the labels that it gave the test texts."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.downstream import paraphrases
from harness.downstream.arms import Draw, Material
from harness.downstream.choosing import Chooser
from harness.downstream.embeddings import Embeddings
from harness.downstream.labelled import Example
from harness.downstream.linear import Linear
from harness.downstream.recipes import BEAMS, FILTER, KEPT, PAPERS_CHOICE, PARAPHRASED, RANDOM
from harness.downstream.split import Size, Split
from harness.downstream.transformer import Transformer
from harness.paraphrasing.paraphraser import Paraphraser
from harness.paraphrasing.stored import Paraphrases
from harness.runs.folders import Run, digest
from harness.runs.progress import log
from harness.runs.scheduler import Scheduler
from paraeval.core.arrays import Array
from paraeval.core.errors import counted, warn
from paraeval.core.storage import write_text
from paraeval.text.normalize import normalize

_LABELS = "labels.json"

Classifier = Linear | Embeddings | Transformer
_Draws = dict[tuple[Size, int], Draw]
"""By size and seed."""


@dataclass(frozen=True)
class Plan:
    """`source` is the pool's paraphrases or the model that makes them. `chooser` is there if an arm needs it.

    `normalize` has the steps of `--normalize` for a model's paraphrases. Those that were given have had them.
    """

    split: Split
    sizes: Sequence[Size]
    arms: Sequence[str]
    seeds: Sequence[int]
    classifier: Classifier
    source: Sequence[Sequence[str]] | Paraphraser | None
    chooser: Chooser | None = None
    normalize: Sequence[str] = ()


@dataclass(frozen=True)
class Trial:
    """One arm at one size. `predicted` has a row of labels for each seed, and a column for each test text."""

    training_sets: Sequence[Sequence[Example]]
    predicted: Array


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    trials: Mapping[tuple[Size, str], Trial]
    signatures: Sequence[str]

    @functools.cached_property
    def truth(self) -> Array:
        return np.array([example.label for example in self.plan.split.test])

    def correct(self, size: Size, arm: str) -> Array:
        """For each seed and test text, whether the classifier gave the right label."""
        return np.asarray(self.trials[size, arm].predicted == self.truth)


@dataclass(frozen=True)
class _Labels:
    """The step that trains one classifier. It never sees the test labels, and its weights are not kept."""

    root: Path
    classifier: Classifier
    train: Sequence[Example]
    dev: Sequence[Example]
    texts: Sequence[str]
    seed: int

    @functools.cached_property
    def run(self) -> Run:
        data = {"train": digest(self.train), "dev": digest(self.dev), "test": digest(self.texts)}
        identity = {"task": "labels", "model": self.classifier.signature, "data": data, "seed": self.seed}
        return Run.under(self.root, "labels", identity)

    def do(self, device: str) -> None:
        with self.run.working() as results:
            labels, figures = self.classifier(self.train, self.dev, self.texts, self.seed, self.run.folder, device)
            write_text(self.run.folder / _LABELS, [json.dumps(labels), "\n"])
            results |= {"examples": len(self.train), **figures}

    def read(self) -> list[str]:
        return list(json.loads((self.run.folder / _LABELS).read_text(encoding="utf-8")))


def carry_out(plan: Plan, scheduler: Scheduler) -> Outcome:
    split = plan.split
    material = _material(plan, scheduler)
    signatures = [f"data|split:{digest([split.pool, split.dev, split.test])}", plan.classifier.signature]
    if set(plan.arms) & set(PARAPHRASED):
        signatures[0] += f"|paraphrases:{digest(material.paraphrases)}"
    keeps_three = not plan.chooser or plan.chooser.choice == PAPERS_CHOICE
    if keeps_three and {RANDOM, FILTER} & set(plan.arms) and max(map(len, material.paraphrases)) <= KEPT:
        warn(f"No text has more than {KEPT} paraphrases, so the arms random and filter keep them all.")
    draws = {(size, seed): Draw(split.drawn(size, seed), seed) for size in plan.sizes for seed in plan.seeds}
    if plan.chooser:
        draws, chosen_by = _with_choices(draws, material, plan.chooser)
        signatures += chosen_by
    texts = [example.text for example in split.test]

    def step(size: Size, arm: str, seed: int) -> _Labels:
        train = material.training_set(arm, draws[size, seed])
        return _Labels(scheduler.steps, plan.classifier, train, split.dev, texts, seed)

    steps = {(size, arm): [step(size, arm, seed) for seed in plan.seeds] for size in plan.sizes for arm in plan.arms}
    scheduler.complete(
        {f"{size.texts}, {arm}, seed {run.seed}": run for (size, arm), runs in steps.items() for run in runs}
    )
    trials = {
        cell: Trial([run.train for run in runs], np.array([run.read() for run in runs])) for cell, runs in steps.items()
    }
    return Outcome(plan, trials, signatures)


def _with_choices(draws: _Draws, material: Material, chooser: Chooser) -> tuple[_Draws, list[str]]:
    """The draws with what the arm `filter` keeps in each, and the signatures of that choice."""
    places = sorted({place for draw in draws.values() for place in draw.places})
    log.info(f"Scoring the paraphrases of {counted(len(places), 'text')}.")
    scores = chooser.scores(material, places)
    filled = {cell: chooser.filled(draw, material.split, scores) for cell, draw in draws.items()}
    if not any(draw.kept and any(draw.kept.values()) for draw in filled.values()):
        warn("No paraphrase was kept, so the arms random and filter are the same as base.")
    return filled, [signature for signature in (chooser.signature, scores.signature) if signature]


def _material(plan: Plan, scheduler: Scheduler) -> Material:
    if plan.source is None:  # No arm reads them, and only their number counts.
        return Material(plan.split, [[text] * BEAMS for text in plan.split.sources])
    if not isinstance(plan.source, Paraphraser):
        return Material(plan.split, plan.source)
    step = Paraphrases(scheduler.steps, plan.source, plan.split.sources)
    scheduler.complete({"paraphrasing the pool": step})
    made = [[normalize(text, plan.normalize) for text in texts] for texts in step.read()]
    return Material(plan.split, paraphrases.from_model(made, plan.split))
