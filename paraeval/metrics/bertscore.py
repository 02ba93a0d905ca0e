"""BERTScore (Zhang et al., 2020), with the bert-score package as its definition."""

from __future__ import annotations

import collections
import copy
import functools
import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, counted
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rouge import MEASURE, MEASURES
from paraeval.metrics.rows import MEAN_AND_TRUNCATED, Rows
from paraeval.models import bert_score_tables as tables
from paraeval.models.checkpoints import MINILM, MINILM_MULTILINGUAL, Checkpoint, resolve
from paraeval.models.inference import best_matches
from paraeval.models.model_cache import Encoder, ModelCache, States
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import wants_prefix_space

_TOKENISED_AT_ONCE = 10_000

IDF = Option(bool, False, "weigh tokens by inverse document frequency")
_FAST_LAYERS = {MINILM: 6, MINILM_MULTILINGUAL: 12}


@dataclass(frozen=True)
class TokenWeights:
    """Weights by token id. `if_weightless` is the average over a text whose tokens all weigh nothing."""

    known: Mapping[int, float]
    otherwise: float
    if_weightless: float = math.nan

    @classmethod
    def even(cls, markers: Iterable[int]) -> TokenWeights:
        """Every token counts the same, except markers such as CLS. A text of markers alone is as good as blank."""
        return cls(dict.fromkeys(markers, 0.0), 1.0, if_weightless=0.0)

    @property
    def label(self) -> str:
        """A hash for signatures. Stored suites name it, so the text that is hashed must keep its form."""
        if not any(self.known.values()):
            return "all-zero"
        text = f"Weights(known={self.known!r}, otherwise={self.otherwise!r})"
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    def average(self, values: Array, ids: Array) -> float:
        weights = np.array([self.known.get(token, self.otherwise) for token in ids.tolist()])
        return float((values * weights).sum() / weights.sum()) if weights.any() else self.if_weightless


def inverse_document_frequencies(corpus: Corpus, side: str, encoder: Encoder, models: ModelCache) -> TokenWeights:
    """ln((N + 1) / (df + 1)) over the texts of one side, each counted once for each prediction, as in bert-score."""
    copies: collections.Counter[str] = collections.Counter()
    for item in corpus.items:
        for text in (item.source or "",) if side == "source" else item.references:
            copies[encoder.spaced(text)] += len(item.predictions)
    texts = list(copies)
    tokenizer = models.tokenizer(encoder.checkpoint)
    frequency: collections.Counter[int] = collections.Counter()
    for start in range(0, len(texts), _TOKENISED_AT_ONCE):
        chunk = texts[start : start + _TOKENISED_AT_ONCE]
        for text, encoded in zip(chunk, tokenizer(chunk), strict=True):
            frequency.update(dict.fromkeys(encoded.ids, copies[text]))
    total = copies.total() + 1
    known = {token: math.log(total / (count + 1)) for token, count in sorted(frequency.items())}
    return TokenWeights(known, math.log(total))


def _greedy_scores(prediction: States, target: States, weights: TokenWeights) -> tuple[float, float, float]:
    """Precision, recall and F1 of one pair."""
    of_prediction, of_target = best_matches(prediction, target)
    precision = weights.average(of_prediction, prediction.ids)
    recall = weights.average(of_target, target.ids)
    if precision == 0 or recall == 0:
        return precision, recall, 0.0
    return precision, recall, 2 * precision * recall / (precision + recall)


