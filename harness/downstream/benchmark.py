"""The check as a leaderboard runs it: the linear classifier, trained with all of a system's paraphrases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from harness.downstream import paraphrases
from harness.downstream.classifiers import ClassifierTask, LinearClassifier
from harness.downstream.config import ALL
from harness.downstream.experiment import AugmentedPool, TrainingSample
from harness.downstream.report import gain
from harness.downstream.split import STACKOVERFLOW, Size, Split, make, read_table, stackoverflow
from harness.training.leakage import near_duplicates
from paraeval.core.arrays import Array

__all__ = ["STACKOVERFLOW", "AugmentationBenchmark", "Split", "gain"]

Groups = Sequence[Sequence[str]]
"""The paraphrases of each text of the pool."""


@dataclass(frozen=True)
class AugmentationBenchmark:
    split: Split

    signature = LinearClassifier().signature

    @classmethod
    def read(cls, path: str | None, name: str) -> AugmentationBenchmark:
        """From a table of labelled texts, or with no path from the StackOverflow titles. `name` is for errors."""
        return cls(make(read_table(path) if path else stackoverflow(), name))

    def with_pool_of(self, size: int) -> AugmentationBenchmark:
        """With a stratified part of the pool, and the rest of it spare. No seed of a training set is 0."""
        indexes = set(self.split.drawn(Size(size), seed=0))
        pool = [example for index, example in enumerate(self.split.pool) if index in indexes]
        rest = [example for index, example in enumerate(self.split.pool) if index not in indexes]
        return AugmentationBenchmark(replace(self.split, pool=pool, spare=[*self.split.spare, *rest]))

    def accepted(self, name: str, lines: Sequence[str], fix: str) -> list[list[str]]:
        """A file's lines by their sources, as the check takes them. `fix` is the advice for lines of other texts.

        Raises:
            InputError: If they are out of step with the pool, or repeat dev or test texts.
        """
        return paraphrases.from_lines(name, lines, self.split, fix)

    def borrowed(self, groups: Groups) -> list[int]:
        """Which paraphrases, counted through all the groups, repeat a text that the split had no use for."""
        spare_texts = [example.text for example in self.split.spare]
        return [index for index, _ in near_duplicates(self._pairs(groups), spare_texts)]

    def leaking(self, groups: Groups) -> list[int]:
        """Which paraphrases, counted in the same way, repeat a dev or test text, or nearly do."""
        return list(paraphrases.matcher_of(self.split).leaks(self._pairs(groups)))

    def _pairs(self, groups: Groups) -> list[tuple[str, str]]:
        return [(source, text) for source, group in zip(self.split.sources, groups, strict=True) for text in group]

    def correct(self, groups: Groups, size: int, seeds: int) -> Array:
        """For each seed and test text, whether the classifier gave the right label."""
        augmented = AugmentedPool(self.split, groups)
        test_texts = [example.text for example in self.split.test]
        predicted = []
        for seed in range(1, seeds + 1):
            train = augmented.training_set(ALL, TrainingSample(self.split.drawn(Size(size), seed), seed))
            labels, _ = LinearClassifier()(ClassifierTask(train, self.split.dev, test_texts, seed), Path(), "cpu")
            predicted.append(labels)
        return np.asarray(np.array(predicted) == np.array([example.label for example in self.split.test]))
