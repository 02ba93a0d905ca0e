"""Many texts as one array of numbered tokens, their n-gram matches, and BLEU and ROUGE from those.

Matches are found by sorting integer keys. The metrics and the Filter's features share this arithmetic.
"""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paraeval.core.arrays import Array, divide, ranges, starts_of

_SEAM = "\0"

# Small enough for the keys to stay in the processor's cache.
_CHUNK_TOKENS = 1 << 16
# The longest row that NumPy sorts in registers alone.
_BLOCK = 256

ORDERS = 4
SMOOTH_VALUES = {"floor": 0.1, "add-k": 1.0}

# The columns of BLEU's statistics.
_LENGTH = 0
_TARGET_LENGTH = 1
_HITS = slice(2, 2 + ORDERS)
_TOTALS = slice(2 + ORDERS, None)


@dataclass(frozen=True)
class Tokens:
    """Text `i` is the next `sizes[i]` of `ids`, which index `vocabulary`."""

    ids: Array
    sizes: Array
    vocabulary: list[str]

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Tokens:
        split = list(texts)
        sizes = np.fromiter(map(len, split), np.int64, len(split))
        index: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        ids = np.fromiter(map(index.__getitem__, itertools.chain.from_iterable(split)), np.int64, sizes.sum())
        return cls(ids, sizes, list(index))

    @classmethod
    def split(cls, texts: Collection[str]) -> Tokens:
        """At white space. One long list is much cheaper to make, and to collect, than a list for each text."""
        whole = cls.of([f" {_SEAM} ".join(["", *texts, ""]).split()])
        seams = np.flatnonzero(whole.ids == 0)
        if len(seams) != len(texts) + 1:  # A text has the seam as a word.
            return cls.of(map(str.split, texts))
        return cls(whole.ids[whole.ids > 0] - 1, np.diff(seams) - 1, whole.vocabulary[1:])

    @functools.cached_property
    def starts(self) -> Array:
        return starts_of(self.sizes)

    def gather(self, texts: Array) -> Array:
        """The ids of these texts, end to end."""
        return np.asarray(self.ids[ranges(self.starts[texts], self.sizes[texts])])

    def refine(self, pieces: Tokens) -> Tokens:
        """Replace each token by its pieces. `pieces` has one text for each entry of the vocabulary."""
        ends = np.concatenate([[0], np.cumsum(pieces.sizes[self.ids])])
        return Tokens(pieces.gather(self.ids), ends[self.starts + self.sizes] - ends[self.starts], pieces.vocabulary)

    def words(self, texts: Array) -> list[list[str]]:
        flat = [self.vocabulary[token] for token in self.gather(texts).tolist()]
        return [flat[start:end] for start, end in _bounds(self.sizes[texts])]

    def strings(self, texts: Array) -> list[str]:
        """Each text with one character for each token, which is what rapidfuzz compares fastest."""
        flat = self.gather(texts).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        return [flat[start:end] for start, end in _bounds(self.sizes[texts])]


def _bounds(sizes: Array) -> Iterable[tuple[int, int]]:
    return itertools.pairwise([0, *np.cumsum(sizes).tolist()])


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
    return matches(tokens, np.column_stack([left, right]).ravel(), np.full(len(left), 2), orders)[::2]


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
    base = len(tokens.vocabulary)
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


def bleu(sums: Array, *, sentence: bool, smooth: str = "exp", value: float | None = None) -> Array:
    """A sentence score uses the effective order: it skips the orders that the sentence is too short for."""
    length = sums[..., _LENGTH]
    target_length = sums[..., _TARGET_LENGTH]
    hits = sums[..., _HITS].astype(np.float64)
    totals = sums[..., _TOTALS].astype(np.float64)
    matched = hits.any(axis=-1)
    value = SMOOTH_VALUES.get(smooth, 0.0) if value is None else value
    if smooth == "add-k":
        hits[..., 1:] += value
        totals[..., 1:] += value
    elif smooth == "floor":
        hits = np.where(hits == 0, value, hits)
    elif smooth == "exp":
        hits = np.where(hits == 0, 0.5 ** np.cumsum(hits == 0, axis=-1), hits)
    used = totals > 0 if sentence else np.ones_like(totals, bool)
    with np.errstate(divide="ignore"):
        logs = np.where(used, np.log(divide(hits, totals)), 0)
    brevity = np.minimum(1 - divide(target_length, length), 0)
    return np.where(matched, 100 * np.exp(brevity + divide(logs.sum(axis=-1), used.sum(axis=-1))), 0)


def rouge(tokens: Tokens, predictions: Array, targets: Array, order: int | None) -> Array:
    """Precision, recall and F1 of each pair, over n-grams or, with no order, the longest common subsequence."""
    if order:
        hits = pair_matches(tokens, predictions, targets, order)[:, -1]
    else:
        from rapidfuzz.distance import LCSseq

        hits = np.fromiter(map(LCSseq.similarity, tokens.strings(predictions), tokens.strings(targets)), np.int64)
    precision = divide(hits, totals(tokens.sizes[predictions], order or 1)[:, -1])
    recall = divide(hits, totals(tokens.sizes[targets], order or 1)[:, -1])
    return np.column_stack([precision, recall, divide(2 * precision * recall, precision + recall)])
