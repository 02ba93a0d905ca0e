"""What a grid's TOML file can say, and the arms that follow from it. The defaults are the AMR paper's.

Nothing in the file is executed, and a mistake is named with its line.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from harness.paraphrasing import strategies
from harness.paraphrasing.config import ONE_TO_ONE, STRATEGIES, Criterion, ParaphraseConfig
from harness.training.config import MOST_SEED, DecodingConfig, TrainingConfig
from harness.training.runs import slug
from paraeval.core.declarations import Declared, updated
from paraeval.core.errors import InputError, SettingError, unknown
from paraeval.core.records import Document, Record, Several, validate
from paraeval.metrics.registry import metric_class
from paraeval.readers.text import read_lines, shown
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
_Table = Annotated[dict[str, object], Field(default_factory=dict)]

_KINDS = (*STRATEGIES, OVERSAMPLING, PARSING, FILE)
_AXES_OF_KIND = {
    OVERSAMPLING: ["counts"],
    PARSING: ["limit"],
    FILE: ["criteria", "counts", "keep_concepts"],
    ONE_TO_ONE: ["settings", "limit", "keep_concepts"],
}


def _filled(value: _Value, info: ValidationInfo) -> _Value:
    if not value:
        raise InputError(f"{info.field_name} is empty. Give it a value.")
    return value


_Filled = Annotated[_Value, AfterValidator(_filled)]


class DataConfig(Record):
    train: _Filled[str]
    dev: _Filled[str]
    test: _Filled[str]
    field: str = ""
    encoding: str = ""
    skip_broken: bool = False


class ScoringConfig(Record):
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


class FilterConfig(Record):
    """`model` is a user's own Filter. Stored files may have `release`, which names a Filter that no longer ships."""

    release: Literal[1, 2, "1", "2"] | None = None
    model: str = ""


class MultiReference(Record):
    """The test set's further references come from a `strategy` of the grid, or from the file at `path`."""

    strategy: str = ""
    path: str = ""
    criterion: Criterion = "meteor"
    count: int = Field(default=5, ge=1)


class Axes(Record):
    criteria: _Filled[Several[Criterion]] = ("bleu", "meteor", "ter")
    counts: _Filled[Several[Annotated[int, Field(ge=1, le=1000)]]] = tuple(range(1, 11))
    settings: _Filled[Several[Literal["T", "B"]]] = ("T", "B")
    worst: Several[Criterion] = ()
    limit: int = Field(default=0, ge=0)
    keep_concepts: bool = False


class Treebank(Record):
    text: _Filled[Several[str]]
    ids: str = ""


class ParaphraseFile(Record):
    """A file of paraphrases. The Filter's choice is those that it grades at least `min`; 0 makes no choice."""

    path: _Filled[str]
    min: float = Field(default=3, ge=0, le=5)


class PretrainingText(Record):
    text: _Filled[Several[str]]
    max_words: int = Field(default=30, ge=1)


class _TopLevel(Record):
    """What a grid file and its plan have alike."""

    format: int = Field(default=FORMAT, ge=1)
    lang: str = "pt"
    prefix: str | None = None
    no_variables: bool = False
    seeds: _Filled[Several[Annotated[int, Field(ge=0, le=MOST_SEED)]]] = (1, 2, 3, 4)
    keep_models: bool = False
    filter: FilterConfig = FilterConfig()
    data: DataConfig
    scoring: ScoringConfig = ScoringConfig()
    grid: Axes = Axes()
    multi_reference: MultiReference | None = None

    @field_validator("lang")
    @classmethod
    def _known_language(cls, lang: str) -> str:
        parse_language(lang)
        return lang


class GridFile(_TopLevel):
    """These tables are checked afterwards, since their defaults and keys depend on the rest."""

    pretraining: dict[str, object] | None = None
    training: _Table
    decoding: _Table
    parser: _Table
    strategies: dict[str, dict[str, object]] = Field(default_factory=dict)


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
    source: ParaphraseConfig | Treebank | ParaphraseFile | None

    def arms(self) -> Iterator[Arm]:
        axes = self.axes
        if self.source is None:
            yield from (Arm(self.name, count=count) for count in axes.counts)
        elif isinstance(self.source, Treebank):
            yield Arm(self.name)
        elif isinstance(self.source, ParaphraseFile):
            yield Arm(self.name, ALL)
            if self.source.min:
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
    config: TrainingConfig


class GridPlan(_TopLevel):
    """Paths in it are relative to `home`, the grid file's folder."""

    home: Path
    pretraining: Pretraining | None
    training: TrainingConfig
    decoding: DecodingConfig
    parser: TrainingConfig
    strategies: Mapping[str, Strategy]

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


