"""Metrics that are one pretrained model's answer: is this a paraphrase, and is it fluent."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from paraeval.core.errors import InputError, unknown
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import MEAN_AND_TRUNCATED, Rows
from paraeval.models.checkpoints import DISTILGPT2, NLI, NLI_MULTILINGUAL, Checkpoint, resolve
from paraeval.models.inference import class_log_probabilities, surprisals

_POSITIVE = re.compile(r"entail(ment|ed)?|equivalent|(is_)?(paraphrase|duplicate)d?")
_UNNAMED_CLASSES = {"label_0": 0, "label_1": 1}


class PretrainedMetric(Metric):
    """A metric with one model, whose default follows the language."""

    columns = MEAN_AND_TRUNCATED
    uses_model = True
    options: ClassVar[Mapping[str, Option]] = {"model": Option(str, None, "hub name or folder; follows --lang")}
    english: ClassVar[str]
    multilingual: ClassVar[str | None] = None

    @functools.cached_property
    def checkpoint(self) -> Checkpoint:
        name = self.values["model"] or (self.english if self.settings.lang == "en" else self.multilingual)
        if name is None:
            raise InputError(f"{self.name} has a default model for English only. Use --set {self.name}.model=NAME.")
        return resolve(name)

    def checkpoints(self) -> Sequence[Checkpoint]:
        return [self.checkpoint]

    def signature(self) -> dict[str, object]:
        return {"model": self.checkpoint.label}


class Pds(PretrainedMetric):
    """Mean probability that a pair classifier calls the pair a paraphrase (Kumar et al., 2020).

    An entailment model is asked in both directions, and the lower answer counts.
    """

    name = "pds"
    title = "PDS"
    needs = ("source",)
    english = NLI
    multilingual = NLI_MULTILINGUAL
    options: ClassVar[Mapping[str, Option]] = {
        **PretrainedMetric.options,
        "label": Option(str, None, "the class that means paraphrase, by name or number"),
    }

    @functools.cached_property
    def _classes(self) -> dict[str, int]:
        stated = self.checkpoint.json("config.json").get("id2label", {})
        classes = {name.lower(): int(index) for index, name in stated.items()}
        return classes if len(classes) >= 2 else _UNNAMED_CLASSES

    @functools.cached_property
    def _label(self) -> str:
        """The name of the class that means paraphrase."""
        if asked := self.values["label"]:
            for name, index in self._classes.items():
                if asked.lower() in (name, str(index)):
                    return name
            raise unknown("class", asked, self._classes)
        if self._classes.keys() == _UNNAMED_CLASSES.keys():
            return "label_1"
        positive = list(filter(_POSITIVE.fullmatch, self._classes))
        if len(positive) != 1:
            raise InputError(f"Which of {', '.join(self._classes)} means paraphrase? Say with --set pds.label=CLASS.")
        return positive[0]

    def signature(self) -> dict[str, object]:
        return {**super().signature(), "label": self._label}

    def statistics(self, batch: Batch) -> Rows:
        pairs = list(zip(batch.sources, batch.predictions, strict=True))
        backwards = [(prediction, source) for source, prediction in pairs] if self._label.startswith("entail") else []
        logs, truncated = class_log_probabilities(batch.models, self.checkpoint, pairs + backwards)
        by_direction = np.exp(logs[:, self._classes[self._label]]).reshape(-1, len(pairs))
        has_texts = list(map(all, pairs))
        return self.mean_rows(np.where(has_texts, 100 * by_direction.min(axis=0), 0), truncated[: len(pairs)])


class Nll(PretrainedMetric):
    """Negative log-likelihood for each token under a language model, over all tokens (Miao et al., 2019)."""

    name = "nll"
    title = "NLL"
    columns = ("nats", "tokens", "truncated")
    scale = "nats a token"
    higher_is_better = False
    english = DISTILGPT2

    def statistics(self, batch: Batch) -> Rows:
        by_text = surprisals(batch.models, self.checkpoint, batch.predictions)
        found = [by_text[prediction] for prediction in batch.predictions]
        return Rows.named([(nats.sum(), len(nats), truncated) for nats, truncated in found], self.columns)
