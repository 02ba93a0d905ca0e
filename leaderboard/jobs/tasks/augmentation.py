"""Suites that rank paraphrases by what they add to the linear classifier's accuracy."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from harness.downstream.benchmark import STACKOVERFLOW, AugmentationBenchmark, Split, gain
from harness.training.leakage import split_key
from leaderboard.jobs.tasks.base import MetricColumn, SuiteTask
from leaderboard.store.entries import AUGMENTATION_CANDIDATES, BoardEntry
from leaderboard.store.results import EntryResult, MetricScore
from leaderboard.store.suites import Suite
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.core.datasets import PINNED
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.core.settings import Settings

_GAIN = "Points of test accuracy that the paraphrases add to the classifier trained without them."
_ACCURACY = "The percentage of test texts that the classifier labels rightly, when trained with the paraphrases."
_COLUMNS = {
    "gain": MetricColumn("gain", "Gain", higher_is_better=True, definition=_GAIN),
    "accuracy": MetricColumn("accuracy", "Accuracy", higher_is_better=True, definition=_ACCURACY),
}
_GRADED_SOURCES = 100  # The pool is in a random order. A model would take too long over all of its paraphrases.
_SEEDS = 5
_MOST_BORROWED_SHARE = 0.02


class AugmentationTask(SuiteTask):
    """Its statistics say, for each seed and test text, whether the paraphrases mended (1) or broke (-1) the label.

    Any of paraeval's metrics that the suite names, such as the Filter, describe the paraphrases and rank nothing.
    """

    usual_candidates = AUGMENTATION_CANDIDATES
    own_columns = _COLUMNS
    pick = "all"
    _instruction = (
        f"{AUGMENTATION_CANDIDATES} paraphrases of each text, in {{language}}, on adjacent lines and in order. "
        "A line may be blank"
    )

    def __init__(self, suite: Suite, machine: Settings) -> None:
        super().__init__(suite, machine)
        self._screened: dict[BoardEntry, list[list[str]]] = {}

    @functools.cached_property
    def _benchmark(self) -> AugmentationBenchmark:
        (name,) = self.suite.scoring.data
        benchmark = AugmentationBenchmark.read(None if name == PINNED + STACKOVERFLOW else self._data_path(name), name)
        split = benchmark.split
        self._check_unchanged([split.pool, split.dev, split.test])
        if self.suite.scoring.sample:
            return benchmark.with_pool_of(self._sample_size(len(split.pool)))
        return benchmark

    @property
    def split(self) -> Split:
        return self._benchmark.split

    @functools.cached_property
    def items(self) -> list[Item]:
        return [Item((), source) for source in self.split.sources]

    @property
    def description(self) -> str:
        scoring = self.suite.scoring
        text = (
            f"A system writes up to {AUGMENTATION_CANDIDATES} paraphrases of each labelled text. A linear classifier "
            f"is trained on {scoring.size} of the texts, with and without their paraphrases, in {scoring.seeds} draws."
        )
        if titles := [self.columns[name].title for name in self.metric_names]:
            graded = min(_GRADED_SOURCES, scoring.items)
            text += f" Only the paraphrases of the first {graded} texts are read for {' and '.join(titles)}."
        return text

    def needs_met(self) -> set[str]:
        return {"source"}

    def own_scoring(self) -> dict[str, int]:
        scoring = self.suite.scoring
        sizes = self.split.sizes([scoring.size] if scoring.size else [])
        return {"size": sizes[0], "seeds": scoring.seeds or _SEEDS}

    def own_signatures(self) -> dict[str, str]:
        scoring = self.suite.scoring
        classifier = AugmentationBenchmark.signature.removeprefix("classifier|")
        return {name: f"{name}|{classifier}|size:{scoring.size}|seeds:{scoring.seeds}" for name in _COLUMNS}

    def signatures(self) -> dict[str, str]:
        copies = Corpus("", [Item((source,), source) for source in self.sources[:_GRADED_SOURCES]])
        return self.own_signatures() | (self.evaluator.signatures(copies) if self.metric_names else {})

    def statistics_shape(self) -> tuple[int, int]:
        return self.suite.scoring.seeds, len(self.split.test)

    def ranked_texts(self, entry: BoardEntry) -> list[str]:
        return [" ".join(sorted(map(split_key, group))) for group in entry.groups]

    def screen(self, entry: BoardEntry) -> Iterator[str]:
        try:
            self._paraphrases(entry)
        except InputError as error:
            yield str(error)
        borrowed = self._benchmark.borrowed(entry.groups)
        if len(borrowed) > _MOST_BORROWED_SHARE * sum(map(len, entry.groups)):
            yield (
                f"{entry.lines_name}, line {min(borrowed) + 1}: this repeats another text of the corpus, as "
                f"{len(borrowed)} lines do. More labelled data is not paraphrasing: submit what your system wrote."
            )

    def p_values(self, statistics: Sequence[Array]) -> list[float]:
        return [gain(one, other).p for one, other in itertools.combinations(statistics, 2)]

    def _measure(self, entry: BoardEntry) -> EntryResult:
        groups = entry.groups if entry.baseline else self._paraphrases(entry)
        correct = self._correct(groups)
        over_base = gain(correct, self._base_correct)
        accuracy = gain(correct, np.zeros(correct.shape))
        scores = {
            "gain": MetricScore.rounded(over_base.mean, over_base.ci),
            "accuracy": MetricScore.rounded(accuracy.mean, accuracy.ci),
        }
        first_groups = zip(self.sources[:_GRADED_SOURCES], groups, strict=False)
        items = [Item(tuple(group), source) for source, group in first_groups if group]
        report = None
        if items and self.metric_names:
            # As for a baseline, since warnings about its formatting would not bear on an entry's rank.
            (report,) = self.evaluator.evaluate([Corpus(entry.system, items, baseline=True)])
        return self._result(entry, scores, report, correct.astype(np.float64) - self._base_correct)

    def _paraphrases(self, entry: BoardEntry) -> list[list[str]]:
        """The entry's lines, as the downstream check accepts them."""
        if entry not in self._screened:
            lines = self._without_chance_repeats(entry)
            fix = "Paraphrase the suite's sources.txt."
            self._screened[entry] = self._benchmark.accepted(entry.lines_name, lines, fix)
        return self._screened[entry]

    def _without_chance_repeats(self, entry: BoardEntry) -> list[str]:
        """Short texts repeat dev and test texts by chance. More than the suite allows stay in, to be refused."""
        lines = list(itertools.chain(*entry.groups))
        allowed = self.suite.max_leak_share * len(lines)
        leaking = set(self._benchmark.leaking(entry.groups)) if allowed else set()
        if not 0 < len(leaking) <= allowed:
            return lines
        first = f"{entry.lines_name}, line {min(leaking) + 1}"
        warn(f"Left out {counted(len(leaking), 'paraphrase')} close to a dev or test text; the first is at {first}.")
        return ["" if index in leaking else line for index, line in enumerate(lines)]

    @functools.cached_property
    def _base_correct(self) -> Array:
        return self._correct([()] * len(self.sources))

    def _correct(self, groups: Sequence[Sequence[str]]) -> Array:
        scoring = self.suite.scoring
        return self._benchmark.correct(groups, scoring.size, scoring.seeds)
