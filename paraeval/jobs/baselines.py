"""Rows that need no system: what a metric gives for doing nothing, and for the human reference."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable, Iterator, Sequence

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, warn
from paraeval.core.items import Item
from paraeval.results.summary import Summary, System
from paraeval.text import synonyms
from paraeval.text.languages import is_unspaced

TRIVIAL = ("copy", "synonym", "shuffle", "constant")
_HUMAN = "reference"
_CONSTANTS = {
    "en": "What is the best way to do this?",
    "pt": "Qual é a melhor maneira de fazer isso?",
    "zh": "这件事怎么做最好？",
}


Rewrite = Callable[[str, random.Random], str]


def make(corpus: Corpus, lang: str, seed: int) -> list[Corpus]:
    """One prediction for each item, whatever the number that the systems have."""
    if not corpus.has_sources:
        raise InputError("--baselines are made from the sources. Give --source.")
    constant = _constant(corpus.items[0].source or "", lang)
    rewrites: dict[str, Rewrite] = {
        "copy": lambda text, _: text,
        "synonym": functools.partial(synonyms.replace_one, lang=lang),
        "shuffle": functools.partial(_shuffled, lang=lang),
        "constant": lambda *_: constant,
    }
    if lang not in synonyms.LANGUAGES:
        del rewrites["synonym"]
        warn(f"There is no synonym baseline for --lang {lang}: the synonyms are English and Portuguese.")
    made = {name: [_rewritten(item, rewrite, seed) for item in corpus.items] for name, rewrite in rewrites.items()}
    if corpus.reference_counts.all():  # The first reference is judged by the others, never by itself.
        made[_HUMAN] = [
            Item(item.references[:1], item.source, item.references[1:], lang=item.lang) for item in corpus.items
        ]
    locate = functools.partial(_locate_source, corpus)
    return [Corpus(name, items, locate=locate, baseline=True) for name, items in made.items()]


def _locate_source(corpus: Corpus, side: str, item: int) -> str:
    """A baseline has no file, so its texts go by the line of their source."""
    return corpus.locate("sources", item)


def _constant(first_source: str, lang: str) -> str:
    """In lower case if the sources are."""
    sentence = _CONSTANTS.get(lang, first_source)
    return sentence.lower() if first_source == first_source.lower() else sentence


def _shuffled(text: str, chance: random.Random, lang: str) -> str:
    joiner = "" if is_unspaced(lang) else " "
    words = text.split() if joiner else list(text)
    order = list(words)
    while order == words and len(set(words)) > 1:
        chance.shuffle(order)
    return joiner.join(order)


def _rewritten(item: Item, rewrite: Rewrite, seed: int) -> Item:
    """Seeded by the text, so that the order of the items does not matter."""
    prediction = rewrite(item.source or "", random.Random(f"{seed} {item.source}"))
    return Item((prediction,), item.source, item.references, lang=item.lang)


def upsets(summary: Summary) -> Iterator[str]:
    """For each metric, the best trivial baseline and the systems of its group that it beats."""
    for group in dict.fromkeys(system.group for system in summary.systems):
        systems = [system for system in summary.systems if system.group == group]
        for name, metric in summary.metrics.items():
            yield from _upset(systems, name, sign=1 if metric.higher_is_better else -1)


def _upset(systems: Sequence[System], metric: str, sign: int) -> Iterator[str]:
    scored = [(system, score) for system in systems if (score := system.entries[metric].score) is not None]
    trivial = {system.name: score for system, score in scored if system.baseline and system.name in TRIVIAL}
    if not trivial:
        return
    winner = max(trivial, key=lambda name: sign * trivial[name])
    best = trivial[winner]
    beaten = [
        f"{system.label} ({score:.2f})"
        for system, score in scored
        if not system.baseline and sign * score < sign * best
    ]
    if beaten:
        yield f"The {winner} baseline ({best:.2f}) beats {', '.join(beaten)} on {metric}."
