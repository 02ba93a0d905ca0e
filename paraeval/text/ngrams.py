"""Many texts as one array of numbered tokens, their n-gram matches, and BLEU and ROUGE from those.

The metrics and the Filter's features share this arithmetic. Matches are counted by sorting integer keys, which suits
any input. Pairs have two short cuts to the same counts: plain Python for a few, and `kernels.py` after `use_kernels`.
"""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraeval.core.arrays import Array, divide, ranges, starts_of

_SEAM = b" \xff "  # UTF-8 never has this byte.
# Up to here, a loop in Python is done before NumPy's calls have started.
_FEW_TOKENS = 400
# Comparing each token with each block of the other text takes quadratic time, but is quickest up to here.
_LONGEST_IN_BLOCKS = 1000

# Small enough for the keys to stay in the processor's cache.
_CHUNK_TOKENS = 1 << 16
# The longest row that NumPy sorts in registers alone.
_BLOCK = 256

ORDERS = 4
SMOOTH_VALUES = {"floor": 0.1, "add-k": 1.0}

_uses_kernels = False


def use_kernels() -> None:
    """From now on, this process does bulk work in compiled code. Loading Numba takes half a second and 130 MB."""
    global _uses_kernels
    _uses_kernels = True


def uses_kernels() -> bool:
    return _uses_kernels


@dataclass(frozen=True)
class Tokens:
    """Text `i` is the next `sizes[i]` of `ids`. They index the list that `vocabulary` makes, which few metrics need."""

    ids: Array
    sizes: Array
    vocabulary: Callable[[], list[str]]

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Tokens:
        split = list(texts)
        sizes = list(map(len, split))
        index: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        ids = np.fromiter(map(index.__getitem__, itertools.chain.from_iterable(split)), np.int32, sum(sizes))
        return cls(ids, np.array(sizes, np.int64), lambda: list(index))

    @functools.cached_property
    def id_limit(self) -> int:
        return int(self.ids.max(initial=0)) + 1

    @functools.cached_property
    def starts(self) -> Array:
        return starts_of(self.sizes)

    def gather(self, texts: Array) -> Array:
        """The ids of these texts, end to end."""
        return np.asarray(self.ids[ranges(self.starts[texts], self.sizes[texts])])

    def words(self, texts: Array) -> list[list[str]]:
        flat = list(map(self.vocabulary().__getitem__, self.gather(texts).tolist()))
        return [flat[start:end] for start, end in _bounds(self.sizes[texts])]

    def strings(self, texts: Array) -> list[str]:
        """Each text with one character for each token, which is what rapidfuzz compares fastest."""
        flat = self.gather(texts).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [flat[start:end] for start, end in _bounds(self.sizes[texts])]


class Words(NamedTuple):
    """Texts split at spaces, as ids. Text `i` lies between the places `seams[i]` and `seams[i + 1]`.

    `spelled` has the word of each id, with spaces between them. Id 0 is the seam.
    """

    ids: Array
    seams: Array
    spelled: bytes

    @classmethod
    def of(cls, texts: Iterable[bytes], spelling: bytes = bytes(range(256))) -> Words:
        """Each byte of UTF-8 is first replaced as `spelling` says. No white space but spaces may then be left."""
        joined = _SEAM.join([b"", *texts, b""])
        if _uses_kernels:
            from paraeval.text.kernels import number_words

            ids, spelled = number_words(joined, spelling)
        else:
            index: dict[bytes, int] = collections.defaultdict(itertools.count().__next__)
            ids = np.fromiter(map(index.__getitem__, joined.translate(spelling).split()), np.int32)
            spelled = b" ".join(index)
        return cls(ids, np.flatnonzero(ids == 0), spelled)

    def distinct(self) -> list[bytes]:
        return self.spelled.split()[1:]

    def refine(self, respelled: Iterable[bytes]) -> Tokens:
        """`respelled` has the tokens of each `distinct` word, with spaces between them."""
        pieces = Words.of([b"", *respelled])
        piece_ids = pieces.ids.astype(np.int32) - 1
        piece_starts = pieces.seams[:-1] + 1
        piece_sizes = np.diff(pieces.seams) - 1

        def vocabulary() -> list[str]:
            return list(map(bytes.decode, pieces.distinct()))

        if _uses_kernels:
            from paraeval.text.kernels import refine

            return Tokens(*refine(self.ids, self.seams, piece_ids, piece_starts, piece_sizes), vocabulary)
        sizes = piece_sizes[self.ids]
        ids = piece_ids[ranges(piece_starts[self.ids], sizes)]
        return Tokens(ids, np.diff(sizes.cumsum()[self.seams]), vocabulary)


