"""TER's search for shifts, compiled with Numba. It makes sacrebleu's choices, limits and ties included."""

from __future__ import annotations

import math

import numpy as np

from paraeval.core.arrays import Array
from paraeval.text.kernels import compiled

_LONGEST_SHIFT = 10
_FARTHEST_SHIFT = 50
_BEAM = 25
_MOST_TRIALS = 1000
_UNREACHED = 1 << 29


@compiled
def _fill(words: Array, reference: Array, costs: Array, low: Array, high: Array, first_row: int) -> int:
    """The edit distance inside the beam. Row i of `costs` holds columns low[i] up to high[i]."""
    for i in range(first_row, len(words) + 1):
        word = words[i - 1]
        left = _UNREACHED
        above_low = low[i - 1]
        above_high = high[i - 1]
        for j in range(low[i], high[i]):
            best = left + 1
            if above_low <= j < above_high:
                best = min(best, costs[i - 1, j - above_low] + 1)
            if above_low < j <= above_high:
                best = min(best, costs[i - 1, j - 1 - above_low] + (word != reference[j - 1]))
            costs[i, j - low[i]] = best
            left = best
    return int(costs[len(words), len(reference) - low[len(words)]])


@compiled
def _align(
    words: Array,
    reference: Array,
    costs: Array,
    low: Array,
    high: Array,
    partner: Array,
    reference_errors: Array,
    errors: Array,
) -> None:
    """Trace the cheapest path. Fills in each reference word's `partner`, and each side's errors before each word."""
    i = len(words)
    j = len(reference)
    while i > 0 or j > 0:
        cost = costs[i, j - low[i]]
        wrong = i > 0 and j > 0 and words[i - 1] != reference[j - 1]
        if i > 0 and low[i - 1] < j <= high[i - 1] and cost == costs[i - 1, j - 1 - low[i - 1]] + wrong:
            partner[j - 1] = i - 1
            reference_errors[j] = wrong
            errors[i] = wrong
            i -= 1
            j -= 1
        elif i > 0 and low[i - 1] <= j < high[i - 1] and cost == costs[i - 1, j - low[i - 1]] + 1:
            errors[i] = 1
            i -= 1
        else:
            partner[j - 1] = i - 1
            reference_errors[j] = 1
            j -= 1
    for j in range(len(reference)):
        reference_errors[j + 1] += reference_errors[j]
    for i in range(len(words)):
        errors[i + 1] += errors[i]


@compiled
def _move(words: Array, start: int, length: int, target: int, moved: Array) -> None:
    landing = min(target - length if target > start + length else target, len(words) - length)
    for i in range(len(words)):
        if landing <= i < landing + length:
            moved[i] = words[start + i - landing]
        else:
            rest = i if i < landing else i - length
            moved[i] = words[rest if rest < start else rest + length]


@compiled
def _edits(prediction: Array, reference: Array) -> int:
    size = len(prediction)
    reference_size = len(reference)
    if size == 0 or reference_size == 0:
        return size + reference_size
    ratio = reference_size / size
    beam = math.ceil(ratio / 2 + _BEAM) if ratio / 2 > _BEAM else _BEAM
    low = np.zeros(size + 1, np.int64)
    high = np.zeros(size + 1, np.int64)
    for i in range(1, size + 1):
        diagonal = math.floor(i * ratio)
        low[i] = max(0, diagonal - beam)
        high[i] = min(reference_size + 1, diagonal + beam)
    high[size] = reference_size + 1
    high[0] = high[1]  # Row 1 reads no further.
    width = max(high[0], min(reference_size + 1, 2 * beam + 2))
    costs = np.empty((size + 1, width), np.int64)
    for j in range(high[0]):
        costs[0, j] = j
    words = prediction.copy()
    moved = prediction.copy()
    partner = np.zeros(reference_size, np.int64)
    reference_errors = np.zeros(reference_size + 1, np.int64)
    errors = np.zeros(size + 1, np.int64)
    shifts = 0
    trials = 0
    while True:
        distance = _fill(words, reference, costs, low, high, np.int64(1))  # type: ignore[arg-type]
        _align(words, reference, costs, low, high, partner, reference_errors, errors)
        best = (0, 0, 0, 0)  # A shift's gain and length, then its start and target negated: sacrebleu's order.
        clean_rows = size
        for start in range(size):
            for other in range(max(0, start - _FARTHEST_SHIFT), min(reference_size, start + _FARTHEST_SHIFT + 1)):
                for length in range(1, min(_LONGEST_SHIFT, size - start, reference_size - other) + 1):
                    if words[start + length - 1] != reference[other + length - 1]:
                        break
                    if (
                        errors[start + length] == errors[start]
                        or reference_errors[other + length] == reference_errors[other]
                        or start <= partner[other] < start + length
                    ):
                        continue
                    previous = -1
                    for anchor in range(other - 1, other + length):
                        target = partner[anchor] + 1 if anchor >= 0 else 0
                        if target == previous:
                            continue
                        previous = target
                        _move(words, start, length, target, moved)
                        same = min(start, target)
                        gain = distance - _fill(moved, reference, costs, low, high, min(same, clean_rows) + 1)
                        if (gain, length, -start, -target) > best:
                            best = (gain, length, -start, -target)
                        clean_rows = same
                        trials += 1
                    if trials >= _MOST_TRIALS:
                        return shifts + distance
        best_gain, best_length, negated_start, negated_target = best
        if best_gain <= 0:
            return shifts + distance
        _move(words, -negated_start, best_length, -negated_target, moved)
        words, moved = moved, words
        shifts += 1


@compiled
def count_edits(ids: Array, starts: Array, sizes: Array, predictions: Array, references: Array) -> Array:
    """The edits, shifts included, between each pair of texts of a `Tokens`."""
    result = np.zeros(len(predictions), np.int64)
    for pair in range(len(predictions)):
        one = predictions[pair]
        other = references[pair]
        result[pair] = _edits(
            ids[starts[one] : starts[one] + sizes[one]], ids[starts[other] : starts[other] + sizes[other]]
        )
    return result
