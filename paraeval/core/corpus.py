"""What gets scored: items, each with its predictions and what they are compared to."""

from __future__ import annotations

import array
import bisect
import collections
import contextlib
import contextvars
import functools
import itertools
import math
import operator
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from paraeval.core.arrays import Array, starts_of
from paraeval.core.errors import InputError
from paraeval.core.store import Store, batches_of, in_batches, in_order

MAX_CHARACTERS = 150_000
MAX_GROUP = 5_000
_SAMPLED_ITEMS = 1000
_PAIR_OVERHEAD = 10
_FEW_TEXTS = 100
_SURROGATE = re.compile("[\ud800-\udfff]")
_ONE = np.ones(1, np.int32)

_Value = TypeVar("_Value")
_allows_any_length = contextvars.ContextVar("allows_any_length", default=False)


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


class Span(NamedTuple):
    """The fewest and the most texts that an item has on one side."""

    fewest: int
    most: int

    def __str__(self) -> str:
        return str(self.most) if self.fewest == self.most else f"{self.fewest}-{self.most}"

    def including(self, other: Span) -> Span:
        return Span(min(self.fewest, other.fewest), max(self.most, other.most))


class TextLists(Sequence[tuple[str, ...]]):
    """Some texts for each item, end to end in one list. Without `sizes`, each item has one."""

    def __init__(self, texts: list[str], sizes: Sequence[int] | None = None) -> None:
        self.texts = texts
        self.are_single = sizes is None or sizes.count(1) == len(sizes)
        if sizes is None or self.are_single:
            self.span = Span(1, 1)
            self.sizes = _ONE.repeat(len(texts))
            self._bounds: Sequence[int] = range(len(texts) + 1)
        else:
            self.span = Span(min(sizes), max(sizes))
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
    size_span: Span
    reference_counts: Array
    reference_span: Span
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
            predictions.span,
            items.references.sizes,
            items.references.span,
            [first + predictions.item_of(text) for text in _blanks(predictions.texts)],
            [] if items.sources[0] is None else [first + item for item in _blanks(items.sources)],
            dict(zip(numbers[sampled], items if stride == 1 else items[sampled], strict=True)),
        )

    @classmethod
    def joined(cls, parts: Sequence[Census]) -> Census:
        return cls(
            sum(part.size for part in parts),
            np.concatenate([part.sizes for part in parts]),
            functools.reduce(Span.including, [part.size_span for part in parts]),
            np.concatenate([part.reference_counts for part in parts]),
            functools.reduce(Span.including, [part.reference_span for part in parts]),
            [number for part in parts for number in part.empty_predictions],
            [number for part in parts for number in part.blank_sources],
            {number: item for part in parts for number, item in part.sample.items()},
        )


_NO_ITEMS = Census(0, _ONE[:0], Span(0, 0), _ONE[:0], Span(0, 0), (), (), {})


def _blanks(texts: Sequence[str | None]) -> list[int]:
    return [] if all(texts) else [index for index, text in enumerate(texts) if not text]


def _argument(side: str, item: int) -> str:
    return f"{side}[{item}]"


