"""How far a prediction's wording is from its source, without n-grams."""

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from paraeval.core.arrays import divide
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.bleu import TOKEN_OPTIONS, Tokenized
from paraeval.metrics.rows import MEAN, Rows
from paraeval.text.equality import is_copy
from paraeval.text.tokenizers import word_tokenizer


class EditDistance(Tokenized):
    """Mean number of insertions, deletions and substitutions from the source (Levenshtein, 1966)."""

    name = "edit-distance"
    title = "Edit distance"
    needs = ("source",)
    columns = MEAN
    scale = "edits"
    options: ClassVar[Mapping[str, Option]] = {
        **TOKEN_OPTIONS,
        "unit": Option(str, "char", "what one edit changes", ("char", "word")),
        "relative": Option(bool, False, "as a percentage of the longer text"),
    }

    def signature(self) -> dict[str, object]:
        fields = {**super().signature(), "unit": self.values["unit"], "relative": self.values["relative"]}
        if self.values["unit"] == "char":
            del fields["tok"]
        return fields

    def statistics(self, batch: Batch) -> Rows:
        from rapidfuzz.distance import Levenshtein

        if self.values["unit"] == "word":
            pairs = batch.pairs("source")
            sides = [batch.tokens(self.tokenizer).strings(side) for side in (pairs.predictions, pairs.targets)]
        else:
            case = str.lower if self.values["lowercase"] else str
            sides = [list(map(case, side)) for side in (batch.predictions, batch.sources)]
        if self.values["relative"]:
            return self.mean_rows([100 * share for share in map(Levenshtein.normalized_distance, *sides)])
        return self.mean_rows(list(map(Levenshtein.distance, *sides)))


class Jaccard(Metric):
    """Mean Jaccard distance: the share of the two texts' distinct words that only one of them has."""

    name = "jaccard"
    title = "Jaccard distance"
    needs = ("source",)
    columns = MEAN

    def signature(self) -> dict[str, object]:
        return {"tok": word_tokenizer(self.settings.lang).name}

    def statistics(self, batch: Batch) -> Rows:
        pairs = batch.pairs("source")
        tokens = batch.tokens(word_tokenizer(self.settings.lang))
        predictions = map(set, tokens.strings(pairs.predictions))
        sources = map(set, tokens.strings(pairs.targets))
        sets = list(zip(predictions, sources, strict=True))
        in_one = [len(prediction ^ source) for prediction, source in sets]
        in_either = [len(prediction | source) for prediction, source in sets]
        return self.mean_rows(100 * divide(in_one, in_either))


class CopyRate(Metric):
    """The share of predictions that are their source but for case, punctuation, tokenisation or contractions."""

    name = "copy-rate"
    title = "Copy rate"
    needs = ("source",)
    columns = MEAN
    higher_is_better = False
    version = 2

    def statistics(self, batch: Batch) -> Rows:
        return self.mean_rows([100 * copied for copied in map(is_copy, batch.sources, batch.predictions)])
