"""Diversity among the predictions of one item, averaged over items."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from paraeval.core.arrays import Array, divide, ranges, starts_of
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.metrics.base import Metric
from paraeval.metrics.batch import Batch
from paraeval.metrics.bleu import BleuBased, Tokenized
from paraeval.metrics.rows import MEAN, Rows
from paraeval.text import ngrams
from paraeval.text.ngrams import leave_one_out

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache

_PAIRS_AT_ONCE = 100_000
_MOST_COMPARED_IN_PAIRS = 1000


class GroupBleu(BleuBased):
    """Mean sentence BLEU of each prediction against the item's others (Zhu et al., 2018); lower is more diverse."""

    name = "group-bleu"
    title = "Diversity (group-BLEU)"
    needs = ("group",)
    columns = MEAN
    higher_is_better = False

    def statistics(self, batch: Batch) -> Rows:
        alone = np.repeat(batch.sizes == 1, batch.sizes)
        return self.group_rows(np.where(alone, np.nan, self.scores(batch)), batch.sizes)

    def scores(self, batch: Batch) -> Array:
        return self.bleu(self.against_group(batch), sentence=True)

    def against_group(self, batch: Batch) -> Array:
        return batch.shared(
            ("group-bleu", self.tokenizer),
            lambda: leave_one_out(batch.tokens(self.tokenizer), batch.numbers, batch.sizes),
        )


class MBleu(GroupBleu):
    """One BLEU for each item, from the pooled counts of each prediction against the others (Fan et al., 2018)."""

    name = "mbleu"
    title = "mBLEU"

    def scores(self, batch: Batch) -> Array:
        pooled = np.add.reduceat(self.against_group(batch), starts_of(batch.sizes))
        return np.repeat(self.bleu(pooled, sentence=True), batch.sizes)


class PairwiseBleu(GroupBleu):
    """Mean sentence BLEU over the ordered pairs of an item's predictions (Cao and Wan, 2020)."""

    name = "pairwise-bleu"
    title = "Pairwise BLEU"

    def prepare(self, corpus: Corpus, models: ModelCache) -> Metric:
        largest = int(corpus.sizes.argmax())
        if corpus.sizes[largest] > _MOST_COMPARED_IN_PAIRS:
            raise InputError(
                f"{corpus.locate('predictions', largest)}: {corpus.sizes[largest]} predictions for one item, over "
                f"{self.name}'s limit of {_MOST_COMPARED_IN_PAIRS}. Use group-bleu, which has no pairs, or keep fewer."
            )
        return self

    def scores(self, batch: Batch) -> Array:
        tokens = batch.tokens(self.tokenizer)
        count = len(batch.predictions)
        followers = np.repeat(np.cumsum(batch.sizes), batch.sizes) - np.arange(count) - 1  # Within the item.
        sums = np.zeros(count)
        for chunk in np.array_split(np.arange(count), followers.sum() // _PAIRS_AT_ONCE + 1):
            firsts = np.repeat(chunk, followers[chunk])
            seconds = ranges(chunk + 1, followers[chunk])
            if len(firsts):
                members = np.column_stack([firsts, seconds]).ravel()
                both_ways = leave_one_out(tokens, batch.numbers[members], np.full(len(firsts), 2))
                sums += np.bincount(members, self.bleu(both_ways, sentence=True), count)
        return divide(sums, np.repeat(batch.sizes - 1, batch.sizes))


class Dist1(Tokenized):
    """Distinct n-grams over all n-grams of an item's predictions (Li et al., 2015)."""

    name = "dist-1"
    title = "Dist-1"
    needs = ("group",)
    columns = MEAN
    order: ClassVar[int] = 1

    def statistics(self, batch: Batch) -> Rows:
        tokens = batch.tokens(self.tokenizer)
        of_predictions = ngrams.totals(tokens.sizes[batch.numbers], self.order)[:, -1]
        of_items = np.add.reduceat(of_predictions, starts_of(batch.sizes))
        distinct = ngrams.distinct(tokens, batch.numbers, batch.sizes, self.order)
        shares = divide(100 * distinct, of_items, np.nan)
        return self.group_rows(np.repeat(shares, batch.sizes), batch.sizes)


class Dist2(Dist1):
    name = "dist-2"
    title = "Dist-2"
    order = 2


class Dist3(Dist1):
    name = "dist-3"
    title = "Dist-3"
    order = 3


class Dist4(Dist1):
    name = "dist-4"
    title = "Dist-4"
    order = 4
