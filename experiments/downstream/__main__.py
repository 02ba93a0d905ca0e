"""The classifiers' figures of docs/reproductions.md: `python -m experiments.downstream [DATA-CLASSIFIER ...]`.

Each run, such as `stackoverflow-linear`, writes its scores and settings to experiments/downstream/results. With none
named, all are made. The Filter's scores and the classifiers' labels are kept, so the same command resumes.
"""

from __future__ import annotations

import argparse
import dataclasses
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from experiments.tables import show
from harness.downstream import experiment, paraphrases, report
from harness.downstream.classifiers import SentenceVectors
from harness.downstream.config import ALL, BASE, EMBEDDINGS, FILTER, LINEAR, PAPERS_RULES, RANDOM, REPEATED, FilterRules
from harness.downstream.experiment import ArmPredictions, DownstreamPlan, DownstreamResult, FilterArm
from harness.downstream.job import classifier_named
from harness.downstream.split import Size, read_split
from harness.training.runs import Scheduler
from paraeval.core import datasets
from paraeval.core.storage import write_text
from paraeval.jobs.configuration import configure
from paraeval.models.checkpoints import MINILM
from paraeval.output import text_table
from paraeval.output.scores import as_json, versions

HERE = Path(__file__).parent
RECIPE = FilterRules(min=2, margin=0.05)
FINE_TUNED = "fine-tuned"
SEEDS = (1, 2, 3, 4, 5)
SHOTS = 5

FINE_TUNED_SEEDS = SEEDS[:3]
TUNINGS: dict[str, dict[str, object]] = {
    "stackoverflow": {"precision": "bf16"},
    "hwu64-mixed": {"head_learning_rate": 0.01},
}
DATA = ("stackoverflow", "hwu64-mixed", "hwu64-noisy", "navigation")
RUNS = {
    **{f"{data}-{name}": (data, name) for data in DATA for name in (LINEAR, EMBEDDINGS)},
    **{f"{data}-{FINE_TUNED}": (data, FINE_TUNED) for data in TUNINGS},
}


def _arms(data: str, classifier_name: str) -> tuple[str, ...]:
    if data == "stackoverflow":
        return (BASE, REPEATED, ALL, FILTER)
    return (BASE, ALL, FILTER) if classifier_name == FINE_TUNED else (BASE, ALL, RANDOM, FILTER)


def plans(data: str, classifier_name: str) -> list[DownstreamPlan]:
    """One plan, or for Navigation one for each of its authors' five draws, which stand for the seeds."""
    vectors = SentenceVectors(None, "en", cache=True)
    name, tuning = (MINILM, TUNINGS[data]) if classifier_name == FINE_TUNED else (classifier_name, {})
    classifier = classifier_named(name, tuning, vectors)
    arms = _arms(data, classifier_name)
    seeds = FINE_TUNED_SEEDS if classifier_name == FINE_TUNED else SEEDS
    rules = PAPERS_RULES if data == "stackoverflow" else RECIPE
    filter_arm = FilterArm(rules, configure(cache=True), vectors)

    if data == "stackoverflow":
        split = read_split(None, None, (500, 1000, 2000), {}, None)
        made = paraphrases.read(HERE / "paraphrases/stackoverflow-500.txt", split)
        return [DownstreamPlan(split, [Size(len(split.pool))], arms, seeds, classifier, made, filter_arm)]

    if data == "navigation":
        draws = []
        for number, seed in enumerate(seeds):
            folder = f"navigation/gpt4/{number}"
            train = datasets.fetch(f"{folder}/seeds.csv")
            split = read_split(train, datasets.fetch("navigation/test.csv"), (), {}, None)
            columns = {"source": "seed", "prediction": "text"}
            made = paraphrases.read(datasets.fetch(f"{folder}/paraphrases.csv"), split, columns)
            draws.append(DownstreamPlan(split, [Size(len(split.pool))], arms, [seed], classifier, made, filter_arm))
        return draws

    split = read_split(datasets.fetch("hwu64/full.jsonl"), None, (), {}, None)
    columns = {"source": "src_text", "prediction": "tgt_texts"}
    made = paraphrases.read(datasets.fetch("hwu64/diverse-beams.jsonl"), split, columns)
    if data == "hwu64-mixed":
        faithful = paraphrases.read(datasets.fetch("hwu64/back-translations.jsonl"), split, columns)
        made = [first + second for first, second in zip(faithful, made, strict=True)]
    return [DownstreamPlan(split, split.sizes_by_shots([SHOTS]), arms, seeds, classifier, made, filter_arm)]


def pooled(results: Sequence[DownstreamResult]) -> DownstreamResult:
    """Results on one test set, as the seeds of one."""
    first = results[0]
    trials = {}
    for size, arm in first.trials:
        own = [result.trials[result.plan.sizes[0], arm] for result in results]
        training_sets = [examples for trial in own for examples in trial.training_sets]
        predicted = np.concatenate([trial.predicted for trial in own])
        training = [figures for trial in own for figures in trial.training]
        trials[size, arm] = ArmPredictions(training_sets, own[0].families, predicted, training)
    signatures = dict.fromkeys(signature for result in results for signature in result.signatures)
    return DownstreamResult(first.plan, trials, list(signatures))


def publish(name: str, result: DownstreamResult) -> None:
    """Stores the scores, and prints each arm with its gain over `base` and the lead of `filter` over it."""
    (size,) = result.plan.sizes
    records = []
    table = []
    for row in report.arm_results(result):
        lead = report.gain(result.correct(size, FILTER), result.correct(size, row.arm))
        details = {"runs": row.runs, "lead_of_filter": dataclasses.asdict(lead)}
        records.append(report.flat_record(row) | details | {"training": result.trials[size, row.arm].training})
        table.append([row.arm, round(row.train_size), row.accuracy, row.sd, _shown(row.gain), _shown(lead)])
    document = {"results": records, "signatures": result.signatures, "versions": versions()}
    write_text(HERE / f"results/{name}.json", [as_json(document)])
    show(name, ["Arm", "Examples", "Accuracy", "sd", "Gain over base", "Lead of filter"], table, digits=2)


def _shown(gain: report.Gain | None) -> str:
    return text_table.number(gain.mean, 2, "+") + text_table.span(gain.ci, 2) if gain else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"any of {', '.join(RUNS)}")
    parser.add_argument("-o", "--output", type=Path, default="runs/reproductions", help="the folder for runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.runs) - set(RUNS):
        parser.error(f"no such run: {', '.join(sorted(unknown))}")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("harness").setLevel(logging.INFO)
    scheduler = Scheduler(arguments.output)
    for name in arguments.runs or RUNS:
        publish(name, pooled([experiment.run(plan, scheduler) for plan in plans(*RUNS[name])]))


if __name__ == "__main__":
    main()
