"""What the kinds of suite have in common. A task reads its data only when it must."""

from __future__ import annotations

import abc
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeVar

from leaderboard.store import folders, metadata
from leaderboard.store.entries import Entry
from leaderboard.store.results import Problems, Result, Score, stored_rows
from leaderboard.store.suites import Suite, fingerprint
from paraeval.core import datasets
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError, ModelError
from paraeval.jobs import baselines
from paraeval.text import synonyms

_BASELINES = {
    "copy": "The source itself.",
    "synonym": "The source with one word replaced by a synonym.",
    "shuffle": "The source's words in a random order.",
    "constant": "One sentence for every source.",
}

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class Machine:
    """Where scoring is done. `jobs` of 0 means every core."""

    device: str = "auto"
    jobs: int = 0
    cache: bool = True


class Column(NamedTuple):
    """A metric, as a column of the board."""

    name: str
    title: str
    higher_is_better: bool
    definition: str

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"


class Measured(NamedTuple):
    """An entry's scores, the ranking metric's statistics, and the problems that the suite's Filter found."""

    scores: dict[str, Score]
    statistics: Array
    problems: Problems | None


def data_path(name: str) -> str:
    """The file that a suite's `data` names, downloaded if it is pinned."""
    if name.startswith(datasets.PINNED):
        return str(datasets.fetch(name.removeprefix(datasets.PINNED)))
    return str(folders.SUITES / name)


class SuiteTask(abc.ABC):
    """A suite with its data. `data_sha256` is known once the data has been read."""

    usual_candidates: ClassVar[int] = 1
    """The lines for each source of a baseline, and of a new entry."""
    instruction: ClassVar[str]
    """What a submitter is to write for the sources."""

    def __init__(self, suite: Suite, machine: Machine) -> None:
        self.suite = suite
        self.machine = machine
        self.data_sha256 = ""

    @property
    @abc.abstractmethod
    def items(self) -> list[Item]:
        """The sources and any references, with no predictions."""

    @property
    def sources(self) -> list[str]:
        """What the baselines rewrite."""
        return [item.source or "" for item in self.items]

    @property
    @abc.abstractmethod
    def description(self) -> str:
        """What a system does in this suite, and what is scored. It needs no data."""

    @property
    def whole_size(self) -> int:
        """How many items the data has, before any sample is taken."""
        return len(self.sources)

    def sampled(self, rows: Sequence[_Row]) -> list[_Row]:
        """Of a row for each item of the whole data, those of the suite's sources."""
        return list(rows)

    def inputs(self) -> Mapping[str, str]:
        """The content of each file that a submitter gets."""
        return {"sources.txt": "".join(f"{text}\n" for text in self.sources)}

    @abc.abstractmethod
    def with_metrics(self, asked: Sequence[str]) -> Suite:
        """This draft of a suite with its metrics settled: their settings, their tolerances and blank signatures."""

    @abc.abstractmethod
    def columns(self) -> list[Column]: ...

    @abc.abstractmethod
    def signatures(self) -> dict[str, str]:
        """By metric, as this release would score the suite."""

    @abc.abstractmethod
    def _changed_metrics(self) -> Iterator[str]: ...

    @functools.cached_property
    def changed_metrics(self) -> list[str]:
        """Those that this release scores otherwise than the suite froze them. Finding them needs no data."""
        return list(self._changed_metrics())

    @property
    def closed(self) -> bool:
        """A closed suite keeps its stored results. It takes no entries and is never rescored."""
        return self.suite.rules.closed or bool(self.changed_metrics)

    @property
    def refusal(self) -> str:
        """Why a closed suite scores nothing, and what to do."""
        reason = f", since paraeval's {' and '.join(self.changed_metrics)} changed" if self.changed_metrics else ""
        return f"{self.suite.name} is closed{reason}. Submit to a later version of the suite."

    @abc.abstractmethod
    def statistics_shape(self) -> tuple[int, int]: ...

    @abc.abstractmethod
    def screen(self, entry: Entry) -> Iterator[str]:
        """The problems that show beside the suite's data, without a model."""

    @abc.abstractmethod
    def ranked_texts(self, entry: Entry) -> list[str]:
        """For each source, the text that the rank depends on."""

    @abc.abstractmethod
    def p_values(self, statistics: Sequence[Array]) -> list[float]:
        """A two-sided paired test of each pair of entries, in the order of `itertools.combinations`."""

    @abc.abstractmethod
    def _measure(self, entry: Entry) -> Measured: ...

    def score(self, entry: Entry) -> Result:
        if self.closed:
            raise InputError(self.refusal)
        for metric, today in self.signatures().items():
            frozen = self.suite.signatures[metric]
            if frozen not in (today, today.replace("|idf:no", "")):
                raise ModelError(
                    f"{self.suite.path} froze {frozen}, but this paraeval has {today}. "
                    "Use the release that made the suite, or close it and add a new version."
                )
        measured = self._measure(entry)
        return Result(
            name=entry.metadata.name,
            suite_sha256=self.suite.sha256,
            predictions_sha256=entry.sha256,
            scores=measured.scores,
            problems=measured.problems,
            statistics=stored_rows(measured.statistics),
        )

    def _sample_size(self, available: int) -> int:
        size = self.suite.scoring.sample or available
        if size > available:
            raise InputError(f"The data has {available} sources, too few for a sample of {size}. Give a smaller one.")
        return size

    def _check_unchanged(self, data: object) -> None:
        self.data_sha256 = fingerprint(data)
        if self.suite.scoring.data_sha256 not in ("", self.data_sha256):
            raise InputError(f"The data of {self.suite.path} has changed. Restore it, or add a new version.")

    def baseline_entries(self) -> list[Entry]:
        """Their lines are left out, since those need the data."""
        has_synonyms = self.suite.scoring.lang in synonyms.LANGUAGES
        return [
            Entry(self.suite.name, name, metadata.unfilled(name, description=description), baseline=True)
            for name, description in _BASELINES.items()
            if has_synonyms or name != "synonym"
        ]

    @functools.cached_property
    def baseline_groups(self) -> dict[str, list[list[str]]]:
        """By baseline, each source's lines. Each line has a seed of its own."""
        corpus = Corpus("sources", [Item(("",), text) for text in self.sources])
        groups: dict[str, list[list[str]]] = {}
        for seed in range(self.usual_candidates):
            for baseline in baselines.make(corpus, self.suite.scoring.lang, seed):
                own_groups = groups.setdefault(baseline.name, [[] for _ in corpus.items])
                for group, item in zip(own_groups, baseline.items, strict=True):
                    group.append(item.predictions[0])
        return groups
