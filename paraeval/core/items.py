"""What gets scored: items, each with its predictions and what they are compared to, one by one or in columns."""

from __future__ import annotations

import bisect
import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from paraeval.core.arrays import Array

_PAIR_OVERHEAD = 10
_FEW_TEXTS = 100
_ONE = np.ones(1, np.int32)


class Tree(NamedTuple):
    """A node of a parse. Words are leaves; a pruned constituent has no children but is not a word."""

    label: str
    children: tuple[Tree, ...] = ()
    is_word: bool = False


class Parses(NamedTuple):
    """The trees of one item. A prediction's is None where the prediction is empty."""

    predictions: tuple[Tree | None, ...]
    references: tuple[Tree, ...] = ()
    exemplars: tuple[Tree, ...] = ()


class Item(NamedTuple):
    """`lang` is the code of the language that the item's row names, if its table has a column of languages."""

    predictions: tuple[str, ...]
    source: str | None = None
    references: tuple[str, ...] = ()
    parses: Parses | None = None
    lang: str | None = None

    def keeping(self, positions: Sequence[int]) -> Item:
        """This item with only some of its predictions."""
        parses = self.parses
        if parses:
            parses = parses._replace(predictions=tuple(parses.predictions[at] for at in positions))
        return self._replace(predictions=tuple(self.predictions[at] for at in positions), parses=parses)


class CountRange(NamedTuple):
    """The fewest and the most texts that an item has on one side."""

    fewest: int
    most: int

    def __str__(self) -> str:
        return str(self.most) if self.fewest == self.most else f"{self.fewest}-{self.most}"

    def including(self, other: CountRange) -> CountRange:
        return CountRange(min(self.fewest, other.fewest), max(self.most, other.most))


class TextLists(Sequence[tuple[str, ...]]):
    """Some texts for each item, end to end in one list. Without `sizes`, each item has one."""

    def __init__(self, texts: list[str], sizes: Sequence[int] | None = None) -> None:
        self.texts = texts
        self.are_single = sizes is None or sizes.count(1) == len(sizes)
        if sizes is None or self.are_single:
            self.size_range = CountRange(1, 1)
            self.sizes = _ONE.repeat(len(texts))
            self._bounds: Sequence[int] = range(len(texts) + 1)
        else:
            self.size_range = CountRange(min(sizes), max(sizes))
            self.sizes = np.array(sizes, np.int32)
            self._bounds = list(itertools.accumulate(sizes, initial=0))

    @classmethod
    def of(cls, lists: Sequence[Sequence[str]]) -> TextLists:
        return cls(list(itertools.chain.from_iterable(lists)), list(map(len, lists)))

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        if self.are_single:
            return zip(self.texts)
        return (tuple(self.texts[start:end]) for start, end in itertools.pairwise(self._bounds))

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return tuple(self.texts[self._bounds[chosen] : self._bounds[chosen + 1]])
        if self.are_single:
            return TextLists(self.texts[index])
        if chosen.step != 1:
            return TextLists.of([self[number] for number in chosen])
        return TextLists(self.texts[self._bounds[chosen.start] : self._bounds[chosen.stop]], self.sizes[index].tolist())

    def item_of(self, text: int) -> int:
        return bisect.bisect(self._bounds, text) - 1

    @property
    def longest(self) -> int:
        """No text has more characters. With many texts it comes from `lengths`, which sharding needs anyway."""
        return max(map(len, self.texts), default=0) if len(self.texts) < _FEW_TEXTS else int(self.lengths.max())

    @functools.cached_property
    def lengths(self) -> Array:
        """Each item's number of characters."""
        lengths = np.fromiter(map(len, self.texts), np.int64, len(self.texts))
        return lengths if self.are_single else np.diff(np.concatenate([[0], lengths.cumsum()])[self._bounds])


@dataclass(eq=False)
class Items(Sequence[Item]):
    """Items with a column for each field. Bulk work reads the columns, and so makes no object for each item."""

    predictions: TextLists
    sources: Sequence[str | None]
    references: TextLists
    parses: Sequence[Parses | None]
    langs: Sequence[str | None]

    @classmethod
    def of(cls, items: Sequence[Item]) -> Items:
        if isinstance(items, Items):
            return items
        predictions, sources, references, parses, langs = (
            list(map(operator.itemgetter(field), items)) for field in range(len(Item._fields))
        )
        return cls(TextLists.of(predictions), sources, TextLists.of(references), parses, langs)

    @property
    def _columns(self) -> tuple[Sequence[Any], ...]:
        return self.predictions, self.sources, self.references, self.parses, self.langs

    def __len__(self) -> int:
        return len(self.sources)

    def __iter__(self) -> Iterator[Item]:
        return map(Item, *self._columns)

    def __getitem__(self, index: Any) -> Any:
        fields = [column[index] for column in self._columns]
        return Items(*fields) if isinstance(index, slice) else Item(*fields)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def weights(self) -> Array:
        """The memory that scoring each item takes, in characters."""
        characters = self.predictions.lengths + self.references.lengths
        if any(self.sources):
            characters += [len(source or "") for source in self.sources]
        return np.asarray(characters + _PAIR_OVERHEAD * self.predictions.sizes * (1 + self.references.sizes))


class Census(NamedTuple):
    """What one walk over a corpus finds. The arrays have an entry for each item, and `sample` is by item number.

    `empty_predictions` has the number of the item of each, and `blank_sources` those of the items without a source.
    """

    size: int
    sizes: Array
    size_range: CountRange
    reference_counts: Array
    reference_range: CountRange
    empty_predictions: Sequence[int]
    blank_sources: Sequence[int]
    sample: dict[int, Item]

    @classmethod
    def of(cls, items: Items, first: int, stride: int) -> Census:
        """Of one batch, whose items are numbered from `first`. Every `stride`th item is in the sample."""
        predictions = items.predictions
        numbers = range(first, first + len(items))
        sampled = slice(-first % stride, None, stride)
        return cls(
            len(predictions.texts),
            predictions.sizes,
            predictions.size_range,
            items.references.sizes,
            items.references.size_range,
            [first + predictions.item_of(text) for text in _blanks(predictions.texts)],
            [] if items.sources[0] is None else [first + item for item in _blanks(items.sources)],
            dict(zip(numbers[sampled], items if stride == 1 else items[sampled], strict=True)),
        )

    @classmethod
    def joined(cls, parts: Sequence[Census]) -> Census:
        return cls(
            sum(part.size for part in parts),
            np.concatenate([part.sizes for part in parts]),
            functools.reduce(CountRange.including, [part.size_range for part in parts]),
            np.concatenate([part.reference_counts for part in parts]),
            functools.reduce(CountRange.including, [part.reference_range for part in parts]),
            [number for part in parts for number in part.empty_predictions],
            [number for part in parts for number in part.blank_sources],
            {number: item for part in parts for number, item in part.sample.items()},
        )


NO_ITEMS = Census(0, _ONE[:0], CountRange(0, 0), _ONE[:0], CountRange(0, 0), (), (), {})


def _blanks(texts: Sequence[str | None]) -> list[int]:
    return [] if all(texts) else [index for index, text in enumerate(texts) if not text]
