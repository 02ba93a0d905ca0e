"""The feature blocks of the first Filter, which users' stored models still name, and `--features paper` trains on.

Trees cannot be moved to other features, so these values never change: `tests/release` holds them to the first release.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable

import numpy as np
import regex

from paraeval.core.arrays import Array
from paraeval.filter.blocks import TRUNCATED, Block, Overlap, Shape, Similarity, similarities
from paraeval.filter.pairs import Pair, Pairs
from paraeval.models.checkpoints import DISTILGPT2, MINILM, MINILM_MULTILINGUAL, NLI, Checkpoint, resolve
from paraeval.models.inference import class_log_probabilities, surprisals
from paraeval.models.model_cache import Encoder
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import ModelTokenizer
from paraeval.text.canonical import letters, words

_NEGATIONS = {
    "en": "not no never none nobody nothing nowhere neither nor without dont doesnt didnt cant wont isnt arent",
    "pt": "não nao nunca jamais nenhum nenhuma ninguém nada nem sem",
    "es": "no nunca jamás ningún ninguno ninguna nadie nada ni sin",
    "fr": "pas jamais aucun aucune rien ni sans",
    "de": "nicht nie niemals kein keine keinen keiner keinem niemand nichts ohne",
    "it": "non mai nessun nessuno nessuna niente né senza",
    "zh": "不 没 未 无 非 别 沒 無",
}
_NUMERALS = {
    "en": "two three four five six seven eight nine ten eleven twelve",
    "pt": "dois três quatro cinco seis sete oito nove dez onze doze",
    "zh": "二 三 四 五 六 七 八 九 十",
}
_QUESTION_WORDS = frozenset("why how who when where".split())
_CONTRADICTION = 0
_ENTAILMENT = 1
_VOCABULARY = 8192
_UNSPACED = ("zh", "ja", "th")
_WORD = regex.compile(r"(?<![\w'])\p{Ll}+(?!\w)")


class Facts(Block):
    """Changed numbers, names, negation and question words, by their spelling. It reads only its model's vocabulary."""

    name = "facts"
    version = 1
    features = (
        "numbers-lost",
        "numbers-added",
        "numbers-changed",
        "names-lost",
        "names-added",
        "names-changed",
        "negation",
        "question-changed",
    )

    def compute(self, pairs: Pairs) -> Array:
        _, names = _restore_case(_texts(pairs), pairs.models.tokenizer(self.checkpoint))
        return np.array([_facts(*pair, pairs.lang, names) for pair in pairs.plain])


def _facts(source: str, prediction: str, lang: str, names: Collection[str]) -> list[float]:
    before, after = words(source), words(prediction)
    numbers_lost = len(_numbers(before, lang) - _numbers(after, lang))
    numbers_added = len(_numbers(after, lang) - _numbers(before, lang))
    names_lost = _names_lacking(before, prediction, names)
    names_added = _names_lacking(after, source, names)
    negations = _NEGATIONS.get(lang, "").split()
    asked_before, asked_after = _QUESTION_WORDS.intersection(before), _QUESTION_WORDS.intersection(after)
    return [
        numbers_lost,
        numbers_added,
        min(numbers_lost, numbers_added),
        names_lost,
        names_added,
        min(names_lost, names_added),
        abs(sum(word in negations for word in before) - sum(word in negations for word in after)),
        bool(asked_before - asked_after and asked_after - asked_before),
    ]


def _numbers(text: list[str], lang: str) -> set[str]:
    spelled = {word: str(value) for value, word in enumerate(_NUMERALS.get(lang, "").split(), 2)}
    runs = (run for word in text for run in re.findall(r"\d+", spelled.get(word, word)))
    return {run.lstrip("0") for run in runs} - {""}


def _names_lacking(text: list[str], other: str, names: Collection[str]) -> int:
    """A name's first five letters are enough, so that `india` answers for `indian`."""
    present, joined = set(words(other)), letters(other)
    return sum(word not in present and (len(word) < 5 or word[:5] not in joined) for word in set(text) if word in names)


class WholeSimilarity(Block):
    """As `Similarity`, but each text is encoded whole, up to the model's token limit."""

    name = "similarity"
    version = 1
    features = Similarity.features
    notes = (TRUNCATED,)

    def compute(self, pairs: Pairs) -> Array:
        encoder = Encoder(self.checkpoint, Task("states", self.checkpoint.depth()))
        states = pairs.models.states(encoder, _texts(pairs))
        rows = []
        for source, prediction in pairs.plain:
            truncated = states[source].truncated or states[prediction].truncated
            rows.append([*similarities(states[source], states[prediction]), truncated])
        return np.array(rows)


