"""Which source each paraphrase of a file belongs to, and which paraphrases must stay out of training."""

from __future__ import annotations

import collections
import enum
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from harness.training.leakage import Pair, near_duplicates, split_key
from paraeval.core.errors import InputError, counted, warn
from paraeval.readers.rows import filled_length
from paraeval.text import equality

_Line = TypeVar("_Line", bound=Sequence[str])


class Omission(enum.Enum):
    """Why paraphrases are left out, as a warning puts it."""

    HELD_OUT = "of dev and test texts"
    OTHER_SPLIT = "of another split"
    LEAK = "close to a dev or test text"
    UNKNOWN_SOURCE = "whose source is not in the data"
    UNKNOWN_ID = "whose id no graph has"
    REPEATED_ID = "whose id several graphs have (add a source column, or write ID#1, ID#2 in the corpus's order)"
    SHARED_ID = "whose id a dev or test graph has too (add a source column, or a split column that says train)"


class ParaphraseRow(NamedTuple):
    """`place` is where it stands in its file. `owners` are the indexes of its sources, or why it has none."""

    place: str
    texts: Sequence[str]
    owners: Sequence[int] | Omission


class SourceMatcher:
    """`held_out` are the dev and test texts. With `near`, a paraphrase that nearly repeats one is a leak too."""

    def __init__(self, sources: Sequence[str], held_out: Iterable[str], *, near: bool = False) -> None:
        self._sources = sources
        self._held_out = {split_key(text): text for text in held_out}
        self._near = near
        self._by_key = collections.defaultdict(list)
        for index, source in enumerate(sources):
            self._by_key[split_key(source), equality.key(source)].append(index)

    def is_held_out(self, text: str) -> bool:
        return split_key(text) in self._held_out

    def find(self, source: str) -> list[int] | Omission:
        """The sources that equal this one, any with its very spelling first. "1.5 mg" does not find "15 mg"."""
        if self.is_held_out(source):
            return Omission.HELD_OUT
        equal = self._by_key.get((split_key(source), equality.key(source)), [])
        return sorted(equal, key=lambda index: self._sources[index] != source) or Omission.UNKNOWN_SOURCE

    def leaks(self, pairs: Sequence[Pair]) -> dict[int, str]:
        """For the index of each source and paraphrase that leaks, the held-out text that it repeats."""
        others = list(self._held_out.values())
        found = {index: others[other] for index, other in near_duplicates(pairs, others)} if self._near else {}
        for index, (_, paraphrase) in enumerate(pairs):
            if self.is_held_out(paraphrase):
                found[index] = self._held_out[split_key(paraphrase)]
        return dict(sorted(found.items()))

    def group(self, rows: Iterable[ParaphraseRow]) -> tuple[list[list[str]], list[str]]:
        """Each source's paraphrases that are not blank, and a sentence on each kind that was left out."""
        omitted = collections.defaultdict(list)
        owned = []
        for place, texts, owners in rows:
            for text in filter(None, texts):
                if isinstance(owners, Omission):
                    omitted[owners].append(place)
                elif self.is_held_out(self._sources[owners[0]]):
                    omitted[Omission.HELD_OUT].append(place)
                else:
                    owned.append((place, text, owners))
        leaks = self.leaks([(self._sources[owners[0]], text) for _, text, owners in owned])
        groups: list[list[str]] = [[] for _ in self._sources]
        for index, (place, text, owners) in enumerate(owned):
            if index in leaks:
                omitted[Omission.LEAK].append(place)
            else:
                for owner in owners:
                    groups[owner].append(text)
        notes = [
            f"Left out {counted(len(places), 'paraphrase')} {omission.value}, first at {places[0]}."
            for omission, places in omitted.items()
        ]
        return groups, notes

    def collect(self, name: str, rows: Iterable[ParaphraseRow], fix: str) -> list[list[str]]:
        """The groups of the file `name`, with warnings. If none is left, the error ends in the advice `fix`."""
        groups, notes = self.group(rows)
        if not any(groups):
            raise InputError(" ".join([f"{name} has no paraphrase that can be used.", *notes, fix]))
        for note in notes:
            warn(note)
        usable = {source for source in self._sources if not self.is_held_out(source)}
        covered = {source for source, group in zip(self._sources, groups, strict=True) if group}
        if len(covered) < len(usable):
            warn(f"{name} has no paraphrase for {len(usable) - len(covered)} of {len(usable)} texts.")
        return groups


def in_equal_groups(lines: Sequence[_Line], sources: int) -> list[Sequence[_Line]] | None:
    """As many adjacent lines for each source, or None if they do not add up. Any left over must be blank."""
    count = len(lines) // sources
    if not count or filled_length(lines) > count * sources:
        return None
    return [lines[start : start + count] for start in range(0, count * sources, count)]
