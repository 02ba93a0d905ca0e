"""The inner loops of the lexical metrics, compiled with Numba. `ngrams.py` says when they run.

A hash only chooses where to look in a table. Words and n-grams are always compared in full.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from paraeval.core.arrays import Array

_IS_SPACE = np.array([chr(point).isspace() for point in range(0x3001)])  # The last white space is U+3000.
_SPACE = ord(" ")
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_TABLE_BITS = 15

# What `count_matches` knows of an n-gram within one group.
_MEMBER, _COUNT, _LEADER, _HIGHEST, _SECOND = range(5)

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # No folder can hold the compiled code.
        return cast(_Function, numba.njit(nogil=True)(function))


@compiled
def _slot(key: int | np.uint64, bits: int) -> int:
    return np.int64((np.uint64(key) * _MIXER) >> np.uint64(64 - bits))  # type: ignore[return-value]


@compiled
def number_words(points: Array, lengths: Array) -> tuple[Array, Array, Array]:
    """Split texts at white space. Text `i` is the next `lengths[i]` of the code points.

    Gives the words' ids, each text's number of words, and the distinct words with a space after each.
    """
    most = (len(points) + len(lengths)) // 2 + 1
    ids = np.empty(most, np.int32)
    sizes = np.empty(len(lengths), np.int64)
    spellings = np.empty(len(points) + len(lengths), np.uint32)
    bounds = np.empty(most + 1, np.int64)
    bounds[0] = 0
    hashes = np.empty(most, np.uint64)
    bits = _FIRST_TABLE_BITS
    table = np.full(1 << bits, -1, np.int32)
    known = 0
    count = 0
    at = 0
    for text in range(len(lengths)):
        end = at + lengths[text]
        count_before = count
        while at < end:
            start = at
            hashed = np.uint64(0)
            while at < end:
                point = points[np.uint64(at)]
                if point < len(_IS_SPACE) and _IS_SPACE[point]:
                    break
                hashed = hashed * np.uint64(131) + np.uint64(point)
                at += 1
            length = at - start
            if length == 0:
                at += 1
                continue
            slot = _slot(hashed, bits)
            while table[slot] >= 0:
                word = table[slot]
                if hashes[word] == hashed and bounds[word + 1] - bounds[word] == length + 1:
                    same = 0
                    while (
                        same < length and spellings[np.uint64(bounds[word] + same)] == points[np.uint64(start + same)]
                    ):
                        same += 1
                    if same == length:
                        break
                slot = (slot + 1) & (len(table) - 1)
            ids[count] = table[slot]
            if table[slot] < 0:
                ids[count] = known
                table[slot] = known
                hashes[known] = hashed
                for offset in range(length):
                    spellings[bounds[known] + offset] = points[start + offset]
                spellings[bounds[known] + length] = _SPACE
                bounds[known + 1] = bounds[known] + length + 1
                known += 1
                if 2 * known > len(table):
                    bits += 2
                    table = _table_of(hashes[:known], bits)
            count += 1
        sizes[text] = count - count_before
    return ids[:count], sizes, spellings[: bounds[known]]


@compiled
def _table_of(hashes: Array, bits: int) -> Array:
    table = np.full(1 << bits, -1, np.int32)
    for word in range(len(hashes)):
        slot = _slot(hashes[word], bits)
        while table[slot] >= 0:
            slot = (slot + 1) & (len(table) - 1)
        table[slot] = word
    return table


@compiled
def refine(ids: Array, sizes: Array, piece_ids: Array, piece_starts: Array, piece_sizes: Array) -> tuple[Array, Array]:
    """The ids and sizes of texts in which each token has given way to its pieces."""
    total = 0
    for token in ids:
        total += piece_sizes[token]
    new_ids = np.empty(total, np.int32)
    new_sizes = np.empty(len(sizes), np.int64)
    at = 0
    count = 0
    for text in range(len(sizes)):
        count_before = count
        for position in range(at, at + sizes[text]):
            token = ids[position]
            for piece in range(piece_starts[token], piece_starts[token] + piece_sizes[token]):
                new_ids[count] = piece_ids[piece]
                count += 1
        at += sizes[text]
        new_sizes[text] = count - count_before
    return new_ids, new_sizes


@compiled
def count_matches(ids: Array, starts: Array, lengths: Array, sizes: Array, orders: int, vocabulary: int) -> Array:
    """`ngrams.matches`, for members that have these `starts` and `lengths` in `ids`."""
    result = np.zeros((len(starts), orders), np.int64)
    most = lengths.sum()
    # For each place in a group, its n-gram, named by the first place that has it; -1 once it cannot match.
    grams = np.empty(most + 1, np.int64)
    ranks = np.empty(most, np.int64)
    tallies = np.empty((most, 5), np.int64)
    first_places = np.full(vocabulary, -1, np.int64)
    keys = np.empty(most, np.int64)
    table = np.empty(4 * most + 4, np.int64)
    last = 0
    for size in sizes:
        first = last
        last = first + size
        places = 0
        for member in range(first, last):
            for at in range(starts[member], starts[member] + lengths[member]):
                if first_places[ids[at]] < 0:
                    first_places[ids[at]] = places
                grams[places] = first_places[ids[at]]
                places += 1
        for member in range(first, last):
            for at in range(starts[member], starts[member] + lengths[member]):
                first_places[ids[at]] = -1
        bits = 1
        while 1 << bits < 2 * places:
            bits += 1
        for order in range(orders):
            if order:
                table[: 1 << bits] = -1
            start = 0
            for member in range(first, last):
                for place in range(start, start + lengths[member] - order):
                    if order:  # An n-gram is two overlapping shorter ones.
                        if grams[place] < 0 or grams[place + 1] < 0:
                            grams[place] = -1
                            continue
                        keys[place] = grams[place] * places + grams[place + 1]
                        slot = _slot(keys[place], bits)
                        while table[slot] >= 0 and keys[table[slot]] != keys[place]:
                            slot = (slot + 1) & ((1 << bits) - 1)
                        if table[slot] < 0:
                            table[slot] = place
                        grams[place] = table[slot]
                    gram = grams[place]
                    if gram == place:
                        tallies[gram, _MEMBER] = tallies[gram, _LEADER] = member
                        tallies[gram, _COUNT] = tallies[gram, _HIGHEST] = tallies[gram, _SECOND] = 0
                    count = tallies[gram, _COUNT] + 1 if tallies[gram, _MEMBER] == member else 1
                    ranks[place] = tallies[gram, _COUNT] = count
                    tallies[gram, _MEMBER] = member
                    if tallies[gram, _LEADER] != member:
                        tallies[gram, _SECOND] = max(tallies[gram, _SECOND], min(count, tallies[gram, _HIGHEST]))
                    if count > tallies[gram, _HIGHEST]:
                        tallies[gram, _HIGHEST] = count
                        tallies[gram, _LEADER] = member
                start += lengths[member]
            start = 0
            for member in range(first, last):
                matched = 0
                for place in range(start, start + lengths[member] - order):
                    if grams[place] >= 0:
                        second = tallies[grams[place], _SECOND]
                        matched += ranks[place] <= second
                        if second == 0:
                            grams[place] = -1
                result[member, order] = matched
                start += lengths[member]
    return result


@compiled
def common_subsequences(ids: Array, starts: Array, sizes: Array, left: Array, right: Array, vocabulary: int) -> Array:
    """The length of each pair's longest common subsequence, 64 tokens at a time (Hyyrö, 2004)."""
    result = np.zeros(len(left), np.int64)
    places = np.zeros(vocabulary, np.uint64)  # A bit for each place in the block that has this token.
    carries = np.empty(sizes.max(), np.uint64)
    for pair in range(len(left)):
        end = starts[left[pair]] + sizes[left[pair]]
        other = starts[right[pair]]
        carries[: sizes[right[pair]]] = 0
        for start in range(starts[left[pair]], end, 64):
            for at in range(start, min(start + 64, end)):
                places[ids[at]] |= np.uint64(1) << np.uint64(at - start)
            unmatched = ~np.uint64(0)
            for at in range(sizes[right[pair]]):
                matched = unmatched & places[ids[other + at]]
                added = unmatched + matched
                carried = added + carries[at]
                carries[at] = (added < unmatched) | (carried < added)
                unmatched = carried | (unmatched - matched)
            for at in range(start, min(start + 64, end)):
                places[ids[at]] = 0
        for at in range(sizes[right[pair]]):  # A carry out of the last block makes the subsequence one longer.
            result[pair] += np.int64(carries[at])
    return result
