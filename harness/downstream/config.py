"""The arms of the check, and the settings of its classifiers."""

from __future__ import annotations

from dataclasses import dataclass

from harness.runs.settings import setting
from harness.training.config import Schedule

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
    max_length: int = setting(64, "Tokens of a text.", least=3)


TUNING = ClassifierConfig(learning_rate=5e-5, batch_size=32, accumulation=1, epochs=10, patience=3)
