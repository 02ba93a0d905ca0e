"""The learned scores: `filter`, a grade on the 0-5 rubric, its `pass-rate`, and `meaning`, as people rate it."""

from __future__ import annotations

import functools
import hashlib
import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

from paraeval.core.errors import InputError
from paraeval.core.items import Item
from paraeval.filter import problems
from paraeval.filter.blocks import REVISION
from paraeval.filter.grading import Grade, grade
from paraeval.filter.model import MULTILINGUAL, Model, load, load_shipped
from paraeval.filter.pairs import Pair, Pairs
from paraeval.filter.reader import reader_for
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import MEAN_AND_TRUNCATED, Rows
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.model_cache import ModelCache
from paraeval.text.languages import detect_language, looks_english

_MEASURED = ("en", "ar", "de", "es", "fr", "hi", "it", "ja", "ko", "pt", "ru", "zh")
_ANY = (-math.inf, math.inf)
_OWN_MODEL = Option(str, None, "a file from `paraeval train-filter`")


class Filter(Metric):
    """Mean grade: 0 a copy, 1 unrelated, 2 partly related or broken, 3 to 5 a faithful, fluent rewrite."""

    name = "filter"
    title = "Filter"
    needs = ("source",)
    scale = "0-5"
    uses_model = True
    version = 3
    columns = (*MEAN_AND_TRUNCATED, "parts", "sure", *["explanation"] * problems.WIDTH)
    options: ClassVar[Mapping[str, Option]] = {
        "strict": Option(bool, False, "fail minor faults too, such as a lost nuance"),
        "model": _OWN_MODEL,
    }

    @functools.cached_property
    def model(self) -> Model:
        """The user's own, or else the shipped one for the language of most rows."""
        path = self.values["model"]
        if not path:
            return self._models(self.settings.lang)[0]
        if self.values.get("strict"):
            raise InputError(f"{path} is as strict as the ratings that it learned from. Leave out filter.strict.")
        model, lang = load(path), self.settings.lang
        if self.settings.lang_given and model.card.lang not in (lang, "en" if lang == "en" else MULTILINGUAL):
            raise InputError(f"{path} was trained for {model.card.lang}, not {lang}. Set --lang, or use another model.")
        return model

    @property
    def finds_problems(self) -> bool:
        """A model on the paper's features, or on other legacy ones, only gives a score."""
        return self.model.card.feature_set.reader is not None

    @property
    def bears_int8(self) -> bool:  # type: ignore[override]
        return any(block.bears_int8 for block in self.model.card.feature_set.blocks)

    @property
    def trained_on(self) -> tuple[str, ...]:  # type: ignore[override]
        reader = self.model.card.feature_set.reader
        return self.model.card.trained_on + (reader.trained_on if reader else ())

    def checkpoints(self) -> Sequence[Checkpoint]:
        return self.model.card.feature_set.checkpoints

    def signature(self) -> dict[str, object]:
        """The hash covers the trees, and the readers and the checks that they depend on."""
        if self.values["model"]:
            fields: dict[str, object] = {"model": f"sha256-{self.model.digest}", "lang": self._own_language}
            return fields | {"features": _hash([self.model])} if self.finds_problems else fields
        languages = [self.settings.lang] if self.settings.lang_given else ["en", MULTILINGUAL]
        size = "fast" if self.settings.fast else "full"
        models = [model for lang in languages for model in self._models(lang)]
        fields = {"model": f"{size}-{_hash(models)}", "lang": self.settings.lang}
        if not self.settings.lang_given:
            fields["by-row"] = True
        if self.values.get("strict"):
            fields["strict"] = True
        return fields

    def warnings(self, sums: Rows) -> Iterator[str]:
        yield from super().warnings(sums)
        if not self.values["model"] and (lang := self.settings.lang) not in _MEASURED:
            yield f"{self.name} was not measured on the language {lang}. Check it with `paraeval correlate`."

    def statistics(self, batch: Batch) -> Rows:
        grades = self.grades(batch.items, batch.models, batch.workspace.shared(Pairs, dict))
        return self.mean_rows(
            [each.score for each in grades],
            [each.truncated for each in grades],
            parts=[len(each.parts) or 1 for each in grades],
            sure=[any(problem.sure for problem in each.problems) for each in grades],
            explanation=[problems.to_numbers(each.problems) for each in grades],
        )

    def grades(
        self, items: Sequence[Item], models: ModelCache, shared: dict[Hashable, Any] | None = None
    ) -> list[Grade]:
        """For each prediction, item after item. `shared` holds the work that other scores have done on them."""
        asked = [
            (lang, (item.source or "", prediction))
            for item, lang in zip(items, map(self._language, items), strict=True)
            for prediction in item.predictions
        ]
        by_language: dict[str, list[Pair]] = {}
        for lang, pair in dict.fromkeys(asked):
            by_language.setdefault(lang, []).append(pair)
        found: dict[str, dict[Pair, Grade]] = {}
        for lang, pairs in by_language.items():
            of_language = Pairs(pairs, lang, models, shared)
            by_model = [grade(model, of_language) for model in self._models(lang)]
            lowest = (min(grades, key=lambda each: each.score) for grades in zip(*by_model, strict=True))
            found[lang] = dict(zip(pairs, lowest, strict=True))
        return [found[lang][pair] for lang, pair in asked]

    def _models(self, lang: str) -> list[Model]:
        """Under `strict` there are two, and the lower grade stands, so that nothing passes only for being strict."""
        if self.values["model"]:
            return [self.model]
        scores = [self.name, "strict"] if self.values.get("strict") else [self.name]
        return [load_shipped(score, reader_for(lang, fast=self.settings.fast)) for score in scores]

    @property
    def _own_language(self) -> str:
        """A user's model reads every row in the language that it was trained for."""
        return self.settings.lang if self.model.card.lang == MULTILINGUAL else self.model.card.lang

    def _language(self, item: Item) -> str:
        """The one given for the run, or for the row, or else its source's. An unclear source has the corpus's."""
        if self.values["model"]:
            return self._own_language
        if self.settings.lang_given:
            return self.settings.lang
        if item.lang:
            return item.lang
        source = item.source or ""
        detected = detect_language([source])
        return detected if detected != "en" or looks_english([source]) else self.settings.lang


