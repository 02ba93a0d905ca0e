"""Which of a source's candidates to keep: first the rules that need no score, then the scores, then the other rules."""

from __future__ import annotations

import collections
import itertools
import math
import operator
import re
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from paraeval.core.corpus import MAX_CHARACTERS, Corpus
from paraeval.core.errors import InputError, ModelError, unknown
from paraeval.core.items import Item
from paraeval.core.rules import DEFAULT_MIN, Reason
from paraeval.core.rules import Rules as Rules
from paraeval.core.store import batches_of
from paraeval.filter.problems import Kind, Problem
from paraeval.jobs import slots
from paraeval.jobs.configuration import AnyMetric, Setup
from paraeval.jobs.slots import Required
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.readers.cells import is_missing
from paraeval.results.report import Report, scored_of, sentences_of
from paraeval.results.scored import Findings, findings
from paraeval.results.segments import Sentence
from paraeval.text import equality
from paraeval.text.canonical import canonical, words
from paraeval.text.normalize import normalize_corpus

_SOURCE_AS_REFERENCE = ("bleu", "meteor", "ter")
_SCALE = re.compile(r"(-?\d+)(?:-| to )(\d+)(\+?)")
_LABEL_COLUMN = re.compile(
    r"(.*[ _.-])?(labels?|class(es)?|categor(y|ies)|intents?|tags?|topics?|sentiment|emotion)([ _.-]?(id|name|text))?",
    re.IGNORECASE,
)
_ROUNDING = 1e-9
_COMPARED_AT_ONCE = 128
_NO_FINDINGS = Findings()
_PROBLEMS = frozenset({Reason.EMPTY, Reason.COPY})


@dataclass(slots=True)
class Candidate:
    """`index` runs over all the corpus's predictions. One with no `reason` is kept.

    It competes only with those of its source that have the same `label`. `key` is its `equality.key`, if
    that has been worked out already.
    """

    index: int
    text: str
    score: float | None = None
    reason: Reason | None = None
    detail: str = ""
    findings: Findings = _NO_FINDINGS
    sentences: Sequence[Sentence] = ()
    label: str = ""
    key: str = field(default="", repr=False)

    def __reduce__(self) -> tuple[object, ...]:
        """Several times faster than the default, for a store of millions."""
        fields = self.index, self.text, self.score, self.reason, self.detail, self.findings, self.sentences, self.label
        return Candidate, fields

    def reject(self, reason: Reason, detail: str = "") -> None:
        self.reason = reason
        self.detail = detail
        if reason in _PROBLEMS:  # No metric reads these, and they are problems all the same.
            self.findings = Findings.of([Problem(Kind(reason))], source="", prediction=self.text)


