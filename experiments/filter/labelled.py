"""Rewrites that machines really wrote, with a model's labels, from the folder `labelled` of `PARAEVAL_DATA`.

The texts are third parties', so the project keeps only its own faults in them, by a hash of the pair.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import zlib
from pathlib import Path
from typing import Any

from experiments.filter.labels import Example
from paraeval.filter.problems import Kind

NON_COMMERCIAL = ("tsar", "vicuna")
"""No shipped weights learn from these sets, so they serve as tests."""
_PASSAGE_FAULTS = Path(__file__).with_name("rewrites") / "passage-faults.jsonl"

Family = list[Example]
"""A rewrite, and then the same with each fault that was planted in it."""


def families(split: str) -> list[Family]:
    """Sentences and short groups of them. `split` is `train`, `dev` or `test`."""
    planted: dict[tuple[str, str], list[Any]] = {}
    for record in _records("planted"):
        planted.setdefault((record["source"], record["good"]), []).append(record)
    found = []
    for record in _records("pairs"):
        if split == ("test" if record["set"] in NON_COMMERCIAL else record["split"]):
            example = _example(record)
            faults = planted.get((example.source, example.prediction), [])
            found.append([example, *(example.spoiled(fault["bad"], Kind(fault["kind"])) for fault in faults)])
    return found


def passages(split: str) -> list[Family]:
    """Whole paragraphs and maths problems. `split` is `dev` or `test`."""
    faults = {fault["pair"]: fault for fault in _read(_PASSAGE_FAULTS)}
    found = []
    for record in _records("passages"):
        is_tested = record["set"] in NON_COMMERCIAL or zlib.crc32(record["source"].encode()) % 2
        if split != ("test" if is_tested else "dev"):
            continue
        example = _example(record)
        family = [example]
        if fault := faults.get(hashlib.sha256(f"{example.source}\n{example.prediction}".encode()).hexdigest()[:12]):
            bad = example.prediction[: fault["start"]] + fault["new"] + example.prediction[fault["end"] :]
            family.append(example.spoiled(bad, Kind(fault["kind"])))
        found.append(family)
    return found


def _example(record: Any) -> Example:
    return Example(
        record["set"],
        "en",
        record["source"],
        record["prediction"],
        meaning=record["meaning"] / 100,
        faithful=float(record["severity"] < 2),
        equivalent=float(record["severity"] == 0),
        fault=Kind(record["kind"]) if record["kind"] else None,
    )


def _records(name: str) -> list[Any]:
    return _read(Path(os.environ["PARAEVAL_DATA"], "labelled", f"{name}.jsonl"))


@functools.cache
def _read(path: Path) -> list[Any]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