@dataclass(frozen=True)
class Corpus:
    """One system's items. Per-prediction arrays run over the items in turn unless they say otherwise.

    `locate` names the origin of an item's "predictions", "sources" or "references", and `locate_row` that of a row.

    For each prediction, `columns` holds the other cells of its row, `origins` the number of that row from 0,
    `index` its label in the frame's pandas index, and `groups` its value in the column of `--group-by`.
    `types` has the Arrow type or pandas dtype of those columns that came with one. `source_column` is the input's name
    for its column of sources, if it had one.

    The sequences of a large file are stores, so walk them in order, or take the corpus in `batches`.
    """

    name: str
    items: Sequence[Item]
    locate: Callable[[str, int], str] = field(default=_argument, repr=False)
    columns: Sequence[Mapping[str, Any]] | None = None
    baseline: bool = False
    origins: Sequence[int] | None = None
    index: Any = field(default=None, repr=False)
    groups: Sequence[str] | None = None
    locate_row: Callable[[int], str] | None = field(default=None, repr=False)
    types: Mapping[str, Any] = field(default_factory=dict, repr=False)
    source_column: str | None = None

    @functools.cached_property
    def census(self) -> Census:
        stride = math.ceil(len(self.items) / _SAMPLED_ITEMS)
        if isinstance(self.items, Items):
            return Census.of(self.items, 0, stride)
        parts = []
        first = 0
        for batch in filter(None, batches_of(self.items)):
            parts.append(Census.of(Items.of(batch), first, stride))
            first += len(batch)
        return Census.joined(parts) if parts else _NO_ITEMS

    @property
    def size(self) -> int:
        """The number of predictions."""
        return self.census.size

    @property
    def sizes(self) -> Array:
        return self.census.sizes

    @property
    def reference_counts(self) -> Array:
        return self.census.reference_counts

    @property
    def has_sources(self) -> bool:
        return self.census.sample[0].source is not None

    @property
    def has_references(self) -> bool:
        return self.census.reference_span.most > 0

    @functools.cached_property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain.from_iterable(self.columns or ())))

    @functools.cached_property
    def input_order(self) -> Array:
        """Indices that put a per-prediction array back in the order of the input."""
        if self.origins is None:
            return np.arange(self.size)
        return np.argsort(np.fromiter(self.origins, np.int64), kind="stable")

    def in_input_order(self, values: Iterable[_Value]) -> Iterator[_Value]:
        """A value for each prediction, put back in the order of the input."""
        if self.origins is None or all(before <= after for before, after in itertools.pairwise(self.origins)):
            return iter(values)
        return in_order(in_batches(zip(self.origins, values, strict=True), like=self.items))

    def rows(self) -> Iterator[tuple[int, int, str]]:
        """Each prediction in input order, after its own index and its item's."""
        indexes = itertools.count()
        rows = ((next(indexes), number, text) for number, item in enumerate(self.items) for text in item.predictions)
        return self.in_input_order(rows)

    def sample(self, most: int) -> list[Item]:
        """Items at even distances."""
        items = list(self.census.sample.values())
        return items[:: math.ceil(len(items) / most) or 1]

    def other_cells(self) -> Iterator[Mapping[str, Any]]:
        """`columns`, or no cells for each prediction where the input had none."""
        return iter(self.columns or itertools.repeat({}))

    def locate_prediction(self, prediction: int, item: int) -> str:
        """Its own line, where `locate` gives the first line of its `item`."""
        if self.origins is None or self.locate_row is None:
            return self.locate("predictions", item)
        return self.locate_row(self.origins[prediction])

    def batches(self) -> Iterator[Corpus]:
        """The corpus in parts that fit in memory, each of whole items."""
        unread = {name: iter(values) for name, values in self._per_prediction().items()}
        first = 0
        for items in batches_of(self.items):
            size = sum(len(item.predictions) for item in items)
            parts: dict[str, Any] = {name: list(itertools.islice(values, size)) for name, values in unread.items()}
            locate = functools.partial(_locate_among, self.locate, range(first, first + len(items)))
            yield replace(self, items=items, locate=locate, **parts)
            first += len(items)

    def taking(self, items: Sequence[Item], predictions: Sequence[int]) -> Corpus:
        """A batch with other `items`, whose predictions have the rows of these `predictions` of its own."""
        parts: dict[str, Any] = {
            name: [values[prediction] for prediction in predictions] for name, values in self._per_prediction().items()
        }
        return replace(self, items=items, index=None if self.index is None else self.index.take(predictions), **parts)

    def changed(self, change: Callable[[Corpus], Corpus]) -> Corpus:
        """With `change` made to each batch. It must keep the number of items."""
        whole = self._empty()
        for batch in self.batches():
            whole = whole._extended(change(batch))
        return whole

    def firsts(self) -> Corpus:
        """Each item with only its first prediction."""

        def of_batch(batch: Corpus) -> Corpus:
            return batch.taking([item.keeping([0]) for item in batch.items], starts_of(batch.sizes).tolist())

        return replace(self.changed(of_batch), origins=None)

    def split(self) -> dict[str, Corpus]:
        """A corpus for each of `groups`, in order of first appearance. An item may have a part in several."""
        if self.groups is None:
            return {}
        parts = {group: self._empty() for group in dict.fromkeys(self.in_input_order(self.groups))}
        numbers = {group: array.array("q") for group in parts}
        first = 0
        for batch in self.batches():
            for group, members in batch._members().items():
                parts[group] = parts[group]._extended(batch._keeping(members))
                numbers[group].extend(first + number for number in members)
            first += len(batch.items)
        return {
            group: replace(part, locate=functools.partial(_locate_among, self.locate, numbers[group]))
            for group, part in parts.items()
        }

    def as_systems(self, *, is_alone: bool) -> list[Corpus]:
        """Each of `groups` as a system of its own. Beside other files, its name starts with this one's."""
        prefix = "" if is_alone else f"{self.name}/"
        return [replace(members, name=prefix + group) for group, members in self.split().items()] or [self]

    def _per_prediction(self) -> dict[str, Sequence[Any]]:
        named = {"columns": self.columns, "origins": self.origins, "groups": self.groups}
        return {name: values for name, values in named.items() if values is not None}

    def _empty(self) -> Corpus:
        stores: dict[str, Any] = {name: Store() for name in ("items", *self._per_prediction())}
        return replace(self, **stores)

    def _extended(self, batch: Corpus) -> Corpus:
        """Adds to the stores that `_empty` made. Only a frame has an index, and a frame is one batch."""
        for name in ("items", *self._per_prediction()):
            getattr(self, name).add(getattr(batch, name))
        return replace(self, index=batch.index)

    def _members(self) -> dict[str, dict[int, list[int]]]:
        """For each group and item number, the positions of the item's predictions that are in the group."""
        members: dict[str, dict[int, list[int]]] = collections.defaultdict(lambda: collections.defaultdict(list))
        groups = iter(self.groups or ())
        for number, item in enumerate(self.items):
            for position in range(len(item.predictions)):
                members[next(groups)][number].append(position)
        return members

    def _keeping(self, members: Mapping[int, Sequence[int]]) -> Corpus:
        starts = starts_of(self.sizes)
        items = [self.items[number].keeping(positions) for number, positions in members.items()]
        return self.taking(items, [int(starts[number]) + at for number in members for at in members[number]])

    def check_limits(self) -> None:
        if not self.items:
            raise InputError(f"{self.name} has no predictions. Give at least one.")
        if max(self.census.size_span.most, self.census.reference_span.most) <= MAX_GROUP:
            return
        for side, counts in (("predictions", self.sizes), ("references", self.reference_counts)):
            if counts.max() > MAX_GROUP:
                raise InputError(
                    f"{self.locate(side, int(counts.argmax()))}: {counts.max()} {side} for one item, over the limit "
                    f"of {MAX_GROUP}. Check that the sources are not all the same, or keep fewer."
                )