def read_plan(path: str) -> GridPlan:
    document = Document.from_toml(shown(path), read_lines(path))
    if "format" in document.content:
        document.check_format(FORMAT)
    grid = document.validate(GridFile)
    training = _settings(document, "training", TrainingConfig()).for_language(parse_language(grid.lang))
    swapped = replace(training, max_source=training.max_target, max_target=training.max_source, lowercase=False)
    by_name = {}
    for name, table in grid.strategies.items():
        with _blaming(document, "strategies", name):
            by_name[name] = _strategy(name, table, grid)
    if grid.multi_reference:
        _check_references(document, grid.multi_reference, by_name)
    plan = GridPlan.model_construct(
        **{key: getattr(grid, key) for key in _TopLevel.model_fields},
        home=Path(path).absolute().parent,
        pretraining=_pretraining(document, grid.pretraining, training),
        training=training,
        decoding=_settings(document, "decoding", DecodingConfig()),
        parser=_settings(document, "parser", swapped),
        strategies=by_name,
    )
    if plan.uses_filter and grid.filter.release and not grid.filter.model:
        raise document.error(
            f"Release {grid.filter.release} of the Filter no longer ships; commit 133feb6 of paraeval has it. "
            "Delete this line to rank with today's Filter.",
            "filter",
            "release",
        )
    return plan


def _check_references(document: Document, chosen: MultiReference, by_name: Mapping[str, Strategy]) -> None:
    if bool(chosen.strategy) == bool(chosen.path):
        raise document.error("Give either a strategy or the path of a file of paraphrases.", "multi_reference")
    paraphrasing = [name for name, strategy in by_name.items() if isinstance(strategy.source, ParaphraseConfig)]
    if chosen.strategy and chosen.strategy not in paraphrasing:
        problem = unknown("paraphrasing strategy of this grid", chosen.strategy, paraphrasing)
        raise document.error(str(problem), "multi_reference", "strategy")


def _settings(document: Document, table: str, defaults: Declared) -> Declared:
    with _blaming(document, table):
        return updated(defaults, document.content.get(table, {}))


def _pretraining(
    document: Document, table: Mapping[str, object] | None, training: TrainingConfig
) -> Pretraining | None:
    if table is None:
        return None
    of_text = {key: value for key, value in table.items() if key in PretrainingText.model_fields}
    with _blaming(document, "pretraining"):
        if "model" in table:
            raise SettingError("Pre-training starts from the model of [training]. Name it there.", "model")
        config = updated(training, {key: value for key, value in table.items() if key not in of_text})
        return Pretraining(validate(PretrainingText, of_text), config)


def _strategy(name: str, table: Mapping[str, object], grid: GridFile) -> Strategy:
    if name == BASELINE or slug(name) != name:
        raise InputError(f"A strategy cannot be named {name!r}. Use letters, digits and hyphens.")
    kind = str(table.get("strategy", name))
    if kind not in _KINDS:
        raise SettingError(f"{unknown('strategy', kind, _KINDS)} Name it as strategy = ...", "strategy")
    own_axes = {key: value for key, value in table.items() if key in Axes.model_fields}
    rest = {key: value for key, value in table.items() if key not in own_axes and key != "strategy"}
    unused = [key for key in own_axes if key not in _AXES_OF_KIND.get(kind, own_axes)]
    if kind == OVERSAMPLING:
        unused += rest
    if unused:
        raise SettingError(f"The strategy {kind} has no use for {unused[0]}. Leave it out.", unused[0])
    spanned = validate(Axes, dict(grid.grid) | own_axes)
    if kind == OVERSAMPLING:
        return Strategy(name, spanned, None)
    if kind == PARSING:
        return Strategy(name, spanned, validate(Treebank, rest))
    if kind == FILE:
        is_ranked = "criteria" in own_axes or "counts" in own_axes
        ranked = spanned if is_ranked else spanned.model_copy(update={"counts": ()})
        return Strategy(name, ranked, validate(ParaphraseFile, rest))
    config = updated(ParaphraseConfig(strategy=kind), rest)
    strategies.stages(config, grid.lang, chat=bool(config.model))  # Only its files can tell if it is a chat model.
    needed = max(*spanned.counts, QUALITY_POOL if spanned.worst else 0)
    if kind != ONE_TO_ONE and needed > config.pool:
        raise SettingError(f"{config.pool} beams cannot give {needed} paraphrases. Raise beams.", "beams")
    return Strategy(name, spanned, config)


@contextlib.contextmanager
def _blaming(document: Document, *table: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        key = error.key if isinstance(error, SettingError) else ""
        raise document.error(str(error), *table, key) from error
