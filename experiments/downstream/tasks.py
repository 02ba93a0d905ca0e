"""The data of the experiments, their paraphrases, and the scores of those that some seed draws."""

from __future__ import annotations

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.downstream import paraphrases
from harness.downstream.classifiers import SentenceVectors
from harness.downstream.config import FilterRules
from harness.downstream.experiment import AugmentedPool, FilterArm
from harness.downstream.split import Size, read_split
from harness.training.runs import log
from paraeval.core import datasets
from paraeval.core.corpus import Corpus, Item
from paraeval.core.storage import write_text
from paraeval.jobs.configuration import configure

RESULTS = Path(__file__).parent / "results"
SHOTS = 5
SEEDS = (1, 2, 3, 4, 5)
SETUP = configure(precision="int8", cache=True)
_SOURCES_AT_ONCE = 100


@dataclass(frozen=True)
class Task:
    """One `paraeval downstream` command's data: what to draw from, how much, and with which seeds."""

    augmented: AugmentedPool
    size: Size
    seeds: Sequence[int]

    @property
    def indexes(self) -> list[int]:
        return sorted({index for seed in self.seeds for index in self.augmented.split.drawn(self.size, seed)})


@functools.cache
def vectors() -> SentenceVectors:
    return SentenceVectors(None, "en", cache=True)


@functools.cache
def hwu64() -> dict[str, Task]:
    """`noisy` has the diverse beams, and `mixed` the back-translations and then those."""
    split = read_split(datasets.fetch("hwu64/full.jsonl"), None, (), {}, None)
    columns = {"source": "src_text", "prediction": "tgt_texts"}
    faithful = paraphrases.read(datasets.fetch("hwu64/back-translations.jsonl"), split, columns)
    noisy = paraphrases.read(datasets.fetch("hwu64/diverse-beams.jsonl"), split, columns)
    mixed = [first + second for first, second in zip(faithful, noisy, strict=True)]
    (size,) = split.sizes_by_shots([SHOTS])
    return {
        "mixed": Task(AugmentedPool(split, mixed), size, SEEDS),
        "noisy": Task(AugmentedPool(split, noisy), size, SEEDS),
    }


@functools.cache
def navigation() -> list[Task]:
    """The authors' five draws of training texts stand for the five seeds. They share a test set."""
    draws = []
    for number, seed in enumerate(SEEDS):
        folder = f"navigation/gpt4/{number}"
        train = datasets.fetch(f"{folder}/seeds.csv")
        split = read_split(train, datasets.fetch("navigation/test.csv"), (), {}, None)
        columns = {"source": "seed", "prediction": "text"}
        made = paraphrases.read(datasets.fetch(f"{folder}/paraphrases.csv"), split, columns)
        draws.append(Task(AugmentedPool(split, made), Size(len(split.pool)), [seed]))
    return draws


def score() -> None:
    """`filter` and `meaning` share their features within a run, so this takes half as long as scoring each alone."""
    distinct = FilterArm(
        FilterRules(by="bleu"), SETUP
    )  # A cheap score, for the sake of dropping copies and duplicates.
    evaluator = SETUP.evaluator(["filter", "meaning"])
    for task in (*hwu64().values(), *navigation()):
        pool = task.augmented.split.pool
        offered = distinct.score(task.augmented, task.indexes)
        items = [
            Item(tuple(each.text for each in group), pool[index].text) for index, group in offered.items() if group
        ]
        for start in range(0, len(items), _SOURCES_AT_ONCE):
            log.info(f"Scored the paraphrases of {start} of {len(items)} texts.")
            evaluator.evaluate([Corpus("the paraphrases", items[start : start + _SOURCES_AT_ONCE])])


def save(name: str, content: Mapping[str, Any]) -> None:
    write_text(RESULTS / f"{name}.json", [json.dumps({"schema": 1, **content}, indent=1), "\n"])


def load(name: str) -> Any:
    return json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8"))
