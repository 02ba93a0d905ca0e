"""The work of `filter` and `select`: which candidates of each source to keep."""

from __future__ import annotations

import contextlib
import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Unpack

from paraeval.core.corpus import Corpus, Item, any_length
from paraeval.core.errors import InputError, ModelError, unknown, warn
from paraeval.core.spools import spooled
from paraeval.engine.compute import Progress
from paraeval.engine.evaluation import Evaluator
from paraeval.engine.journal import Journal
from paraeval.engine.streaming import blocks
from paraeval.filter.model import load
from paraeval.jobs import slots
from paraeval.jobs.candidates import Candidate, Reason, Rules, rank, screen
from paraeval.jobs.configuration import AnyMetric, Column, Data, Keywords, Setup, configure
from paraeval.jobs.selected import Selection
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.metrics.filter import Filter
from paraeval.readers.cells import is_missing
from paraeval.readers.frames import read_corpus
from paraeval.results.explanations import Findings, finds_problems
from paraeval.results.report import Report, findings_of, scored_of, sentences_of
from paraeval.results.sentences import Sentence
from paraeval.text.normalize import normalize_corpus

DEFAULT_MIN = 3
"""Under the shipped Filter, a lower grade is no faithful rewrite."""
_SOURCE_AS_REFERENCE = ("bleu", "meteor", "ter")
_SCALE = re.compile(r"(-?\d+)(?:-| to )(\d+)(\+?)")
_LABEL_COLUMN = re.compile(
    r"(.*[ _.-])?(labels?|class(es)?|categor(y|ies)|intents?|tags?|topics?|sentiment|emotion)([ _.-]?(id|name|text))?",
    re.IGNORECASE,
)

_Groups = Sequence[list[Candidate]]


class _Outcome(NamedTuple):
    """Of one candidate. `findings` is None unless the metric finds problems, and `sentences` empty unless asked for."""

    score: float | None
    is_truncated: bool
    findings: Findings | None
    sentences: Sequence[Sentence]


def select(
    predictions: Data,
    *,
    sources: Data | None = None,
    references: Data | None = None,
    by: AnyMetric = "filter",
    top: int | None = None,
    min: float | None = None,
    max: float | None = None,
    max_overlap: float | None = None,
    keep: str | Iterable[str] = (),
    unwrap: bool = False,
    source_column: Column = None,
    prediction_column: Column = None,
    reference_column: Column = None,
    label_column: str | None = None,
    candidates: int | None = None,
    encoding: str | None = None,
    layout: str | None = None,
    **settings: Unpack[Keywords],
) -> Selection:
    """Keep each source's best candidates, as `paraeval filter` does. Empty ones, copies and duplicates always go.

    Args:
        predictions: A DataFrame, a `datasets.Dataset` or a file's path, where rows with one source are its candidates.
            Or a list, with a text or a list of candidates for each source.
        sources: Each item's source, unless `predictions` has a column of them.
        references: References to carry along into the rows. They play no part in the choice.
        by: The score: the name or class of any metric that needs only a source, or `"bleu"`, `"meteor"` or `"ter"`,
            which then take the source as their reference.
        top: Keep at most this many for each source.
        min: Keep scores of at least this. Under the shipped Filter it is 3 unless given, and 0 keeps all.
        max: Keep scores of at most this, as suits a metric where lower is better.
        max_overlap: Skip a candidate whose ROUGE-L with a kept one is over this, on a scale of 100.
        keep: Columns whose values a candidate must contain, and `"placeholders"` for those of its source.
        unwrap: Take off a chat model's remarks and quotes, and make its lists into several candidates.
        source_column: The column of sources, if its name is unusual.
        prediction_column: The column of predictions.
        reference_column: The column of references.
        label_column: The column of labels, if its name is unusual. Rows with different labels do not compete.
        candidates: How many lines of a file belong to each source.
        encoding: The encoding of files that are not UTF-8.
        layout: The layout of a file, if it is not recognised.
        **settings: Any of `Scorer`'s keywords but `pick`, such as `lang`, `fast` or `filter_model`.

    Returns:
        The frames `kept` and `rejected`, which keep a frame's index and other columns.

    Raises:
        InputError: If there are no sources, the metric needs more than a source, or the bounds would keep nothing
            or only the worst.
        ModelError: If the metric's model is missing or unfit, or scores no candidate.

    Examples:
        >>> import pandas
        >>> rewrites = ["please close the door", "shut that door", "Close the door."]
        >>> frame = pandas.DataFrame({"source": "close the door", "prediction": rewrites, "intent": "door"})
        >>> select(frame, by="jaccard", top=1).kept
           item          source      prediction  score intent
        1     0  close the door  shut that door   80.0   door
    """
    kept_columns = [keep] if isinstance(keep, str) else list(keep or ())
    rules = Rules(top=top, min=min, max=max, max_overlap=max_overlap, keep=kept_columns, label_column=label_column)
    setup = configure(**settings)
    with any_length():
        corpus = read_corpus(
            predictions,
            sources=sources,
            references=references,
            columns={"source": source_column, "prediction": prediction_column, "reference": reference_column},
            encoding=encoding,
            candidates=candidates,
            layout=layout,
            pool_systems=True,
        )
    with setup.resumable() as journal:
        return select_from(corpus, by, rules, setup, unwrap=unwrap, journal=journal)


