"""Examples from the model-written rewrites in the folder `rewrites`."""

from __future__ import annotations

import json
import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.filter import tricks
from experiments.filter.labelled import Family
from experiments.filter.labels import Example
from paraeval.filter.problems import Kind

_FOLDER = Path(__file__).with_name("rewrites")
_TREES_PERCENT = 16
_MEANING_BY_SEVERITY = (0.96, 0.86)
"""The means of the labelled real rewrites."""


def families(*patterns: str) -> list[Family]:
    """An example's origin is its record's domain."""
    found: list[Family] = []
    for path in sorted(path for pattern in patterns for path in _FOLDER.glob(f"{pattern}.jsonl")):
        with path.open(encoding="utf-8") as lines:
            for record in map(json.loads, lines):
                found += [_with_faults(record)] if "faults" in record else _with_bad_rewrites(record)
    return found


def is_for_trees(family: Family) -> bool:
    """The readers do not learn from these, so that the trees see how far to trust them on new text."""
    return zlib.crc32(family[0].source.encode()) % 100 < _TREES_PERCENT


def _good(record: Any, rewrite: str) -> Example:
    severity = record.get("severity", 0)
    origin = record.get("domain", "rewrites")
    meaning = _MEANING_BY_SEVERITY[severity]
    return Example(origin, record["lang"], record["source"], rewrite, meaning, 1.0, float(severity == 0))


def _with_faults(record: Any) -> Family:
    good = _good(record, record["rewrite"])
    faults = record["faults"]
    return [good, *(good.spoiled(good.prediction.replace(f["old"], f["new"]), Kind(f["kind"])) for f in faults)]


def _with_bad_rewrites(record: Any) -> list[Family]:
    """Only the first bad rewrite is its good one with a fault put in, so only there are the words at fault known."""
    goods = [_good(record, text) for text in record["good"]]
    first, second = (
        good.spoiled(bad["text"], Kind(bad["kind"])) for good, bad in zip(goods, record["bad"], strict=True)
    )
    return [[goods[0], first], [goods[1], replace(second, in_source=None, in_prediction=None)]]


def tricked(chosen: Iterable[Family], each: int, seed: str) -> Iterator[Example]:
    """Faults made by rule in faithful rewrites: `each` of every trick in each language that has tricks."""
    by_language: dict[str, list[tuple[str, str]]] = {}
    for good, *_ in chosen:
        if good.faithful == 1 and good.lang in tricks.LANGUAGES:
            by_language.setdefault(good.lang, []).extend([(good.source, good.source), (good.source, good.prediction)])
    for lang, pairs in by_language.items():
        for example in tricks.played(lang, pairs, each, seed):
            if example.fault:
                yield replace(example, equivalent=0.0, meaning=0.0 if example.fault is Kind.UNRELATED else math.nan)
