"""A Filter model: XGBoost JSON whose attributes say what it is and which features it reads."""

from __future__ import annotations

import codecs
import functools
import hashlib
import heapq
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError
from paraeval.core.storage import write_text
from paraeval.filter import forest
from paraeval.filter.features import FeatureSet
from paraeval.filter.pairs import Pair
from paraeval.filter.reader import SHIPPED, Reader

FORMAT = 1
MULTILINGUAL = "multi"
_ATTRIBUTE = "paraeval"
_FINGERPRINTS = 64


@dataclass(frozen=True)
class Card:
    """What a model is for.

    `rubric` says that the rubric's rules apply on top of the trees. `trained_on` names the public rated sets that
    the trees learned from. `fingerprints` stand for a few of a user's training pairs, to tell the same of theirs.
    """

    lang: str
    feature_set: FeatureSet
    low: float
    high: float
    rubric: bool = False
    trained_on: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()

    @property
    def passing(self) -> float:
        """A score under this, which is 3 on a scale of 0 to 5, gets an explanation."""
        return self.low + 0.6 * (self.high - self.low)


@dataclass(frozen=True)
class Model:
    card: Card
    data: bytes

    @classmethod
    def of(cls, booster: Any, card: Card) -> Model:
        about = {
            "format": FORMAT,
            "lang": card.lang,
            "features": card.feature_set.name,
            "low": card.low,
            "high": card.high,
            "rubric": card.rubric,
            "signatures": card.feature_set.signatures,
            "trained_on": card.trained_on,
            "fingerprints": card.fingerprints,
        }
        booster.set_attr(**{_ATTRIBUTE: json.dumps(about)})
        return cls(card, bytes(booster.save_raw("json")))

    @functools.cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()[:12]

    def save(self, path: str | Path) -> None:
        write_text(path, [self.data.decode()])

    def predict(self, features: Array) -> Array:
        if not np.isfinite(features).all():
            raise ModelError("A feature of the Filter is not finite. Use --precision fp32.")
        return np.clip(forest.load(self.data).outputs(features), self.card.low, self.card.high)


def fingerprint(pair: Pair) -> str:
    """A hash that ignores spacing."""
    return hashlib.sha256("".join("".join(pair).split()).encode()).hexdigest()[:12]


def fingerprints(pairs: Iterable[Pair]) -> tuple[str, ...]:
    """The lowest hashes, which are a fair sample of the pairs."""
    return tuple(heapq.nsmallest(_FINGERPRINTS, set(map(fingerprint, pairs))))


def shipped_path(score: str, reader: Reader) -> Path:
    """`score` is `filter`, `strict` or `meaning`."""
    return SHIPPED / f"{score}-{reader.name}.json"


@functools.cache
def load_shipped(score: str, reader: Reader) -> Model:
    return load(shipped_path(score, reader))


def load(path: str | Path) -> Model:
    try:
        data = Path(path).read_bytes().removeprefix(codecs.BOM_UTF8).strip()
    except OSError as error:
        raise ModelError(f"Cannot read the Filter model {path}: {error.strerror}. Check the path.") from error
    try:
        learner = json.loads(data)["learner"]
        about = json.loads(learner["attributes"][_ATTRIBUTE])
        if about["format"] > FORMAT:
            raise ModelError(f"{path} has format {about['format']}, from a later paraeval. Upgrade paraeval.")
        feature_set = FeatureSet.stored(about["features"], about["lang"], about["signatures"], learner["feature_names"])
        if feature_set is None:
            raise ModelError(f"{path} reads features that this paraeval does not have. Upgrade, or train it again.")
        low, high = float(about["low"]), float(about["high"])
        trained_on, remembered = tuple(about.get("trained_on", ())), tuple(about.get("fingerprints", ()))
        card = Card(about["lang"], feature_set, low, high, about["rubric"], trained_on, remembered)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ModelError(f"{path} is not a Filter model. Make one with `paraeval train-filter`.") from error
    return Model(card, data)
