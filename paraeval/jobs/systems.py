"""The work of `score` and `compare`: several systems, or groups of their rows, side by side."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, unknown, warn
from paraeval.jobs import baselines
from paraeval.jobs.configuration import AnyMetric, Setup
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.metrics import registry
from paraeval.results import gate
from paraeval.results.report import Report, corpus_of, segments_of, sentences_of
from paraeval.results.resampling import Resampling
from paraeval.results.segments import Carried, Row, RowTable, Segments
from paraeval.results.sentences import numbered, sentence_table
from paraeval.results.significance import TESTS
from paraeval.results.summary import Summary, check_pairing, summarise

MOST_GROUPS = 500


@dataclass(frozen=True, kw_only=True)
class Plan:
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
class Part:
    """What makes one row of the table. `group` is None where the row is a whole system."""

    corpus: Corpus
    group: str | None = None


@dataclass(frozen=True)
class Outcome:
    """`reports` has one for each of `parts`: those of each of the `inputs` in turn, and then the baselines."""

    plan: Plan
    inputs: Sequence[Corpus]
    parts: Sequence[Part]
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


def score_systems(corpora: Sequence[Corpus], plan: Plan, setup: Setup) -> Outcome:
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
            parts += [Part(corpus, group) for corpus in made]
    by_part: dict[int, Report] = {}
    for lang in dict.fromkeys(langs.values()):
        numbers = [number for number, part in enumerate(parts) if langs[part.group] == lang]
        evaluator = replace(setup, settings=replace(setup.settings, lang=lang)).evaluator(metrics)
        by_part.update(zip(numbers, setup.evaluate(evaluator, [parts[each].corpus for each in numbers]), strict=True))
    reports = [by_part[number] for number in range(len(parts))]
    summary = _summary(parts, reports, plan)
    for upset in baselines.upsets(summary):
        warn(upset)
    return Outcome(plan, inputs, parts, reports, summary)


def _languages(
    by_group: Mapping[str | None, Sequence[Corpus]], inputs: Sequence[Corpus], setup: Setup
) -> dict[str | None, str]:
    """A group has its own where its rows name it. Its texts alone may be too few to tell."""
    overall = setup.in_language_of(inputs).settings.lang
    return {
        group: setup.in_language_of(members).settings.lang if members[0].items[0].lang else overall
        for group, members in by_group.items()
    }


def _parts(corpus: Corpus, plan: Plan, *, is_alone: bool) -> list[Part]:
    """The groups are systems if their column is `system`, or if a lone file has nothing else to be compared with."""
    if corpus.groups is None:
        return [Part(corpus)]
    if (count := len(set(corpus.groups))) > MOST_GROUPS:
        raise InputError(
            f"--group-by {plan.group_by} makes {count} groups of {corpus.name}, over the limit of {MOST_GROUPS}. "
            "Choose a column with fewer values, or write each prediction's scores with --segments."
        )
    if str(plan.group_by).strip().lower() == "system" or (is_alone and plan.test):
        return [Part(system) for system in corpus.as_systems(is_alone=is_alone)]
    return [Part(members, group) for group, members in corpus.split().items()]


def _metrics(corpora: Sequence[Corpus], plan: Plan, setup: Setup) -> list[AnyMetric]:
    """Those that were named, and those that a requirement, a Filter model or `sentences` calls for."""
    metrics = list(registry.default_names(corpora) if plan.metrics is None else plan.metrics)
    metrics += [requirement.metric for requirement in plan.requirements]
    if plan.sentences:
        metrics.append("filter")
    return setup.with_own_filter(metrics)


def _summary(parts: Sequence[Part], reports: Sequence[Report], plan: Plan) -> Summary:
    return summarise(reports, plan.resampling, ci=plan.ci, test=plan.test, groups=[part.group for part in parts])
