"""Penn-bracket trees, on one line each or spread over several, attached to a corpus."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, counted
from paraeval.core.items import Parses, Tree

MAX_NODES = 1000
MAX_DEPTH = 100
_TOKEN = re.compile(r"[()]|[^\s()]+")
_STARTS_A_TREE = re.compile(r"\(\s*(?:ROOT|TOP)(?:\s|$)")
_WRAPPERS = ("", "ROOT", "TOP", "S1")


@dataclass(frozen=True)
class TreeFile:
    """A file's trees, with None for each blank line. Trees that span lines leave no place for blanks."""

    name: str
    trees: list[Tree | None]

    def fitted(self, count: int, what: str) -> list[Tree | None]:
        present: list[Tree | None] = [tree for tree in self.trees if tree]
        if len(present) == count:
            return present
        if len(self.trees) >= count and not any(self.trees[count:]):
            return self.trees[:count]
        raise InputError(
            f"{self.name} has {counted(len(present), 'tree')} for {counted(count, what)}. "
            "Give one tree for each, and a blank line for an empty one."
        )


@dataclass
class _OpenNode:
    label: str = ""
    children: list[Tree] = field(default_factory=list)


class _TreeParser:
    """Reads line after line, and keeps the nodes whose brackets are still open."""

    def __init__(self, name: str) -> None:
        self.trees: list[Tree | None] = []
        self._name = name
        self._open: list[_OpenNode] = []
        self._first_line = 0
        self._nodes = 0

    def read(self, number: int, line: str) -> None:
        tokens = _TOKEN.findall(line)
        if _STARTS_A_TREE.match(line):
            self.check_closed()
        if not self._open and not tokens:
            self.trees.append(None)
        for position, token in enumerate(tokens):
            if not self._open:
                if token != "(" or position > 0:
                    raise InputError(
                        f"{self._name}, line {number}: {token!r} stands outside any tree. Balance the brackets."
                    )
                self._first_line = number
                self._nodes = 0
            self._add(token)
            if self._nodes > MAX_NODES or len(self._open) > MAX_DEPTH:
                raise InputError(
                    f"{self._name}, line {self._first_line}: a tree over the limit of {MAX_NODES} nodes or "
                    f"{MAX_DEPTH} levels. Check its closing brackets, or parse one sentence at a time."
                )

    def check_closed(self) -> None:
        if self._open:
            missing = counted(len(self._open), "closing bracket")
            raise InputError(f"{self._name}, line {self._first_line}: this tree never closes. Add {missing}.")

    def _add(self, token: str) -> None:
        if token == "(":
            self._open.append(_OpenNode())
            self._nodes += 1
        elif token == ")":
            node = self._open.pop()
            tree = Tree(node.label, tuple(node.children))
            if self._open:
                self._open[-1].children.append(tree)
            else:
                self.trees.append(_rooted(tree))
        elif self._open[-1] == _OpenNode():
            self._open[-1].label = token
        else:
            self._open[-1].children.append(Tree(token, is_word=True))
            self._nodes += 1


def parse_trees(name: str, lines: Sequence[str]) -> TreeFile:
    parser = _TreeParser(name)
    for number, line in enumerate(lines, 1):
        parser.read(number, line)
    parser.check_closed()
    return TreeFile(name, parser.trees)


def _rooted(tree: Tree) -> Tree:
    """Parsers differ in the node that they put on top, or put none. Here it is always ROOT."""
    if tree.label.upper() not in _WRAPPERS:
        return Tree("ROOT", (tree,))
    return Tree("ROOT", tuple(child for child in tree.children if child.label or child.children))


def attach(corpus: Corpus, predicted: TreeFile, references: Sequence[TreeFile], exemplars: TreeFile | None) -> Corpus:
    """Prediction trees follow the input's order. The other files have a tree for each item or each prediction."""
    own = _of_predictions(corpus, predicted)
    of_references = _of_items(corpus, references)
    of_exemplars = _of_items(corpus, [exemplars] if exemplars else [])
    parses = map(Parses, own, of_references, of_exemplars)
    return replace(corpus, items=[item._replace(parses=each) for item, each in zip(corpus.items, parses, strict=True)])


def _of_predictions(corpus: Corpus, file: TreeFile) -> list[tuple[Tree | None, ...]]:
    rows = list(corpus.rows())
    trees = file.fitted(len(rows), "prediction")
    by_item: list[list[Tree | None]] = [[] for _ in corpus.items]
    for row, (_, item, text) in enumerate(rows):
        if text and not trees[row]:
            raise InputError(f"{file.name}, line {row + 1}: no tree for a prediction that is not empty. Parse it.")
        by_item[item].append(trees[row])
    return list(map(tuple, by_item))


def _of_items(corpus: Corpus, files: Sequence[TreeFile]) -> list[tuple[Tree, ...]]:
    if not files:
        return [()] * len(corpus.items)
    by_file = [_one_for_each_item(corpus, file) for file in files]
    by_item = [tuple(tree for tree in trees if tree) for trees in zip(*by_file, strict=True)]
    if () in by_item:
        raise InputError(f"{files[0].name}, line {by_item.index(()) + 1}: no tree for this item. Give it one.")
    return by_item


def _one_for_each_item(corpus: Corpus, file: TreeFile) -> list[Tree | None]:
    """From a file with a tree for each prediction, an item takes that of its first."""
    items = len(corpus.items)
    owners = [item for _, item, _ in corpus.rows()]
    has_one_each = len(file.trees) < len(owners) or sum(map(bool, file.trees)) == items
    if has_one_each and items < len(owners):
        return file.fitted(items, "item")
    firsts: dict[int, Tree | None] = {}
    for item, tree in zip(owners, file.fitted(len(owners), "prediction"), strict=True):
        firsts.setdefault(item, tree)
    return [firsts[item] for item in range(items)]
