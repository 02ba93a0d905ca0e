"""Distances between constituency parses. Every tree is rooted in a node ROOT."""

from __future__ import annotations

import collections
import math
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

import numpy as np

from paraeval.core.arrays import starts_of
from paraeval.core.errors import InputError
from paraeval.core.items import Parses, Tree
from paraeval.core.settings import Settings
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import MEAN, Rows
from paraeval.text.tree_edits import tree_distances

_NOTHING = Tree("ROOT")
_SGCP = "sgcp"
_PLAIN = "plain"
_FORM_HELP = "sgcp drops the words and splices out nodes labelled S, as published figures do; plain keeps every node"
_DEPTH = Option(int, None, "compare only this many levels below ROOT", bounds=(1, math.inf))


def pruned(tree: Tree, depth: int | None, *, words: bool) -> Tree:
    """The top `depth` levels below the root, or all of them."""
    if depth == 0:
        return Tree(tree.label)
    below = None if depth is None else depth - 1
    children = (child for child in tree.children if words or not child.is_word)
    return Tree(tree.label, tuple(pruned(child, below, words=words) for child in children))


def spliced(tree: Tree) -> Tree:
    """With every node that is labelled S, or not at all, replaced by its children."""
    children: list[Tree] = []
    for child in map(spliced, tree.children):
        children += child.children if child.label in ("S", "") else [child]
    return Tree(tree.label, tuple(children))


def _parses(batch: Batch) -> Iterator[Parses]:
    return (item.parses for item in batch.items if item.parses)


class TedR(Metric):
    """Mean tree edit distance to the nearest reference's parse, as SGCP's scorer counts (Kumar et al., 2020)."""

    name = "ted-r"
    title = "TED-R"
    needs = ("trees", "reference-trees")
    columns = MEAN
    scale = "edits"
    higher_is_better = False
    options: ClassVar[Mapping[str, Option]] = {
        "form": Option(str, None, f"{_FORM_HELP}. It is sgcp unless `words` is set", (_SGCP, _PLAIN)),
        "depth": _DEPTH,
        "words": Option(bool, True, "in the plain form, count words as nodes"),
    }

    def __init__(self, settings: Settings, values: Mapping[str, Any]) -> None:
        super().__init__(settings, values)
        self._form = self.values["form"] or (_PLAIN if "words" in values else _SGCP)
        if self._form == _SGCP and values.get("words"):
            raise InputError(f"The sgcp form of {self.name} has no words. Leave out {self.name}.words or the form.")
        self._words = self._form == _PLAIN and self.values.get("words", False)

    def signature(self) -> dict[str, object]:
        form = {"form": _SGCP} if self._form == _SGCP else {}
        return {**form, "depth": self.values["depth"] or "all", "words": self._words}

    def statistics(self, batch: Batch) -> Rows:
        pairs = []
        counts = []
        for parses in _parses(batch):
            targets = list(map(self._compared, self._targets(parses)))
            for tree in map(self._compared, parses.predictions):
                pairs += [(tree, target) for target in targets]
                counts.append(len(targets))
        return self.mean_rows(np.minimum.reduceat(tree_distances(pairs), starts_of(np.array(counts))))

    def _targets(self, parses: Parses) -> tuple[Tree, ...]:
        return parses.references

    def _compared(self, tree: Tree | None) -> Tree:
        kept = pruned(tree or _NOTHING, self.values["depth"], words=self._words)
        return spliced(kept) if self._form == _SGCP else kept


class TedE(TedR):
    """Mean tree edit distance to the exemplar's parse, as SGCP's scorer counts (Kumar et al., 2020)."""

    name = "ted-e"
    title = "TED-E"
    needs = ("trees", "exemplar-trees")

    def _targets(self, parses: Parses) -> tuple[Tree, ...]:
        return parses.exemplars


class StEdit(TedR):
    """Mean tree edit distance to the nearest reference's parse, without the words (Chen et al., 2019)."""

    name = "st-edit"
    title = "ST edit distance"
    options: ClassVar[Mapping[str, Option]] = {
        "form": Option(str, _PLAIN, "sgcp also splices out nodes labelled S", (_SGCP, _PLAIN)),
        "depth": _DEPTH,
    }


class ParseSimilarity(Metric):
    """The share of pairs of an item's predictions whose top two levels match (Iyyer et al., 2018)."""

    name = "parse-similarity"
    title = "Parse similarity"
    needs = ("trees", "group")
    columns = MEAN
    higher_is_better = False
    options: ClassVar[Mapping[str, Option]] = {"depth": Option(int, 2, _DEPTH.help, bounds=_DEPTH.bounds)}

    def statistics(self, batch: Batch) -> Rows:
        scores = []
        for parses in _parses(batch):
            templates = [pruned(tree or _NOTHING, self.values["depth"], words=False) for tree in parses.predictions]
            counts = collections.Counter(templates)
            others = len(templates) - 1
            scores += [100 * (counts[template] - 1) / others if others else np.nan for template in templates]
        return self.group_rows(np.array(scores), batch.sizes)
