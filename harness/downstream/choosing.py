"""Which paraphrases the arm `filter` keeps: they are scored once, and then chosen for each draw of the pool."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness.downstream.arms import Draw, Material
from harness.downstream.embeddings import Vectors
from harness.downstream.labelled import Example
from harness.downstream.recipes import KEPT, PAPERS_CHOICE, Choice
from harness.downstream.split import Split
from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError
from paraeval.jobs import candidates, selection
from paraeval.jobs.candidates import Candidate, Rules
from paraeval.jobs.configuration import Setup, check_whole
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.models.matching import unit

_RANGES = {"min": (-math.inf, math.inf), "margin": (-1, 1), "max_overlap": (0, 100)}


@dataclass(frozen=True)
class Scores:
    """Each paraphrase that competes and its score, by its source's place in the pool."""

    by_place: Mapping[int, Sequence[tuple[str, float | None]]]
    signature: str | None


class Chooser:
    """`vectors` are needed for a choice with a margin. Mistakes are found here, before any model is loaded."""

    def __init__(self, choice: Choice, setup: Setup, vectors: Vectors | None = None) -> None:
        _check(choice)
        by = choice.by or "filter"
        name = registry.metric_class(by).name
        if name != "filter" and any(key.startswith("filter.") for key in setup.options):
            raise InputError(
                f"--filter-model and --set filter.OPTION have no part in --filter-by {name}. Use --set {name}.OPTION."
            )
        self.choice = choice
        self._setup = setup
        self._vectors = vectors
        self._evaluator = setup.evaluator([by])
        (self._metric,) = self._evaluator.metrics([])
        selection.check_metric(self._metric, "--filter-by")
        if choice.min is not None and not self._metric.higher_is_better:
            raise InputError(f"A lower {name} is better, so --filter-min would drop the best. Use --filter-top.")
        self._rules = _rules_of(choice, self._metric)
        selection.check_bounds(self._metric, self._rules, "--filter-min")

    @property
    def signature(self) -> str | None:
        """The limits that apply, unless they are the paper's."""
        if self.choice == PAPERS_CHOICE:
            return None
        limits = {**dataclasses.asdict(self.choice), "by": None, "min": self._rules.min, "top": self._rules.top}
        parts = [f"{key}:{value:g}" for key, value in limits.items() if value is not None]
        if self._vectors and self.choice.margin is not None:
            parts.append(f"encoder:{self._vectors.label}")
        return "|".join(["choice|v:2", f"by:{self._metric.name}", *parts])

    def scores(self, material: Material, places: Sequence[int]) -> Scores:
        """As in `paraeval filter`, copies and duplicates are out. Only in the paper's protocol do they compete."""
        by_place: dict[int, list[tuple[str, float | None]]] = {place: [] for place in places}
        filled = [place for place in places if material.paraphrases[place]]
        if not filled:
            return Scores(by_place, None)
        items = [Item(tuple(material.paraphrases[place]), material.split.pool[place].text) for place in filled]
        corpus = Corpus("the paraphrases", items)
        if self.choice == PAPERS_CHOICE:
            (report,) = self._setup.evaluate(self._evaluator, [corpus])
            segments = iter(report["filter"].segments)
            for place in filled:
                by_place[place] = [(text, next(segments) or 0) for text in material.paraphrases[place]]
            return Scores(by_place, report["filter"].signature)
        with self._setup.watching(self._evaluator):
            chosen = selection.choose(corpus, self._evaluator, Rules())
        for item, text, score in chosen.kept[["item", "prediction", "score"]].itertuples(index=False):
            by_place[filled[item]].append((text, score))
        return Scores(by_place, chosen.signature)

    def filled(self, draw: Draw, split: Split, scores: Scores) -> Draw:
        """The draw with the paraphrases to add to each of its texts, best first."""
        if self.choice == PAPERS_CHOICE:
            return dataclasses.replace(draw, kept={place: _highest(scores.by_place[place]) for place in draw.places})
        drawn = {place: split.pool[place] for place in draw.places}
        strays = self._strays(scores, drawn)
        kept = {}
        for place, example in drawn.items():
            group = [
                Candidate(seat, text, score)
                for seat, (text, score) in enumerate(scores.by_place[place])
                if Example(text, example.label) not in strays
            ]
            candidates.rank(group, example.text, self._rules, higher_is_better=self._metric.higher_is_better)
            kept[place] = [candidate.text for candidate in group if not candidate.reason]
        return dataclasses.replace(draw, kept=kept)

    def _strays(self, scores: Scores, drawn: Mapping[int, Example]) -> set[Example]:
        """Those that fall short of the margin. Only the drawn texts make the classes, so no other label is used."""
        offered = [Example(text, drawn[place].label) for place in drawn for text, _ in scores.by_place[place]]
        if self.choice.margin is None or not offered:
            return set()
        assert self._vectors is not None
        found = margins(offered, list(drawn.values()), self._vectors, self._setup.settings.device)
        return {example for example, margin in zip(offered, found, strict=True) if margin < self.choice.margin}


def _rules_of(choice: Choice, metric: Metric) -> Rules:
    """Under the shipped Filter, a minimum of 0 only lifts the default one, and is no limit of its own."""
    is_shipped = selection.is_shipped_filter(metric)
    least = selection.DEFAULT_MIN if is_shipped and choice.min is None else choice.min
    has_min = bool(choice.min) if is_shipped else choice.min is not None
    has_limit = has_min or any(limit is not None for limit in (choice.top, choice.margin, choice.max_overlap))
    return Rules(top=choice.top if has_limit else KEPT, min=least, max_overlap=choice.max_overlap)


def _highest(scored: Sequence[tuple[str, float | None]]) -> list[str]:
    return [text for text, _ in sorted(scored, key=lambda entry: -(entry[1] or 0))[:KEPT]]


def margins(offered: Sequence[Example], known: Sequence[Example], vectors: Vectors, device: str) -> list[float]:
    """Each offered text's cosine with the mean of its class's known texts, less that with the nearest other class."""
    labels, classes = np.unique([example.label for example in known], return_inverse=True)
    known_vectors = vectors([example.text for example in known], device)
    centres = unit(np.array([known_vectors[classes == number].mean(axis=0) for number in range(len(labels))]))
    cosines = vectors([example.text for example in offered], device) @ centres.T
    is_own = np.array([example.label for example in offered])[:, None] == labels
    nearest_other = np.where(is_own, -np.inf, cosines).max(axis=1)
    return list(cosines[is_own] - nearest_other)


def _check(choice: Choice) -> None:
    if choice.top is not None:
        check_whole("--filter-top", choice.top, least=1)
    for name, (least, most) in _RANGES.items():
        value = getattr(choice, name)
        is_number = isinstance(value, numbers.Real) and math.isfinite(value)
        if value is None or (is_number and least <= value <= most):
            continue
        wanted = f"a number from {least} to {most}" if math.isfinite(most) else "an ordinary number"
        raise InputError(f"--filter-{name.replace('_', '-')} cannot be {value!r}. Give {wanted}.")
