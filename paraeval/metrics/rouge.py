"""ROUGE (Lin, 2004) as rouge-score defines it, with a tokenizer that keeps every script."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import ClassVar

from paraeval.core.arrays import first_best
from paraeval.core.errors import InputError
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch
from paraeval.metrics.rows import MEAN, Rows
from paraeval.text.languages import stemmer_name
from paraeval.text.ngrams import common_subsequences, overlap, pair_matches
from paraeval.text.tokenizers import Tokenizer, word_tokenizer

MEASURES = ("precision", "recall", "f1")
MEASURE = Option(str, "f1", "which figure to report", MEASURES)
_ORDERS = 2


class Rouge(Metric):
    """Mean overlap with each prediction's best reference by F1 (Lin, 2004)."""

    needs: tuple[str, ...] = ("references",)
    columns = MEAN
    options: ClassVar[Mapping[str, Option]] = {
        "measure": MEASURE,
        "stem": Option(bool, False, "stem words of more than three letters"),
    }
    order: ClassVar[int | None] = None

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        lang = self.settings.lang
        if self.values["stem"] and stemmer_name(lang) == "none":
            raise InputError(f"There is no stemmer for --lang {lang}. Leave {self.name}.stem off.")
        return word_tokenizer(lang, stemmer_name(lang) if self.values["stem"] else "none")

    def _suits_threads(self) -> bool:
        return not self.values["stem"]  # Some of NLTK's stemmers keep state.

    def signature(self) -> dict[str, object]:
        return {"tok": self.tokenizer.name, "stem": self.tokenizer.stem, "measure": self.values["measure"]}

    def statistics(self, batch: Batch) -> Rows:
        side = self.needs[0]
        pairs = batch.pairs(side)
        tokens = batch.tokens(self.tokenizer)
        if self.order:
            count = functools.partial(pair_matches, tokens, pairs.predictions, pairs.targets, _ORDERS)
            hits = batch.shared(("rouge", side, self.tokenizer), count)[:, self.order - 1]
        else:
            hits = common_subsequences(tokens, pairs.predictions, pairs.targets)
        scores = overlap(hits, tokens.sizes[pairs.predictions], tokens.sizes[pairs.targets], self.order)
        scores = Rows.named(scores, MEASURES)
        return self.mean_rows(100 * scores[self.values["measure"]][first_best(scores["f1"], pairs.counts)])


class Rouge1(Rouge):
    name = "rouge-1"
    title = "ROUGE-1"
    order = 1


class Rouge2(Rouge):
    name = "rouge-2"
    title = "ROUGE-2"
    order = 2


class RougeL(Rouge):
    name = "rouge-l"
    title = "ROUGE-L"


class SelfRouge(Rouge):
    """Mean ROUGE against the source; lower is more different."""

    needs = ("source",)
    higher_is_better = False


class SelfRouge1(SelfRouge):
    name = "self-rouge-1"
    title = "self-ROUGE-1"
    order = 1


class SelfRouge2(SelfRouge):
    name = "self-rouge-2"
    title = "self-ROUGE-2"
    order = 2


class SelfRougeL(SelfRouge):
    name = "self-rouge-l"
    title = "self-ROUGE-L"
