"""What is timed: any number of distinct pairs of sentences, paragraphs, parse trees or AMR graphs."""

from __future__ import annotations

import csv
import functools
import json
import random
import re
from collections.abc import Callable
from pathlib import Path

from benchmarks.peers import Sample
from paraeval.core.datasets import fetch

_DOCUMENTS = Path(__file__).parent.parent / "experiments/filter/rewrites/documents-en.jsonl"
_SENTENCE_END = re.compile(r"(?<![\s.!?])(?=[\s.!?]*$| ?[.!?]\s)")


def _read(name: str) -> str:
    return fetch(name).read_text(encoding="utf-8")


def _sentences() -> list[tuple[str, str]]:
    """Formal rewrites of dialogue turns, chat models' simplifications, and PAWS's close pairs."""
    turns = csv.DictReader(_read("judgments/sgdd/SGDD-TST.csv").splitlines())
    pairs = [(row["INPUT:text_first"], row["INPUT:text_second"]) for row in turns]
    for model in ("gpt", "llama"):
        rows = json.loads(_read(f"judgments/llm-simplification/likert_{model}.json"))
        pairs += [(row["source"], row["simple"]) for row in rows]
    paws = csv.DictReader(_read("judgments/paws/test.tsv").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    pairs += [(row["sentence1"], row["sentence2"]) for row in paws]
    random.Random(0).shuffle(pairs)
    return pairs


def _paragraphs() -> list[tuple[str, str]]:
    """Sixty model-written documents with their rewrites, and then Wikipedia paragraphs with their simplifications."""
    documents = map(json.loads, _DOCUMENTS.read_text(encoding="utf-8").splitlines())
    simplified = map(json.loads, _read("judgments/dwiki/dwiki_final.jsonl").splitlines())
    pairs = [(row["source"], row["rewrite"]) for row in documents]
    return pairs + [(row["original"], row["simplification"]) for row in simplified if "simplification" in row]


@functools.cache
def _pool(length: str) -> tuple[list[tuple[str, str]], list[str]]:
    """Pairs of one line each, no two with the same source, and their vocabulary."""
    pairs = _sentences() if length == "short" else _paragraphs()
    rewrites = {" ".join(source.split()): " ".join(rewrite.split()) for source, rewrite in pairs if rewrite.strip()}
    return list(rewrites.items()), sorted(set(re.findall(r"\b[a-z]{3,}\b", " ".join(rewrites))))


def _text_pair(length: str, index: int) -> tuple[str, str]:
    """Once the real pairs run out, they come again with a new word in each sentence, so that no cache can help."""
    pairs, words = _pool(length)
    lap, place = divmod(index, len(pairs))
    source, rewrite = pairs[place]
    if not lap:
        return source, rewrite
    word = " " + words[(lap * 7919 + place) % len(words)]
    return _SENTENCE_END.sub(word, source), _SENTENCE_END.sub(word, rewrite)


@functools.cache
def _trees(name: str) -> list[str]:
    return _read(f"quora/parses/{name}.parses").splitlines()


def _tree_pair(sentences: int, index: int) -> tuple[str, str]:
    """The parses of some of Quora's questions under one root, and those of as many others."""
    chance = random.Random(index)

    def joined(name: str) -> str:
        parts = [tree.strip().removeprefix("(ROOT")[:-1] for tree in chance.choices(_trees(name), k=sentences)]
        return f"(ROOT{''.join(parts)})"

    return joined("ref"), joined("tgt")


@functools.cache
def graphs() -> list[str]:
    """The Little Prince's, each on one line."""
    text = re.sub(r"(?m)^#.*\n", "", _read("little-prince/amr-bank-struct-v1.6-training.txt"))
    return [" ".join(block.split()) for block in text.split("\n\n") if block.strip()]


def _graph_pair(index: int) -> tuple[str, str]:
    """A graph, and a parse that has a third of its concepts and arguments wrong."""
    chance = random.Random(index)
    gold = chance.choice(graphs())
    parse = re.sub(r"/ [\w-]+", lambda concept: chance.choice([concept[0], concept[0], "/ thing"]), gold)
    return gold, re.sub(r":ARG\d", lambda role: chance.choice([role[0], role[0], ":ARG5"]), parse)


KINDS: dict[str, Callable[[int], tuple[str, str]]] = {
    "short": functools.partial(_text_pair, "short"),
    "long": functools.partial(_text_pair, "long"),
    "trees": functools.partial(_tree_pair, 1),
    "long-trees": functools.partial(_tree_pair, 5),
    "graphs": _graph_pair,
}


def _variant(kind: str, text: str, chance: random.Random) -> str:
    """The text with about one word in six moved, or just another tree or graph."""
    if kind not in ("short", "long"):
        return KINDS[kind](chance.getrandbits(32))[1]
    words = text.split()
    for _ in range(1 + len(words) // 6):
        word = words.pop(chance.randrange(len(words)))
        words.insert(chance.randrange(len(words) + 1), word)
    return " ".join(words)


def sample(kind: str, size: int, *, variants: int = 0, draw: int = 0) -> Sample:
    """`size` pairs of one of the `KINDS`. Each draw has other pairs."""
    pairs = list(map(KINDS[kind], range(draw * size, (draw + 1) * size)))
    sources = [source for source, _ in pairs]
    predictions = [prediction for _, prediction in pairs]
    chance = random.Random(draw)
    groups = [[_variant(kind, text, chance) for _ in range(variants)] for text in predictions]
    return Sample(sources, predictions, groups)