def _bounds(sizes: Array) -> Iterable[tuple[int, int]]:
    return itertools.pairwise(itertools.accumulate(sizes.tolist(), initial=0))


class _Counts(NamedTuple):
    """The n-grams of one order in a chunk of groups, with one entry for each n-gram of each member.

    `members` is the chunk's part of all members, and `order` counts from 0. `owners` gives each entry's member
    within the chunk. `joins[i]` says that entries i - 1 and i are the same n-gram in the same group.
    """

    members: slice
    order: int
    owners: Array
    counts: Array
    joins: Array


def totals(lengths: Array, orders: int) -> Array:
    """How many n-grams of each order texts of these lengths have."""
    return np.maximum(lengths[:, None] - np.arange(orders), 0)


def matches(tokens: Tokens, members: Array, sizes: Array, orders: int) -> Array:
    """For each member and order, its n-grams that are also in another member of its group.

    `members` lists texts, group after group. A count is clipped to the highest count in any one other
    member, as in BLEU. That is at most the group's second highest, so the work is linear in group size.
    """
    result = np.zeros((len(members), orders), np.int64)
    for rows, order, owners, counts, joins in _counts(tokens, members, sizes, orders):
        shared = joins[:-1] | joins[1:]
        clipped = shared.astype(np.float64)
        repeated = np.flatnonzero(shared & (counts > 1))
        if len(repeated):
            clipped[repeated] = _clip(counts[repeated], np.cumsum(~joins[:-1])[repeated])
        result[rows, order] = np.bincount(owners, clipped, rows.stop - rows.start)
    return result


def distinct(tokens: Tokens, members: Array, sizes: Array, order: int) -> Array:
    """How many different n-grams of one order each group has."""
    result = np.zeros(len(members), np.int64)
    for chunk in _counts(tokens, members, sizes, order):
        if chunk.order == order - 1:
            first_owners = chunk.owners[~chunk.joins[:-1]]
            result[chunk.members] = np.bincount(first_owners, minlength=chunk.members.stop - chunk.members.start)
    return np.add.reduceat(result, starts_of(sizes))


def pair_matches(tokens: Tokens, left: Array, right: Array, orders: int) -> Array:
    """`matches` for the left text of each pair."""
    if few := _if_few(tokens, left, right):
        return np.array([_matches_of_one(one, other, orders) for one, other in few])
    if _uses_kernels and tokens.sizes[right].max(initial=0) <= _LONGEST_IN_BLOCKS:
        from paraeval.text.kernels import count_pair_matches

        return _in_kernel(count_pair_matches, tokens, left, right, (len(left), orders))
    return matches(tokens, np.array([left, right]).T.ravel(), np.full(len(left), 2), orders)[::2]


def _if_few(tokens: Tokens, left: Array, right: Array) -> list[tuple[list[int], list[int]]] | None:
    """The ids of each pair's texts, if there are so few that plain Python is the quickest."""
    if len(tokens.ids) + len(left) > _FEW_TOKENS:
        return None
    ids = tokens.ids.tolist()
    texts = [ids[start:end] for start, end in _bounds(tokens.sizes)]
    return [(texts[one], texts[other]) for one, other in zip(left.tolist(), right.tolist(), strict=True)]


def _matches_of_one(left: list[int], right: list[int], orders: int) -> list[int]:
    """Each n-gram on the left takes the first unused place on the right that has it. A bit stands for a place."""
    places = dict.fromkeys(left, 0)
    for place, token in enumerate(right):
        if token in places:
            places[token] |= 1 << place
    equal = [places[token] for token in left]
    found = []
    for order in range(orders):
        if order:
            equal = [own & following >> 1 for own, following in itertools.pairwise(equal)]
        used = 0
        for partners in filter(None, equal):
            unused = partners & ~used
            used |= unused & -unused
        found.append(used.bit_count())
    return found


