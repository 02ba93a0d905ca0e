"""What the kinds of suite have in common: metrics as the suite froze them, baselines and entries' lines."""

from __future__ import annotations

import abc
import contextlib
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple, TypeVar

import babel

from harness.downstream.split import one_line
from leaderboard.store.entries import PINNED, BoardEntry
from leaderboard.store.metadata import PinnedFile, unfilled
from leaderboard.store.results import EntryResult, MetricScore, ProblemCounts, stored_rows
from leaderboard.store.suites import SUITES, Suite, fingerprint
from paraeval.core import datasets
from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus, clean_all
from paraeval.core.errors import InputError, ModelError, ParaevalError, counted
from paraeval.core.items import Item
from paraeval.core.settings import Settings
from paraeval.engine.evaluation import Evaluator, sign
from paraeval.jobs import baselines
from paraeval.jobs.configuration import Setup
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.output.catalogue import definition
from paraeval.readers import inputs
from paraeval.readers.rows import filled_length
from paraeval.readers.text import read_lines
from paraeval.results.report import Report, corpus_of, findings_of
from paraeval.results.resampling import Resampling
from paraeval.results.scored import Tally
from paraeval.results.significance import intervals
from paraeval.text import synonyms

_BASELINES = {
    "copy": "The source itself.",
    "synonym": "The source with one word replaced by a synonym.",
    "shuffle": "The source's words in a random order.",
    "constant": "One sentence for every source.",
}
_FIELDS_OF_THE_DATA = ("nrefs:", "group:", "pick:", "idf:")

_Row = TypeVar("_Row")


class MetricColumn(NamedTuple):
    name: str
    title: str
    higher_is_better: bool
    definition: str

    @property
    def heading(self) -> str:
        return f"{self.title} {'↑' if self.higher_is_better else '↓'}"


