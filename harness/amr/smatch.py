"""Smatch (Cai and Knight, 2013), solved exactly.

The triples are those of the smatch package, and also the constants that it loses: those under `:mod` or an inverted
role. Its hill climbing takes no seed, so its score changes from run to run.
"""

from __future__ import annotations

import collections
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from harness.amr.corpus import Node, nodes
from harness.amr.linear import unaligned
from paraeval.core.errors import counted

SECONDS_PER_PAIR = 10.0
_NOT_INVERTED = (":prep-on-behalf-of", ":prep-out-of", ":consist-of")


class Label(NamedTuple):
    """Ties a variable to a concept, a constant or the top."""

    variable: str
    role: str
    value: str


class Edge(NamedTuple):
    source: str
    role: str
    target: str


@dataclass(frozen=True)
class Triples:
    labels: frozenset[Label] = frozenset()
    edges: frozenset[Edge] = frozenset()

    def __len__(self) -> int:
        return len(self.labels) + len(self.edges)


class Match(NamedTuple):
    """How many triples match. If the solver ran out of time, it is not `exact`, and more may."""

    triples: int
    exact: bool = True


@dataclass(frozen=True)
class Smatch:
    """From 0 to 100. They are lower bounds if any pairs of graphs were `unsolved` at the time limit."""

    precision: float
    recall: float
    f1: float
    unsolved: int = 0

    def __str__(self) -> str:
        figures = f"{self.f1:.2f} (precision {self.precision:.2f}, recall {self.recall:.2f})"
        if not self.unsolved:
            return f"Smatch {figures}."
        graphs = counted(self.unsolved, "graph")
        return f"Smatch at least {figures}. That is a lower bound, since the solver ran out of time on {graphs}."


def smatch(pairs: Iterable[tuple[Node | None, Node]], seconds: float = SECONDS_PER_PAIR) -> Smatch:
    """Of (parse, gold graph) pairs. A dropped parse has no triples."""
    sides = [(triples(parse), triples(gold)) for parse, gold in pairs]
    found = [best_match(parse, gold, seconds) for parse, gold in sides]
    matched = sum(match.triples for match in found)
    in_parses = sum(len(parse) for parse, _ in sides)
    in_gold = sum(len(gold) for _, gold in sides)
    return Smatch(
        precision=100 * matched / max(in_parses, 1),
        recall=100 * matched / in_gold,
        f1=200 * matched / (in_parses + in_gold),
        unsolved=sum(not match.exact for match in found),
    )


def triples(root: Node | None) -> Triples:
    if root is None:
        return Triples()
    all_nodes = list(nodes(unaligned(root)))
    variables = {variable for variable, _ in all_nodes}
    labels = {Label(root[0], "top", "top")}
    edges = set()
    for variable, branches in all_nodes:
        for role, target in branches:
            value = target[0] if isinstance(target, tuple) else target
            if role == "/" or value not in variables:
                labels.add(Label(variable, role.lower(), value.strip('"').lower()))
            elif role == ":mod":
                edges.add(Edge(value, ":domain", variable))
            elif role.endswith("-of") and role not in _NOT_INVERTED:
                edges.add(Edge(value, role.removesuffix("-of").lower(), variable))
            else:
                edges.add(Edge(variable, role.lower(), value))
    return Triples(frozenset(labels), frozenset(edges))


class _Pairing(NamedTuple):
    """The choice to map one graph's variable to the other's."""

    mine: str
    theirs: str


_Limit = dict[Hashable, int]
"""A weighted sum of choices."""


def best_match(one: Triples, other: Triples, seconds: float = SECONDS_PER_PAIR) -> Match:
    """The most triples that any one-to-one mapping of variables makes equal."""
    found, at_most = _by_assignment(one, other)
    return Match(found) if found == at_most else _by_integer_program(one, other, seconds)