def select_from(
    corpus: Corpus,
    by: AnyMetric,
    rules: Rules,
    setup: Setup,
    *,
    unwrap: bool = False,
    sentences: bool = False,
    journal: Journal | None = None,
) -> Selection:
    """With `sentences`, the Filter also grades each candidate's aligned parts, whatever metric makes the choice."""
    name = registry.metric_class(by).name
    if "filter.model" in setup.options and name != Filter.name and not sentences:
        raise InputError(f"--filter-model has no part in --by {name}. Leave one of them out.")
    if setup.settings.pick != "all":
        raise InputError("Selection scores every candidate, so pick has no part in it. Leave it out.")
    evaluator = setup.in_language_of([corpus]).evaluator([by, Filter.name] if sentences else [by])
    metric = evaluator.metrics([corpus])[0]
    if rules.min is None and is_shipped_filter(metric):
        if rules.max is not None and rules.max < DEFAULT_MIN:
            raise InputError(
                f"--max {rules.max:g} would keep only what the Filter rejects. If you want those, add --min 0."
            )
        rules = replace(rules, min=DEFAULT_MIN)
    corpus = unwrap_or_warn(corpus, setup.settings.normalize, asked=unwrap)
    corpus = normalize_corpus(corpus, setup.settings.normalize)  # The rows hold the texts that were graded.
    with setup.watching(evaluator):
        return choose(corpus, evaluator, rules, journal, sentences=sentences)


def choose(
    corpus: Corpus, evaluator: Evaluator, rules: Rules, journal: Journal | None = None, *, sentences: bool = False
) -> Selection:
    """By the first metric of `evaluator`, which also has the Filter if `sentences` are wanted.

    A caller that selects again and again keeps the evaluator, and with it the models.
    """
    metric = evaluator.metrics([corpus])[0]
    check_metric(metric, "--by")
    if not corpus.has_sources:
        raise InputError("filter needs sources. Give --source or a source column.")
    check_bounds(metric, rules)
    groups = spooled(_screened(corpus, rules, evaluator.progress))
    remaining = _remaining(corpus, groups)
    is_filter = metric.name == Filter.name
    signature, outcomes = _score(remaining, evaluator.only([metric.name]), journal, sentences=sentences and is_filter)
    if sentences and not is_filter:
        _, graded = _score(remaining, evaluator.only([Filter.name]), journal, sentences=True)
        outcomes = spooled(own._replace(sentences=other.sentences) for own, other in zip(outcomes, graded, strict=True))
    ranked = spooled(_ranked(corpus, groups, outcomes, rules, higher_is_better=metric.higher_is_better))
    if rules.top and not any(candidate.reason is Reason.BEYOND_TOP for group in ranked for candidate in group):
        hint = " Each has one candidate: pass --candidates to group them." if corpus.size == len(groups) else ""
        warn(f"--top {rules.top} removed none: no source had more than that left to choose from.{hint}")
    return Selection(corpus, ranked, signature, has_problems=finds_problems(metric))


def check_metric(metric: Metric, flag: str) -> None:
    """Refuses a metric that cannot score a candidate against its source alone. `flag` is the one that named it."""
    if (unmet := set(metric.needs) - {"source"}) and metric.name not in _SOURCE_AS_REFERENCE:
        raise InputError(
            f"{flag} takes a metric that needs only a source, and {metric.name} needs {' and '.join(sorted(unmet))}. "
            "`paraeval metrics` lists what each needs."
        )


def is_shipped_filter(metric: Metric) -> bool:
    return metric.name == Filter.name and not metric.values.get("model")


def check_bounds(metric: Metric, rules: Rules, min_flag: str = "--min") -> None:
    """Refuses bounds that no score can meet, and a single bound that cuts off the best scores."""
    lowest, highest = _range_of(metric)
    if rules.min is not None and rules.min > highest:
        raise InputError(f"{metric.name} is at most {highest:g}, so {min_flag} {rules.min:g} keeps nothing. Lower it.")
    if rules.max is not None and rules.max < lowest:
        raise InputError(f"{metric.name} is at least {lowest:g}, so --max {rules.max:g} keeps nothing. Raise it.")
    if rules.min is not None and rules.max is None and not metric.higher_is_better and rules.min > lowest:
        band = f"--max {highest:g}" if math.isfinite(highest) else "a large --max"
        raise InputError(
            f"A lower {metric.name} is better, so --min alone drops the best and keeps the worst. "
            f"Give --max in its place, or add {band} if you mean that."
        )
    if rules.max is not None and rules.min is None and metric.higher_is_better and rules.max < highest:
        band = f"--min {lowest:g}" if math.isfinite(lowest) else "a low --min"
        copies = f" To drop near copies, use --by self-bleu --max {rules.max:g}." if metric.name == "bleu" else ""
        raise InputError(
            f"A higher {metric.name} is better, so --max alone drops the best and keeps the worst. "
            f"Give --min in its place, or add {band} if you mean that.{copies}"
        )


