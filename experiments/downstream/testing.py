"""Runs the winning recipe, and plain `meaning` at 2.5, on the test sets, as `paraeval downstream` would."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiments.downstream import search, tasks
from experiments.downstream.tasks import Task
from harness.downstream import experiment, report
from harness.downstream.classifiers import EmbeddingClassifier, FineTunedClassifier, LinearClassifier
from harness.downstream.config import ALL, BASE, EMBEDDINGS, FILTER, LINEAR, RANDOM, TUNING, FilterRules
from harness.downstream.experiment import ArmPredictions, Classifier, DownstreamPlan, DownstreamResult, FilterArm
from harness.downstream.report import arm_results, gain
from harness.training.runs import Scheduler
from paraeval.models.checkpoints import MINILM, resolve
from paraeval.output.scores import versions

MEANING = "meaning"
FINE_TUNED = "fine-tuned"
PLAIN_MEANING = FilterRules(by="meaning", min=2.5)
# A small encoder, few updates and one seed, to fit a CPU. Every arm makes the same number of updates.
SHORT_TUNING = dataclasses.replace(TUNING, learning_rate=5e-4, updates=100, epochs=1, patience=0)
FINE_TUNED_SEEDS = 1
CELLS = [
    *((data, classifier) for classifier in (LINEAR, EMBEDDINGS) for data in ("mixed", "noisy", "navigation")),
    ("mixed", FINE_TUNED),
]
_SCHEDULER = Scheduler(Path("runs/selection"))


def run() -> None:
    for data, classifier in CELLS:
        run_cell(data, classifier)


def result_name(data: str, classifier: str) -> str:
    return f"{data}-{classifier}" if data == "navigation" else f"hwu64-{data}-{classifier}"


def run_cell(data: str, classifier: str) -> None:
    parts = tasks.navigation() if data == "navigation" else [tasks.hwu64()[data]]
    if classifier == FINE_TUNED:
        parts = [dataclasses.replace(task, seeds=task.seeds[:FINE_TUNED_SEEDS]) for task in parts]
    outcome = _pooled([_outcome(task, _classifier(classifier)) for task in parts])
    (size,) = outcome.plan.sizes
    chosen = outcome.correct(size, FILTER)
    leads = {arm: dataclasses.asdict(gain(chosen, outcome.correct(size, arm))) for arm in (ALL, RANDOM, MEANING)}
    rows = [report.flat_record(row) | {"runs": row.runs} for row in arm_results(outcome)]
    about = {"flags": search.flags(search.winner()), "signatures": outcome.signatures, "versions": versions()}
    tasks.save(result_name(data, classifier), {"results": rows, "leads_of_filter": leads, **about})


def _classifier(name: str) -> Classifier:
    if name == FINE_TUNED:
        return FineTunedClassifier(resolve(MINILM), SHORT_TUNING)
    return LinearClassifier() if name == LINEAR else EmbeddingClassifier(tasks.vectors())


def _outcome(task: Task, classifier: Classifier) -> DownstreamResult:
    """Two commands' trials as one: the second's arm `filter` goes by the name `meaning`."""

    def run_arms(arms: Sequence[str], choice: FilterRules) -> DownstreamResult:
        filter_arm = FilterArm(choice, tasks.SETUP, tasks.vectors())
        plan = DownstreamPlan(
            task.augmented.split, [task.size], arms, task.seeds, classifier, task.augmented.paraphrases, filter_arm
        )
        return experiment.run(plan, _SCHEDULER)

    won = run_arms([BASE, ALL, RANDOM, FILTER], search.winner())
    plain = run_arms([FILTER], PLAIN_MEANING)
    trials = {**won.trials, (task.size, MEANING): plain.trials[task.size, FILTER]}
    return DownstreamResult(won.plan, trials, [*won.signatures, *plain.signatures])


def _pooled(outcomes: Sequence[DownstreamResult]) -> DownstreamResult:
    """Outcomes on one test set, as the seeds of one."""
    first = outcomes[0]
    trials = {}
    for size, arm in first.trials:
        own = [outcome.trials[outcome.plan.sizes[0], arm] for outcome in outcomes]
        training_sets = [examples for trial in own for examples in trial.training_sets]
        predicted = np.concatenate([trial.predicted for trial in own])
        trials[size, arm] = ArmPredictions(training_sets, own[0].families, predicted)
    signatures = dict.fromkeys(signature for outcome in outcomes for signature in outcome.signatures)
    return DownstreamResult(first.plan, trials, list(signatures))
