"""The shipped trees: their examples, features, labels and weights."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from experiments.filter import labelled, public, written
from experiments.filter.labels import BROKEN_MEANING, Example
from paraeval.core.arrays import Array
from paraeval.engine.cache import Cache
from paraeval.engine.features import extract
from paraeval.filter import rubric, training
from paraeval.filter.features import Columns, FeatureSet
from paraeval.filter.model import MULTILINGUAL, Card, Model
from paraeval.filter.pairs import Pairs, has_words
from paraeval.models.model_cache import ModelCache
from paraeval.readers.rated_sets import RATED_SETS, shuffled
from paraeval.text.languages import parse_language

_RAISES, _LOWERS = 1, -1
_DOUBTS = dict.fromkeys(
    ("values-changed", "values-lost", "values-added", "doubtful-language", "doubtful-form"), _LOWERS
)
# `filter` reads no word overlap, which would favour the rewrites that change least.
_FILTER_FEATURES = {**_DOUBTS, "faithful": _RAISES, "least-meaning": _RAISES, "parts": _RAISES, "blocks": _RAISES}
_STRICT_FEATURES = {**_FILTER_FEATURES, "equivalent": _RAISES}
_BLOCKS_OF_PROSE = 3
_WEIGHT_OF_GOOD_DOCUMENTS = 2.0
_WEIGHT_OF_GOOD = {"en": 1.0, MULTILINGUAL: 1.2}
"""Chosen on dev, so that about as many good rewrites are dropped as bad ones are kept."""
_FILTER_PARAMETERS = {"eta": 0.02, "colsample_bytree": 0.8, "min_child_weight": 8, "lambda": 5}

# People do rate close rewrites higher, so `meaning` reads it.
_MEANING_FEATURES = {
    **dict.fromkeys(("self-rouge-1", "length-ratio", "cosine", "token-recall"), _RAISES),
    **dict.fromkeys(("edit-distance", "sure-values", "sure-form", "share-lost", "share-added"), _LOWERS),
    **dict.fromkeys(("mean-faithful", "mean-meaning", "least-meaning"), _RAISES),
}
# Each tree sees few features, so that the score leans on many and carries over to other kinds of text.
_MEANING_PARAMETERS = {"eta": 0.03, "colsample_bytree": 0.4, "min_child_weight": 15}
_OFFSET_ROUNDS = 3

_RATED = {
    "en": {"paws": 100, "stsb": 250, "sgdd": 150, "llm-simplification": 150, "demetr": 60},
    MULTILINGUAL: {
        "assin2": 150,
        "stsb-pt": 200,
        **dict.fromkeys(("pawsx-de", "pawsx-es", "pawsx-fr", "pawsx-zh"), 25),
    },
}


def examples_for(family: str) -> list[Example]:
    """Sentences and whole passages that the reader has not seen, so that the trees learn how far to trust it."""
    if family == "en":
        own = [
            each
            for each in written.families("jobs-en-*", "later-en-*", "en-*", "hard-en")
            if written.is_for_trees(each)
        ]
        families = shuffled(own)[:600] + shuffled(labelled.families("dev"))[:600]
        families += labelled.passages("dev") + written.families("documents-en", "documents-markdown")
    else:
        own = [each for each in written.families("jobs-multi-*", "multi-*") if written.is_for_trees(each)]
        families = own + written.families("documents-multi")
    examples = [example for each in families for example in each]
    examples += public.rated(_RATED[family], "dev")
    examples += written.tricked(own, 8 if family == "en" else 1, "trees")
    examples += [dataclasses.replace(good, prediction=good.source, meaning=1.0) for good, *_ in own[:30]]
    return [example for example in examples if has_words(example.source) and has_words(example.prediction)]


def features(feature_set: FeatureSet, examples: Sequence[Example]) -> Columns:
    """In int8, which moves the reader's log odds by far less than the trees can tell. They are cached."""
    models = ModelCache(precision="int8")
    languages = [parse_language(example.lang) for example in examples]
    columns: dict[str, Array] = {}
    for lang in dict.fromkeys(languages):
        places = [index for index, own in enumerate(languages) if own == lang]
        pairs = Pairs([(examples[index].source, examples[index].prediction) for index in places], lang, models)
        for name, values in extract(pairs, feature_set, Cache()).items():
            columns.setdefault(name, np.zeros(len(examples)))[places] = values
    return columns


def fit_filter(family: str, offered: FeatureSet, examples: Sequence[Example], columns: Columns) -> Model:
    """The trees give a verdict from 1 to 4, which the rubric makes a grade."""
    passes = np.array([example.faithful for example in examples])
    return _fit_verdicts(family, offered, _FILTER_FEATURES, examples, columns, passes)


def fit_strict(family: str, offered: FeatureSet, examples: Sequence[Example], columns: Columns) -> Model:
    passes = np.array([example.equivalent for example in examples])
    return _fit_verdicts(family, offered, _STRICT_FEATURES, examples, columns, passes)


