"""A corpus: one system's items, with their places in the input, its limits, and the cleaning of its texts."""

from __future__ import annotations

import array
import collections
import contextlib
import contextvars
import functools
import itertools
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from paraeval.core.arrays import Array, starts_of
from paraeval.core.errors import InputError
from paraeval.core.items import NO_ITEMS, Census, Item, Items, TextLists
from paraeval.core.store import Store, batches_of, in_batches, in_order

MAX_CHARACTERS = 150_000
MAX_GROUP = 5_000
_SAMPLED_ITEMS = 1000
_SURROGATE = re.compile("[\ud800-\udfff]")

_Value = TypeVar("_Value")
_allows_any_length = contextvars.ContextVar("allows_any_length", default=False)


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
        return Census.joined(parts) if parts else NO_ITEMS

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
        return self.census.reference_range.most > 0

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
        if max(self.census.size_range.most, self.census.reference_range.most) <= MAX_GROUP:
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
