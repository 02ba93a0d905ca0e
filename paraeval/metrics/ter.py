"""Translation edit rate (Snover et al., 2006) as sacrebleu defines it."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from paraeval.core.arrays import Array, divide, starts_of
from paraeval.core.corpus import Corpus
from paraeval.metrics.base import Metric, Option
from paraeval.metrics.batch import Batch, NumberedPairs
from paraeval.metrics.rows import Rows
from paraeval.text.languages import is_unspaced
from paraeval.text.ngrams import Tokens, use_kernels
from paraeval.text.tokenizers import Tokenizer

if TYPE_CHECKING:
    from paraeval.models.model_cache import ModelCache

# About two seconds of sacrebleu's search, whose time grows with the cube of a sentence's length.
_WORTH_COMPILING = 4_000_000
_WORK_FOR_ANY_PAIR = 500


class Ter(Metric):
    """Edits and shifts to reach the nearest reference, over the mean reference length; can pass 100."""

    name = "ter"
    title = "TER"
    needs = ("references",)
    columns = ("edits", "reference_length")
    scale = "0-100+"
    higher_is_better = False
    options: ClassVar[Mapping[str, Option]] = {
        "lowercase": Option(bool, True, "ignore case"),
        "normalized": Option(bool, None, "tercom's tokenisation; on for languages without spaces"),
    }
    compiled = True

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self._tokenizer_name(), self.values["lowercase"])

    def _tokenizer_name(self) -> str:
        lang = self.settings.lang
        normalized = self.values["normalized"]
        if normalized is False:
            return "none"
        if lang in ("zh", "ja"):
            return "tercom-asian"
        if is_unspaced(lang):
            return "char"
        return "tercom" if normalized else "none"

    def _suits_threads(self) -> bool:
        return True

    def signature(self) -> dict[str, object]:
        return {"tok": self.tokenizer.name, "case": "lc" if self.tokenizer.lowercase else "mixed"}

    def prepare(self, corpus: Corpus, models: ModelCache) -> Metric:
        """Small inputs go to sacrebleu itself, and so never wait for the compiler."""
        size = len if is_unspaced(self.settings.lang) else lambda text: len(text.split())
        work = 0
        for item in corpus.items:
            references = item.references or (item.source or "",)  # Selection compares with the source.
            longest = max(map(size, item.predictions + references))
            work += len(item.predictions) * len(references) * (longest**3 + _WORK_FOR_ANY_PAIR)
            if work > _WORTH_COMPILING:
                return self
        small = copy.copy(self)
        small.compiled = False
        return small

    def statistics(self, batch: Batch) -> Rows:
        pairs = batch.pairs("references")
        tokens = batch.tokens(self.tokenizer)
        if self.tokenizer.name.startswith("tercom"):  # sacrebleu tokenises the references twice.
            split = self.tokenizer.split
            once = tokens.words(np.arange(len(tokens.sizes)))
            twice = [split(" ".join(words)) for words in once]
            tokens = Tokens.of([*once, *twice])
            pairs = pairs._replace(targets=pairs.targets + len(once))
        starts = starts_of(pairs.counts)
        fewest_edits = np.minimum.reduceat(self._edits(tokens, pairs), starts)
        mean_lengths = np.add.reduceat(tokens.sizes[pairs.targets], starts) / pairs.counts
        return Rows.of(edits=fewest_edits, reference_length=mean_lengths)

    def _edits(self, tokens: Tokens, pairs: NumberedPairs) -> Array:
        if self.compiled:
            from paraeval.text.tercom import count_edits

            use_kernels()  # Numba is loaded now.
            return np.asarray(count_edits(tokens.ids, tokens.starts, tokens.sizes, pairs.predictions, pairs.targets))
        from sacrebleu.metrics.lib_ter import translation_edit_rate

        found = map(translation_edit_rate, tokens.words(pairs.predictions), tokens.words(pairs.targets))
        return np.array([edits for edits, _ in found])

    def aggregate(self, sums: Rows) -> Array:
        sums = Rows.named(sums, self.columns)
        rate = 100 * divide(sums["edits"], sums["reference_length"])
        return np.where(sums["reference_length"] > 0, rate, 100.0 * (sums["edits"] > 0))