class TokenMatching(Metric):
    """A metric that compares the states of one layer of an encoder, on the first side that it needs."""

    columns = MEAN_AND_TRUNCATED
    uses_model = True
    _idf: TokenWeights | None = None

    def model_and_layer(self) -> tuple[str, int | None]:
        """The model's name, and the layer if one was given."""
        return self.values["model"] or tables.default_model(self.settings.lang), self.values["layer"]

    @functools.cached_property
    def encoder(self) -> Encoder:
        name, layer = self.model_and_layer()
        checkpoint = resolve(name)
        depth = checkpoint.depth()
        if layer is None:
            layer = _tuned_layer(checkpoint.name)
        if layer is None:
            layer = depth
        if not 0 <= layer <= depth:
            raise InputError(f"{name} has no layer {layer}. Choose one from 0 to {depth}.")
        return Encoder(checkpoint, Task("states", layer), " " if wants_prefix_space(checkpoint) else "")

    def checkpoints(self) -> Sequence[Checkpoint]:
        return [self.encoder.checkpoint]

    def signature(self) -> dict[str, object]:
        space = {"prefix-space": True} if self.encoder.prefix else {}
        return {"model": self.encoder.checkpoint.label, "layer": self.encoder.task.layer, **space}

    @property
    def idf_label(self) -> str | bool:
        return self._idf.label if self._idf else False

    def prepare(self, corpus: Corpus, models: ModelCache) -> Metric:
        if not self.values.get("idf"):
            return self
        prepared = copy.copy(self)
        prepared._idf = inverse_document_frequencies(corpus, self.needs[0], self.encoder, models)
        return prepared

    def warnings(self, sums: Rows) -> Iterator[str]:
        yield from super().warnings(sums)
        name = self.encoder.checkpoint.name
        _, given_layer = self.model_and_layer()
        if given_layer is None and _tuned_layer(name) is None:
            yield f"bert-score has no tuned layer for {name}, so {self.name} uses the last. Choose one with --layer."
        if undefined := int(sums["predictions"] - sums["count"]):
            target = "source" if self.needs[0] == "source" else "reference"
            yield (
                f"{self.name} is undefined for {counted(undefined, 'prediction')}: idf gives no weight to a word that "
                f"every {target} has, which leaves nothing to compare. Score several different {target}s together, "
                f"or set {self.name}.idf=false."
            )

    def bertscore(self, batch: Batch) -> Rows:
        """Each prediction's "precision", "recall" and "f1", each maximised alone over its targets, and "truncated"."""
        targets = batch.targets(self.needs[0])
        distinct_targets = dict.fromkeys(text for group in targets for text in group)
        states = batch.models.states(self.encoder, [*batch.predictions, *distinct_targets], lasting=distinct_targets)
        tokenizer = batch.models.tokenizer(self.encoder.checkpoint)
        weights = self._idf or TokenWeights.even(tokenizer.markers)

        @functools.cache
        def of_pair(prediction: str, target: str) -> tuple[float, float, float]:
            if min(len(states[prediction].ids), len(states[target].ids)) <= tokenizer.empty_length:
                return 0.0, 0.0, 0.0
            return _greedy_scores(states[prediction], states[target], weights)

        rows = []
        for prediction, group in zip(batch.predictions, targets, strict=True):
            best = np.fmax.reduce([of_pair(prediction, target) for target in group])
            rows.append([*best, any(states[text].truncated for text in (prediction, *group))])
        return Rows.named(rows, (*MEASURES, "truncated"))


def _tuned_layer(model: str) -> int | None:
    return _FAST_LAYERS.get(model, tables.tuned_layer(model))


class BertScore(TokenMatching):
    """Mean BERTScore against the references (Zhang et al., 2020)."""

    name = "bertscore"
    title = "BERTScore"
    needs = ("references",)
    options: ClassVar[Mapping[str, Option]] = {
        "measure": MEASURE,
        "idf": IDF,
        "rescale": Option(bool, False, "rescale with bert-score's baseline"),
        "baseline": Option(str, None, "rescale with this baseline file"),
    }

    def model_and_layer(self) -> tuple[str, int | None]:
        settings = self.settings
        if settings.fast:
            return MINILM if settings.lang == "en" else MINILM_MULTILINGUAL, settings.layer
        return settings.model or tables.default_model(settings.lang), settings.layer

    @functools.cached_property
    def _baseline(self) -> float:
        if not (self.values["rescale"] or self.values["baseline"]):
            return 0.0
        path = self.values["baseline"] or tables.baseline_file(self.encoder.checkpoint.name, self.settings.lang)
        return tables.read_baseline(path, self.encoder.task.layer)[MEASURES.index(self.values["measure"])]

    def signature(self) -> dict[str, object]:
        own = {"measure": self.values["measure"], "idf": self.idf_label, "rescale": self._baseline or False}
        return {**super().signature(), **own}

    def statistics(self, batch: Batch) -> Rows:
        scores = self.bertscore(batch)
        rescaled = (scores[self.values["measure"]] - self._baseline) / (1 - self._baseline)
        return self.mean_rows(100 * rescaled, scores["truncated"])


class Relevance(BertScore):
    """Mean BERTScore against the source (Zhang et al., 2020)."""

    name = "relevance"
    title = "Relevance"
    needs = ("source",)
