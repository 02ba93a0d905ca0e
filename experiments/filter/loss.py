"""What a reader's outputs are held to."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch.nn import functional

from experiments.filter.labels import Example
from paraeval.filter.problems import Span
from paraeval.filter.reader import EQUIVALENT, FAITHFUL, FAULTS, FIRST_FAULT, MEANING
from paraeval.readers.rated_sets import RATED_SETS

_MEANING_WEIGHT = 2.0
_EQUIVALENT_WEIGHT = 0.5
_FAULT_WEIGHT = 0.2
_TAG_WEIGHT = 0.3
_FAITHFUL_SMOOTHING = 0.01
_NO_FAULT = -100
_ORIGINS = (*RATED_SETS, "other")
_OFFSET_PACE = 20
"""An offset is one number that few pairs move, so it needs a faster pace than the other weights."""


def new_offsets() -> Any:
    """Each rated set has an offset of its own on `meaning`, since each has its own idea of a high rating."""
    return torch.zeros(len(_ORIGINS), requires_grad=True)


def token_targets(example: Example, spans: Sequence[Span], sides: Sequence[int]) -> list[float]:
    """For each token, 1 if it is at fault, 0 if it is not, and NaN if that is not known."""
    at_fault = (example.in_source, example.in_prediction)
    targets = []
    for (start, end), side in zip(spans, sides, strict=True):
        if span := at_fault[side]:
            targets.append(float(start < span[1] and span[0] < end))
        else:
            is_clear = example.faithful == 1 or (side == 1 and any(at_fault))
            targets.append(0.0 if is_clear else math.nan)
    return targets


def summed_loss(logits: Any, examples: Sequence[Example], offsets: Any) -> Any:
    origins = [_ORIGINS.index(each.origin if each.origin in RATED_SETS else "other") for each in examples]
    meaning = torch.tensor([each.meaning for each in examples])
    faithful = torch.tensor([each.faithful for each in examples]).clamp(_FAITHFUL_SMOOTHING, 1 - _FAITHFUL_SMOOTHING)
    equivalent = torch.tensor([each.equivalent for each in examples])
    faults = torch.tensor([FAULTS.index(each.fault) if each.fault else _NO_FAULT for each in examples])
    of_faults = functional.cross_entropy(logits[:, FIRST_FAULT:], faults, ignore_index=_NO_FAULT, reduction="sum")
    return (
        _soft_cross_entropy(logits[:, FAITHFUL], faithful)
        + _MEANING_WEIGHT * _soft_cross_entropy(logits[:, MEANING] + _OFFSET_PACE * offsets[origins], meaning)
        + _EQUIVALENT_WEIGHT * _soft_cross_entropy(logits[:, EQUIVALENT], equivalent)
        + _FAULT_WEIGHT * of_faults
    )


def summed_tag_loss(tags: Any, targets: Any) -> Any:
    """In each pair, the tokens at fault count once together, and so do the others, led by the highest of them."""
    at_fault = targets == 1
    missed = (functional.softplus(-tags) * at_fault).sum(1) / at_fault.sum(1).clamp(min=1)
    blamed = functional.softplus(tags.masked_fill(targets != 0, -1e4).logsumexp(1))
    return _TAG_WEIGHT * (missed + blamed).sum()


def _soft_cross_entropy(logits: Any, targets: Any) -> Any:
    known = ~targets.isnan()
    return functional.binary_cross_entropy_with_logits(logits[known], targets[known].float(), reduction="sum")
