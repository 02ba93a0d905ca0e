"""The work of `score` and `compare`: several systems, or groups of their rows, side by side."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Unpack

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, unknown, warn
from paraeval.jobs import baselines
from paraeval.jobs.configuration import (
    AnyMetric,
    Column,
    Data,
    Keywords,
    Setup,
    configure,
    listed_metrics,
    resampling_of,
)
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.metrics import registry
from paraeval.readers.inputs import read_corpus
from paraeval.results import gate
from paraeval.results.report import Report, corpus_of, segments_of, sentences_of
from paraeval.results.resampling import Resampling
from paraeval.results.segments import Carried, Row, RowTable, Segments, as_html, numbered, sentence_table
from paraeval.results.significance import TESTS
from paraeval.results.summary import Entry, Summary, check_pairing, summarise

if TYPE_CHECKING:
    import pandas

MOST_GROUPS = 500
_TEXT_COLUMNS = ("system", "group", "metric", "signature")


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    """What to find out. No `metrics` means the defaults. With a `test`, systems are tested against the first."""

    metrics: Sequence[AnyMetric] | None = None
    group_by: str | None = None
    unwrap: bool = False
    baselines: bool = False
    sentences: bool = False
    ci: bool = False
    test: str | None = None
    requirements: Sequence[gate.Requirement] = ()
    resampling: Resampling = field(default_factory=Resampling)

    def __post_init__(self) -> None:
        for metric in self.metrics or ():
            registry.metric_class(metric)
        if self.test is not None and self.test not in TESTS:
            raise unknown("test", str(self.test), TESTS)


@dataclass(frozen=True)
class SystemGroup:
    """What makes one row of the table. `group` is None where the row is a whole system."""

    corpus: Corpus
    group: str | None = None


@dataclass(frozen=True)
class CompareResult:
    """`reports` has one for each of `parts`: those of each of the `inputs` in turn, and then the baselines."""

    plan: CompareOptions
    inputs: Sequence[Corpus]
    parts: Sequence[SystemGroup]
    reports: Sequence[Report]
    summary: Summary

    def with_intervals(self) -> Summary:
        return self.summary if self.plan.ci else _summary(self.parts, self.reports, replace(self.plan, ci=True))

    def failures(self) -> list[str]:
        return list(gate.failures(self.summary, self.plan.requirements))

    def segments(self) -> RowTable:
        """The rows of `--segments`, in the order of the inputs."""
        tables = [segments_of(report) for report in self.reports]
        carried = Carried.beside(tables[0].columns, self.inputs)
        return tables[0].table(carried, self._segment_rows(iter(tables), carried))

    def sentences(self) -> RowTable:
        """The rows of `--sentences`, which leaves out the baselines."""
        systems = [report for report in self.reports if not corpus_of(report).baseline]
        tables = (Segments(corpus_of(report), {"sentences": sentences_of(report)}) for report in systems)
        return sentence_table(numbered(self._segment_rows(tables, Carried({}))))

    def _segment_rows(self, tables: Iterator[Segments], carried: Carried) -> Iterator[Row]:
        for corpus in self.inputs:
            if corpus.groups is None:
                yield from next(tables).rows(carried)
                continue
            groups = dict.fromkeys(corpus.in_input_order(corpus.groups))
            rows_by_group = {group: next(tables).rows(carried) for group in groups}
            owners = (number for number, size in enumerate(corpus.sizes) for _ in range(size))
            for item, group in corpus.in_input_order(zip(owners, corpus.groups, strict=True)):
                yield next(rows_by_group[group]) | {"item": item}
        for baseline in tables:
            yield from baseline.rows(carried)


def score_systems(corpora: Sequence[Corpus], plan: CompareOptions, setup: Setup) -> CompareResult:
    """Corpora that share a name are runs of one system."""
    inputs = [unwrap_or_warn(corpus, setup.settings.normalize, asked=plan.unwrap) for corpus in corpora]
    parts = [part for corpus in inputs for part in _parts(corpus, plan, is_alone=len(inputs) == 1)]
    by_group: dict[str | None, list[Corpus]] = {}
    for part in parts:
        by_group.setdefault(part.group, []).append(part.corpus)
    if plan.test and len({part.corpus.name for part in parts}) < 2:
        raise InputError("There is one system, and a comparison needs two. Give another, or --group-by their column.")
    if None not in by_group:
        check_pairing(inputs, all_together=bool(plan.test))
    for members in by_group.values():
        check_pairing(members, all_together=bool(plan.test))

    metrics = _metrics([part.corpus for part in parts], plan, setup)
    langs = _languages(by_group, inputs, setup)
    if plan.baselines:
        for group, members in by_group.items():
            made = baselines.make(members[0], langs[group], plan.resampling.seed)
            parts += [SystemGroup(corpus, group) for corpus in made]
    by_part: dict[int, Report] = {}
    for lang in dict.fromkeys(langs.values()):
        numbers = [number for number, part in enumerate(parts) if langs[part.group] == lang]
        evaluator = replace(setup, settings=replace(setup.settings, lang=lang)).evaluator(metrics)
        by_part.update(zip(numbers, setup.evaluate(evaluator, [parts[each].corpus for each in numbers]), strict=True))
    reports = [by_part[number] for number in range(len(parts))]
    summary = _summary(parts, reports, plan)
    for upset in baselines.upsets(summary):
        warn(upset)
    return CompareResult(plan, inputs, parts, reports, summary)


def _languages(
    by_group: Mapping[str | None, Sequence[Corpus]], inputs: Sequence[Corpus], setup: Setup
) -> dict[str | None, str]:
    """A group has its own where its rows name it. Its texts alone may be too few to tell."""
    overall = setup.in_language_of(inputs).settings.lang
    return {
        group: setup.in_language_of(members).settings.lang if members[0].items[0].lang else overall
        for group, members in by_group.items()
    }


def _parts(corpus: Corpus, plan: CompareOptions, *, is_alone: bool) -> list[SystemGroup]:
    """The groups are systems if their column is `system`, or if a lone file has nothing else to be compared with."""
    if corpus.groups is None:
        return [SystemGroup(corpus)]
    if (count := len(set(corpus.groups))) > MOST_GROUPS:
        raise InputError(
            f"--group-by {plan.group_by} makes {count} groups of {corpus.name}, over the limit of {MOST_GROUPS}. "
            "Choose a column with fewer values, or write each prediction's scores with --segments."
        )
    if str(plan.group_by).strip().lower() == "system" or (is_alone and plan.test):
        return [SystemGroup(system) for system in corpus.as_systems(is_alone=is_alone)]
    return [SystemGroup(members, group) for group, members in corpus.split().items()]


def _metrics(corpora: Sequence[Corpus], plan: CompareOptions, setup: Setup) -> list[AnyMetric]:
    """Those that were named, and those that a requirement, a Filter model or `sentences` calls for."""
    metrics = list(registry.default_names(corpora) if plan.metrics is None else plan.metrics)
    metrics += [requirement.metric for requirement in plan.requirements]
    if plan.sentences:
        metrics.append("filter")
    return setup.with_own_filter(metrics)


def _summary(parts: Sequence[SystemGroup], reports: Sequence[Report], plan: CompareOptions) -> Summary:
    return summarise(reports, plan.resampling, ci=plan.ci, test=plan.test, groups=[part.group for part in parts])


class Scoreboard:
    """Several systems side by side, as `compare` gives them. A notebook shows it as a table.

    Attributes:
        reports: Each system's `Report`, by its name. That of a group is under `"name: group"`.

    Examples:
        >>> board = compare({"base": ["a b c"], "ours": ["a b d"]}, references=["a b d"], metrics=["ter"])
        >>> board.reports["ours"].to_dict()
        {'ter': 0.0}
    """

    def __init__(self, outcome: CompareResult) -> None:
        self._systems = outcome.summary.systems
        self.reports: dict[str, Report] = {system.label: system.reports[0] for system in self._systems}

    def __repr__(self) -> str:
        return f"Scoreboard({ {label: report.to_dict() for label, report in self.reports.items()} })"

    def _repr_html_(self) -> str:
        table = self.to_frame()
        shown = ["system", "group", "metric", "score", "low", "high", "delta", "p", "signature"]
        return as_html(table[[column for column in shown if column in table]])

    def to_frame(self) -> pandas.DataFrame:
        """Give every figure.

        Returns:
            A row for each system and metric, with `system`, `metric`, `score` and `signature`. Groups add `group`,
                and intervals `low` and `high`. A comparison adds `delta` from the first system with `delta_low` and
                `delta_high`, `p_bootstrap` and `p_randomisation`, each of those two with `_holm`, and `p`, the
                corrected value of the chosen test.
        """
        import pandas

        rows = []
        for system in self._systems:
            group = {} if system.group is None else {"group": system.group}
            name = f"{system.name} (baseline)" if system.baseline else system.name
            for metric, entry in system.entries.items():
                rows.append({"system": name, **group, "metric": metric, **_figures(entry)})
        frame = pandas.DataFrame(rows)
        frame["signature"] = [entry.signature for system in self._systems for entry in system.entries.values()]
        return frame.astype({column: float for column in frame if column not in _TEXT_COLUMNS})


def _figures(entry: Entry) -> Row:
    figures: Row = {"score": entry.score}
    if entry.ci:
        figures["low"], figures["high"] = entry.ci
    if entry.comparison:
        figures |= asdict(entry.comparison)
        figures["delta_low"], figures["delta_high"] = figures.pop("delta_ci") or (None, None)
    return figures


def compare(
    systems: Mapping[str, Data] | Data,
    *,
    sources: Data | None = None,
    references: Data | None = None,
    metrics: AnyMetric | Iterable[AnyMetric] | None = None,
    test: str = "bootstrap",
    ci: bool = False,
    baselines: bool = False,
    resamples: int = 1000,
    seed: int = 0,
    group_by: str | None = None,
    unwrap: bool = False,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    candidates: int | None = None,
    encoding: str | None = None,
    layout: str | None = None,
    **settings: Unpack[Keywords],
) -> Scoreboard:
    """Test whether systems differ from the first, on every metric, with Holm's correction over the whole table.

    Args:
        systems: Each system's predictions by its name, in any form that `score` takes. Or one table, whose column
            `group_by` names the systems.
        sources: The sources that all systems share, as for `score`.
        references: Their references, as for `score`.
        metrics: Names of metrics, or `Metric` classes. By default, those that suit what is given.
        test: The test behind the column `p`: `"bootstrap"` or `"randomisation"`. Both are run.
        ci: Add a 95% confidence interval to each score.
        baselines: Add rows for a copy, a synonym, a shuffle and the like.
        resamples: How many resamples to draw at least. A large table takes more.
        seed: The seed of the resamples.
        group_by: A column of the systems' tables. Systems are compared within each of its values.
        unwrap: Take off a chat model's remarks and quotes, and make its lists into several candidates.
        source_column: As for `score`, like the five arguments that follow.
        prediction_column: The column of predictions.
        reference_column: The column of references.
        candidates: How many lines of a file belong to each source.
        encoding: The encoding of files that are not UTF-8.
        layout: The layout of a file, if it is not recognised.
        **settings: Any of `Scorer`'s keywords, such as `lang`.

    Returns:
        The scores and the tests. Its `to_frame()` has a row for each system and metric.

    Raises:
        InputError: If there are fewer than two systems, they do not cover the same items, or as for `score`.
        ModelError: If a metric's model is missing or unfit.

    Examples:
        >>> references = ["the red fox ran home", "we like warm soup"]
        >>> systems = {"base": ["the red fox ran", "we like soup"], "ours": references}
        >>> table = compare(systems, references=references, metrics=["rouge-1"]).to_frame()
        >>> table[["system", "metric", "score", "delta"]].round(1)
          system   metric  score  delta
        0   base  rouge-1   87.3    NaN
        1   ours  rouge-1  100.0   12.7
    """
    setup = configure(**settings)
    plan = CompareOptions(
        metrics=listed_metrics(metrics),
        group_by=group_by,
        unwrap=unwrap,
        baselines=baselines,
        ci=ci,
        test=test,
        resampling=resampling_of(resamples, seed),
    )
    named: list[tuple[str | None, Data]] = [(None, systems)]
    if isinstance(systems, Mapping):
        named = [(str(name), predictions) for name, predictions in systems.items()]
    elif group_by is None:
        raise InputError('Give each system under its name, as in {"base": ..., "ours": ...}, or a table and group_by.')
    sources = _reusable(sources)
    references = _reusable(references)
    corpora = [
        read_corpus(
            predictions,
            sources=sources,
            references=references,
            columns={"source": source_column, "prediction": prediction_column, "reference": reference_column},
            name=name,
            encoding=encoding,
            candidates=candidates,
            layout=layout,
            group_by=group_by,
        )
        for name, predictions in named
    ]
    return Scoreboard(score_systems(corpora, plan, setup))


def _reusable(texts: Data | None) -> Data | None:
    """Every system reads the sources and references, and an iterator such as `zip` can be read only once."""
    return list(texts) if isinstance(texts, Iterator) else texts
