"""The work of `train-filter`: a Filter fitted to the user's own ratings."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import InputError, counted, unknown, warn
from paraeval.engine.cache import Cache
from paraeval.engine.features import extract
from paraeval.filter import training
from paraeval.filter.features import SETS, FeatureSet
from paraeval.filter.grading import grade
from paraeval.filter.model import Card, Model, fingerprints, load_shipped
from paraeval.filter.pairs import Pair, Pairs, has_words
from paraeval.filter.reader import reader_for
from paraeval.jobs.configuration import AnyPath, Column, Data, Setup, check_whole, configure, resampling_of
from paraeval.jobs.correlating import Agreement, Correlations
from paraeval.models.model_cache import ModelCache
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.ratings import Ratings, read_ratings
from paraeval.results.correlation import correlations
from paraeval.results.resampling import Resampling
from paraeval.results.segments import as_html

if TYPE_CHECKING:
    import pandas

_FEWEST_PAIRS = 10
_PAIRS_AT_ONCE = 250


@dataclass(frozen=True)
class Fit:
    """A model, what cross-validation in `folds` folds found, and how the shipped Filter does on the same pairs."""

    model: Model = field(repr=False)
    folds: int
    held_out: Agreement
    shipped: Agreement
    importances: Mapping[str, float]


class TrainedFilter:
    """A Filter that `train_filter` fitted. A notebook shows its agreement with held-out ratings.

    Attributes:
        importances: Each feature's share of the trees' contributions, the largest first.

    Examples:
        >>> trained = train_filter("examples/ratings.csv", features="paper", folds=2, resamples=20)
        >>> round(sum(trained.importances.values()), 6)
        1.0
    """

    def __init__(self, fit: Fit) -> None:
        self._fit = fit
        self.importances: dict[str, float] = dict(fit.importances)

    def __repr__(self) -> str:
        return f"TrainedFilter({Correlations([self._fit.held_out])!r})"

    def _repr_html_(self) -> str:
        return as_html(self.to_frame())

    def save(self, path: AnyPath) -> None:
        """Write the model as JSON, for `filter_model=` and `--filter-model`.

        Args:
            path: The file, which is replaced whole or not at all.

        Raises:
            InputError: If the file cannot be written.
        """
        self._fit.model.save(os.fspath(path))

    def to_frame(self) -> pandas.DataFrame:
        """Give the agreement with the ratings of sources that the trees did not see.

        Returns:
            One row, with the correlations of `Correlations.to_frame`.
        """
        return Correlations([self._fit.held_out]).to_frame().drop(columns="signature")


def train_filter(
    ratings: Data,
    *,
    features: str = "full",
    folds: int = 5,
    lang: str | None = None,
    resamples: int = 1000,
    seed: int = 0,
    source_column: Column = None,
    prediction_column: Column = None,
    rating_column: Column = None,
    encoding: str | None = None,
    precision: str = "auto",
    device: str = "auto",
    jobs: int | None = None,
    cache: bool = False,
) -> TrainedFilter:
    """Fit a Filter to your own ratings, and cross-validate it by source. It scores on your ratings' scale.

    It warns if the shipped Filter agrees better with the ratings, as is usual with fewer than some hundreds.

    Args:
        ratings: A DataFrame, a `datasets.Dataset` or a file's path, with the columns `source`, `prediction` and
            `rating`. It needs 10 pairs from 2 sources, and wants hundreds.
        features: `"full"`, or `"paper"` for BERTScore and word overlap alone.
        folds: How many folds cross-validation has.
        lang: The language's code; by default, that of the texts. The model is refused under another.
        resamples: How many resamples of the sources the intervals draw.
        seed: The seed of the trees and of the resamples.
        source_column: The column of sources, if its name is unusual.
        prediction_column: The column of predictions, likewise.
        rating_column: The column of ratings, likewise.
        encoding: The encoding of a file that is not UTF-8.
        precision: As for `Scorer`, like the three arguments that follow.
        device: Where the models run.
        jobs: How many cores they use.
        cache: Keep the pairs' features in the result cache.

    Returns:
        The model, to `save`, with its agreement on held-out sources.

    Raises:
        InputError: If the ratings cannot be read, are all the same, or are too few.
        ModelError: If a model that the features need is missing.

    Examples:
        >>> trained = train_filter("examples/ratings.csv", features="paper", folds=2, resamples=20)
        >>> trained.to_frame()["pairs"].tolist()
        [40]
        >>> import pathlib, tempfile
        >>> trained.save(pathlib.Path(tempfile.mkdtemp(), "own.json"))
    """
    setup = configure(lang=lang, precision=precision, device=device, jobs=jobs, cache=cache)
    resampling = resampling_of(resamples, seed)
    columns = {"source": source_column, "prediction": prediction_column, "rating": rating_column}
    return TrainedFilter(fit_filter(read_ratings(ratings, encoding, columns), features, folds, setup, resampling))


def fit_filter(rated: Ratings, features: str, folds: int, setup: Setup, resampling: Resampling) -> Fit:
    if features not in SETS:
        raise unknown("set of features", str(features), SETS)
    check_whole("folds", folds, least=2)
    setup = setup.in_language_of([rated.corpus])
    usable = _usable(rated, setup.settings.lang)
    values = rated.values[usable]
    sources = rated.sources[usable]
    pairs = [rated.pairs[index] for index in usable]
    lang = setup.settings.lang
    low, high = float(rated.values.min()), float(rated.values.max())
    card = Card(lang, FeatureSet.for_training(features, lang), low, high, fingerprints=fingerprints(pairs))
    matrix, shipped_scores = _features_and_shipped_scores(pairs, card, setup, fast=features == "fast")

    folds = min(folds, len(set(sources)))
    validation = training.cross_validate(matrix, values, sources, card, folds, resampling.seed)
    found = correlations(validation.held_out, values, sources, resampling)
    held_out = Agreement(f"held out ({folds} folds by source)", len(values), found)
    shipped = Agreement("the shipped Filter", len(values), correlations(shipped_scores, values, sources, resampling))
    _warn_if_worse(held_out, shipped)
    model = training.fit(matrix, values, card, seed=resampling.seed)
    return Fit(model, folds, held_out, shipped, validation.importances)


def _warn_if_worse(held_out: Agreement, shipped: Agreement) -> None:
    own, usual = (agreement.correlations["pearson"].value or 0 for agreement in (held_out, shipped))
    if own < usual:
        warn(
            f"This model is worse than the shipped Filter on your {held_out.pairs} pairs: its correlation with the "
            f"held-out ratings is {own:.2f}, against {usual:.2f}. Keep the shipped Filter, and find your threshold "
            "for it with `paraeval calibrate`."
        )


def _usable(rated: Ratings, lang: str) -> Array:
    """The indexes of the pairs that have words on both sides, if they are enough."""
    usable = np.flatnonzero([has_words(source) and has_words(prediction) for source, prediction in rated.pairs])
    sources = len(set(rated.sources[usable]))
    if len(usable) < _FEWEST_PAIRS or sources < 2:
        raise InputError(
            f"{rated.corpus.name} has {counted(len(usable), 'usable pair')} from {counted(sources, 'source')}. "
            f"Training needs at least {_FEWEST_PAIRS} pairs from 2 sources, and wants hundreds."
        )
    for note in diagnose(rated.corpus, lang, sides=()):
        warn(note)
    if wordless := len(rated.pairs) - len(usable):
        warn(f"{counted(wordless, 'pair')} with no words left out; such pairs score the lowest.")
    return usable


def _features_and_shipped_scores(raw: list[Pair], card: Card, setup: Setup, *, fast: bool) -> tuple[Array, Array]:
    """The shipped Filter uses what its reader has already found for the features."""
    models = ModelCache(setup.settings.device, setup.settings.precision, setup.settings.jobs)
    cache = Cache() if setup.settings.cache else None
    models.store = cache
    pairs = Pairs(raw, card.lang, models)
    shipped = load_shipped("filter", reader_for(card.lang, fast=fast))
    chunks = np.array_split(np.arange(len(raw)), math.ceil(len(raw) / _PAIRS_AT_ONCE))
    with setup.watch(models) as progress:
        columns = extract(pairs, card.feature_set, cache, progress)
        scores = [each.score for chunk in chunks for each in grade(shipped, pairs.at(chunk))]
    if truncated := int(columns["truncated"].sum()):
        warn(f"{counted(truncated, 'pair')} truncated at a model's token limit. Split long texts.")
    return card.feature_set.matrix(columns), np.array(scores)
