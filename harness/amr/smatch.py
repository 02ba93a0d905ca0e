"""Smatch (Cai and Knight, 2013), solved exactly.

The triples are those of the smatch package. Its hill climbing takes no seed, so its score changes from run to run.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from harness.amr.corpus import Node, nodes
from harness.amr.linear import unaligned

_NOT_INVERTED = (":prep-on-behalf-of", ":prep-out-of", ":consist-of")


@dataclass(frozen=True)
class Triples:
    """`labels` tie a variable to a concept, a constant or the top; `edges` tie two variables."""

    labels: frozenset[tuple[str, str, str]] = frozenset()
    edges: frozenset[tuple[str, str, str]] = frozenset()

    def __len__(self) -> int:
        return len(self.labels) + len(self.edges)


def triples(root: Node | None) -> Triples:
    if root is None:
        return Triples()
    every = list(nodes(unaligned(root)))
    variables = {variable for variable, _ in every}
    labels, edges = {(root[0], "top", "top")}, set()
    for variable, branches in every:
        for role, target in branches:
            other = target[0] if isinstance(target, tuple) else target
            if role == ":mod" or (role.endswith("-of") and role not in _NOT_INVERTED):
                if other in variables:  # The package counts no constant under an inverted role.
                    edges.add((other, ":domain" if role == ":mod" else role.removesuffix("-of").lower(), variable))
            elif role == "/" or other not in variables:
                labels.add((variable, role.lower(), other.strip('"').lower()))
            else:
                edges.add((variable, role.lower(), other))
    return Triples(frozenset(labels), frozenset(edges))


def matches(one: Triples, other: Triples) -> int:
    """The most triples that any one-to-one mapping of variables makes equal, as an integer program."""
    from scipy import optimize, sparse

    gains: collections.Counter[tuple[object, ...]] = collections.Counter()
    for mine in one.labels:
        gains.update((mine[0], theirs[0]) for theirs in other.labels if mine[1:] == theirs[1:])
    # Each limit is a sum of choices. An edge's matches at one end need that end's pair of variables.
    limits: dict[tuple[object, ...], dict[tuple[object, ...], int]] = collections.defaultdict(dict)
    for mine in one.edges:
        for theirs in (edge for edge in other.edges if edge[1] == mine[1]):
            gains["edge", mine, theirs] = 1
            for end in (0, 2):
                pair = (mine[end], theirs[end])
                gains[pair] += 0
                for limit in ((mine, end, theirs[end], "mine"), (theirs, end, mine[end], "theirs")):
                    limits[limit] |= {("edge", mine, theirs): 1, pair: -1}
    if not gains:
        return 0
    ends = len(limits)
    for choice in (choice for choice in gains if len(choice) == 2):
        limits["mine", choice[0]][choice] = limits["theirs", choice[1]][choice] = 1
    column = {choice: at for at, choice in enumerate(gains)}
    cells = [(value, row, column[each]) for row, limit in enumerate(limits.values()) for each, value in limit.items()]
    values, rows, columns = zip(*cells, strict=True)
    matrix = sparse.csr_matrix((values, (rows, columns)), shape=(len(limits), len(column)))
    best = optimize.milp(
        -np.array(list(gains.values()), float),
        integrality=np.ones(len(column)),
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(matrix, ub=np.arange(len(limits)) >= ends),
    )
    return round(-float(best.fun))


def smatch(pairs: Iterable[tuple[Node | None, Node]]) -> dict[str, float]:
    """Precision, recall and F1 of (parse, gold graph) pairs, from 0 to 100. A dropped parse has no triples."""
    sides = [(triples(parse), triples(gold)) for parse, gold in pairs]
    found, parsed, gold = np.sum([(matches(*both), *map(len, both)) for both in sides], axis=0).tolist()
    return {
        "precision": 100 * found / max(parsed, 1),
        "recall": 100 * found / gold,
        "f1": 200 * found / (parsed + gold),
    }
