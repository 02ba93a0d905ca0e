"""The Filter's features, in blocks of columns that are computed together.

A stored model names its blocks and columns. What a column means is frozen; its code is not, so a check can be mended.
"""

from __future__ import annotations

import collections
import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from rapidfuzz.distance import LCSseq, Levenshtein

from paraeval.core.arrays import Array
from paraeval.filter.alignment import encode_sentences, token_states
from paraeval.filter.pairs import Pair, Pairs
from paraeval.filter.problems import OF_VALUES, Kind, Problem
from paraeval.filter.reader import Reader, Reading
from paraeval.models.checkpoints import Checkpoint, resolve
from paraeval.models.inference import best_matches, unit
from paraeval.models.model_cache import States
from paraeval.text import markdown
from paraeval.text.canonical import letters, words
from paraeval.text.ngrams import Tokens, bleu, leave_one_out, rouge

REVISION = 1
"""Raise it when a check, the alignment or the rubric changes. It is part of signatures, so it retires cached scores."""
TRUNCATED = "truncated"
"""The note of a block whose model may stop reading at its token limit."""

_MOST_ORDERED = 200
_MATCHED_AT_ONCE = 64
"""Sentences. A longer text is matched stretch by stretch, so that time and memory grow with its length."""
_OF_VALUES = (*OF_VALUES, Kind.LOST, Kind.ADDED)


@dataclass(frozen=True)
class Block:
    """`notes` are further columns, which the trees do not read. `model` is the pinned model that it uses, if any.

    A block gets a new `version` only if a column comes to mean something else.
    """

    name: ClassVar[str]
    version: ClassVar[int] = 1
    features: ClassVar[tuple[str, ...]]
    notes: ClassVar[tuple[str, ...]] = ()
    bears_int8: ClassVar[bool] = False

    model: str | None = None

    @property
    def checkpoint(self) -> Checkpoint:
        assert self.model
        return resolve(self.model)

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return [self.checkpoint] if self.model else []

    @property
    def signature(self) -> str:
        models = (f"model:{checkpoint.label}" for checkpoint in self.checkpoints)
        return "|".join([self.name, f"v:{self.version}", *models])

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.features, *self.notes)

    def compute(self, pairs: Pairs) -> Array:
        """A row for each pair, with a value for each of `columns`."""
        raise NotImplementedError


class Overlap(Block):
    """Shared words and characters, each feature from 0 to 1."""

    name = "overlap"
    features = (
        "self-bleu",
        "self-rouge-1",
        "self-rouge-2",
        "self-rouge-l",
        "edit-distance",
        "jaccard",
    )

    def compute(self, pairs: Pairs) -> Array:
        return overlap(pairs.plain)


def overlap(plain: Sequence[Pair]) -> Array:
    """The block's rows, for canonical texts."""
    split = [words(text) for pair in plain for text in pair]
    tokens = Tokens.of(split)
    members = np.arange(len(split))
    sources, predictions = members[::2], members[1::2]
    counts = leave_one_out(tokens, members, np.full(len(plain), 2))[predictions]
    self_bleu = bleu(counts, sentence=True) / 100
    rouges = [rouge(tokens, predictions, sources, order)[:, -1] for order in (1, 2, None)]
    both = list(zip(split[::2], split[1::2], strict=True))
    edits = [Levenshtein.normalized_distance(" ".join(one), " ".join(other)) for one, other in both]
    jaccard = [1 - len(set(one) & set(other)) / max(1, len({*one, *other})) for one, other in both]
    return np.column_stack([self_bleu, *rouges, edits, jaccard])


class Shape(Block):
    """Length, the words lost, added and repeated, and their order."""

    name = "shape"
    features = (
        "length-ratio",
        "source-length",
        "kept-share",
        "copied-share",
        "words-lost",
        "words-added",
        "repeats",
        "respelling",
        "words-moved",
        "crossings",
        "jump-share",
        "jumps",
    )

    def compute(self, pairs: Pairs) -> Array:
        return np.array([_shape(*pair) for pair in pairs.plain])


def _shape(source: str, prediction: str) -> list[float]:
    before, after = words(source), words(prediction)
    counts_before, counts_after = collections.Counter(before), collections.Counter(after)
    shared = (counts_before & counts_after).total()
    in_order = common_subsequence(before, after)
    lost = " ".join((counts_before - counts_after).elements())
    added = " ".join((counts_after - counts_before).elements())
    unique = [word for word in before if counts_before[word] == counts_after[word] == 1]
    new_places = [after.index(word) for word in unique[:_MOST_ORDERED]]
    jumps = [first > second for first, second in itertools.pairwise(new_places)]
    crossings = [first > second for first, second in itertools.combinations(new_places, 2)]
    return [
        math.log((len(letters(prediction)) + 1) / (len(letters(source)) + 1)),
        len(before),
        shared / max(1, len(before)),
        shared / max(1, len(after)),
        len(before) - in_order,
        len(after) - in_order,
        _repeats(after) - _repeats(before),
        Levenshtein.normalized_similarity(lost, added) if lost and added else 0,
        shared - in_order,
        sum(crossings) / max(1, len(crossings)),
        sum(jumps) / max(1, len(jumps)),
        sum(jumps),
    ]


