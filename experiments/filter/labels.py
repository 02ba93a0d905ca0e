"""One labelled pair, as the readers and the trees learn from it, and a fault planted in one."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from rapidfuzz import fuzz
from rapidfuzz.distance import Postfix, Prefix

from paraeval.filter.problems import Kind, Span

BROKEN_MEANING = 0.4
"""A text that keeps the subject and changes a fact has 2 of 5 on STS-B's scale."""
_SAME_WORDS = 75
"""Words of a rewrite are taken to stand for words of its source that are this similar, out of 100."""
_REVERSED = {Kind.LOST: Kind.ADDED, Kind.ADDED: Kind.LOST} | {
    kind: kind
    for kind in (Kind.NAME, Kind.ROLES, Kind.NEGATION, Kind.MODAL, Kind.QUANTIFIER, Kind.WORD, Kind.NUMBER, Kind.UNIT)
}
"""The fault that a source has against its bad rewrite, where that rewrite is a sound text in itself."""

# The rubric's own examples, by grade. No model trains on them.
RUBRIC_SOURCE = "How can I find the girl for me?"
RUBRIC_EXAMPLES = (
    "How can I find the girl for me?",
    "How do you feed your cat?",
    "How can you find your cat?",
    "How can I find the girlfriend for me?",
    "How do I find my right girl?",
    "Is there any way to find my right girl?",
)


@dataclass(frozen=True)
class Example:
    """`meaning`, `faithful` (no major fault) and `equivalent` (no minor one either) run from 0 to 1.

    Each is NaN where `origin` does not tell. `in_source` and `in_prediction` are the words at fault, where known.
    """

    origin: str
    lang: str
    source: str
    prediction: str
    meaning: float = math.nan
    faithful: float = math.nan
    equivalent: float = math.nan
    fault: Kind | None = None
    in_source: Span | None = None
    in_prediction: Span | None = None

    @property
    def is_reversible(self) -> bool:
        return self.faithful == 1 or self.fault in _REVERSED

    def reversed(self) -> Example:
        """The source as a rewrite of its prediction. What one adds, the other loses."""
        return replace(
            self,
            source=self.prediction,
            prediction=self.source,
            fault=_REVERSED.get(self.fault) if self.fault else None,
            in_source=self.in_prediction,
            in_prediction=self.in_source,
        )

    def spoiled(self, bad: str, fault: Kind) -> Example:
        """This faithful pair with `bad`, which has one major fault, as its prediction. Nobody rated its meaning."""
        old, new = _difference(self.prediction, bad)
        return replace(
            self,
            prediction=bad,
            meaning=math.nan,
            faithful=0.0,
            equivalent=0.0,
            fault=fault,
            in_source=None if fault is Kind.ADDED else _find(self.prediction[slice(*old)].strip(), self.source),
            in_prediction=new if fault is not Kind.LOST and new[0] < new[1] else None,
        )


def _difference(good: str, bad: str) -> tuple[Span, Span]:
    """The whole words in which two texts differ, in each of them."""
    start = Prefix.similarity(good, bad)
    while _is_inside_word(good, start) or _is_inside_word(bad, start):
        start -= 1
    tail = Postfix.similarity(good[start:], bad[start:])
    while _is_inside_word(good, len(good) - tail) or _is_inside_word(bad, len(bad) - tail):
        tail -= 1
    return (start, len(good) - tail), (start, len(bad) - tail)


def _is_inside_word(text: str, place: int) -> bool:
    """Scripts from U+2E80 on are written without spaces, or in syllables."""
    neighbours = text[max(place - 1, 0) : place + 1]
    return len(neighbours) == 2 and all(letter.isalnum() and letter < "\u2e80" for letter in neighbours)


def _find(words: str, source: str) -> Span | None:
    if not words:
        return None
    cutoff = _SAME_WORDS if len(words) > 5 else 100
    match = fuzz.partial_ratio_alignment(f" {words} " if words.isascii() else words, source, score_cutoff=cutoff)
    return (match.dest_start, match.dest_end) if match else None
