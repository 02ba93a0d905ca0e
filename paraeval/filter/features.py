"""The features that one model reads, and computing them block by block."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.filter import legacy
from paraeval.filter.blocks import TRUNCATED, Block, Checks, Overlap, Shape, Similarity, Verdicts
from paraeval.filter.pairs import Pairs
from paraeval.filter.reader import CASCADE, Reader, reader_for
from paraeval.models.checkpoints import Checkpoint

SETS = ("full", "fast", "paper")
_PAPER = ("bertscore", "self-bleu", "self-rouge-1", "self-rouge-2", "self-rouge-l", "edit-distance", "jaccard")
_RENAMED = {"student": Verdicts.name}
"""Models that were stored on the fast features of 0.1.0 have the same columns under this block's name."""

Columns = Mapping[str, Array]
"""Features and notes by name, each with a value for every pair."""
Recall = Callable[[Block, Pairs], Array]
"""A block's rows for some pairs, from a store where it has them."""


def _once(block: Block, pairs: Pairs) -> Array:
    return np.array(pairs.once(block, block.compute))


@dataclass(frozen=True)
class FeatureSet:
    """`names` are the features that the trees read, in their order. Each comes from one of `blocks`."""

    name: str
    blocks: tuple[Block, ...]
    names: tuple[str, ...]

    @classmethod
    def of(cls, name: str, offered: Sequence[Block], only: Collection[str] | None = None) -> FeatureSet:
        """All features of some blocks, or only some of them."""
        listed = [(block, feature) for block in offered for feature in block.features]
        chosen = [(block, feature) for block, feature in listed if only is None or feature in only]
        return cls(name, tuple(dict.fromkeys(block for block, _ in chosen)), tuple(feature for _, feature in chosen))

    @classmethod
    def for_training(cls, name: str, lang: str) -> FeatureSet:
        """`full`, `fast` and the English Filter's own `cascade` differ in their reader, and `paper` is the paper's."""
        if name == "paper":
            return cls.of(name, _legacy_blocks(lang), _PAPER)
        return cls.of(name, _blocks(name, lang))

    @classmethod
    def stored(cls, name: str, lang: str, signatures: Mapping[str, str], names: Sequence[str]) -> FeatureSet | None:
        """The set that a model's file names, or None if this release lacks one of its blocks or features.

        A block is known by its name and version. Today's reader stands in for the one that the model was trained with.
        """
        offered = (*_blocks(name, lang), *_legacy_blocks(lang))
        by_version = {(block.name, f"v:{block.version}"): block for block in offered}
        wanted = [(_RENAMED.get(block, block), signature.split("|")[1]) for block, signature in signatures.items()]
        if not all(block in by_version for block in wanted):
            return None
        found = cls.of(name, [by_version[block] for block in wanted], names)
        return found if found.names and found.names == tuple(names) else None

    @property
    def signatures(self) -> dict[str, str]:
        return {block.name: block.signature for block in self.blocks}

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return list(dict.fromkeys(checkpoint for block in self.blocks for checkpoint in block.checkpoints))

    @property
    def reader(self) -> Reader | None:
        """What can say what is wrong with a pair. The paper's features and the other legacy ones have none."""
        return next((block.reader for block in self.blocks if isinstance(block, Verdicts)), None)

    def extract(self, pairs: Pairs, recall: Recall = _once) -> Columns:
        """The column `truncated` marks the pairs that any block's model did not read to the end."""
        columns: dict[str, Array] = {}
        truncated = np.zeros(len(pairs.raw), bool)
        for block in self.blocks:
            columns.update(zip(block.columns, recall(block, pairs).T, strict=True))
            truncated |= columns.pop(TRUNCATED, 0) > 0
        return columns | {TRUNCATED: truncated}

    def matrix(self, columns: Columns) -> Array:
        return np.column_stack([columns[name] for name in self.names]).astype(np.float32)


def _blocks(name: str, lang: str) -> tuple[Block, ...]:
    reader = CASCADE if name == "cascade" else reader_for(lang, fast=name == "fast")
    return Overlap(), Shape(), Checks(), Similarity(reader.aligner), Verdicts(reader=reader)


def _legacy_blocks(lang: str) -> tuple[Block, ...]:
    return legacy.ENGLISH if lang == "en" else legacy.MULTILINGUAL
