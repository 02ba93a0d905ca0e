"""The items that a metric is asked about, and the work that metrics share on them."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from paraeval.core.arrays import Array, ranges, starts_of
from paraeval.core.items import Item, Items, TextLists
from paraeval.text.ngrams import Tokens
from paraeval.text.tokenizers import Tokenizer

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache

MAX_PAIRS = 500_000
"""The most pairs of texts that a metric compares within one item. An item is never split, so this bounds memory."""

_Value = TypeVar("_Value")


class Workspace:
    """The texts of one shard, over all its systems, each tokenised once for each tokenizer."""

    def __init__(self, models: ModelCache) -> None:
        self.models = models
        self._texts: list[str] = []
        self._shared: dict[Hashable, Any] = {}

    def number(self, texts: Sequence[str]) -> Array:
        self._texts += texts
        return np.arange(len(self._texts) - len(texts), len(self._texts))

    def shared(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """The result of `compute`, which runs only for the first metric that asks with this key."""
        if key not in self._shared:
            self._shared[key] = compute()
        return cast(_Value, self._shared[key])

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        """Tokens of every text numbered so far."""
        return self.shared((tokenizer, len(self._texts)), lambda: tokenizer.tokenize(self._texts))


class NumberedPairs(NamedTuple):
    """Each prediction beside each of its targets, by their numbers in the workspace; `counts[i]` pairs for each."""

    predictions: Array
    targets: Array
    counts: Array


class Batch:
    """The texts that `Metric.statistics` is asked about: some whole items of one system. Only paraeval makes one.

    Attributes:
        predictions: The texts to score, item after item.
        sources: Each prediction's source.
        references: Each prediction's references, as a tuple.
        sizes: How many predictions each item has.

    Examples:
        >>> import paraeval
        >>> class Growth(paraeval.Metric):
        ...     name = "growth"
        ...     needs = ("source",)
        ...
        ...     def statistics(self, batch):
        ...         pairs = zip(batch.predictions, batch.sources)
        ...         return self.mean_rows([len(prediction) - len(source) for prediction, source in pairs])
        >>> paraeval.score([["abc", "abcd"]], sources=["ab"], metrics=[Growth])["growth"].segments
        [1.0, 2.0]
    """

    def __init__(self, items: Sequence[Item], workspace: Workspace, needs: Collection[str] = ()) -> None:
        self.items = Items.of(items)
        self.workspace = workspace
        self.models = workspace.models
        self.sizes = self.items.predictions.sizes
        self.predictions = list(self.items.predictions.texts)
        self.numbers = workspace.number(self.predictions)
        self._pairs: dict[str, NumberedPairs] = {}
        # With the batch itself in its keys, the workspace would be in a cycle, and outlive its shard.
        self._key = object()
        for side in ("source", "references"):
            if side in needs:  # Numbered before any tokenising, so that it happens once.
                self.pairs(side)

    @functools.cached_property
    def sources(self) -> list[str]:
        return [source or "" for source in self._for_each_prediction(self.items.sources)]

    @functools.cached_property
    def references(self) -> list[tuple[str, ...]]:
        return list(self._for_each_prediction(self.items.references))

    def _for_each_prediction(self, of_items: Iterable[_Value]) -> Iterable[_Value]:
        return itertools.chain.from_iterable(map(itertools.repeat, of_items, self.sizes.tolist()))

    def targets(self, side: str) -> Sequence[tuple[str, ...]]:
        """What each prediction is compared with, on the side "source" or "references"."""
        return [(source,) for source in self.sources] if side == "source" else self.references

    def pairs(self, side: str) -> NumberedPairs:
        """The predictions and their `targets`, as numbers that index `tokens`."""
        if side not in self._pairs:
            own = self.items.references
            if side == "source":
                own = TextLists([source or "" for source in self.items.sources])
            targets = self.workspace.number(own.texts)
            if own.are_single and self.items.predictions.are_single:
                self._pairs[side] = NumberedPairs(self.numbers, targets, own.sizes)
            else:
                counts = own.sizes.repeat(self.sizes)
                targets = targets[ranges(starts_of(own.sizes).repeat(self.sizes), counts)]
                self._pairs[side] = NumberedPairs(self.numbers.repeat(counts), targets, counts)
        return self._pairs[side]

    def shared(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """As `Workspace.shared`, for a result that is true of this batch alone."""
        return self.workspace.shared((self._key, key), compute)

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        """Ask for `pairs` first: the tokens cover the texts numbered so far."""
        return self.workspace.tokens(tokenizer)
