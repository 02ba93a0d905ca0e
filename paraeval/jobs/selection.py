"""The work of `filter` and `select`: a whole corpus through the `Selector`, and the kept and the rejected rows."""

from __future__ import annotations

import collections
import functools
import html
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Unpack

from paraeval.core.corpus import Corpus, any_length
from paraeval.core.declarations import updated
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.core.rules import Reason, Rules
from paraeval.core.store import Store, grouped, in_batches
from paraeval.filter.problems import Kind
from paraeval.jobs.configuration import AnyMetric, Column, Data, Keywords, Setup, configure
from paraeval.jobs.selector import Candidate, Selector
from paraeval.jobs.wrapping import unwrap_or_warn
from paraeval.metrics import registry
from paraeval.readers.inputs import read_corpus
from paraeval.results.scored import Tally, finds_problems
from paraeval.results.segments import Carried, Graded, Row, RowTable, Sentence, as_frame, sentence_table
from paraeval.results.training_set import MARK, Family, TrainingSet, TrainingText
from paraeval.text.normalize import normalize_corpus

if TYPE_CHECKING:
    import pandas

    from paraeval.jobs.review import Review

_COLUMNS = ("item", "source", "prediction", "score")
_REJECTED_COLUMNS = (*_COLUMNS, "reason", "detail")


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
    review: float | None = None,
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
        predictions: A frame, a dataset, or the path of a file or of shards, where rows with one source are its
            candidates. Or a list, with a text or a list of candidates for each source.
        sources: Each item's source, unless `predictions` has a column of them.
        references: References to carry along into the rows. They play no part in the choice.
        by: The score: the name or class of any metric that needs only a source, or `"bleu"`, `"meteor"` or `"ter"`,
            which then take the source as their reference.
        top: Keep at most this many for each source.
        min: Keep scores of at least this. Under the shipped Filter it is 3 unless given, and 0 keeps all.
        max: Keep scores of at most this, as suits a metric where lower is better.
        max_overlap: Skip a candidate whose ROUGE-L with a kept one is over this, on a scale of 100.
        keep: Columns whose values a candidate must contain, and `"placeholders"` for those of its source.
        review: Let the judge decide up to this percent of the candidates, those nearest `min`. It needs `endpoint` and
            the option `judge.model`.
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
    bounds = {"top": top, "min": min, "max": max, "max_overlap": max_overlap}
    rules = updated(Rules(), {**bounds, "keep": keep, "review": review, "label_column": label_column})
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
    return select_from(corpus, by, rules, setup, unwrap=unwrap)


def select_from(
    corpus: Corpus,
    by: AnyMetric,
    rules: Rules,
    setup: Setup,
    *,
    unwrap: bool = False,
    sentences: bool = False,
) -> Selection:
    """With `sentences`, the Filter also grades each candidate's aligned parts, whatever metric makes the choice."""
    name = registry.metric_class(by).name
    if "filter.model" in setup.settings.metric_options and name != "filter" and not sentences:
        raise InputError(f"--filter-model has no part in --by {name}. Leave one of them out.")
    if setup.settings.pick != "all":
        raise InputError("Selection scores every candidate, so pick has no part in it. Leave it out.")
    selector = Selector(by, rules, setup.in_language_of([corpus]), sentences=sentences)
    if not corpus.has_sources:
        raise InputError("filter needs sources. Give --source or a source column.")
    corpus = unwrap_or_warn(corpus, setup.settings.normalize, asked=unwrap)
    corpus = normalize_corpus(corpus, setup.settings.normalize)  # The rows hold the texts that were graded.
    review = None
    if rules.review is not None:
        from paraeval.jobs import review as reviewing  # The chat client is slow to import.

        review = reviewing.Review(rules.review, selector, corpus, setup)
    batches = selector.scored_batches(corpus)
    ranked: Store[list[Candidate]] = Store()
    counts = _SummaryCounts()
    for items, groups in review.of(batches) if review else batches:
        for item, group in zip(items, groups, strict=True):
            selector.rank(item.source or "", group)
        counts.add(groups)
        ranked.add(groups)
    if rules.top and not counts.reasons[Reason.BEYOND_TOP]:
        hint = " Each has one candidate: pass --candidates to group them." if corpus.size == len(ranked) else ""
        warn(f"--top {rules.top} removed none: no source had more than that left to choose from.{hint}")
    return Selection(corpus, ranked, counts, selector.signature, review, has_problems=finds_problems(selector.metric))