def _locate_among(locate: Callable[[str, int], str], numbers: Sequence[int], side: str, item: int) -> str:
    return locate(side, numbers[item])


@contextlib.contextmanager
def any_length() -> Iterator[None]:
    """Texts that are read within this may be over `MAX_CHARACTERS`, for a caller that sets those aside itself."""
    token = _allows_any_length.set(True)
    try:
        yield
    finally:
        _allows_any_length.reset(token)


def clean_all(texts: Iterable[str], place: Callable[[int], str]) -> list[str]:
    """Texts as every metric sees them: in NFC, without outer spaces. `place` names a text for an error."""
    return clean_lists(texts, place).texts


def clean_lists(texts: Iterable[str], place: Callable[[int], str], sizes: Sequence[int] | None = None) -> TextLists:
    """`clean_all`, for texts that are shared out among items as `sizes` says."""
    stripped = TextLists(list(map(str.strip, texts)), sizes)
    beyond_ascii = " ".join(itertools.filterfalse(str.isascii, stripped.texts))
    is_clean = unicodedata.is_normalized("NFC", beyond_ascii) and not _SURROGATE.search(beyond_ascii)
    if is_clean and stripped.longest <= MAX_CHARACTERS:
        return stripped
    cleaned = [
        text if text.isascii() and len(text) <= MAX_CHARACTERS else _clean(text, number, place)
        for number, text in enumerate(stripped.texts)
    ]
    return TextLists(cleaned, sizes)


def clean_rows(rows: Iterable[Sequence[str]], place: Callable[[int], str]) -> list[tuple[str, ...]]:
    """`clean_all` for rows of several texts. `place` names a row."""
    return [tuple([_clean(text, number, place) for text in row]) for number, row in enumerate(rows)]


def _clean(text: str, number: int, place: Callable[[int], str]) -> str:
    text = str.strip(text)
    if len(text) > MAX_CHARACTERS and not _allows_any_length.get():
        raise InputError(
            f"{place(number)}: {len(text)} characters, over the limit of {MAX_CHARACTERS} for one text. "
            "Check the line ends, or split the text."
        )
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{place(number)}: half of a surrogate pair is not text. Remove or complete it.") from None
    return unicodedata.normalize("NFC", text)