class Selector:
    """Scores candidates with one metric and applies the rules. It keeps the metric's models between calls.

    With `sentences`, the Filter also grades each candidate's aligned parts, whatever metric makes the choice.
    `by_flag` and `min_flag` are what errors call the flags of the metric and of the minimum.

    Attributes:
        rules: Those in force, with the default minimum where it applies.
        signature: That of the latest scores, or None until there are some.

    Examples:
        >>> selector = Selector("jaccard", Rules(top=1), Setup())
        >>> (kept,) = selector(["close the door"], [["please close the door", "shut that door", "Close the door."]])
        >>> [(candidate.text, candidate.score) for candidate in kept]
        [('shut that door', 80.0)]
    """

    def __init__(
        self,
        metric: AnyMetric,
        rules: Rules,
        setup: Setup,
        *,
        sentences: bool = False,
        by_flag: str = "--by",
        min_flag: str = "--min",
    ) -> None:
        self._setup = setup
        self._sentences = sentences
        metrics = [metric, "filter"] if sentences else [metric]
        reviewer = [] if rules.review is None else ["judge"]  # Its options are checked here, and `Review` asks it.
        names = [registry.metric_class(each).name for each in metrics]
        self._evaluator = setup.evaluator([*metrics, *reviewer]).only(names)
        self.metric = self._evaluator.metrics([])[0]
        _check_metric(self.metric, by_flag)
        self.rules = _with_default_min(rules) if is_shipped_filter(self.metric) else rules
        _check_bounds(self.metric, self.rules, min_flag)
        self.signature: str | None = None

    def __call__(self, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """For each source, the candidates that are kept, the best first."""
        return list(map(self.choose, sources, self.score(sources, candidates)))

    def score(self, sources: Sequence[str], candidates: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        """For each source, its candidates with their scores. Those that need no score, such as copies, are left out.

        Normalisation is for the scores alone: the texts come back as they were given.
        """
        if not sources:
            return []
        items = [Item(tuple(texts) or ("",), source) for source, texts in zip(sources, candidates, strict=True)]
        corpus = normalize_corpus(Corpus("the paraphrases", items), self._setup.settings.normalize)
        ((_, groups),) = self.scored_batches(corpus)
        for item, group in zip(items, groups, strict=True):
            for candidate, text in zip(group, item.predictions, strict=True):
                candidate.text = text
        return [[candidate for candidate in group if not candidate.reason] for group in groups]

    def choose(self, source: str, scored: Sequence[Candidate]) -> list[Candidate]:
        """Those of one source's `scored` candidates that the rules keep, the best first. `scored` is not changed."""
        group = [replace(candidate) for candidate in scored]
        self.rank(source, group)
        return [candidate for candidate in group if not candidate.reason]

    def scored_batches(self, corpus: Corpus) -> Iterator[tuple[list[Item], list[list[Candidate]]]]:
        """Each batch of a normalised corpus, with its items' candidates. Each has a score, or a reason to need none."""
        screened = _screened(corpus, self.rules)
        was_asked = has_score = False
        with self._setup.watching(self._evaluator), self._evaluator.against_sources(corpus) as score:
            for items in batches_of(corpus.items):
                groups = list(itertools.islice(screened, len(items)))
                left = [[candidate for candidate in group if not candidate.reason] for group in groups]
                asked = [
                    item._replace(predictions=tuple([candidate.text for candidate in group]))
                    for item, group in zip(items, left, strict=True)
                    if group
                ]
                if asked:
                    candidates = list(itertools.chain.from_iterable(left))
                    self._take_scores(score(asked, sum(map(len, groups))), candidates)
                    was_asked = True
                    has_score = has_score or any(candidate.score is not None for candidate in candidates)
                yield items, groups
        if was_asked and not has_score:
            raise ModelError(
                f"{self.metric.name} gave no candidate a score. Check its settings, or choose another metric."
            )

    def rank(self, source: str, group: list[Candidate]) -> None:
        """Put one source's best first, with ties in the order of the input, and reject by score."""
        sign = -1 if self.metric.higher_is_better else 1

        def standing(candidate: Candidate) -> float:
            return math.inf if candidate.score is None else sign * candidate.score

        def standing_among_equals(candidate: Candidate) -> tuple[float, int, str]:
            """On a tie, the one whose case and punctuation are most like the source's, whatever the rows' order."""
            return standing(candidate), Indel.distance(source, candidate.text), candidate.text

        group.sort(key=standing)
        for rivals in _left_by(group, operator.attrgetter("label")):
            for equals in _left_by(rivals, lambda candidate: candidate.key or _key(candidate.text)):
                _keep_one(sorted(equals, key=standing_among_equals) if len(equals) > 1 else equals, self.rules)
            _reject_surplus([candidate for candidate in rivals if not candidate.reason], self.rules)

    def _take_scores(self, report: Report, candidates: Sequence[Candidate]) -> None:
        result = report[self.metric.name]
        scored = scored_of(result)
        self.signature = result.signature
        for candidate, score in zip(candidates, result.segments, strict=True):
            candidate.score = score
        for candidate in itertools.compress(candidates, scored.truncated.tolist()):
            candidate.reject(Reason.TOO_LONG, "the model read only the start of the texts")
        for candidate, found in zip(candidates, findings([scored], counted_only=False) or (), strict=False):
            candidate.findings = found
        for candidate, parts in zip(candidates, sentences_of(report) if self._sentences else (), strict=False):
            candidate.sentences = parts


def can_select(metric: Metric) -> bool:
    """Whether it can score a candidate against its source alone."""
    return set(metric.needs) <= {"source"} or metric.name in _SOURCE_AS_REFERENCE


def _check_metric(metric: Metric, flag: str) -> None:
    """`flag` is the one that named the metric."""
    if not can_select(metric):
        unmet = set(metric.needs) - {"source"}
        raise InputError(
            f"{flag} takes a metric that needs only a source, and {metric.name} needs {' and '.join(sorted(unmet))}. "
            "`paraeval metrics` lists what each needs."
        )


def is_shipped_filter(metric: Metric) -> bool:
    return metric.name == "filter" and not metric.values.get("model")


def _with_default_min(rules: Rules) -> Rules:
    if rules.min is not None:
        return rules
    if rules.max is not None and rules.max < DEFAULT_MIN:
        raise InputError(
            f"--max {rules.max:g} would keep only what the Filter rejects. If you want those, add --min 0."
        )
    return replace(rules, min=DEFAULT_MIN)


def _check_bounds(metric: Metric, rules: Rules, min_flag: str) -> None:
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
    if metric.name in ("filter", "meaning") and metric.values.get("model"):  # Its scale is that of the user's ratings.
        from paraeval.filter.model import load

        card = load(metric.values["model"]).card
        return card.low, card.high
    # A plugin that states no scale inherits one that may not be true of it.
    is_stated = metric.scale != Metric.scale or type(metric).__module__.startswith("paraeval.")
    if is_stated and (ends := _SCALE.fullmatch(metric.scale)):
        return float(ends[1]), math.inf if ends[3] else float(ends[2])
    return -math.inf, math.inf


def _screened(corpus: Corpus, rules: Rules) -> Iterator[list[Candidate]]:
    """Every source's candidates, with those rejected that need no score. Faulty `rules` are refused at once."""
    required = slots.required(corpus, rules.keep)
    demands = iter(required) if required else itertools.repeat(None)
    labels = _labels(corpus, rules.label_column)
    indexes = itertools.count()

    def of_item(item: Item) -> list[Candidate]:
        group = [Candidate(next(indexes), text, label=next(labels), key=_key(text)) for text in item.predictions]
        _screen(group, item.source or "", demands)
        return group

    return map(of_item, corpus.items)


def _key(text: str) -> str:
    return equality.key(text) if len(text) <= MAX_CHARACTERS else ""


def _labels(corpus: Corpus, named: str | None) -> Iterator[str]:
    """Each prediction's label, as the cells of the `named` column or else of all that have a usual name."""
    known = corpus.column_names
    if named and named not in known:
        raise unknown("column for --label-column", named, known)
    columns = [named] if named else [column for column in known if _LABEL_COLUMN.fullmatch(column.strip())]
    if not columns:
        return itertools.repeat("")
    return ("\t".join(_as_label(cells.get(column)) for column in columns) for cells in corpus.other_cells())


def _as_label(cell: object) -> str:
    return "" if is_missing(cell) else str(cell).strip()


def _screen(group: Sequence[Candidate], source: str, demands: Iterator[Required | None]) -> None:
    """Reject what needs no score, so that no model reads it. `demands` gives what `--keep` asks of each."""
    seen: set[tuple[str, str]] = set()
    source_key = _key(source)
    for candidate, demand in zip(group, demands, strict=False):
        text = candidate.text
        if (length := max(len(source), len(text))) > MAX_CHARACTERS:
            side = "source" if length == len(source) else "prediction"
            candidate.reject(Reason.TOO_LONG, f"the {side} has {length} characters, over the limit of {MAX_CHARACTERS}")
        elif equality.is_empty_key(candidate.key):
            candidate.reject(Reason.EMPTY)
        elif not source:
            candidate.reject(Reason.BLANK_SOURCE)
        elif candidate.key == source_key:
            candidate.reject(Reason.COPY)
        elif demand and (lost := demand.slots_lost_in(text)):
            candidate.reject(Reason.LOST_SLOT, "; ".join(lost))
        elif demand and (lost := demand.placeholders_lost_in(text)):
            candidate.reject(Reason.LOST_PLACEHOLDER, " ".join(lost))
        elif (candidate.label, text) in seen:
            candidate.reject(Reason.DUPLICATE, text)
        else:
            seen.add((candidate.label, text))


def _left_by(group: Sequence[Candidate], key: Callable[[Candidate], Hashable]) -> Iterable[list[Candidate]]:
    """The candidates that are not yet rejected, in lists that share a key."""
    lists = collections.defaultdict(list)
    for candidate in group:
        if not candidate.reason:
            lists[key(candidate)].append(candidate)
    return lists.values()


def _keep_one(equals: Sequence[Candidate], rules: Rules) -> None:
    """Equal texts can score differently, so one is a duplicate only of a better one that is within the bounds."""
    kept = None
    for candidate in equals:
        if kept:
            candidate.reject(Reason.DUPLICATE, kept.text)
        elif candidate.score is None:
            candidate.reject(Reason.UNSCORED)
        elif rules.min is not None and candidate.score < rules.min:
            candidate.reject(Reason.BELOW_MIN)
        elif rules.max is not None and candidate.score > rules.max:
            candidate.reject(Reason.ABOVE_MAX)
        else:
            kept = candidate


def _reject_surplus(best_first: Sequence[Candidate], rules: Rules) -> None:
    twins = itertools.repeat(None) if rules.max_overlap is None else _twins(best_first, rules.max_overlap)
    kept = 0
    for candidate in best_first:
        if kept == rules.top:
            candidate.reject(Reason.BEYOND_TOP)
        elif twin := next(twins):
            candidate.reject(Reason.OVERLAP, twin.text)
        else:
            kept += 1


def _twins(best_first: Sequence[Candidate], limit: float) -> Iterator[Candidate | None]:
    """For each candidate, the first one before it that it overlaps by more than `limit`, of those that have no twin.

    Indel similarity over words is ROUGE-L's F1. No one means 0.8 of 100, so a limit up to 1 is a share already.
    """
    share = limit if limit <= 1 else limit / 100
    numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    earlier: list[Candidate] = []
    earlier_words: list[array[int]] = []
    for start in range(0, len(best_first), _COMPARED_AT_ONCE):
        block = best_first[start : start + _COMPARED_AT_ONCE]
        block_words = [array("L", [numbers[word] for word in words(canonical(each.text))]) for each in block]
        others = [*earlier, *block]
        overlaps = process.cdist(
            block_words,
            earlier_words + block_words,
            scorer=Indel.normalized_similarity,
            score_cutoff=share,
            dtype=np.float64,
        )
        is_kept = np.arange(len(others)) < len(earlier)
        for place, too_near in enumerate(overlaps > share + _ROUNDING, len(earlier)):
            twins = np.flatnonzero(too_near & is_kept)
            is_kept[place] = not len(twins)
            yield others[twins[0]] if len(twins) else None
        earlier = list(itertools.compress(others, is_kept))
        earlier_words = list(itertools.compress(earlier_words + block_words, is_kept))