def common_subsequences(tokens: Tokens, left: Array, right: Array) -> Array:
    """The length of each pair's longest common subsequence."""
    if _uses_kernels:
        from paraeval.text import kernels

        return _in_kernel(kernels.common_subsequences, tokens, left, right, (len(left),))
    from rapidfuzz.distance import LCSseq

    return np.fromiter(map(LCSseq.similarity, tokens.strings(left), tokens.strings(right)), np.int64)


def _in_kernel(kernel: Callable[..., None], tokens: Tokens, left: Array, right: Array, shape: tuple[int, ...]) -> Array:
    result = np.zeros(shape, np.int64)
    kernel(tokens.ids, tokens.starts, tokens.sizes, left, right, np.zeros(tokens.id_limit, np.uint64), result)
    return result


def _clip(counts: Array, grams: Array) -> Array:
    """Counts above one, each cut to the second highest of its n-gram, which is at least one."""
    starts = np.flatnonzero(np.diff(grams, prepend=-1))
    sizes = np.diff(starts, append=len(grams))
    highest = np.maximum.reduceat(counts, starts)
    is_highest = counts == np.repeat(highest, sizes)
    lower = np.maximum.reduceat(np.where(is_highest, 1, counts), starts)
    second = np.where(np.add.reduceat(is_highest, starts) > 1, highest, lower)
    return np.asarray(np.minimum(counts, np.repeat(second, sizes)))


