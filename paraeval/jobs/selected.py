"""What selection found: the kept and the rejected rows, and their summary."""

from __future__ import annotations

import collections
import functools
import html
import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import counted
from paraeval.core.spools import spooled
from paraeval.jobs.candidates import Candidate
from paraeval.results.explanations import Tally
from paraeval.results.segments import Carried, Row, as_frame
from paraeval.results.sentences import Graded, Sentence, sentence_table

if TYPE_CHECKING:
    import pandas

_COLUMNS = ("item", "source", "prediction", "score")
_REJECTED_COLUMNS = (*_COLUMNS, "reason", "detail")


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
        self, corpus: Corpus, groups: Sequence[Sequence[Candidate]], signature: str | None, *, has_problems: bool
    ) -> None:
        self.signature = signature
        self._corpus = corpus
        self._groups = groups
        self._has_problems = has_problems

    @functools.cached_property
    def kept(self) -> pandas.DataFrame:
        """The kept rows, source by source with the best first.

        The columns are `item`, `source`, `prediction`, `score`, the Filter's `problems` and the input's others. A
        frame's rows keep their index.
        """
        return self._frame(kept=True)

    @functools.cached_property
    def rejected(self) -> pandas.DataFrame:
        """The other rows, which also have a `reason`, such as `below-min`, and its `detail`."""
        return self._frame(kept=False)

    def summary(self) -> list[str]:
        """Count what was kept and rejected, the problems of each kind, and the sources left with nothing.

        Returns:
            The lines that the command prints.
        """
        total = self._corpus.size
        reasons = collections.Counter(candidate.reason for candidate in self._candidates() if candidate.reason)
        kept = total - reasons.total()
        lines = [f"Kept {kept} of {counted(total, 'candidate')} for {counted(len(self._groups), 'source')}."]
        if reasons:
            lines.append(f"Rejected: {', '.join(f'{count} {reason}' for reason, count in reasons.most_common())}.")
        if self._has_problems:
            lines.append(Tally.of(candidate.findings for candidate in self._candidates()).sentence("candidate"))
        bare = spooled(item for item, group in enumerate(self._groups) if all(candidate.reason for candidate in group))
        first = f"; the first is at {self._corpus.locate('sources', bare[0])}" if bare else ""
        lines.append(f"{counted(len(bare), 'source')} left with nothing{first}.")
        return [*lines, self.signature] if self.signature else lines

    def __repr__(self) -> str:
        return f"<Selection: {self.summary()[0]}>"

    def _repr_html_(self) -> str:
        return f"<p>{'<br>'.join(map(html.escape, self.summary()))}</p>{self.kept._repr_html_() or ''}"

    def _frame(self, *, kept: bool) -> pandas.DataFrame:
        columns, rows = table_of(self, kept=kept)
        predictions = [candidate.index for candidate in self._candidates() if (candidate.reason is None) == kept]
        return as_frame(rows, columns, self._corpus, predictions).astype({"score": float})

    def _candidates(self) -> Iterator[Candidate]:
        return itertools.chain.from_iterable(self._groups)


def table_of(selection: Selection, *, kept: bool) -> tuple[list[str], Iterator[Row]]:
    """The columns and rows of one of the command's files. The input's own `item` column takes the place of ours."""
    corpus = selection._corpus
    problems = ["problems"] if selection._has_problems else []
    own = [*(_COLUMNS if kept else _REJECTED_COLUMNS), *problems]
    carried = Carried.beside({*_REJECTED_COLUMNS, *problems} - {"item"}, [corpus])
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
        if adds_references:
            cells["references"] = list(item.references)
        return cells

    def rows() -> Iterator[Row]:
        other_cells = corpus.other_cells()
        start = 0
        for number, (item, group) in enumerate(zip(corpus.items, selection._groups, strict=True)):
            of_group = dict(enumerate(itertools.islice(other_cells, len(group)), start))
            start += len(group)
            for candidate in group:
                if (candidate.reason is None) == kept:
                    yield row(number, item, candidate) | carried.renamed(of_group[candidate.index])

    others = ["references"] if adds_references else carried.names.values()
    return list(dict.fromkeys([*own, *others])), rows()


def sentence_table_of(selection: Selection) -> tuple[list[str], Iterator[Row]]:
    """Every candidate, kept or not. One that was rejected before it was graded has a row without a score."""

    def graded() -> Iterator[Graded]:
        other_cells = selection._corpus.other_cells()
        for number, (item, group) in enumerate(zip(selection._corpus.items, selection._groups, strict=True)):
            for seat, candidate in enumerate(sorted(group, key=lambda candidate: candidate.index)):
                ungraded = Sentence(item.source or "", candidate.text, None, candidate.findings.text)
                yield Graded(next(other_cells).get("item", number), seat, candidate.sentences or [ungraded])

    return sentence_table(spooled(graded()))
