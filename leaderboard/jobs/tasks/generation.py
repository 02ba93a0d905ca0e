"""Suites of paraphrasing and of AMR-to-text, which score each source's first candidate with paraeval's metrics."""

from __future__ import annotations

import abc
import functools
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from harness.amr.corpus import AmrGraph, GraphReader, as_penman
from harness.amr.linear import linearise, unaligned
from harness.training.leakage import split_key
from leaderboard.jobs.tasks.base import SuiteTask
from leaderboard.store.entries import BoardEntry
from leaderboard.store.results import EntryResult
from leaderboard.store.suites import fingerprint
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus, clean_all
from paraeval.core.errors import InputError
from paraeval.core.items import Item
from paraeval.metrics.base import score_of
from paraeval.metrics.registry import OF_REFERENCES
from paraeval.readers.text import read_lines
from paraeval.results.report import scored_of
from paraeval.results.resampling import Resampling
from paraeval.results.significance import clusters, source_keys

_GROUP_SIZE = 5  # Diversity rises with the size of the group, so every entry's is measured on this many candidates.
_TEST_RESAMPLES = 2000
_TELLING_LETTERS = 12  # A shorter reference can turn up inside an honest prediction.
_STATISTICS_OF_A_MEAN = 2  # A neural score is a sum over a count. Its further statistics only explain it.
_NEGLIGIBLE = 1e-9
_CONCEPT_OR_CONSTANT = re.compile(r'/ ([^\s()]+)|"([^"]*)"|:\S+ (\d[^\s()]*)')

_Row = TypeVar("_Row")


class GenerationTask(SuiteTask):
    @property
    @abc.abstractmethod
    def _all_items(self) -> list[Item]:
        """Those of the whole data, before any sample is taken."""

    @functools.cached_property
    def items(self) -> list[Item]:
        return self.sampled(self._all_items)

    @property
    def whole_size(self) -> int:
        return len(self._all_items)

    def sampled(self, rows: Sequence[_Row]) -> list[_Row]:
        """Hashes of their places choose them, so that the sample depends on no library's random numbers."""
        by_chance = sorted(range(len(rows)), key=lambda place: fingerprint(["sample", place]))
        return [rows[place] for place in sorted(by_chance[: self._sample_size(len(rows))])]

    def signatures(self) -> dict[str, str]:
        return self.evaluator.signatures(self._corpus("", [[""] * _GROUP_SIZE] * len(self.items)))

    def statistics_shape(self) -> tuple[int, int]:
        _, distinct_sources = self._clusters
        rank_by = self.suite.scoring.rank_by
        if self.metrics[rank_by].uses_model:
            return _STATISTICS_OF_A_MEAN, distinct_sources
        copies = self._corpus("", [[text] for text in self.sources], baseline=True)
        (report,) = self.evaluator.only([rank_by]).evaluate([copies])
        return scored_of(report[rank_by]).rows.shape[1], distinct_sources

    def ranked_texts(self, entry: BoardEntry) -> list[str]:
        return [group[0] for group in entry.groups]

    def screen(self, entry: BoardEntry) -> Iterator[str]:
        repeats = np.flatnonzero(list(map(_repeats_a_reference, self.ranked_texts(entry), self.items)))
        share = len(repeats) / len(self.items)
        allowed = self.suite.max_reference_share
        if share > allowed:
            yield (
                f"{entry.locate(repeats[0])}: this repeats its reference, as {share:.0%} of the predictions do; "
                f"the suite allows {allowed:.0%}. Submit what your system wrote."
            )

    def p_values(self, statistics: Sequence[Array]) -> list[float]:
        """Student's t with a paired bootstrap's standard error.

        Counting resamples instead would give no p under 1 / resamples, which Holm's correction needs on a large board.
        """
        from scipy import stats

        by_source = np.vstack(statistics).T
        observed = self._score_of_each(by_source.sum(axis=0, keepdims=True), len(statistics))
        resampled = self._score_of_each(Resampling(_TEST_RESAMPLES).bootstrap(by_source), len(statistics))
        p_values = []
        for one, other in itertools.combinations(range(len(statistics)), 2):
            gap = abs(observed[one] - observed[other]).item()
            standard_error = np.nanstd(resampled[one] - resampled[other], ddof=1)
            if standard_error > _NEGLIGIBLE:
                p_values.append(float(2 * stats.t.sf(gap / standard_error, len(by_source) - 1)))
            else:
                p_values.append(1.0 if gap < _NEGLIGIBLE else 0.0)
        return p_values

    def _score_of_each(self, totals: Array, entry_count: int) -> list[Array]:
        """Each entry's scores, from rows that hold the summed statistics of all entries side by side."""
        ranking = self.metrics[self.suite.scoring.rank_by]
        return [score_of(ranking, own) for own in np.split(totals, entry_count, axis=1)]

    def _measure(self, entry: BoardEntry) -> EntryResult:
        if len(entry.groups[0]) >= _GROUP_SIZE:
            evaluator = self.evaluator
            groups = [group[:_GROUP_SIZE] for group in entry.groups]
        else:
            evaluator = self.evaluator.only([name for name, each in self.metrics.items() if "group" not in each.needs])
            groups = [group[:1] for group in entry.groups]
        corpus = self._corpus(entry.system, groups, baseline=entry.baseline)
        (report,) = evaluator.evaluate([replace(corpus, locate=lambda _, index: entry.locate(index))])
        rank_by = self.suite.scoring.rank_by
        if report[rank_by].score is None:
            raise InputError(f"{entry.path} has no {rank_by} score. Check its predictions.")
        statistics = scored_of(report[rank_by]).sums(*self._clusters).T
        if self.metrics[rank_by].uses_model:
            statistics = statistics[:_STATISTICS_OF_A_MEAN]
        return self._result(entry, {}, report, statistics)

    def _corpus(self, name: str, groups: Sequence[Sequence[str]], *, baseline: bool = False) -> Corpus:
        items = [item._replace(predictions=tuple(group)) for item, group in zip(self.items, groups, strict=True)]
        return Corpus(name, items, baseline=baseline)

    @functools.cached_property
    def _clusters(self) -> tuple[Array, int]:
        """Each item's number among the distinct sources, and how many those are."""
        keys = source_keys(Corpus("", self.items))
        return clusters(keys, keys)


