"""The arms of the check, and its settings."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

from harness.training.config import Schedule
from paraeval.core.declarations import setting
from paraeval.core.errors import InputError, unknown
from paraeval.core.settings import PRECISIONS, listed

BASE = "base"
REPEATED = "repeated"
ALL = "all"
RANDOM = "random"
FILTER = "filter"
ARMS = (BASE, REPEATED, ALL, RANDOM, FILTER)
CONTROLS = {ALL: REPEATED, FILTER: RANDOM}
"""For each arm, the one that has as many examples but lacks what it adds."""
PARAPHRASED = (ALL, RANDOM, FILTER)

BEAMS = 5
"""How many paraphrases of each text a paraphraser makes."""
KEPT = 3
"""How many of them the arms `random` and `filter` keep, unless a flag sets a limit."""
SEEDS = 5
LINEAR = "linear"
EMBEDDINGS = "embeddings"
BERT = "google-bert/bert-base-uncased"


@dataclass(frozen=True, kw_only=True)
class FilterRules:
    """What the arm `filter` keeps. Each field is the flag `--filter-NAME`, and None where that was not given."""

    by: str | None = None
    min: float | None = None
    top: int | None = None
    margin: float | None = None
    max_overlap: float | None = None


PAPERS_RULES = FilterRules(min=0)
"""The three that the Filter scores highest, however low. Copies and duplicates compete too."""


@dataclass(frozen=True)
class ClassifierConfig(Schedule):
    head_learning_rate: float = setting(0.0, "That of the new last layer alone; 0 gives it the encoder's.", most=1)
    max_length: int = setting(64, "Tokens of a text.", least=3)


TUNING = ClassifierConfig(learning_rate=5e-5, batch_size=32, accumulation=1, epochs=20, patience=3)
LEAST_UPDATES = 1000
"""Planned however few the texts are, unless a flag sets the length. Twenty epochs of a small set are too few."""


def _in_order(given: str | Iterable[str]) -> tuple[str, ...]:
    names = listed(given) or ARMS
    for name in names:
        if name not in ARMS:
            raise unknown("arm", name, ARMS)
    return tuple(arm for arm in ARMS if arm in names)


def _whole_numbers(flag: str, least: int, given: Any) -> tuple[int, ...]:
    """From a number, a text with commas, or a list of either."""
    entries = listed(map(str, given) if isinstance(given, Iterable) and not isinstance(given, str) else str(given))
    if not all(entry.isdecimal() and len(entry) < 10 and int(entry) >= least for entry in entries):
        raise InputError(f"{flag} takes whole numbers from {least} up, not {','.join(entries)!r:.40}.")
    return tuple(map(int, entries))


def _sizes(flag: str, metavar: str, help: str, least: int = 2) -> Any:
    return setting((), help, metavar=metavar, parse=partial(_whole_numbers, flag, least))


@dataclass(frozen=True, kw_only=True)
class DownstreamConfig:
    paraphraser: str = setting("", "The model that makes five of each, if no file is given.", metavar="NAME_OR_DIR")
    arms: tuple[str, ...] = setting(ARMS, "The arms to run.", metavar="ARM,...", shown=",".join(ARMS), parse=_in_order)
    size: tuple[int, ...] = _sizes("--size", "N,...", "Texts to train on; by default 500, 1000 and the pool.")
    shots: tuple[int, ...] = _sizes("--shots", "K,...", "Texts of each class to train on, in place of --size.", least=1)
    seeds: int = setting(SEEDS, "How many.", least=1, most=1000)
    split: tuple[int, ...] = _sizes("--split", "POOL,DEV,TEST", "By default 3000,1000,2000, or that proportion.")
    classifier: str = setting(
        BERT, "TF-IDF, a frozen sentence encoder, or an encoder to fine-tune.", metavar="linear|embeddings|MODEL"
    )
    encoder: str = setting("", "The sentence encoder for embeddings and --filter-margin.", metavar="NAME_OR_DIR")
    filter_by: str | None = setting(None, "The score that the arm filter chooses by.", metavar="METRIC", shown="filter")
    filter_min: float | None = setting(None, "Its lowest score.", least=-math.inf, shown="3 under the shipped Filter")
    filter_top: int | None = setting(None, "At most N for each text.", least=1, shown="3, if no limit is set")
    filter_margin: float | None = setting(None, "Only those X nearer their class than another.", least=-1, most=1)
    filter_max_overlap: float | None = setting(None, "None whose ROUGE-L with a kept one is over X.", most=100)
    filter_precision: str = setting("auto", "Of the Filter's models.", choices=PRECISIONS)

    @property
    def rules(self) -> FilterRules:
        return FilterRules(**{field.name: getattr(self, f"filter_{field.name}") for field in fields(FilterRules)})
