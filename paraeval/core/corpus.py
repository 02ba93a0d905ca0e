"""What gets scored: items, each with its predictions and what they are compared to."""

from __future__ import annotations

import contextlib
import contextvars
import functools
import itertools
import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from paraeval.core.arrays import Array, starts_of
from paraeval.core.errors import InputError

MAX_CHARACTERS = 150_000
MAX_GROUP = 5_000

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


def _argument(side: str, item: int) -> str:
    return f"{side}[{item}]"


@dataclass(frozen=True)
class Corpus:
    """One system's items. Per-prediction arrays run over the items in turn unless they say otherwise.

    `locate` names the origin of an item's "predictions", "sources" or "references", and `locate_row` that of a row.

    For each prediction, `columns` holds the other cells of its row, `origins` the number of that row from 0,
    `index` its label in the frame's pandas index, and `groups` its value in the column of `--group-by`.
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

    @functools.cached_property
    def size(self) -> int:
        """The number of predictions."""
        return sum(len(item.predictions) for item in self.items)

    @functools.cached_property
    def sizes(self) -> Array:
        return np.fromiter((len(item.predictions) for item in self.items), np.int64, len(self.items))

    @functools.cached_property
    def reference_counts(self) -> Array:
        return np.fromiter((len(item.references) for item in self.items), np.int64, len(self.items))

    @property
    def has_sources(self) -> bool:
        return self.items[0].source is not None

    @functools.cached_property
    def has_references(self) -> bool:
        return any(item.references for item in self.items)

    @functools.cached_property
    def input_order(self) -> Array:
        """Indices that put a per-prediction array back in the order of the input."""
        return np.arange(self.size) if self.origins is None else np.argsort(self.origins, kind="stable")

    def rows(self) -> Iterable[tuple[int, int, str]]:
        """Each prediction in input order, after its own index and its item's."""
        for prediction in self.input_order.tolist():
            number, offset = self._owners[prediction]
            yield prediction, number, self.items[number].predictions[offset]

    def sample(self, most: int) -> Sequence[Item]:
        """Items at even distances."""
        return self.items[:: math.ceil(len(self.items) / most) or 1]

    def other_cells(self) -> Iterator[Mapping[str, Any]]:
        """`columns`, or no cells for each prediction where the input had none."""
        return iter(self.columns or itertools.repeat({}))

    def firsts(self) -> Corpus:
        """Each item with only its first prediction."""
        return replace(self._keeping(starts_of(self.sizes).tolist()), origins=None)

    def split(self) -> dict[str, Corpus]:
        """A corpus for each of `groups`, in order of first appearance. An item may have a part in several."""
        if self.groups is None:
            return {}
        members: dict[str, list[int]] = {}
        for prediction in self.input_order.tolist():
            members.setdefault(self.groups[prediction], []).append(prediction)
        return {group: self._keeping(sorted(predictions)) for group, predictions in members.items()}

    def as_systems(self, *, is_alone: bool) -> list[Corpus]:
        """Each of `groups` as a system of its own. Beside other files, its name starts with this one's."""
        prefix = "" if is_alone else f"{self.name}/"
        return [replace(members, name=prefix + group) for group, members in self.split().items()] or [self]

    def locate_prediction(self, prediction: int, item: int) -> str:
        """Its own line, where `locate` gives the first line of its `item`."""
        if self.origins is None or self.locate_row is None:
            return self.locate("predictions", item)
        return self.locate_row(self.origins[prediction])

    @functools.cached_property
    def _owners(self) -> list[tuple[int, int]]:
        """For each prediction, the number of its item and its place there."""
        return [(number, offset) for number, size in enumerate(self.sizes.tolist()) for offset in range(size)]

    def _keeping(self, predictions: list[int]) -> Corpus:
        """The corpus of some predictions, given in ascending order."""
        offsets: dict[int, list[int]] = {}
        for prediction in predictions:
            number, offset = self._owners[prediction]
            offsets.setdefault(number, []).append(offset)
        numbers = list(offsets)
        return replace(
            self,
            items=[self.items[number].keeping(offsets[number]) for number in numbers],
            locate=lambda side, item: self.locate(side, numbers[item]),
            columns=self.columns and [self.columns[prediction] for prediction in predictions],
            origins=self.origins and [self.origins[prediction] for prediction in predictions],
            index=None if self.index is None else self.index[predictions],
            groups=self.groups and [self.groups[prediction] for prediction in predictions],
        )

    def check_limits(self) -> None:
        if not self.items:
            raise InputError(f"{self.name} has no predictions. Give at least one.")
        for number, item in enumerate(self.items):
            if len(item.predictions) > MAX_GROUP or len(item.references) > MAX_GROUP:
                side = "predictions" if len(item.predictions) > MAX_GROUP else "references"
                raise InputError(
                    f"{self.locate(side, number)}: {len(getattr(item, side))} {side} for one item, over the limit "
                    f"of {MAX_GROUP}. Check that the sources are not all the same, or keep fewer."
                )


@contextlib.contextmanager
def any_length() -> Iterator[None]:
    """Texts that are read within this may be over `MAX_CHARACTERS`, for a caller that sets those aside itself."""
    token = _allows_any_length.set(True)
    try:
        yield
    finally:
        _allows_any_length.reset(token)


def clean_all(texts: Iterable[str], place: Callable[[int], str]) -> list[str]:
    return list(clean_each(texts, place))


def clean_each(texts: Iterable[str], place: Callable[[int], str]) -> Iterator[str]:
    """Texts as every metric sees them: in NFC, without outer spaces. `place` names a text for an error."""
    return (_clean(text, number, place) for number, text in enumerate(texts))


def clean_rows(rows: Iterable[Sequence[str]], place: Callable[[int], str]) -> Iterator[tuple[str, ...]]:
    """`clean_each` for rows of several texts. `place` names a row."""
    return (tuple([_clean(text, number, place) for text in row]) for number, row in enumerate(rows))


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