class ParaphraseTask(GenerationTask):
    """Its data is a file of sources, and then any files of references."""

    description = "A system paraphrases each source, and its first paraphrase is scored."
    _instruction = (
        "a paraphrase of each source, in {language}, one on each line and in order. For several of each, use adjacent "
        "lines, and set candidates in metadata.toml; the first is scored, and five give a Diversity score"
    )

    @functools.cached_property
    def _all_items(self) -> list[Item]:
        files = [clean_all(read_lines(self._data_path(name)), str) for name in self.suite.scoring.data]
        self._check_unchanged(files)
        return [Item((), source, tuple(filter(None, references))) for source, *references in zip(*files, strict=True)]

    def needs_met(self) -> set[str]:
        return {"source", "group", "references"} if len(self.suite.scoring.data) > 1 else {"source", "group"}

    def usual_metrics(self) -> tuple[str, ...]:
        of_sources = ("filter", "relevance", "self-bleu", "group-bleu")
        return of_sources + OF_REFERENCES if "references" in self.needs_met() else of_sources


class AmrTask(GenerationTask):
    """Its data is one PENMAN file. For the baselines, a graph's source is its concepts and constants."""

    description = (
        "A system writes a sentence for each AMR graph, which is scored against the graph's own sentence. "
        "For the baselines, the source is the list of the graph's concepts."
    )
    _instruction = "a sentence in {language} for each AMR graph, one on each line and in order"

    @functools.cached_property
    def _graphs(self) -> list[AmrGraph]:
        graphs = GraphReader()(self._data_path(self.suite.scoring.data[0]))
        self._check_unchanged([(graph.node, graph.references) for graph in graphs])
        return graphs

    @functools.cached_property
    def _all_items(self) -> list[Item]:
        return [Item((), _concepts(graph), graph.references) for graph in self._graphs]

    def inputs(self) -> Mapping[str, str]:
        """Alignments are left out with the sentences, since they give the order of the words away."""
        bare = [AmrGraph(unaligned(graph.node), "") for graph in self.sampled(self._graphs)]
        return {
            "graphs.txt": "".join(as_penman(bare)),
            "linearised.txt": "".join(f"{linearise(graph.node)}\n" for graph in bare),
        }

    def needs_met(self) -> set[str]:
        return {"references"}

    def usual_metrics(self) -> tuple[str, ...]:
        return "bleu", "chrf++", "meteor", "bertscore"


def _concepts(graph: AmrGraph) -> str:
    return " ".join("".join(groups) for groups in _CONCEPT_OR_CONSTANT.findall(linearise(graph.node)))


def _repeats_a_reference(prediction: str, item: Item) -> bool:
    """A reference that the source itself holds does not count."""
    own = split_key(prediction)
    source = split_key(item.source or "")
    references = [key for key in map(split_key, item.references) if key not in source]
    return any(key == own or (len(key) >= _TELLING_LETTERS and key in own) for key in references)
