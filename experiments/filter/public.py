"""Examples from the sets that people rated."""

from __future__ import annotations

import math
from collections.abc import Mapping

from experiments.filter.labels import BROKEN_MEANING, Example
from paraeval.filter.problems import Kind
from paraeval.readers.rated_sets import RATED_SETS, Rated, Split

# A rating is taken as a verdict on faithfulness only at the ends of its scale: up to the first, from the second.
_CLEAR_RATINGS = {
    "stsb": (0.5, 0.9),
    "stsb-pt": (0.5, 0.9),
    "assin2": (0.6, 0.98),
    "sgdd": (0.5, 1.0),
    "llm-simplification": (0.5, math.inf),
}
_UNRELATED = 0.15


def rated(sizes: Mapping[str, int], split: Split, after: Mapping[str, int] | None = None) -> list[Example]:
    """So many pairs of each set, leaving out as many first ones as `after` says."""
    examples = []
    for name, size in sizes.items():
        first = (after or {}).get(name, 0)
        examples += [_example(name, row) for row in RATED_SETS[name].pairs(split)[first : first + size]]
    return examples


def _example(name: str, row: Rated) -> Example:
    lang = RATED_SETS[name].lang
    if name not in _CLEAR_RATINGS:  # Two classes, and the worse one still keeps most of the meaning.
        return Example(name, lang, row.source, row.prediction, max(row.meaning, BROKEN_MEANING), faithful=row.meaning)
    unfaithful_up_to, faithful_from = _CLEAR_RATINGS[name]
    faithful = 0.0 if row.meaning <= unfaithful_up_to else 1.0 if row.meaning >= faithful_from else math.nan
    fault = Kind.UNRELATED if name.startswith("stsb") and row.meaning < _UNRELATED else None
    return Example(name, lang, row.source, row.prediction, row.meaning, faithful, fault=fault)