class SuiteTask(abc.ABC):
    """A suite with its data, which is read only when it must be. `data_sha256` is known from then on.

    Of the `machine`'s settings, only those count that say where the work is done.
    """

    usual_candidates: ClassVar[int] = 1
    """The lines for each source of a baseline, and of a new entry."""
    own_columns: ClassVar[Mapping[str, MetricColumn]] = {}
    """The scores that the task computes itself. The suite's others are paraeval's metrics."""
    pick: ClassVar[str] = "first"
    """Which of a source's candidates those metrics score."""
    _instruction: ClassVar[str]

    def __init__(self, suite: Suite, machine: Settings) -> None:
        self.suite = suite
        self.data_sha256 = ""
        self.metric_names = [name for name in suite.signatures if name not in self.own_columns]
        scoring = suite.scoring.model_dump(include={"lang", "normalize", "fast", "precision"})
        self.settings = replace(machine, **scoring, lang_given=True, pick=self.pick)

    @property
    @abc.abstractmethod
    def items(self) -> list[Item]:
        """The sources and any references, with no predictions."""

    @property
    @abc.abstractmethod
    def description(self) -> str:
        """What a system does in this suite, and what is scored. It needs no data."""

    @abc.abstractmethod
    def needs_met(self) -> set[str]:
        """Which of a metric's `needs` the data meets."""

    @abc.abstractmethod
    def signatures(self) -> dict[str, str]:
        """By column, as this release would score the suite."""

    @abc.abstractmethod
    def statistics_shape(self) -> tuple[int, int]: ...

    @abc.abstractmethod
    def screen(self, entry: BoardEntry) -> Iterator[str]:
        """The problems that show beside the suite's data, without a model."""

    @abc.abstractmethod
    def ranked_texts(self, entry: BoardEntry) -> list[str]:
        """For each source, the text that the rank depends on."""

    @abc.abstractmethod
    def p_values(self, statistics: Sequence[Array]) -> list[float]:
        """A two-sided paired test of each pair of entries, in the order of `itertools.combinations`."""

    @abc.abstractmethod
    def _measure(self, entry: BoardEntry) -> EntryResult: ...

    def usual_metrics(self) -> tuple[str, ...]:
        return ()

    def own_signatures(self) -> dict[str, str]:
        return {}

    def own_scoring(self) -> dict[str, int]:
        """The task's own settings for a new suite."""
        return {}

    @property
    def language(self) -> str:
        """Its name in English."""
        return str(babel.Locale("en").languages.get(self.suite.scoring.lang, self.suite.scoring.lang))

    @property
    def instruction(self) -> str:
        """What an entry's predictions.txt must hold."""
        return self._instruction.format(language=self.language)

    @property
    def sources(self) -> list[str]:
        return [item.source or "" for item in self.items]

    @property
    def whole_size(self) -> int:
        """How many items a pinned file of outputs has to cover."""
        return len(self.items)

    def sampled(self, rows: Sequence[_Row]) -> list[_Row]:
        """Of a row for each of those items, the rows of the suite's sources."""
        return list(rows)

    def inputs(self) -> Mapping[str, str]:
        """The content of each file that a submitter gets."""
        return {"sources.txt": "".join(f"{text}\n" for text in self.sources)}

    @functools.cached_property
    def columns(self) -> dict[str, MetricColumn]:
        return dict(self.own_columns) | {
            metric.name: MetricColumn(metric.name, metric.title, metric.higher_is_better, definition(metric))
            for metric in map(registry.metric_class, self.metric_names)
        }

    @functools.cached_property
    def options(self) -> dict[str, str]:
        """Those of the suite that its metrics still take. If a lost one moved a score, the signature shows it."""
        options = {}
        for key, value in self.suite.options.items():
            with contextlib.suppress(InputError):
                registry.build(self.metric_names, self.settings, {key: value})
                options[key] = value
        frozen = self.suite.signatures.get("bert-ibleu")
        if frozen and "|idf:" not in frozen:  # It was frozen before it had that option.
            options["bert-ibleu.idf"] = "false"
        return options

    @functools.cached_property
    def metrics(self) -> dict[str, Metric]:
        return {metric.name: metric for metric in registry.build(self.metric_names, self.settings, self.options)}

    @functools.cached_property
    def evaluator(self) -> Evaluator:
        return Setup(replace(self.settings, options=self.options)).evaluator(self.metric_names)

    @functools.cached_property
    def changed_metrics(self) -> list[str]:
        """Those that no longer score as the suite froze them. Finding them needs neither its data nor a model."""
        today = self.own_signatures()
        stand_in = Corpus("", [Item(("",), "", ("",))])
        for name, metric in self.metrics.items():
            with contextlib.suppress(ParaevalError):  # If a file that an option names is not here, scoring says so.
                today[name] = sign(metric, stand_in, self.settings)
        return [name for name in today if _own_fields(today[name]) != _own_fields(self.suite.signatures.get(name, ""))]

    @property
    def closed(self) -> bool:
        """A closed suite keeps its stored results. It takes no entries and is never rescored."""
        return self.suite.closed or bool(self.changed_metrics)

    @property
    def why_closed(self) -> str:
        if self.suite.closed:
            return f"{self.suite.name} is closed. Submit to the suite's latest version."
        return (
            f"{self.suite.name} is closed, since paraeval's {' and '.join(self.changed_metrics)} changed. "
            f"Submit to its next version, which `paraeval leaderboard upgrade {self.suite.name}` makes."
        )

    def baseline_entries(self) -> list[BoardEntry]:
        has_synonyms = self.suite.scoring.lang in synonyms.LANGUAGES
        return [
            BoardEntry(self.suite, name, unfilled(name, description=description), baseline=True)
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

    def with_lines(self, entry: BoardEntry) -> BoardEntry:
        """Give a baseline or a pinned file its lines. The file is downloaded, unless it is at hand.

        Raises:
            InputError: If the file does not fit the suite.
            ModelError: If it cannot be had.
        """
        if entry.baseline:
            entry.groups = self.baseline_groups[entry.system]
        elif entry.pinned and not entry.groups:
            read = self._matched_by_source if entry.pinned.source_column else self._matched_by_position
            try:
                entry.groups = entry.pinned.kept(read(entry.pinned, entry.metadata.candidates))
            except InputError as error:
                raise InputError(f"{entry.path}/{PINNED}: {error}") from error
        return entry

    def _matched_by_position(self, pinned: PinnedFile, candidates: int) -> list[list[str]]:
        lines = clean_all(read_lines(str(datasets.fetch(pinned.file))), str)
        needed = self.whole_size * candidates
        if not filled_length(lines) <= needed <= len(lines):
            raise InputError(
                f"{pinned.file} has {counted(len(lines), 'line')}, but {self.whole_size} sources with {candidates} "
                f"each need {needed}. Set candidates to the lines of each, or name a table's columns."
            )
        return self.sampled([lines[start : start + candidates] for start in range(0, needed, candidates)])

    def _matched_by_source(self, pinned: PinnedFile, candidates: int) -> list[list[str]]:
        """A source gets its first paraphrases in the table, and blanks where it has too few."""
        columns = {"source": pinned.source_column, "prediction": pinned.prediction_column}
        sheet = inputs.read_sheet(str(datasets.fetch(pinned.file)), columns=columns)
        paraphrases: dict[str, list[str]] = {}
        for source, predictions in zip(sheet.sources or (), sheet.predictions, strict=True):
            paraphrases.setdefault(one_line(source), []).extend(map(one_line, predictions))
        if missing := [source for source in self.sources if one_line(source) not in paraphrases]:
            raise InputError(
                f"{pinned.file} has no row for {counted(len(missing), 'source')}, such as {missing[0]!r:.80}. "
                "Name outputs for this suite's data."
            )
        return [(paraphrases[one_line(source)] + [""] * candidates)[:candidates] for source in self.sources]

    def score(self, entry: BoardEntry) -> EntryResult:
        for metric, today in self.signatures().items():
            frozen = self.suite.signatures[metric]
            if frozen not in (today, today.replace("|idf:no", "")):
                raise ModelError(f"{self.suite.path} froze {frozen}, but this paraeval has {today}. Upgrade the suite.")
        return self._measure(self.with_lines(entry))

    def _result(
        self, entry: BoardEntry, own_scores: Mapping[str, MetricScore], report: Report | None, statistics: Array
    ) -> EntryResult:
        """`report` is that of paraeval's metrics, if they had anything to read."""
        scores = dict.fromkeys(self.suite.signatures, MetricScore()) | dict(own_scores)
        outputs = None
        problems = None
        if report:
            spans = intervals([report], Resampling())
            scores |= {name: MetricScore.rounded(result.score, spans[name]) for name, result in report.items()}
            groups = [item.predictions[: 1 if self.pick == "first" else None] for item in corpus_of(report).items]
            outputs = sum(bool(text) for group in groups for text in group)
            if findings := findings_of(report, counted_only=True):
                problems = ProblemCounts(**vars(Tally.of(findings)))
        return EntryResult(
            name=entry.metadata.name,
            suite_sha256=self.suite.sha256,
            predictions_sha256=entry.sha256,
            scores=scores,
            outputs=outputs,
            problems=problems,
            statistics=stored_rows(statistics),
        )

    def _data_path(self, name: str) -> str:
        """The file that the suite's `data` names, downloaded if it is pinned."""
        if name.startswith(datasets.PINNED):
            return str(datasets.fetch(name.removeprefix(datasets.PINNED)))
        return str(SUITES / name)

    def _sample_size(self, available: int) -> int:
        size = self.suite.scoring.sample or available
        if size > available:
            raise InputError(f"The data has {available} sources, too few for a sample of {size}. Give a smaller one.")
        return size

    def _check_unchanged(self, data: object) -> None:
        self.data_sha256 = fingerprint(data)
        if self.suite.scoring.data_sha256 not in ("", self.data_sha256):
            raise InputError(f"The data of {self.suite.path} has changed. Restore it, or add a new version.")


def _own_fields(signature: str) -> set[str]:
    return {field for field in signature.split("|") if not field.startswith(_FIELDS_OF_THE_DATA)}
