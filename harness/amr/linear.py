"""A graph on one line, as a generator reads it and as a parser writes it, and the way back.

A parser's line gets its brackets, variables and re-entrancies back after van Noord and Bos (2017).
"""

from __future__ import annotations

import collections
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness.amr.corpus import Node, nodes

_ALIGNMENT = re.compile(r"~(?:[a-zA-Z]\.?)?\d+(?:,\d+)*$")
_FRAMESET = re.compile(r"(?<=[^\d\s-])-\d+$")

_TOKEN = re.compile(r'"[^"\\]*"|[()]|:?[^\s"()/:~#\\][^\s"()/:~\\]*|\S')
_JUNK = frozenset('"/:~#\\')
_CONSTANT = re.compile(r'".*"|[-+]|[-+]?[\d.,]*\d|imperative|expressive|interrogative')
_MOST_DEPTH = 50


def unaligned(node: Node) -> Node:
    return node[0], [
        (_ALIGNMENT.sub("", role), unaligned(target) if isinstance(target, tuple) else _ALIGNMENT.sub("", target))
        for role, target in node[1]
    ]


def concept(node: Node) -> str:
    return str(node[1][0][1])


def concepts(root: Node) -> list[str]:
    """Without frameset numbers."""
    return [_FRAMESET.sub("", concept(node)) for node in nodes(unaligned(root))]


def constants(root: Node) -> list[str]:
    """Such as names, in their quotes, and numbers."""
    every = list(nodes(unaligned(root)))
    variables = {node[0] for node in every}
    return [to for node in every for _, to in node[1][1:] if isinstance(to, str) and to not in variables]


def linearise(root: Node) -> str:
    """PENMAN without alignments or frameset numbers. Constants, such as "COVID-19", stay whole."""

    def spell(node: Node) -> str:
        branches = (f" {role} {spell(to) if isinstance(to, tuple) else to}" for role, to in node[1][1:])
        return f"({node[0]} / {_FRAMESET.sub('', concept(node))}{''.join(branches)})"

    return spell(unaligned(root))


def generator_input(root: Node, *, no_variables: bool) -> str:
    """Without variables it is the form of the paper's author, in lower case with frameset numbers.

    >>> generator_input(("v", [("/", "voltar-01"), (":ARG1", ("e", [("/", "ele")]))]), no_variables=True)
    '(voltar-01 :arg1 (ele))'
    """
    return without_variables(root).lower() if no_variables else linearise(root)


def without_variables(root: Node) -> str:
    """A re-entrancy is its concept, with no brackets. Frameset numbers stay, since Smatch counts them."""
    root = unaligned(root)
    concepts = {node[0]: concept(node) for node in nodes(root)}

    def spell(node: Node) -> str:
        branches = (
            f" {role} {spell(to) if isinstance(to, tuple) else concepts.get(to, to)}" for role, to in node[1][1:]
        )
        return f"({concept(node)}{''.join(branches)})"

    return spell(root)


@dataclass(frozen=True)
class Restored:
    """`node` is None where the line has no concept at all."""

    node: Node | None
    repaired: bool


@dataclass(eq=False)
class _Draft:
    concept: str
    branches: list[tuple[str, _Draft | str]] = field(default_factory=list)

    def walk(self) -> Iterator[_Draft]:
        yield self
        for _, target in self.branches:
            if isinstance(target, _Draft):
                yield from target.walk()

    def __str__(self) -> str:
        return " ".join(["(", self.concept, *(f"{role} {target}" for role, target in self.branches), ")"])


def restore(line: str) -> Restored:
    tokens = _TOKEN.findall(line)
    if (root := _draft([token for token in tokens if token not in _JUNK])) is None:
        return Restored(None, repaired=False)
    for draft in reversed(list(root.walk())):  # A decoder that loops writes the same branch again and again.
        draft.branches = list({f"{role} {target}": (role, target) for role, target in draft.branches}.values())
    _bracket_concepts(root)
    return Restored(_with_variables(root), repaired=_TOKEN.findall(str(root)) != tokens)


def _draft(tokens: list[str]) -> _Draft | None:
    """Closes what was left open, and passes over a role with no value, a value with no role and a surplus bracket."""
    root: _Draft | None = None
    stack: list[_Draft | None] = []
    role = ""
    opening = False
    for token in tokens:
        if token == "(":
            opening = True
            continue
        is_role = token.startswith(":")
        if token == ")":
            if len(stack) > 1 and not opening:
                stack.pop()
        elif not is_role and root is None:
            root = _Draft(token)
            stack.append(root)
        elif not is_role:
            _attach(stack, role, _Draft(token) if opening else token)
        role = token if is_role else ""
        opening = False
    return root


def _attach(stack: list[_Draft | None], role: str, value: _Draft | str) -> None:
    """A node that cannot be attached stands as None in the stack, so that all beneath it is passed over too."""
    parent = stack[-1] if role and len(stack) < _MOST_DEPTH else None
    if parent:
        parent.branches.append((role, value))
    if isinstance(value, _Draft):
        stack.append(value if parent else None)


def _bracket_concepts(root: _Draft) -> None:
    """A bare word that is no constant and names no other node is a node whose brackets are missing."""
    drafts = list(root.walk())
    for draft in drafts:
        others = {other.concept for other in drafts if other is not draft}
        draft.branches = [
            (role, _Draft(to) if isinstance(to, str) and to not in others and not _CONSTANT.fullmatch(to) else to)
            for role, to in draft.branches
        ]


def _with_variables(root: _Draft) -> Node:
    """A re-entrancy goes to the first other node with its concept."""
    names: dict[_Draft, str] = {}
    used: collections.Counter[str] = collections.Counter()
    for draft in root.walk():
        initial = unicodedata.normalize("NFD", draft.concept.lower())[0]
        letter = initial if "a" <= initial <= "z" else "x"
        used[letter] += 1
        names[draft] = letter if used[letter] == 1 else f"{letter}{used[letter]}"

    def target(parent: _Draft, value: _Draft | str) -> Node | str:
        if isinstance(value, _Draft):
            return build(value)
        if _CONSTANT.fullmatch(value):
            return value
        return next(name for draft, name in names.items() if draft.concept == value and draft is not parent)

    def build(draft: _Draft) -> Node:
        return names[draft], [("/", draft.concept), *((role, target(draft, to)) for role, to in draft.branches)]

    return build(root)