class Entailment(Block):
    """The log odds of entailment and contradiction, in both directions."""

    name = "entailment"
    version = 1
    features = (
        "entailed",
        "entails",
        "contradicted",
        "contradicts",
        "least-entailment",
        "mean-entailment",
        "most-contradiction",
        "least-contradiction",
    )
    notes = (TRUNCATED,)

    def compute(self, pairs: Pairs) -> Array:
        forwards = _cased(pairs, self.checkpoint)
        backwards = [(prediction, source) for source, prediction in forwards]
        logs, truncated = class_log_probabilities(pairs.models, self.checkpoint, forwards + backwards)
        odds = logs - np.log(np.maximum(-np.expm1(logs), 1e-9))
        entails = odds[:, _ENTAILMENT].reshape(2, -1)
        contradicts = odds[:, _CONTRADICTION].reshape(2, -1)
        summary = [entails.min(axis=0), entails.mean(axis=0), contradicts.max(axis=0), contradicts.min(axis=0)]
        return np.column_stack([*entails, *contradicts, *summary, truncated[: len(forwards)]])


class Fluency(Block):
    """How much less likely a language model finds the prediction than its source."""

    name = "fluency"
    version = 1
    features = (
        "nll",
        "source-nll",
        "nll-rise",
        "total-nll-rise",
        "peak-nll-rise",
        "ending-nll-rise",
    )
    notes = (TRUNCATED,)

    def compute(self, pairs: Pairs) -> Array:
        cased = _cased(pairs, resolve(NLI))
        found = surprisals(pairs.models, self.checkpoint, [text for pair in cased for text in pair], _VOCABULARY)
        rows = []
        for source, prediction in cased:
            before, source_truncated = found[source]
            after, truncated = found[prediction]
            rises = [after.mean() - before.mean(), after.sum() - before.sum(), after.max() - before.max()]
            rows.append([after.mean(), before.mean(), *rises, after[-1] - before[-1], source_truncated or truncated])
        return np.array(rows)


class Script(Block):
    """Whether the language is written without spaces, so that its "words" are characters."""

    name = "script"
    version = 1
    features = ("unspaced",)

    def compute(self, pairs: Pairs) -> Array:
        return np.full((len(pairs.raw), 1), pairs.lang in _UNSPACED)


def _texts(pairs: Pairs) -> list[str]:
    return [text for pair in pairs.plain for text in pair]


def _cased(pairs: Pairs, vocabulary: Checkpoint) -> list[Pair]:
    spelled, _ = _restore_case(_texts(pairs), pairs.models.tokenizer(vocabulary))
    return [(spelled[source], spelled[prediction]) for source, prediction in pairs.plain]


def _restore_case(texts: Iterable[str], tokenizer: ModelTokenizer) -> tuple[dict[str, str], frozenset[str]]:
    """Canonical texts as a cased model expects them, and which of their words are names.

    The input's own case is not to be trusted. A subword vocabulary is ordered by frequency, so a word's
    usual spelling is the one with the fewest and earliest pieces.
    """
    texts = list(dict.fromkeys(texts))
    vocabulary = list({word for text in texts for word in _WORD.findall(text)})
    spellings = [spelling for word in vocabulary for spelling in (word, word.capitalize(), word.upper())]
    costs = [(len(row.ids), sum(row.ids)) for row in tokenizer(spellings, special=False)]
    usual = {
        word: spellings[min(range(3 * index, 3 * index + 3), key=costs.__getitem__)]
        for index, word in enumerate(vocabulary)
    }
    cased = (_WORD.sub(lambda match: usual[match[0]], text) for text in texts)
    restored = {text: spelled[:1].upper() + spelled[1:] for text, spelled in zip(texts, cased, strict=True)}
    return restored, frozenset(word for word, spelling in usual.items() if spelling != word and len(word) > 1)


ENGLISH = (Overlap(), Shape(), Facts(NLI), WholeSimilarity(MINILM), Entailment(NLI), Fluency(DISTILGPT2))
MULTILINGUAL = (Overlap(), Shape(), Facts(MINILM_MULTILINGUAL), Script(), WholeSimilarity(MINILM_MULTILINGUAL))