@dataclass
class _SummaryCounts:
    """What the summary says, gathered as the batches go by. A source is `bare` if nothing of it is kept."""

    reasons: collections.Counter[Reason | None] = field(default_factory=collections.Counter)
    problems: collections.Counter[tuple[Kind, ...]] = field(default_factory=collections.Counter)
    sources: int = 0
    bare: int = 0
    first_bare: int = 0

    def add(self, groups: Sequence[Sequence[Candidate]]) -> None:
        self.reasons.update([candidate.reason for group in groups for candidate in group])
        self.problems.update([candidate.findings.kinds for group in groups for candidate in group])
        for group in groups:
            if all(candidate.reason for candidate in group):
                self.first_bare = self.first_bare if self.bare else self.sources
                self.bare += 1
            self.sources += 1


class Selection:
    """The candidates that `select` kept and those that it rejected. A notebook shows a summary and the kept rows.

    Attributes:
        signature: That of the score, or None if no candidate came as far as being scored.

    Examples:
        >>> import paraeval
        >>> chosen = paraeval.select([["shut the door", "Close the door!"]], sources=["close the door"], by="jaccard")
        >>> chosen.kept["prediction"].tolist(), chosen.rejected["reason"].tolist()
        (['shut the door'], ['copy'])
    """

    def __init__(
        self,
        corpus: Corpus,
        groups: Sequence[Sequence[Candidate]],
        counts: _SummaryCounts,
        signature: str | None,
        review: Review | None,
        *,
        has_problems: bool,
    ) -> None:
        self.signature = signature
        self._corpus = corpus
        self._groups = groups
        self._counts = counts
        self._review = review
        self._has_problems = has_problems

    @functools.cached_property
    def kept(self) -> pandas.DataFrame:
        """The kept rows, source by source with the best first.

        The columns are `item`, `source`, `prediction`, `score`, the Filter's `problems`, `decided_by` under
        `review`, and the input's others. A frame's rows keep their index.
        """
        return self._frame(kept=True)

    @functools.cached_property
    def rejected(self) -> pandas.DataFrame:
        """The other rows, which also have a `reason`, such as `below-min`, and its `detail`."""
        return self._frame(kept=False)

    @functools.cached_property
    def training_set(self) -> pandas.DataFrame:
        """Each source once, followed by its kept rewrites.

        The texts are in the input's column of sources, or in `text` if it had none. Then come the input's other
        columns and `is_paraphrase`. A source with two labels stands once for each.
        """
        return as_frame(self._training_set.table(), replace(self._corpus, index=None), ())

    @functools.cached_property
    def _training_set(self) -> TrainingSet:
        text_column = self._corpus.source_column or "text"
        families = Store(in_batches(_families(self._corpus, self._groups), like=self._groups))
        return TrainingSet(families, text_column, Carried.beside({text_column, MARK}, [self._corpus]))

    def summary(self, *, training_set: bool = False) -> list[str]:
        """Count what was kept and rejected, the problems of each kind, and the sources left with nothing.

        Args:
            training_set: Also count the rows of `training_set` by label, and name the labels left with no rewrite.

        Returns:
            The lines that the command prints.
        """
        counts = self._counts
        candidates = counted(counts.reasons.total(), "candidate")
        lines = [f"Kept {counts.reasons[None]} of {candidates} for {counted(counts.sources, 'source')}."]
        if rejected := [f"{count} {reason}" for reason, count in counts.reasons.most_common() if reason]:
            lines.append(f"Rejected: {', '.join(rejected)}.")
        if self._has_problems:
            lines.append(Tally.of_kinds(counts.problems).sentence("candidate"))
        first = f"; the first is at {self._corpus.locate('sources', counts.first_bare)}" if counts.bare else ""
        lines.append(f"{counted(counts.bare, 'source')} left with nothing{first}.")
        if training_set:
            lines += self._training_set.summary()
        if self.signature:
            lines.append(self.signature)
        return lines + self._review.summary if self._review else lines

    def __repr__(self) -> str:
        return f"<Selection: {self.summary()[0]}>"

    def _repr_html_(self) -> str:
        return f"<p>{'<br>'.join(map(html.escape, self.summary()))}</p>{self.kept._repr_html_() or ''}"

    def _frame(self, *, kept: bool) -> pandas.DataFrame:
        candidates = itertools.chain.from_iterable(self._groups)
        predictions = [candidate.index for candidate in candidates if (candidate.reason is None) == kept]
        return as_frame(table_of(self, kept=kept), self._corpus, predictions)


