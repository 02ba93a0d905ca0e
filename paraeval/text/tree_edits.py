"""The tree edit distance of Zhang and Shasha (1989), with each insertion, deletion and renaming at cost 1."""

from __future__ import annotations

import collections
import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from paraeval.core.items import Tree
from paraeval.text.ngrams import use_kernels, uses_kernels

_WORTH_COMPILING = 2_000_000  # Steps, which take Python about as long as it takes to load Numba.


class _Postorder(NamedTuple):
    """A tree's nodes, each after its children."""

    labels: list[int]
    starts: list[int]
    """The place of the first node under each node, or its own place if it is a leaf."""
    key_roots: list[int]
    """The last node with each start, in order."""

    @classmethod
    def of(cls, tree: Tree, numbers: dict[str, int], direction: int) -> _Postorder:
        labels: list[int] = []
        starts: list[int] = []

        def visit(node: Tree) -> None:
            start = len(labels)
            for child in node.children[::direction]:
                visit(child)
            labels.append(numbers[node.label])
            starts.append(start)

        visit(tree)
        return cls(labels, starts, sorted({start: place for place, start in enumerate(starts)}.values()))

    @property
    def forests(self) -> int:
        return sum(root + 1 - self.starts[root] for root in self.key_roots)


def tree_distances(pairs: Sequence[tuple[Tree, Tree]]) -> list[int]:
    """One for each pair.

    >>> tree_distances([(Tree("S", (Tree("NP"), Tree("VP"))), Tree("SQ", (Tree("VP"),)))])
    [2]
    """
    numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
    walks = {pair: _cheaper_walk(pair, numbers) for pair in dict.fromkeys(pairs) if pair[0] != pair[1]}
    if sum(map(_steps, walks.values())) > _WORTH_COMPILING:
        use_kernels()
    distances = {pair: _distance(*walk) for pair, walk in walks.items()}
    return [distances.get(pair, 0) for pair in pairs]


def _cheaper_walk(pair: tuple[Tree, Tree], numbers: dict[str, int]) -> list[_Postorder]:
    """Mirror images are as far apart, and take far fewer steps where trees branch to the right, as English does."""
    return min(([_Postorder.of(tree, numbers, direction) for tree in pair] for direction in (1, -1)), key=_steps)


def _steps(walk: Sequence[_Postorder]) -> int:
    return walk[0].forests * walk[1].forests


def _distance(one: _Postorder, other: _Postorder) -> int:
    cells = (len(one.labels) + 1) * (len(other.labels) + 1)
    if uses_kernels():
        return _compiled()(*map(np.array, (*one, *other)), *np.empty((2, cells), np.int32))
    return _count_edits(*one, *other, [0] * cells, [0] * cells)


@functools.cache
def _compiled() -> Callable[..., int]:
    from paraeval.text.kernels import compiled

    return compiled(_count_edits)


def _count_edits(
    labels: Any,
    starts: Any,
    roots: Any,
    other_labels: Any,
    other_starts: Any,
    other_roots: Any,
    trees: Any,
    forests: Any,
) -> int:
    """Takes lists in Python, and arrays once compiled. The last two are tables to work in, stored row by row.

    Cell (i + 1, j + 1) of `trees` has the distance between the subtrees of nodes i and j. That of `forests` has the
    distance between all nodes up to those two, under the current key roots.
    """
    width = len(other_labels) + 1
    edits = 0
    for root in roots:
        for other_root in other_roots:
            first, other_first = starts[root], other_starts[other_root]
            for column in range(other_first, other_root + 2):
                forests[first * width + column] = column - other_first
            for node in range(first, root + 1):
                row = (node + 1) * width
                edits = forests[row + other_first] = node + 1 - first
                for other in range(other_first, other_root + 1):
                    cell = row + other + 1
                    edits = 1 + min(edits, forests[cell - width])
                    if starts[node] == first and other_starts[other] == other_first:
                        edits = min(edits, forests[cell - width - 1] + (labels[node] != other_labels[other]))
                        trees[cell] = edits
                    else:
                        edits = min(edits, forests[starts[node] * width + other_starts[other]] + trees[cell])
                    forests[cell] = edits
    return edits
