"""chrF++ (Popović, 2017) as sacrebleu defines it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from paraeval.core.arrays import Array, divide, first_best
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import Rows
from paraeval.text import ngrams
from paraeval.text.tokenizers import Tokenizer

_CHARACTER_ORDERS = 6
_WORD_ORDERS = 2
_BETA = 2


class ChrF(Metric):
    """Corpus F-score of character 1- to 6-grams and word 1- and 2-grams, against each prediction's best reference."""

    name = "chrf++"
    title = "chrF++"
    needs = ("references",)
    columns = ("predicted", "wanted", "matches") * (_CHARACTER_ORDERS + _WORD_ORDERS)
    options: ClassVar[Mapping[str, Option]] = {"lowercase": Option(bool, False, "ignore case")}

    def _suits_threads(self) -> bool:
        return True

    def signature(self) -> dict[str, object]:
        return {"case": "lc" if self.values["lowercase"] else "mixed", "nc": _CHARACTER_ORDERS, "nw": _WORD_ORDERS}

    def statistics(self, batch: Batch) -> Array:
        pairs = batch.pairs("references")
        rows = np.hstack([self._counts(batch, "char", _CHARACTER_ORDERS), self._counts(batch, "chrf", _WORD_ORDERS)])
        if len(rows) == len(batch.predictions):
            return rows
        return np.asarray(rows[first_best(self.aggregate(Rows.named(rows, self.columns)), pairs.counts)])

    def _counts(self, batch: Batch, tokenizer: str, orders: int) -> Array:
        """For each pair of a prediction and a reference, the three columns of each order in turn."""
        pairs = batch.pairs("references")
        tokens = batch.tokens(Tokenizer(tokenizer, self.values["lowercase"]))
        predicted = ngrams.totals(tokens.sizes[pairs.predictions], orders)
        wanted = ngrams.totals(tokens.sizes[pairs.targets], orders)
        matches = ngrams.pair_matches(tokens, pairs.predictions, pairs.targets, orders)
        return np.stack([predicted * (wanted > 0), wanted, matches], axis=2).reshape(len(matches), -1)

    def aggregate(self, sums: Rows) -> Array:
        sums = Rows.named(sums, self.columns)
        orders = ((sums["predicted"] > 0) & (sums["wanted"] > 0)).sum(axis=-1)
        precision = divide(_sum_in_order(divide(sums["matches"], sums["predicted"])), orders)
        recall = divide(_sum_in_order(divide(sums["matches"], sums["wanted"])), orders)
        return 100 * divide((1 + _BETA**2) * precision * recall, _BETA**2 * precision + recall)


def _sum_in_order(shares: Array) -> Array:
    """Adding in sacrebleu's order keeps its choice between references that tie."""
    return np.cumsum(shares, axis=-1)[..., -1]
