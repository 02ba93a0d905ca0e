"""The pairs that the Filter is asked about, and the work that its steps share on them."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from paraeval.filter.problems import Problem
from paraeval.models.model_cache import ModelCache
from paraeval.text.canonical import canonical, ending_alike, letters

Pair = tuple[str, str]
"""A source and a prediction."""
_Result = TypeVar("_Result")


class Pairs:
    """Pairs in one language. A block is given only those in which both texts have a word: see `has_words`.

    `results` holds what `once` has worked out. Those who give the same dictionary share that work.
    """

    def __init__(
        self, raw: Sequence[Pair], lang: str, models: ModelCache, results: dict[Hashable, Any] | None = None
    ) -> None:
        self.raw = list(raw)
        self.lang = lang
        self.models = models
        self._results = {} if results is None else results

    def at(self, indexes: Iterable[int]) -> Pairs:
        """Some of the pairs, which share the work done so far."""
        raw = [self.raw[index] for index in indexes]
        return self if raw == self.raw else Pairs(raw, self.lang, self.models, self._results)

    def once(self, step: Hashable, compute: Callable[[Pairs], Iterable[_Result]]) -> list[_Result]:
        """A step's result for each pair. `compute` gets only the distinct pairs that have none yet."""
        known = self._results.setdefault((step, self.lang), {})
        if missing := {pair: index for index, pair in enumerate(self.raw) if pair not in known}:
            known.update(zip(missing, compute(self.at(missing.values())), strict=True))
        return [known[pair] for pair in self.raw]

    @property
    def checked(self) -> list[list[Problem]]:
        """What the exact checks find in each pair."""
        from paraeval.filter.checks import find_problems  # Its libraries are slow to load, and a cached run needs none.

        return self.once("checks", lambda pairs: (find_problems(*pair, self.lang) for pair in pairs.raw))

    @functools.cached_property
    def plain(self) -> list[Pair]:
        """In the canonical spelling, and with the same final mark."""
        return [ending_alike(canonical(source), canonical(prediction)) for source, prediction in self.raw]


def has_words(text: str) -> bool:
    return any(map(str.isalnum, letters(canonical(text))))
