"""Public pairs that are paraphrases by their makers' word, with no rating."""

from __future__ import annotations

import functools
import json

from paraeval.core.datasets import fetch
from paraeval.readers.rated_sets import text_key
from paraeval.readers.text import read_lines

Pair = tuple[str, str]


def lines(name: str) -> list[str]:
    return [line.strip() for line in read_lines(str(fetch(name)))]


def _aligned(one: str, other: str) -> list[Pair]:
    return list(zip(lines(one), lines(other), strict=True))


def qqp_pos(split: str) -> list[Pair]:
    return _aligned(f"quora/qqp-pos/{split}_src.txt", f"quora/qqp-pos/{split}_trg.txt")


def quora_ordinary(split: str) -> list[Pair]:
    return [(row["src"], row["trg"]) for row in map(json.loads, lines(f"quora/diffuseq/{split}.jsonl"))]


@functools.cache
def quora_training() -> list[Pair]:
    """Duplicate questions, less every pair with a question from either test set."""
    tested = {text_key(text) for pair in qqp_pos("test") + quora_ordinary("test") for text in pair}
    pairs = qqp_pos("valid") + quora_ordinary("valid") + _aligned("quora/paragen/val.q1", "quora/paragen/val.q2")
    return [pair for pair in pairs if all(key and key not in tested for key in map(text_key, pair))]


def tatoeba() -> list[Pair]:
    return _aligned("tatoeba/tatoeba-test-v2021-08-07.por1", "tatoeba/tatoeba-test-v2021-08-07.por2")
