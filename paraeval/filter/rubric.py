"""The rules of the 0-5 rubric that no model may overrule."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import OSA

from paraeval.core.arrays import Array
from paraeval.filter.blocks import common_subsequence, overlap
from paraeval.filter.pairs import Pair
from paraeval.text.canonical import canonical, letters, words

COPY = 0.0
UNRELATED = 1.0
BROKEN = 2.0
NOT_REWRITTEN = 2.8
REWRITE = 3.0
FAITHFUL = 4.0
"""What the trees give a rewrite that is surely faithful. Halfway from `BROKEN`, the odds are even."""
_LEAST_NOVELTY = 0.1


def is_rewritten(source: str, prediction: str) -> bool:
    """Whether a text does more than add, drop, move or respell words. If not, it scores `NOT_REWRITTEN` at most."""
    one, other = canonical(source), canonical(prediction)
    before, after = words(one), words(other)
    only_adds_or_drops = common_subsequence(before, after) == min(len(before), len(after))
    has_no_new_word = sorted(before) == sorted(after) or letters(one) == letters(other)
    return not (only_adds_or_drops or has_no_new_word or _only_respells(before, after))


def _only_respells(before: list[str], after: list[str]) -> bool:
    changes = ((old, new) for old, new in zip(before, after, strict=False) if old != new)
    return len(before) == len(after) and all(len(old) > 3 and OSA.distance(old, new) == 1 for old, new in changes)


def with_novelty(pairs: Sequence[Pair], verdicts: Array) -> Array:
    """Grades from the trees' verdicts. Novelty moves a grade between 3 and 5, and never across 3.

    A faithful rewrite gets up to a point for changed words (all of it at half of them), and up to another
    for changed structure (as the share of broken word pairs goes from 0.3 to 1).
    """
    _, kept_words, kept_word_pairs, *_ = overlap([(canonical(one), canonical(other)) for one, other in pairs]).T
    new_words = np.clip((1 - kept_words) / 0.5, 0, 1)
    new_structure = np.clip((0.7 - kept_word_pairs) / 0.7, 0, 1)
    novelty = np.maximum(new_words + new_structure, _LEAST_NOVELTY)
    sureness = np.minimum((verdicts - REWRITE) / (FAITHFUL - REWRITE), 1)
    return np.where(verdicts > REWRITE, REWRITE + sureness * novelty, verdicts)