class Meaning(Filter):
    """Mean predicted human rating of how well the meaning is kept. A copy scores high."""

    name = "meaning"
    title = "Meaning"
    options: ClassVar[Mapping[str, Option]] = {"model": _OWN_MODEL}


class PassRate(Metric):
    """Percent of the predictions that the Filter passes. It follows the options of `filter`, and shares its work."""

    name = "pass-rate"
    title = "Pass rate"
    needs = ("source",)
    uses_model = True
    columns = MEAN_AND_TRUNCATED
    based_on = "filter"
    basis: Filter
    options: ClassVar[Mapping[str, Option]] = {
        "min": Option(
            float, None, "the lowest grade that passes: 3, or 3/5 of the way up your own model's scale", bounds=_ANY
        ),
    }

    @functools.cached_property
    def least(self) -> float:
        card = self.basis.model.card
        least: float = card.passing if self.values["min"] is None else self.values["min"]
        if not card.low <= least <= card.high:
            raise InputError(f"{self.name}.min must be a grade from {card.low:g} to {card.high:g}, not {least:g}.")
        return least

    @property
    def bears_int8(self) -> bool:  # type: ignore[override]
        return self.basis.bears_int8

    @property
    def trained_on(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.basis.trained_on

    def checkpoints(self) -> Sequence[Checkpoint]:
        return self.basis.checkpoints()

    def signature(self) -> dict[str, object]:
        return {"min": f"{self.least:.12g}", "filter-v": self.basis.version, **self.basis.signature()}

    def warnings(self, sums: Rows) -> Iterator[str]:
        return self.basis.warnings(sums)

    def from_basis(self, rows: Rows) -> Rows:
        return self.mean_rows(100 * (rows["total"] >= self.least), rows["truncated"])


def _hash(models: Sequence[Model]) -> str:
    described = [(model.digest, model.card.feature_set.signatures, REVISION) for model in models]
    return hashlib.sha256(repr(described).encode()).hexdigest()[:12]