def _by_assignment(one: Triples, other: Triples) -> tuple[int, int]:
    """The triples that a likely mapping makes equal, and a number that no mapping exceeds. They often meet.

    A pairing of variables is worth its equal labels, and half of each edge that it could match at its own end.
    """
    from scipy import optimize

    mine, theirs = _halves(one), _halves(other)
    worth = np.array([[len(own & its) for its in theirs.values()] for own in mine.values()], ndmin=2)
    rows, columns = optimize.linear_sum_assignment(worth, maximize=True)
    names = dict(zip(np.array(list(mine))[rows].tolist(), np.array(list(theirs))[columns].tolist(), strict=True))
    labels = sum((names.get(variable), role, value) in other.labels for variable, role, value in one.labels)
    edges = sum((names.get(source), role, names.get(target)) in other.edges for source, role, target in one.edges)
    return labels + edges, int(worth[rows, columns].sum()) // 2


def _halves(graph: Triples) -> dict[str, set[Hashable]]:
    """By variable, both halves of each of its labels and its own end of each edge, numbered where they are alike."""
    halves: dict[str, set[Hashable]] = collections.defaultdict(set)
    for variable, role, value in graph.labels:
        halves[variable] |= {("label", role, value, 0), ("label", role, value, 1)}
    for end in ("source", "target"):
        for (variable, role), count in collections.Counter(
            (getattr(edge, end), edge.role) for edge in graph.edges
        ).items():
            halves[variable] |= {(end, role, repeat) for repeat in range(count)}
    return dict(sorted(halves.items()))


def _by_integer_program(one: Triples, other: Triples, seconds: float) -> Match:
    """Its choices are pairings of variables, which gain their equal labels, and pairs of edges, which gain one each."""
    gains: collections.Counter[Hashable] = collections.Counter()
    for label in one.labels:
        equal = (theirs for theirs in other.labels if (theirs.role, theirs.value) == (label.role, label.value))
        gains.update(_Pairing(label.variable, theirs.variable) for theirs in equal)
    # The matches of an edge that rest on one pairing at one of its ends need that pairing, and exclude each other.
    needs_pairing: dict[Hashable, _Limit] = collections.defaultdict(dict)
    for mine in sorted(one.edges):
        for theirs in sorted(edge for edge in other.edges if edge.role == mine.role):
            gains[mine, theirs] = 1
            ends = {"source": _Pairing(mine.source, theirs.source), "target": _Pairing(mine.target, theirs.target)}
            for end, pairing in ends.items():
                gains[pairing] += 0
                for edge in (("mine", mine), ("theirs", theirs)):
                    needs_pairing[edge, end, pairing] |= {(mine, theirs): 1, pairing: -1}
    one_to_one: dict[Hashable, _Limit] = collections.defaultdict(dict)
    for choice in gains:
        if isinstance(choice, _Pairing):
            one_to_one["mine", choice.mine][choice] = 1
            one_to_one["theirs", choice.theirs][choice] = 1
    return _solve(gains, list(needs_pairing.values()), list(one_to_one.values()), seconds)


def _solve(
    gains: Mapping[Hashable, int], at_most_zero: Sequence[_Limit], at_most_one: Sequence[_Limit], seconds: float
) -> Match:
    from scipy import optimize, sparse

    columns = {choice: column for column, choice in enumerate(gains)}
    limits = [*at_most_zero, *at_most_one]
    cells = [(weight, row, columns[choice]) for row, limit in enumerate(limits) for choice, weight in limit.items()]
    weights, *places = np.array(cells, np.int32).T
    matrix = sparse.csc_array((weights, tuple(places)), shape=(len(limits), len(columns)))
    solution = optimize.milp(
        -np.array(list(gains.values()), float),
        integrality=np.ones(len(columns)),
        bounds=optimize.Bounds(0, 1),
        constraints=optimize.LinearConstraint(matrix, ub=[0] * len(at_most_zero) + [1] * len(at_most_one)),
        options={"time_limit": seconds, "mip_rel_gap": 0},
    )
    return Match(0 if solution.x is None else round(-solution.fun), exact=bool(solution.success))