def _fit_verdicts(
    family: str,
    offered: FeatureSet,
    directions: Mapping[str, int],
    examples: Sequence[Example],
    columns: Columns,
    passes: Array,
) -> Model:
    meaning = np.array([example.meaning for example in examples])
    failing = np.interp(np.nan_to_num(meaning, nan=1), [0, BROKEN_MEANING], [rubric.UNRELATED, rubric.BROKEN])
    verdicts = passes * rubric.FAITHFUL + (1 - passes) * failing
    # The rubric decides the pairs with a sure fault, and people's ratings are on another scale than severity.
    is_rated = np.array([example.origin in RATED_SETS and example.fault is None for example in examples])
    verdicts[is_rated | (columns["sure-values"] + columns["sure-form"] > 0)] = np.nan
    card = dataclasses.replace(_card(family, offered, directions, ()), rubric=True)
    weights = _balanced(verdicts, columns["parts"]) * np.where(passes == 1, _WEIGHT_OF_GOOD[family], 1)
    weights *= np.where((passes == 1) & (columns["blocks"] > _BLOCKS_OF_PROSE), _WEIGHT_OF_GOOD_DOCUMENTS, 1)
    return _fit(card, directions, columns, verdicts, weights, _FILTER_PARAMETERS)


def _balanced(verdicts: Array, parts: Array) -> Array:
    """Weights under which good and bad count alike at each length, so that length alone says nothing of the verdict."""
    lengths = np.digitize(parts, [2, 4, 7])
    known = ~np.isnan(verdicts)
    cells = list(zip(lengths.tolist(), (verdicts >= rubric.REWRITE).tolist(), strict=True))
    in_cell = collections.Counter(cell for cell, is_known in zip(cells, known, strict=True) if is_known)
    halves = {length: (in_cell[length, True] + in_cell[length, False]) / 2 for length, _ in cells}
    return np.array([halves[length] / max(in_cell[length, is_good], 1) for length, is_good in cells])


def fit_meaning(family: str, offered: FeatureSet, examples: Sequence[Example], columns: Columns) -> Model:
    """Each set's ratings are moved by an offset, so that the trees do not learn which set a pair is from.

    Then all are stretched so that a typical unrelated text scores 0 and a typical copy 5.
    """
    ratings = 5 * np.array([example.meaning for example in examples])
    origins = np.array([example.origin if example.origin in RATED_SETS else "labelled" for example in examples])
    members = {origin: (origins == origin) & ~np.isnan(ratings) for origin in sorted(set(origins))}
    weights = _equal_say(ratings, members)
    rated_sets = tuple(origin for origin in map(str, members) if origin in RATED_SETS)
    card = _card(family, offered, _MEANING_FEATURES, rated_sets)
    unbounded = dataclasses.replace(card, low=-10, high=10)
    matrix = card.feature_set.matrix(columns)
    moved = ratings.copy()
    for _ in range(_OFFSET_ROUNDS):
        predicted = _fit(unbounded, _MEANING_FEATURES, columns, moved, weights, _MEANING_PARAMETERS).predict(matrix)
        for own in members.values():
            moved[own] -= (moved - predicted)[own].mean()
    lowest = np.median(predicted[[example.origin == "unrelated" for example in examples]])
    highest = np.median(predicted[[example.source == example.prediction for example in examples]])
    stretched = 5 * (moved - lowest) / (highest - lowest)
    return _fit(card, _MEANING_FEATURES, columns, stretched, weights, _MEANING_PARAMETERS)


def _equal_say(ratings: Array, members: Mapping[str, Array]) -> Array:
    """Weights under which each rated set counts alike, whatever its size and spread.

    PAWS-X's four count about as one, and the labelled rewrites, which come from many sets, as three.
    """
    weights = np.zeros(len(ratings))
    for origin, own in members.items():
        say = 3 if origin == "labelled" else 0.3 if origin.startswith("pawsx") else 1
        weights[own] = say / (own.sum() * ratings[own].var())
    return np.asarray(weights / weights[weights > 0].mean())


def _card(family: str, offered: FeatureSet, names: Mapping[str, int], trained_on: tuple[str, ...]) -> Card:
    return Card(family, FeatureSet.of(offered.name, offered.blocks, names), low=0, high=5, trained_on=trained_on)


def _fit(
    card: Card, directions: Mapping[str, int], columns: Columns, labels: Array, weights: Array, own: Mapping[str, float]
) -> Model:
    known = ~np.isnan(labels)
    constraints = tuple(directions[name] for name in card.feature_set.names)
    parameters = {**own, "max_depth": 2, "nthread": 1, "monotone_constraints": constraints}
    matrix = card.feature_set.matrix(columns)
    return training.fit(matrix[known], labels[known], card, weights=weights[known], parameters=parameters)
