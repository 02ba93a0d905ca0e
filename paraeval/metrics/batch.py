"""The items that a metric is asked about, and the work that metrics share on them."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np

from paraeval.core.arrays import Array, ranges, starts_of
from paraeval.core.corpus import Item
from paraeval.text.ngrams import Tokens
from paraeval.text.tokenizers import Tokenizer

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache

MAX_PAIRS = 500_000
"""The most pairs of texts that a metric compares within one item. An item is never split, so this bounds memory."""

_Value = TypeVar("_Value")


class Workspace:
    """The distinct texts of one shard, over all its systems, each tokenised once for each tokenizer."""

    def __init__(self, models: ModelCache) -> None:
        self.models = models
        self._index: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        self._shared: dict[Hashable, Any] = {}

    def number(self, texts: Iterable[str]) -> Array:
        return np.fromiter(map(self._index.__getitem__, texts), np.int64)

    def shared(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """The result of `compute`, which runs only for the first metric that asks with this key."""
        if key not in self._shared:
            self._shared[key] = compute()
        return cast(_Value, self._shared[key])

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        """Tokens of every text numbered so far."""
        return self.shared((tokenizer, len(self._index)), lambda: self._tokenize(tokenizer))

    def _tokenize(self, tokenizer: Tokenizer) -> Tokens:
        if tokenizer == Tokenizer("none"):
            return Tokens.split(self._index)
        # 13a joins a word that is hyphenated across a line break.
        if not tokenizer.word_by_word or (tokenizer.name == "13a" and "\n" in "".join(self._index)):
            return Tokens.of(map(tokenizer.splitter(), self._index))
        words = self.tokens(Tokenizer("none"))
        return words.refine(Tokens.of(map(tokenizer.splitter(), words.vocabulary)))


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
        self.items = items
        self.workspace = workspace
        self.models = workspace.models
        self.sizes = np.array([len(item.predictions) for item in items], np.int64)
        self.predictions = [text for item in items for text in item.predictions]
        self.numbers = workspace.number(self.predictions)
        self._pairs: dict[str, NumberedPairs] = {}
        # With the batch itself in its keys, the workspace would be in a cycle, and outlive its shard.
        self._key = object()
        for side in ("source", "references"):
            if side in needs:  # Numbered before any tokenising, so that it happens once.
                self.pairs(side)

    @functools.cached_property
    def sources(self) -> list[str]:
        return [item.source or "" for item in self.items for _ in item.predictions]

    @functools.cached_property
    def references(self) -> list[tuple[str, ...]]:
        return [item.references for item in self.items for _ in item.predictions]

    def targets(self, side: str) -> Sequence[tuple[str, ...]]:
        """What each prediction is compared with, on the side "source" or "references"."""
        return [(source,) for source in self.sources] if side == "source" else self.references

    def pairs(self, side: str) -> NumberedPairs:
        """The predictions and their `targets`, as numbers that index `tokens`."""
        if side not in self._pairs:
            groups = [(item.source or "",) if side == "source" else item.references for item in self.items]
            numbers = self.workspace.number(itertools.chain.from_iterable(groups))
            sizes = np.fromiter(map(len, groups), np.int64)
            counts = np.repeat(sizes, self.sizes)
            targets = numbers[ranges(np.repeat(starts_of(sizes), self.sizes), counts)]
            self._pairs[side] = NumberedPairs(np.repeat(self.numbers, counts), targets, counts)
        return self._pairs[side]

    def shared(self, key: Hashable, compute: Callable[[], _Value]) -> _Value:
        """As `Workspace.shared`, for a result that is true of this batch alone."""
        return self.workspace.shared((self._key, key), compute)

    def tokens(self, tokenizer: Tokenizer) -> Tokens:
        """Ask for `pairs` first: the tokens cover the texts numbered so far."""
        return self.workspace.tokens(tokenizer)
