"""Which examples each reader learns from, and in which order."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from experiments.filter import labelled, public, written
from experiments.filter.adapter import Stage
from experiments.filter.labelled import Family
from experiments.filter.labels import Example
from paraeval.filter.problems import Span
from paraeval.models.checkpoints import NLI_MULTILINGUAL, NLI_XSMALL

_ENGLISH_RATED = {"paws": 500, "stsb": 600, "sgdd": 200, "llm-simplification": 200, "demetr": 200}
_SHORT_ENOUGH_TO_JOIN = 260
"""Characters in a pair."""


def _for_readers(*patterns: str) -> list[Family]:
    return [family for family in written.families(*patterns) if not written.is_for_trees(family)]


def _rated(sizes: Mapping[str, int], rounds_before: int = 0) -> list[Family]:
    """People's ratings teach the scale of meaning."""
    seen = {name: size * rounds_before for name, size in sizes.items()}
    return [[example] for example in public.rated(sizes, "train", after=seen)]


def _sample(families: Sequence[Family], share: float, chance: random.Random) -> list[Family]:
    return chance.sample(families, round(share * len(families)))


def _some_reversed(families: Sequence[Family], share: float, chance: random.Random) -> list[Family]:
    """A planted fault then stands in the source, so that odd wording alone does not give a bad rewrite away."""
    return [
        [example.reversed() for example in family]
        if len(family) > 1 and all(example.is_reversible for example in family) and chance.random() < share
        else family
        for family in families
    ]


def _joined(families: Sequence[Family], count: int, chance: random.Random) -> list[Family]:
    """Families with a faithful pair put before or after, as in a part of a document that has several sentences."""
    short = [family for family in families if len(family[0].source + family[0].prediction) < _SHORT_ENOUGH_TO_JOIN]
    short = [family for family in short if family[0].faithful == 1 and family[0].source.endswith((".", "\u3002"))]
    joined = []
    for family in chance.sample(short, count):
        other, *_ = chance.choice([each for each in short if each[0].lang == family[0].lang and each is not family])
        other_first = chance.random() < 0.5
        moved = chance.random() < 0.2
        joined.append([_join(example, other, other_first, other_first != moved) for example in family[:2]])
    return joined


def _join(example: Example, other: Example, first_in_source: bool, first_in_prediction: bool) -> Example:
    source, in_source = _beside(example.source, example.in_source, other.source, first_in_source)
    prediction, in_prediction = _beside(
        example.prediction, example.in_prediction, other.prediction, first_in_prediction
    )
    return replace(
        example,
        source=source,
        prediction=prediction,
        in_source=in_source,
        in_prediction=in_prediction,
        meaning=math.nan,
        equivalent=example.equivalent * other.equivalent,
    )


def _beside(text: str, span: Span | None, other: str, other_first: bool) -> tuple[str, Span | None]:
    if not other_first:
        return f"{text} {other}", span
    shift = len(other) + 1
    return f"{other} {text}", (span[0] + shift, span[1] + shift) if span else None


def english_first(rate: float) -> Stage:
    """Real rewrites stop false alarms, and planted and written faults keep the reader sharp, so all are mixed."""
    chance = random.Random("first")
    real = labelled.families("train")
    jobs = _for_readers("jobs-en-*")
    short = _for_readers("en-*", "hard-en")
    families = _some_reversed([*real, *jobs, *_sample(short, 0.5, chance)], 0.25, chance)
    families += _joined([*real, *jobs], 250, chance)
    families += _rated(_ENGLISH_RATED)
    families += [[example] for example in written.tricked(short, 22, "first")]
    return Stage("English, first round", families, first_rate=rate, last_rate=rate * 0.6)


def english_second(rate: float, share: float) -> Stage:
    """Rewrites that were written against the first round's errors on dev, twice, with a `share` of the rest."""
    chance = random.Random("second")
    later = _for_readers("later-en-*")
    jobs = _for_readers("jobs-en-*")
    short = _for_readers("en-*", "hard-en")
    real = labelled.families("train")
    with_faults = [family for family in real if family[-1].faithful == 0]
    without = [family for family in real if family[-1].faithful == 1]
    seen = [*jobs, *_sample(with_faults, 0.75, chance), *_sample(without, 0.5, chance), *_sample(short, 0.3, chance)]
    families = later + _some_reversed([*later, *_sample(seen, share, chance)], 0.4, chance)
    families += _joined([*real, *jobs, *later], round(400 * share), chance)
    families += _sample(_rated(_ENGLISH_RATED | {"paws": 250}, rounds_before=2), share, chance)
    families += [[example] for example in written.tricked([*short, *jobs], 25, "second")]
    return Stage("English, second round", families, first_rate=rate * 0.7, last_rate=0)


_OTHER_RATED = {
    "assin2": 200,
    "stsb-pt": 250,
    "stsb": 100,
    "sgdd": 80,
    **dict.fromkeys(("pawsx-de", "pawsx-es", "pawsx-fr", "pawsx-zh"), 70),
}


def multilingual_first(rate: float) -> Stage:
    """What a reader learns from the real English rewrites carries over to other languages."""
    chance = random.Random("multilingual first")
    jobs = _for_readers("jobs-multi-*")
    short = _for_readers("multi-*")
    english = _sample(labelled.families("train"), 0.3, chance) + _sample(_for_readers("jobs-en-*"), 0.3, chance)
    families = _some_reversed([*jobs, *_sample(short, 0.7, chance), *english], 0.25, chance)
    families += _joined(jobs, 120, chance)
    families += _rated(_OTHER_RATED)
    families += [[example] for example in written.tricked([*jobs, *short], 2, "first")]
    return Stage("Multilingual, first round", families, first_rate=rate, last_rate=rate * 0.5)


def multilingual_second(rate: float) -> Stage:
    chance = random.Random("multilingual second")
    jobs = _for_readers("jobs-multi-*")
    short = _for_readers("multi-*")
    english = _sample(labelled.families("train"), 0.08, chance) + _sample(_for_readers("later-en-*"), 0.4, chance)
    families = _some_reversed([*jobs, *_sample(short, 0.25, chance), *english], 0.5, chance)
    families += _joined(jobs, 120, chance)
    families += _sample(_rated(_OTHER_RATED, rounds_before=1), 0.6, chance)
    families += [[example] for example in written.tricked([*jobs, *short], 1, "second")]
    return Stage("Multilingual, second round", families, first_rate=rate * 0.55, last_rate=0)


def multilingual_third(rate: float) -> Stage:
    """More of the English faults, which the first two rounds had little room for."""
    chance = random.Random("multilingual third")
    jobs = _for_readers("jobs-multi-*")
    planted = [family for family in labelled.families("train") if len(family) > 1]
    english = _sample(planted, 0.2, chance) + _sample(_for_readers("later-en-*", "jobs-en-*"), 0.55, chance)
    families = _some_reversed([*_sample(jobs, 0.6, chance), *english], 0.4, chance)
    families += _sample(_rated(_OTHER_RATED, rounds_before=2), 0.4, chance)
    families += [[example] for example in written.tricked(jobs, 2, "third")]
    return Stage("Multilingual, third round", families, first_rate=rate * 0.5, last_rate=0)


def stages(model: str) -> list[Stage]:
    """For the adapter of a pinned model."""
    if model == NLI_MULTILINGUAL:
        return [multilingual_first(7e-4), multilingual_second(7e-4), multilingual_third(7e-4)]
    rate, share = (1e-3, 0.25) if model == NLI_XSMALL else (6e-4, 1.0)
    return [english_first(rate), english_second(rate, share)]
