"""The inner loops of the lexical metrics, compiled with Numba. `ngrams.py` says when they run.

A hash only chooses where to look in a table; words are always compared in full. Arrays are mostly made outside the
compiled functions, since each NumPy call inside one adds to the wait for the compiler.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from paraeval.core.arrays import Array

_SPACE = ord(" ")
_ONE = np.uint64(1)
_HALF = np.uint64(32)
_ALL_BITS = ~np.uint64(0)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_KNOWN_WORD = np.dtype([("hash", np.uint64), ("start", np.uint32), ("length", np.uint32)])

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # No folder can hold the compiled code.
        return cast(_Function, numba.njit(nogil=True)(function))


def number_words(text: bytes, spelling: bytes) -> tuple[Array, bytes]:
    """`text.translate(spelling).split()`, as each word's id and the distinct words with spaces between them."""
    letters = np.full(len(text) + 8, _SPACE, np.uint8)
    edges = np.empty(len(text) + 2, np.uint32)
    words = _find_words(np.frombuffer(text, np.uint8), np.frombuffer(spelling, np.uint8), letters, edges)
    eights = np.ndarray(len(text), "<u8", letters, strides=(1,))  # The eight bytes from each place on
    ids = np.empty(words, np.uint32)
    table = np.full(1 << (words + words // 4).bit_length(), -1, np.int32)
    distinct = np.empty_like(letters)
    size = _number(letters, eights, edges, table, np.empty(words, _KNOWN_WORD), ids, distinct)
    return ids, distinct[:size].tobytes()


@compiled
def _find_words(text: Array, spelling: Array, letters: Array, edges: Array) -> int:
    """Counts the words. `letters` gets the text as `spelling` has it, and `edges` each word's start and end in turn."""
    count = np.uint64(0)
    was_letter = False
    for at in range(len(text)):
        letter = spelling[text[at]]
        letters[at] = letter
        edges[count] = at  # Written always and kept sometimes, since a branch here would be mispredicted.
        count += np.uint64((letter != _SPACE) != was_letter)
        was_letter = letter != _SPACE
    edges[count] = len(text)
    return (int(count) + 1) // 2


@compiled
def _head(eight: np.uint64, length: int) -> np.uint64:
    """The first `length` bytes, if those are fewer than all eight."""
    return eight << np.uint64(64 - 8 * min(length, 8))


@compiled
def _mixed(hashed: np.uint64) -> np.uint64:
    """Every bit has a say in the upper half of this."""
    return (hashed ^ (hashed >> _HALF)) * _MIXER


@compiled
def _number(
    letters: Array, eights: Array, edges: Array, table: Array, known: Array, ids: Array, distinct: Array
) -> int:
    """Fills in `ids`, and `distinct` with each new word and a space. Returns how much of `distinct` that takes.

    `table` has an id or -1 in each slot, and `known` has a record for each id.
    """
    last_slot = np.uint64(len(table) - 1)
    count = 0
    size = 0
    for word in range(len(ids)):
        start = edges[2 * word]
        length = np.int64(edges[2 * word + 1]) - start
        hashed = _head(eights[start], length)  # A word of up to eight bytes is its own hash.
        for at in range(8, length, 8):
            hashed = _mixed(hashed) + _head(eights[start + at], length - at)
        slot = (_mixed(hashed) >> _HALF) & last_slot
        while table[slot] >= 0:
            other = known[table[slot]]
            is_same = other["hash"] == hashed and other["length"] == length
            if is_same and length > 8:
                for at in range(0, length, 8):
                    is_same &= _head(eights[start + at] ^ eights[other["start"] + at], length - at) == 0
            if is_same:
                break
            slot = (slot + _ONE) & last_slot
        if table[slot] < 0:
            table[slot] = count
            known[count]["hash"] = hashed
            known[count]["start"] = start
            known[count]["length"] = length
            count += 1
            for at in range(length + 1):
                distinct[size + at] = letters[start + at]
            size += length + 1
        ids[word] = table[slot]
    return size


@compiled
def refine(ids: Array, seams: Array, piece_ids: Array, piece_starts: Array, piece_sizes: Array) -> tuple[Array, Array]:
    """The ids and sizes for `Words.refine`."""
    total = 0
    for word in ids:
        total += piece_sizes[word]
    new_ids = np.empty(total + 1, np.int32)
    sizes = np.empty(len(seams) - 1, np.int64)
    count = 0
    for text in range(len(sizes)):
        count_before = count
        for word in ids[seams[text] + 1 : seams[text + 1]]:
            new_ids[count] = piece_ids[piece_starts[word]]  # Most have one piece. With none, this is overwritten.
            for piece in range(1, piece_sizes[word]):
                new_ids[count + piece] = piece_ids[piece_starts[word] + piece]
            count += piece_sizes[word]
        sizes[text] = count - count_before
    return new_ids[:total], sizes


@compiled
def count_pair_matches(
    ids: Array, starts: Array, sizes: Array, left: Array, right: Array, places: Array, result: Array
) -> None:
    """`ngrams.pair_matches` into a `result` of zeros, with a bit for each place in a block of the right text.

    `places` has a zero for each id, and is left so.
    """
    orders = result.shape[1]
    longest = _longest(sizes)
    equal = np.empty(longest, np.uint64)  # For each place on the left, those on the right with the same n-gram
    free = np.empty(orders * longest, np.uint64)  # All bits, or none once the n-gram at that place has matched
    step = 65 - orders  # Blocks overlap, so that every n-gram lies whole in the one that it starts in.
    for pair in range(len(left)):
        own = starts[left[pair]]
        size = sizes[left[pair]]
        end = starts[right[pair]] + sizes[right[pair]]
        for at in range(orders * size):
            free[at] = _ALL_BITS
        for start in range(starts[right[pair]], end, step):
            _mark(places, ids, start, end)
            for at in range(size):
                equal[at] = _ALL_BITS
            for order in range(orders):
                unused = _ALL_BITS >> np.uint64(64 - step)
                matched = 0
                for at in range(size - order):
                    equal[at] &= places[ids[own + at + order]] >> np.uint64(order)
                    partners = equal[at] & unused & free[order * size + at]
                    unused ^= partners & -partners  # The lowest bit
                    free[order * size + at] &= -np.uint64(partners == 0)
                    matched += partners != 0
                result[pair, order] += matched
            _mark(places, ids, start, end)


@compiled
def common_subsequences(
    ids: Array, starts: Array, sizes: Array, left: Array, right: Array, places: Array, result: Array
) -> None:
    """The length of each pair's longest common subsequence, 64 tokens at a time (Hyyrö, 2004).

    The arguments are as for `count_pair_matches`.
    """
    carries = np.empty(_longest(sizes), np.uint64)
    for pair in range(len(left)):
        end = starts[left[pair]] + sizes[left[pair]]
        other = starts[right[pair]]
        size = sizes[right[pair]]
        for at in range(size):
            carries[at] = 0
        for start in range(starts[left[pair]], end, 64):
            _mark(places, ids, start, end)
            unmatched = _ALL_BITS
            for at in range(size):
                matched = unmatched & places[ids[other + at]]
                added = unmatched + matched
                carried = added + carries[at]
                carries[at] = (added < unmatched) | (carried < added)
                unmatched = carried | (unmatched - matched)
            _mark(places, ids, start, end)
        for at in range(size):  # A carry out of the last block makes the subsequence one longer.
            result[pair] += np.int64(carries[at])


@compiled
def _mark(places: Array, ids: Array, start: int, end: int) -> None:
    """Gives each id a bit for each of its places among the 64 from `start`. A second call takes them back."""
    for at in range(start, min(start + 64, end)):
        places[ids[at]] ^= _ONE << np.uint64(at - start)


@compiled
def _longest(sizes: Array) -> int:
    longest = 0
    for size in sizes:
        longest = max(longest, size)
    return longest