def table_of(selection: Selection, *, kept: bool) -> RowTable:
    """The rows of one of the command's files. The input's own `item` column takes the place of ours."""
    corpus = selection._corpus
    problems = ["problems"] if selection._has_problems else []
    review = selection._review
    further = [*problems, "decided_by"] if review else problems
    own = [*(_COLUMNS if kept else _REJECTED_COLUMNS), *further]
    carried = Carried.beside({*_REJECTED_COLUMNS, *further} - {"item"}, [corpus])
    adds_references = corpus.columns is None and corpus.has_references

    def row(number: int, item: Item, candidate: Candidate) -> Row:
        cells: Row = {
            "item": number,
            "source": item.source,
            "prediction": candidate.text,
            "score": candidate.score,
        }
        if candidate.reason:
            cells |= {"reason": candidate.reason.value, "detail": candidate.detail}
        if problems:
            cells["problems"] = candidate.findings.text
        if review:
            cells["decided_by"] = "judge" if candidate.index in review.decided else "filter"
        if adds_references:
            cells["references"] = list(item.references)
        return cells

    def rows() -> Iterator[Row]:
        for number, item, candidate, cells in _with_cells(corpus, selection._groups):
            if (candidate.reason is None) == kept:
                yield row(number, item, candidate) | carried.renamed(cells)

    others = ["references"] if adds_references else carried.names.values()
    numbers = {} if "item" in carried.names else {"item": int}
    return RowTable(list(dict.fromkeys([*own, *others])), rows(), {**numbers, "score": float, **carried.types})


def _with_cells(
    corpus: Corpus, groups: Sequence[Sequence[Candidate]]
) -> Iterator[tuple[int, Item, Candidate, Mapping[str, Any]]]:
    """Each candidate, after its item's number and its item, and before the other cells of its row."""
    other_cells = corpus.other_cells()
    start = 0
    for number, (item, group) in enumerate(zip(corpus.items, groups, strict=True)):
        of_group = list(itertools.islice(other_cells, len(group)))
        for candidate in group:
            yield number, item, candidate, of_group[candidate.index - start]
        start += len(group)


def _families(corpus: Corpus, groups: Sequence[Sequence[Candidate]]) -> Iterator[Family]:
    """One for each source and label, which several items may share. The original has the cells of its first row."""
    rows = (
        ((item.source or "", candidate.label), (candidate, cells))
        for _, item, candidate, cells in _with_cells(corpus, groups)
        if item.source
    )
    for (source, label), of_source in grouped(in_batches(rows, like=groups)):
        _, first_cells = min(of_source, key=lambda row: row[0].index)
        kept = [TrainingText(candidate.text, cells) for candidate, cells in of_source if not candidate.reason]
        yield Family(TrainingText(source, first_cells), kept, label.strip("\t").replace("\t", "/"))


def training_table_of(selection: Selection) -> RowTable:
    return selection._training_set.table()


def sentence_table_of(selection: Selection) -> RowTable:
    """Every candidate, kept or not. One that was rejected before it was graded has a row without a score."""

    def graded() -> Iterator[Graded]:
        other_cells = selection._corpus.other_cells()
        for number, (item, group) in enumerate(zip(selection._corpus.items, selection._groups, strict=True)):
            for position, candidate in enumerate(sorted(group, key=lambda candidate: candidate.index)):
                ungraded = Sentence(item.source or "", candidate.text, None, candidate.findings.text)
                yield Graded(next(other_cells).get("item", number), position, candidate.sentences or [ungraded])

    return sentence_table(Store(in_batches(graded(), like=selection._groups)))
