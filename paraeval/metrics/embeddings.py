"""Meaning by vectors: of whole sentences, and of words out of context."""

from __future__ import annotations

import functools
import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import InputError, counted
from paraeval.core.storage import content_hash
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.pretrained import PretrainedMetric
from paraeval.metrics.rows import MEAN_AND_TRUNCATED, Rows
from paraeval.models.bert_score_tables import default_model
from paraeval.models.checkpoints import (
    BERT_BASE,
    MINILM,
    MINILM_MULTILINGUAL,
    Checkpoint,
    fetch_sentence_files,
    resolve,
)
from paraeval.models.inference import SentenceEncoder, unit
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import wants_prefix_space
from paraeval.readers.text import read_lines
from paraeval.text.tokenizers import Tokenizer, default_tokenizer


def _cosine(one: Array, other: Array) -> float:
    if one.any() and np.array_equal(one, other):
        return 1.0
    return min(1.0, float(unit(one) @ unit(other)))


class Sbert(PretrainedMetric):
    """Mean cosine of the sentence embeddings of prediction and source (Reimers and Gurevych, 2019)."""

    name = "sbert"
    title = "SBERT"
    needs = ("source",)
    scale = "-100 to 100"
    english = MINILM
    multilingual = MINILM_MULTILINGUAL

    @functools.cached_property
    def checkpoint(self) -> Checkpoint:
        checkpoint = super().checkpoint
        fetch_sentence_files(checkpoint)
        return checkpoint

    def statistics(self, batch: Batch) -> Rows:
        encoder = SentenceEncoder(self.checkpoint)
        pool = encoder.pool
        predictions = batch.predictions
        sources = batch.sources
        states = encoder.states(batch.models, predictions + sources, lasting=sources)
        scores = np.zeros(len(predictions))
        truncated = np.zeros(len(predictions), bool)
        for index, (prediction, source) in enumerate(zip(predictions, sources, strict=True)):
            truncated[index] = states[prediction].truncated or states[source].truncated
            if prediction and source:
                scores[index] = 100 * _cosine(pool(states[prediction].vectors), pool(states[source].vectors))
        return self.mean_rows(scores, truncated)


class Eacs(Metric):
    """Mean cosine of the average word vectors of prediction and source (Sharma et al., 2017)."""

    name = "eacs"
    title = "EACS"
    needs = ("source",)
    columns = (*MEAN_AND_TRUNCATED, "without_vectors")
    scale = "-100 to 100"
    uses_model = True
    options: ClassVar[Mapping[str, Option]] = {
        "model": Option(str, None, "the encoder whose input embeddings are used; follows --lang"),
        "vectors": Option(str, None, "use this GloVe, word2vec or fastText text file instead"),
        "lowercase": Option(bool, True, "look words up in the file in lower case"),
    }

    @functools.cached_property
    def _checkpoint(self) -> Checkpoint:
        lang = self.settings.lang
        return resolve(self.values["model"] or (BERT_BASE if lang == "en" else default_model(lang)))

    @functools.cached_property
    def _tokenizer(self) -> Tokenizer:
        return Tokenizer(default_tokenizer(self.settings.lang), self.values["lowercase"])

    def checkpoints(self) -> Sequence[Checkpoint]:
        return [] if self.values["vectors"] else [self._checkpoint]

    def signature(self) -> dict[str, object]:
        if not self.values["vectors"]:
            return {"model": self._checkpoint.label}
        if self.values["model"]:
            raise InputError(f"{self.name} has both a model and vectors. Set one of them.")
        label = load_word_vectors(self.values["vectors"]).label
        case = "lc" if self.values["lowercase"] else "mixed"
        return {"vectors": label, "tok": self._tokenizer.name, "case": case, "oov": "skip"}

    def warnings(self, sums: Rows) -> Iterator[str]:
        yield from super().warnings(sums)
        if lost := int(sums["without_vectors"]):
            yield (
                f"{self.name} is undefined for {counted(lost, 'prediction')}: no word of it, or of its source, has a "
                "vector. The mean leaves them out."
            )

    def statistics(self, batch: Batch) -> Rows:
        texts = list(dict.fromkeys(batch.predictions + batch.sources))
        vectors, truncated_texts = self._from_file(texts) if self.values["vectors"] else self._from_model(batch, texts)
        scores = []
        truncated = []
        without_vectors = []
        for prediction, source in zip(batch.predictions, batch.sources, strict=True):
            has_vectors = len(vectors[prediction]) and len(vectors[source])
            scores.append(100 * self.compare(vectors[prediction], vectors[source]) if has_vectors else 0)
            truncated.append(prediction in truncated_texts or source in truncated_texts)
            # An encoder has a vector for every token, so a text without any is as good as blank.
            without_vectors.append(bool(self.values["vectors"] and prediction and source and not has_vectors))
        return self.mean_rows(np.where(without_vectors, np.nan, scores), truncated, without_vectors=without_vectors)

    def compare(self, prediction: Array, source: Array) -> float:
        return _cosine(prediction.mean(axis=0), source.mean(axis=0))

    def _from_file(self, texts: list[str]) -> tuple[dict[str, Array], set[str]]:
        table = load_word_vectors(self.values["vectors"])
        split = self._tokenizer.split
        return {text: table.of(split(text)) for text in texts}, set()

    def _from_model(self, batch: Batch, texts: list[str]) -> tuple[dict[str, Array], set[str]]:
        prefix = " " if wants_prefix_space(self._checkpoint) else ""
        filled = list(filter(None, texts))
        encoded = batch.models.tokenizer(self._checkpoint)([prefix + text for text in filled], special=False)
        rows = {text: row for text, row in zip(filled, encoded, strict=True) if row.ids}
        found = batch.models.run(self._checkpoint, Task("embeddings"), list(rows.values()))
        vectors = dict.fromkeys(texts, np.zeros((0, 1))) | dict(zip(rows, found, strict=True))
        return vectors, {text for text, row in rows.items() if row.truncated}


