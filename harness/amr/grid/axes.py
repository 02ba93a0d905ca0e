"""What a grid file can say, and the arms that follow from it. The defaults are the AMR paper's."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from harness.amr.recipes import Criterion
from harness.paraphrasing.recipes import ONE_TO_ONE, Paraphrasing
from harness.training.recipes import MOST_SEED, Decoding, Training
from paraeval.core.errors import InputError
from paraeval.core.records import Record, Several
from paraeval.metrics.registry import metric_class
from paraeval.text.languages import parse_language
from paraeval.text.normalize import parse_steps

FORMAT = 1
BASELINE = "baseline"
OVERSAMPLING = "oversampling"
PARSING = "parsing"
FILE = "file"
ALL = "all"
"""The criterion of an arm that takes every paraphrase of a file."""
TRAIN_ONLY = "T"
TRAIN_AND_DEV = "B"
SETTINGS = (TRAIN_ONLY, TRAIN_AND_DEV)
# The paper's Table 2 sets the best five against the worst five of the best ten.
QUALITY_COUNT = 5
QUALITY_POOL = 10

_Value = TypeVar("_Value")


def _filled(value: _Value, info: ValidationInfo) -> _Value:
    if not value:
        raise InputError(f"{info.field_name} is empty. Give it a value.")
    return value


_Filled = Annotated[_Value, AfterValidator(_filled)]
_Table = Annotated[dict[str, object], Field(default_factory=dict)]


class Data(Record):
    train: _Filled[str]
    dev: _Filled[str]
    test: _Filled[str]
    field: str = ""
    encoding: str = ""
    skip_broken: bool = False


class Scoring(Record):
    """Arms are chosen on dev by the first metric."""

    metrics: _Filled[Several[str]] = ("bleu", "meteor", "chrf++", "bertscore")
    normalize: Several[str] = ("lower",)

    @field_validator("metrics")
    @classmethod
    def _of_references(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        metrics = list(map(metric_class, names))
        for metric in metrics:
            if not set(metric.needs) <= {"references"}:
                raise InputError(f"{metric.name} needs more than the references that a graph has. Leave it out.")
        return tuple(dict.fromkeys(metric.name for metric in metrics))

    @field_validator("normalize")
    @classmethod
    def _known_steps(cls, steps: tuple[str, ...]) -> tuple[str, ...]:
        return parse_steps(steps)


class FilterChoice(Record):
    """`model` is a user's own Filter. Stored files may have `release`, which names a Filter that no longer ships."""

    release: Literal[1, 2, "1", "2"] | None = None
    model: str = ""


class MultiReference(Record):
    strategy: str
    criterion: Criterion = "meteor"
    count: int = Field(default=5, ge=1)


class Axes(Record):
    criteria: _Filled[Several[Criterion]] = ("bleu", "meteor", "ter")
    counts: _Filled[Several[Annotated[int, Field(ge=1, le=1000)]]] = tuple(range(1, 11))
    settings: _Filled[Several[Literal["T", "B"]]] = ("T", "B")
    worst: Several[Criterion] = ()
    limit: int = Field(default=0, ge=0)


class Treebank(Record):
    text: _Filled[Several[str]]
    ids: str = ""


class Supplied(Record):
    """A file of paraphrases. The Filter's choice is those that it grades at least `min`."""

    path: _Filled[str]
    min: float = Field(default=3, ge=0, le=5)


class PretrainingText(Record):
    text: _Filled[Several[str]]
    max_words: int = Field(default=30, ge=1)


class GridFile(Record):
    """The plain tables are checked afterwards, since their defaults and keys depend on the rest."""

    format: int = Field(default=FORMAT, ge=1)
    lang: str = "pt"
    prefix: str | None = None
    no_variables: bool = False
    seeds: _Filled[Several[Annotated[int, Field(ge=0, le=MOST_SEED)]]] = (1, 2, 3, 4)
    keep_models: bool = False
    filter: FilterChoice = FilterChoice()
    data: Data
    scoring: Scoring = Scoring()
    grid: Axes = Axes()
    multi_reference: MultiReference | None = None
    pretraining: dict[str, object] | None = None
    training: _Table
    decoding: _Table
    parser: _Table
    strategies: dict[str, dict[str, object]] = Field(default_factory=dict)

    @field_validator("lang")
    @classmethod
    def _known_language(cls, lang: str) -> str:
        parse_language(lang)
        return lang


@dataclass(frozen=True)
class Arm:
    """One training set, and one dev set for early stopping. `least` is the lowest score that a paraphrase may have."""

    strategy: str
    criterion: str = ""
    count: int = 0
    setting: str = TRAIN_ONLY
    worst_of: int = 0
    least: float | None = None

    @property
    def label(self) -> str:
        words = [self.strategy, self.criterion]
        if self.worst_of:
            words.append(f"worst {self.count} of {self.worst_of}")
        elif self.count:
            words.append(f"+{self.count}")
        if self.least is not None:
            words.append(f"min {self.least:g}")
        if self.setting != TRAIN_ONLY:
            words.append(f"({self.setting})")
        return " ".join(filter(None, words))


@dataclass(frozen=True)
class Strategy:
    """`source` is where the added examples come from; None is the corpus's own sentences."""

    name: str
    axes: Axes
    source: Paraphrasing | Treebank | Supplied | None

    def arms(self) -> Iterator[Arm]:
        axes = self.axes
        if self.source is None:
            yield from (Arm(self.name, count=count) for count in axes.counts)
        elif isinstance(self.source, Treebank):
            yield Arm(self.name)
        elif isinstance(self.source, Supplied):
            yield Arm(self.name, ALL)
            yield Arm(self.name, "filter", least=self.source.min)
            yield from (Arm(self.name, *choice) for choice in itertools.product(axes.criteria, axes.counts))
        elif self.source.strategy == ONE_TO_ONE:
            yield from (Arm(self.name, count=1, setting=setting) for setting in axes.settings)
        else:
            for criterion, count, setting in itertools.product(axes.criteria, axes.counts, axes.settings):
                yield Arm(self.name, criterion, count, setting)
            for criterion in axes.worst:
                yield Arm(self.name, criterion, QUALITY_COUNT)
                yield Arm(self.name, criterion, QUALITY_COUNT, worst_of=QUALITY_POOL)


@dataclass(frozen=True)
class Pretraining:
    source: PretrainingText
    recipe: Training


@dataclass(frozen=True, kw_only=True)
class Plan:
    """Paths in it are relative to `home`, the grid file's folder."""

    home: Path
    lang: str
    prefix: str | None
    no_variables: bool
    seeds: tuple[int, ...]
    keep_models: bool
    filter: FilterChoice
    data: Data
    pretraining: Pretraining | None
    training: Training
    decoding: Decoding
    parser: Training
    scoring: Scoring
    strategies: Mapping[str, Strategy]
    multi_reference: MultiReference | None

    @functools.cached_property
    def arms(self) -> list[Arm]:
        arms = [arm for strategy in self.strategies.values() for arm in strategy.arms()]
        return list(dict.fromkeys([Arm(BASELINE), *arms]))

    def rivals(self, arm: Arm) -> list[Arm]:
        """The arms that differ from it only in their count. Dev chooses one of them for the test set."""
        return [other for other in self.arms if replace(other, count=arm.count) == arm]

    @property
    def uses_filter(self) -> bool:
        return any(choice and choice.criterion == "filter" for choice in (*self.arms, self.multi_reference))
