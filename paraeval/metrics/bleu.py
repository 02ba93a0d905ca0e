"""BLEU (Papineni et al., 2002) as sacrebleu defines it (Post, 2018), against references or the source."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from paraeval.core.arrays import Array
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import Rows
from paraeval.text.ngrams import ORDERS, SMOOTH_VALUES, against_targets, bleu
from paraeval.text.tokenizers import SACREBLEU, Tokenizer, default_tokenizer

TOKEN_OPTIONS = {
    "tokenize": Option(str, None, "sacrebleu tokenizer; follows --lang", SACREBLEU),
    "lowercase": Option(bool, False, "ignore case"),
}
_COUNTS = ("length", "target_length", *["matches"] * ORDERS, *["ngrams"] * ORDERS)


class Tokenized(Metric):
    """A metric over sacrebleu's tokens."""

    options: ClassVar[Mapping[str, Option]] = TOKEN_OPTIONS

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.values["tokenize"] or default_tokenizer(self.settings.lang), self.values["lowercase"])

    def signature(self) -> dict[str, object]:
        return {"tok": self.tokenizer.name, "case": "lc" if self.tokenizer.lowercase else "mixed"}


class BleuBased(Tokenized):
    """A metric made from BLEU's counts."""

    options: ClassVar[Mapping[str, Option]] = {
        **TOKEN_OPTIONS,
        "smooth": Option(str, "exp", "smoothing method", ("exp", "floor", "add-k", "none")),
        "smooth-value": Option(float, None, "for floor (0.1) and add-k (1)"),
    }

    def signature(self) -> dict[str, object]:
        smooth = self.values["smooth"]
        value = self.values["smooth-value"]
        if smooth in SMOOTH_VALUES:
            smooth += f"[{SMOOTH_VALUES[smooth] if value is None else value}]"
        return {**super().signature(), "smooth": smooth}

    def _suits_threads(self) -> bool:
        return self.tokenizer.is_word_by_word

    def bleu(self, sums: Array, *, sentence: bool) -> Array:
        return bleu(
            np.asarray(sums), sentence=sentence, smooth=self.values["smooth"], value=self.values["smooth-value"]
        )

    def against(self, batch: Batch, side: str) -> Array:
        """BLEU's counts of each prediction against its source or references."""

        def count() -> Array:
            pairs = batch.pairs(side)
            return against_targets(batch.tokens(self.tokenizer), batch.numbers, pairs.targets, pairs.counts)

        return batch.shared(("bleu", side, self.tokenizer), count)


class Bleu(BleuBased):
    """Corpus BLEU against the references; a segment's score is sentence BLEU."""

    name = "bleu"
    title = "BLEU"
    needs = ("references",)
    columns = _COUNTS

    def statistics(self, batch: Batch) -> Array:
        return self.against(batch, self.needs[0])

    def aggregate(self, sums: Array) -> Array:
        return self.bleu(sums, sentence=False)

    def segments(self, rows: Array) -> Array:
        return self.bleu(rows, sentence=True)


class SelfBleu(Bleu):
    """Corpus BLEU against the source (Cao and Wan, 2020); lower is more different."""

    name = "self-bleu"
    title = "Difference (self-BLEU)"
    needs = ("source",)
    higher_is_better = False


class IBleu(BleuBased):
    """alpha x BLEU - (1 - alpha) x self-BLEU (Sun and Zhou, 2012)."""

    name = "ibleu"
    title = "iBLEU"
    needs = ("source", "references")
    columns = (*["against_references"] * len(_COUNTS), *["against_source"] * len(_COUNTS))
    scale = "-20 to 80"
    options: ClassVar[Mapping[str, Option]] = {
        **BleuBased.options,
        "alpha": Option(float, 0.8, "weight of BLEU", bounds=(0, 1)),
    }

    def signature(self) -> dict[str, object]:
        return {**super().signature(), "alpha": self.values["alpha"]}

    def statistics(self, batch: Batch) -> Array:
        return np.hstack([self.against(batch, "references"), self.against(batch, "source")])

    def aggregate(self, sums: Array) -> Array:
        return self._combine(sums, sentence=False)

    def segments(self, rows: Array) -> Array:
        return self._combine(rows, sentence=True)

    def _combine(self, sums: Array, *, sentence: bool) -> Array:
        sums = Rows.named(sums, self.columns)
        alpha = self.values["alpha"]
        to_references = self.bleu(sums["against_references"], sentence=sentence)
        to_source = self.bleu(sums["against_source"], sentence=sentence)
        return np.asarray(alpha * to_references - (1 - alpha) * to_source)