def _counts(tokens: Tokens, members: Array, sizes: Array, orders: int) -> Iterator[_Counts]:
    if not len(sizes):
        return
    edges = np.concatenate([[0], np.cumsum(sizes)])
    tokens_before = starts_of(tokens.sizes[members])[edges[:-1]]
    cuts = [*np.flatnonzero(np.diff(tokens_before // _CHUNK_TOKENS, prepend=-1)).tolist(), len(sizes)]
    for first, last in itertools.pairwise(cuts):
        rows = slice(edges[first], edges[last])
        for order, entries in enumerate(_chunk_counts(tokens, members[rows], sizes[first:last], orders)):
            yield _Counts(rows, order, *entries)


def _chunk_counts(tokens: Tokens, members: Array, sizes: Array, orders: int) -> Iterator[tuple[Array, Array, Array]]:
    ids = tokens.gather(members)
    lengths = tokens.sizes[members]
    firsts = starts_of(sizes)
    base = tokens.id_limit
    seat_bits = int(sizes.max() - 1).bit_length()
    seats = np.repeat(np.arange(len(members)) - np.repeat(firsts, sizes), lengths)
    remaining = np.repeat(np.cumsum(lengths), lengths) - np.arange(len(ids))
    # A key is the group, then the n-gram's tokens as digits, then the member's seat in the group.
    grams = np.repeat(np.repeat(np.arange(len(sizes)), sizes), lengths)
    bound = len(sizes)
    for order in range(min(orders, lengths.max())):
        if (bound * base) << seat_bits >= 1 << 63:
            _, grams = np.unique(grams, return_inverse=True)  # Renumbered, so that the next digit fits.
            bound = len(grams)
        length = len(ids) - order
        grams = grams[:length] * base + ids[order:]
        bound *= base
        keys = ((grams << seat_bits) | seats[:length])[remaining[:length] > order]
        _sort(keys, len(sizes))
        changes = np.ones(len(keys) + 1, bool)
        np.not_equal(keys[1:], keys[:-1], out=changes[1:-1])
        edges = np.flatnonzero(changes)
        entries = keys[edges[:-1]]
        group_firsts = np.repeat(firsts, np.add.reduceat(np.maximum(lengths - order, 0), firsts))
        owners = group_firsts[edges[:-1]] + (entries & ((1 << seat_bits) - 1))
        entries >>= seat_bits
        joins = np.zeros(len(entries) + 1, bool)
        np.equal(entries[1:], entries[:-1], out=joins[1:-1])
        yield owners, np.diff(edges), joins


def _sort(keys: Array, groups: int) -> None:
    """Keys come in order of group. Where groups are small, sorting blocks leaves a merge sort only the seams."""
    if len(keys) > 2 * _BLOCK * groups:
        keys.sort()
    else:
        keys[: len(keys) - len(keys) % _BLOCK].reshape(-1, _BLOCK).sort()
        keys.sort(kind="stable")


def leave_one_out(tokens: Tokens, members: Array, sizes: Array) -> Array:
    """BLEU statistics of each member against the rest of its group: both lengths, matches, totals."""
    lengths = tokens.sizes[members]
    groups = np.repeat(np.arange(len(sizes)), sizes)
    order = np.lexsort((lengths, groups))
    ranked = lengths[order]
    far = 1 << 40  # Stands for a neighbour in another group.
    neighbours = groups[1:] == groups[:-1]
    below = np.concatenate([[-far], np.where(neighbours, ranked[:-1], -far)])
    above = np.concatenate([np.where(neighbours, ranked[1:], far), [far]])
    closest = np.empty_like(lengths)
    closest[order] = np.where(ranked - below <= above - ranked, below, above)
    return np.column_stack([lengths, closest, matches(tokens, members, sizes, ORDERS), totals(lengths, ORDERS)])


def against_targets(tokens: Tokens, predictions: Array, targets: Array, counts: Array) -> Array:
    """BLEU statistics of each prediction against the next `counts[i]` of the `targets`."""
    if len(targets) > len(predictions):
        members = np.insert(targets, starts_of(counts), predictions)
        return np.asarray(leave_one_out(tokens, members, counts + 1)[starts_of(counts + 1)])
    if few := _if_few(tokens, predictions, targets):
        return np.array([_against_one(prediction, target) for prediction, target in few], np.float64)
    lengths = tokens.sizes[predictions]
    hits = pair_matches(tokens, predictions, targets, ORDERS)
    return np.concatenate([lengths[:, None], tokens.sizes[targets, None], hits, totals(lengths, ORDERS)], axis=1)


def _against_one(prediction: list[int], target: list[int]) -> list[int]:
    ngrams = [max(len(prediction) - order, 0) for order in range(ORDERS)]
    return [len(prediction), len(target), *_matches_of_one(prediction, target, ORDERS), *ngrams]


def bleu(sums: Array, *, sentence: bool, smooth: str = "exp", value: float | None = None) -> Array:
    """A sentence score uses the effective order: it skips the orders that the sentence is too short for."""
    # One row becomes Python's numbers, which are far quicker than arrays of one. The arithmetic suits both.
    length, target_length, *counts = sums.tolist() if sums.ndim == 1 else np.moveaxis(sums, -1, 0)
    value = SMOOTH_VALUES.get(smooth, 0.0) if value is None else value
    is_positive = counts[0] > 0
    misses = 0
    used = 0
    logs = 0
    for order in range(ORDERS):
        added = value if smooth == "add-k" and order else 0
        hits = counts[order] + added
        total = counts[ORDERS + order] + added
        misses += hits == 0
        if smooth in ("exp", "floor"):
            hits = hits + (hits == 0) * (value if smooth == "floor" else 0.5**misses)
        precision = hits * (total != 0) / (total + (total == 0))
        is_skipped = (total == 0) & sentence
        is_positive &= (precision > 0) | is_skipped
        logs += np.log(precision + (precision == 0))
        used += 1 - is_skipped
    brevity = 1 - target_length / (length + (length == 0))
    score = 100 * np.exp(brevity * (brevity < 0) + logs / (used + (used == 0)))
    return np.asarray(score * is_positive)


def rouge(tokens: Tokens, predictions: Array, targets: Array, order: int | None) -> Array:
    """Precision, recall and F1 of each pair, over n-grams or, with no order, the longest common subsequence."""
    if order:
        hits = pair_matches(tokens, predictions, targets, order)[:, -1]
    else:
        hits = common_subsequences(tokens, predictions, targets)
    return overlap(hits, tokens.sizes[predictions], tokens.sizes[targets], order)


def overlap(hits: Array, lengths: Array, target_lengths: Array, order: int | None) -> Array:
    """`rouge`, from the matches."""
    shortfall = (order or 1) - 1
    precision = hits / np.maximum(lengths - shortfall, 1)
    recall = hits / np.maximum(target_lengths - shortfall, 1)
    return np.array([precision, recall, divide(2 * precision * recall, precision + recall)]).T