def common_subsequence(one: list[str], other: list[str]) -> int:
    """How many words two texts have in the same order."""
    return int(LCSseq.similarity(*Tokens.of([one, other]).strings(np.arange(2))))


def _repeats(text: list[str]) -> float:
    return 1 - len(set(text)) / max(1, len(text))


class Checks(Block):
    """What the exact checks found: the sure faults, and the values that may be lost, added or changed."""

    name = "checks"
    features = (
        "sure-values",
        "sure-form",
        "values-changed",
        "values-lost",
        "values-added",
        "doubtful-language",
        "doubtful-form",
    )

    def compute(self, pairs: Pairs) -> Array:
        return np.array(list(map(count_problems, pairs.checked)))


def count_problems(problems: Sequence[Problem]) -> list[int]:
    of_values = [problem for problem in problems if problem.kind in _OF_VALUES]
    of_form = [problem for problem in problems if problem.kind not in _OF_VALUES]
    doubtful = [problem for problem in of_values if not problem.sure]
    return [
        sum(problem.sure for problem in of_values),
        sum(problem.sure for problem in of_form),
        sum(problem.is_change for problem in doubtful),
        sum(not problem.in_prediction for problem in doubtful),
        sum(not problem.in_source for problem in doubtful),
        sum(problem.kind is Kind.LANGUAGE for problem in of_form if not problem.sure),
        sum(problem.kind is not Kind.LANGUAGE for problem in of_form if not problem.sure),
    ]


class Similarity(Block):
    """BERTScore, the cosine and the worst-matched tokens. Each sentence is encoded alone, so nothing is truncated."""

    name = "similarity"
    version = 2
    bears_int8 = True
    features = (
        "bertscore",
        "cosine",
        "token-precision",
        "token-recall",
        "worst-lost",
        "share-lost",
        "heaviest-lost",
        "worst-added",
        "share-added",
        "heaviest-added",
    )

    def compute(self, pairs: Pairs) -> Array:
        texts = encode_sentences(pairs, self.checkpoint)
        return np.array([self._row(texts[source].states, texts[prediction].states) for source, prediction in pairs.raw])

    def _row(self, source: Sequence[States], prediction: Sequence[States]) -> Array:
        count = math.ceil(max(len(source), len(prediction)) / _MATCHED_AT_ONCE)
        stretches = zip(_stretches(source, count), _stretches(prediction, count), strict=True)
        rows = np.array([similarities(*stretch) for stretch in stretches])
        is_extreme = [name.startswith(("worst", "heaviest")) for name in self.features]
        return np.asarray(np.where(is_extreme, rows.max(axis=0), rows.mean(axis=0)))


def _stretches(sentences: Sequence[States], count: int) -> list[States]:
    """The text in `count` pieces of about as many sentences. With too few sentences, pieces share one."""
    bounds = [len(sentences) * index // count for index in range(count + 1)]
    return [token_states(sentences[start : max(end, start + 1)]) for start, end in itertools.pairwise(bounds)]


def similarities(source: States, prediction: States) -> list[float]:
    """The features of `Similarity`. The first and last tokens of each text are markers, which count for nothing."""
    of_prediction, of_source = (best[1:-1] for best in best_matches(prediction, source))
    precision, recall = of_prediction.mean(), of_source.mean()
    f1 = 2 * precision * recall / max(precision + recall, 1e-6)
    cosine = unit(source.vectors.mean(axis=0)) @ unit(prediction.vectors.mean(axis=0))
    lost = _unmatched(source, prediction, of_source)
    added = _unmatched(prediction, source, of_prediction)
    return [f1, float(cosine), precision, recall, *lost, *added]


def _unmatched(text: States, other: States, best: Array) -> list[float]:
    # A sentence encoder gives longer vectors to the tokens that carry the sentence.
    weights = np.linalg.norm(text.vectors[1:-1] - text.vectors.mean(axis=0), axis=1)
    gaps = (1 - best) * (text.ids[1:-1, None] != other.ids).all(axis=1)
    return [gaps.max(), (gaps * weights).sum() / max(weights.sum(), 1e-6), (gaps * weights).max()]


@dataclass(frozen=True, kw_only=True)
class Verdicts(Block):
    """What the reader made of a pair's aligned parts. `faithful` and `equivalent` are the log odds of the worst part.

    `parts` lets the trees allow for the chance that one of many sound parts looks doubtful. `blocks` counts the
    source's paragraphs, list items, headings and rows, since a terse fragment looks doubtful more often than prose.
    """

    name = "cross-encoder"
    bears_int8 = True
    features = ("faithful", "mean-faithful", "mean-meaning", "least-meaning", "equivalent", "parts", "blocks")

    reader: Reader

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return self.reader.checkpoints

    def compute(self, pairs: Pairs) -> Array:
        return np.array(list(map(summarise, self.reader.read(pairs))))


def summarise(readings: Sequence[Reading]) -> list[float]:
    """The features of `Verdicts` for one pair."""
    sizes = [reading.size for reading in readings]
    faithful = [reading.faithful for reading in readings]
    meanings = [reading.meaning for reading in readings]
    return [
        min(faithful),
        float(np.average(faithful, weights=sizes)),
        float(np.average(meanings, weights=sizes)),
        min(meanings),
        min(reading.equivalent for reading in readings),
        len(readings),
        len(markdown.blocks(readings[0].part.source.text)),
    ]