class Gms(Eacs):
    """Mean of each word's best cosine in the other text, averaged over both directions (Sharma et al., 2017)."""

    name = "gms"
    title = "GMS"

    def compare(self, prediction: Array, source: Array) -> float:
        cosines = np.minimum(unit(prediction.astype(np.float64)) @ unit(source.astype(np.float64)).T, 1)
        return round(float(cosines.max(axis=0).mean() + cosines.max(axis=1).mean()) / 2, 14)


@dataclass(frozen=True)
class WordVectors:
    label: str
    vectors: dict[str, Array]

    def of(self, words: Iterable[str]) -> Array:
        """A row for each word that has a vector. The others are left out."""
        return np.array([self.vectors[word] for word in words if word in self.vectors])


def load_word_vectors(path: str) -> WordVectors:
    """From a text file with a word and its numbers on each line, perhaps under a line of counts."""
    stat = os.stat(path) if os.path.isfile(path) else None
    return _read_word_vectors(path, stat and (stat.st_size, stat.st_mtime_ns))


@functools.lru_cache(maxsize=1)
def _read_word_vectors(path: str, stamp: object) -> WordVectors:
    vectors: dict[str, Array] = {}
    width = 0
    for number, line in enumerate(read_lines(path), 1):
        # Only spaces and tabs part the fields: fastText has words with other white space in them.
        fields = [field for field in line.replace("\t", " ").split(" ") if field]
        if not fields:
            continue
        if not width and len(fields) == 2 and all(map(str.isdecimal, fields)):
            width = int(fields[1])
            continue
        width = width or len(fields) - 1
        try:
            vector = np.array(fields[-width:], np.float32)
        except ValueError:
            vector = np.zeros(0, np.float32)
        # GloVe has a few words with spaces in them, but none that ends in a decimal number.
        surplus = len(fields) > width + 1 and fields[-width - 1].lstrip("-").replace(".", "", 1).isdecimal()
        if not len(fields) > len(vector) == width > 0 or surplus or not np.isfinite(vector).all():
            raise InputError(f"{path}, line {number}: not a word and {width} numbers. Give vectors in text format.")
        vectors.setdefault(unicodedata.normalize("NFC", " ".join(fields[:-width])), vector)
    if not vectors:
        raise InputError(f"{path} has no vectors. Give a word and its numbers on each line.")
    return WordVectors(f"sha256-{content_hash([Path(path)])}", vectors)