def _range_of(metric: Metric) -> tuple[float, float]:
    if isinstance(metric, Filter) and metric.values["model"]:  # It scores on the scale of the user's ratings.
        card = load(metric.values["model"]).card
        return card.low, card.high
    # A plugin that states no scale inherits one that may not be true of it.
    is_stated = metric.scale != Metric.scale or type(metric).__module__.startswith("paraeval.")
    if is_stated and (ends := _SCALE.fullmatch(metric.scale)):
        return float(ends[1]), math.inf if ends[3] else float(ends[2])
    return -math.inf, math.inf


def _screened(corpus: Corpus, rules: Rules, progress: Progress | None) -> Iterator[list[Candidate]]:
    """Every source's candidates, with those rejected that need no score."""
    required = iter(slots.required(corpus, rules.keep) or itertools.repeat(slots.NOTHING))
    labels = _labels(corpus, rules.label_column)
    indexes = itertools.count()
    for items in blocks(corpus.items):
        for item in items:
            group = [Candidate(next(indexes), text, label=next(labels)) for text in item.predictions]
            screen(group, item.source or "", itertools.islice(required, len(group)))
            yield group
        if progress:
            progress(group[-1].index + 1, corpus.size)


def _labels(corpus: Corpus, named: str | None) -> Iterator[str]:
    """Each prediction's label, as the cells of the `named` column or else of all that have a usual name."""
    known = dict.fromkeys(column for cells in corpus.columns or () for column in cells)
    if named and named not in known:
        raise unknown("column for --label-column", named, known)
    columns = [named] if named else [column for column in known if _LABEL_COLUMN.fullmatch(column.strip())]
    if not columns:
        return itertools.repeat("")
    return ("\t".join(_as_label(cells.get(column)) for column in columns) for cells in corpus.other_cells())


def _as_label(cell: object) -> str:
    return "" if is_missing(cell) else str(cell).strip()


def _remaining(corpus: Corpus, groups: _Groups) -> Corpus:
    """The candidates that are left to score, with the source as their reference."""

    def left() -> Iterator[tuple[int, Item]]:
        for number, (item, group) in enumerate(zip(corpus.items, groups, strict=True)):
            if texts := tuple(candidate.text for candidate in group if not candidate.reason):
                yield number, item._replace(predictions=texts, references=(item.source or "",))

    def locate(side: str, item: int) -> str:
        number, _ = next(itertools.islice(left(), item, None))
        return corpus.locate(side, number)

    return Corpus(corpus.name, spooled(item for _, item in left()), locate=locate)


def _score(
    corpus: Corpus, evaluator: Evaluator, journal: Journal | None, *, sentences: bool
) -> tuple[str | None, Sequence[_Outcome]]:
    """The signature, and an outcome for each prediction."""
    if not corpus.items:
        return None, []
    with contextlib.closing(evaluator.evaluate_in_blocks(corpus, journal)) as reports:
        first = next(reports)
        (result,) = first.values()
        outcomes = spooled(_outcomes(itertools.chain([first], reports), sentences=sentences))
    if all(outcome.score is None for outcome in outcomes):
        raise ModelError(
            f"{next(iter(first))} gave no candidate a score. Check its settings, or choose another metric."
        )
    return result.signature, outcomes


def _outcomes(reports: Iterable[Report], *, sentences: bool) -> Iterator[_Outcome]:
    for report in reports:
        (result,) = report.values()
        findings = findings_of(report) or itertools.repeat(None)
        parts = sentences_of(report) if sentences else itertools.repeat(())
        yield from map(_Outcome, result.segments, scored_of(result).truncated.tolist(), findings, parts)


def _ranked(
    corpus: Corpus, groups: _Groups, outcomes: Iterable[_Outcome], rules: Rules, *, higher_is_better: bool
) -> Iterator[list[Candidate]]:
    unused = iter(outcomes)
    for item, group in zip(corpus.items, groups, strict=True):
        for candidate in group:
            if not candidate.reason:
                candidate.score, is_truncated, findings, candidate.sentences = next(unused)
                candidate.findings = findings or candidate.findings
                if is_truncated:
                    candidate.reject(Reason.TOO_LONG, "the model read only the start of the texts")
        rank(group, item.source or "", rules, higher_is_better=higher_is_better)
        yield group
