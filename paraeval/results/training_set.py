"""A training set: original texts, each followed by its paraphrases."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from paraeval.core.errors import counted
from paraeval.results.segments import Carried, Row, RowTable

MARK = "is_paraphrase"


class TrainingText(NamedTuple):
    """`cells` are the other columns of its row."""

    text: str
    cells: Mapping[str, Any]


class Family(NamedTuple):
    """`label` is empty if the data has none."""

    original: TrainingText
    paraphrases: Sequence[TrainingText]
    label: str

    @property
    def texts(self) -> list[TrainingText]:
        return [self.original, *self.paraphrases]


@dataclass(frozen=True)
class TrainingSet:
    families: Sequence[Family]
    text_column: str
    carried: Carried

    def table(self) -> RowTable:
        columns = [self.text_column, *self.carried.names.values(), MARK]
        return RowTable(columns, self._rows(), self.carried.types)

    def _rows(self) -> Iterator[Row]:
        for family in self.families:
            for number, (text, cells) in enumerate(family.texts):
                yield {self.text_column: text, **self.carried.renamed(cells), MARK: number > 0}

    def summary(self) -> list[str]:
        """Counts the rows, in all and by label, and names the labels that have no paraphrase."""
        originals: collections.Counter[str] = collections.Counter()
        paraphrases: collections.Counter[str] = collections.Counter()
        for family in self.families:
            originals[family.label] += 1
            paraphrases[family.label] += len(family.paraphrases)
        totals = f"{counted(originals.total(), 'original')} and {counted(paraphrases.total(), 'paraphrase')}"
        lines = [f"The training set has {totals}."]
        labels = sorted(filter(None, originals))
        if labels:
            counts = ", ".join(f"{label} {originals[label]} + {paraphrases[label]}" for label in labels)
            lines.append(f"By label: {counts}.")
        if bare := [label for label in labels if not paraphrases[label]]:
            lines.append(f"{counted(len(bare), 'label')} lost all rewrites: {', '.join(bare)}.")
        return lines
