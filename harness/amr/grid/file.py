"""Reads a grid's TOML file. Nothing in it is executed, and a mistake is named with its line."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from harness.amr.grid import axes
from harness.amr.grid.axes import Axes, GridFile, Plan, Pretraining, PretrainingText, Strategy, Supplied, Treebank
from harness.paraphrasing import strategies
from harness.paraphrasing.recipes import ONE_TO_ONE, STRATEGIES, Paraphrasing
from harness.runs.folders import slug
from harness.runs.settings import Settings, schema, updated
from harness.training.recipes import Decoding, Training
from paraeval.core.errors import InputError, unknown
from paraeval.core.records import Document, SettingError, validate
from paraeval.readers.text import read_lines, shown
from paraeval.text.languages import parse_language

_KINDS = (*STRATEGIES, axes.OVERSAMPLING, axes.PARSING, axes.FILE)
_AXES_OF_KIND = {
    axes.OVERSAMPLING: ["counts"],
    axes.PARSING: ["limit"],
    axes.FILE: ["criteria", "counts"],
    ONE_TO_ONE: ["settings", "limit"],
}


def read(path: str) -> Plan:
    document = Document.from_toml(shown(path), read_lines(path))
    if "format" in document.content:
        document.check_format(axes.FORMAT)
    grid = document.validate(GridFile)
    training = _settings(document, "training", Training()).for_language(parse_language(grid.lang))
    swapped = replace(training, max_source=training.max_target, max_target=training.max_source, lowercase=False)
    by_name = {}
    for name, table in grid.strategies.items():
        with _blaming(document, "strategies", name):
            by_name[name] = _strategy(name, table, grid)
    paraphrasing = [name for name, strategy in by_name.items() if isinstance(strategy.source, Paraphrasing)]
    if grid.multi_reference and grid.multi_reference.strategy not in paraphrasing:
        problem = unknown("paraphrasing strategy of this grid", grid.multi_reference.strategy, paraphrasing)
        raise document.error(str(problem), "multi_reference", "strategy")
    plan = Plan(
        home=Path(path).absolute().parent,
        lang=grid.lang,
        prefix=grid.prefix,
        no_variables=grid.no_variables,
        seeds=grid.seeds,
        keep_models=grid.keep_models,
        filter=grid.filter,
        data=grid.data,
        pretraining=_pretraining(document, grid.pretraining, training),
        training=training,
        decoding=_settings(document, "decoding", Decoding()),
        parser=_settings(document, "parser", swapped),
        scoring=grid.scoring,
        strategies=by_name,
        multi_reference=grid.multi_reference,
    )
    if plan.uses_filter and grid.filter.release and not grid.filter.model:
        raise document.error(
            f"Release {grid.filter.release} of the Filter no longer ships; commit 133feb6 of paraeval has it. "
            "Delete this line to rank with today's Filter.",
            "filter",
            "release",
        )
    return plan


def _settings(document: Document, table: str, defaults: Settings) -> Settings:
    return replace(defaults, **dict(document.validate(schema(defaults), table)))


def _pretraining(document: Document, table: Mapping[str, object] | None, training: Training) -> Pretraining | None:
    if table is None:
        return None
    of_text = {key: value for key, value in table.items() if key in PretrainingText.model_fields}
    with _blaming(document, "pretraining"):
        if "model" in table:
            raise SettingError("Pre-training starts from the model of [training]. Name it there.", "model")
        recipe = updated(training, {key: value for key, value in table.items() if key not in of_text})
        return Pretraining(validate(PretrainingText, of_text), recipe)


def _strategy(name: str, table: Mapping[str, object], grid: GridFile) -> Strategy:
    if name == axes.BASELINE or slug(name) != name:
        raise InputError(f"A strategy cannot be named {name!r}. Use letters, digits and hyphens.")
    kind = str(table.get("strategy", name))
    if kind not in _KINDS:
        raise SettingError(f"{unknown('strategy', kind, _KINDS)} Name it as strategy = ...", "strategy")
    own_axes = {key: value for key, value in table.items() if key in Axes.model_fields}
    rest = {key: value for key, value in table.items() if key not in own_axes and key != "strategy"}
    unused = [key for key in own_axes if key not in _AXES_OF_KIND.get(kind, own_axes)]
    if kind == axes.OVERSAMPLING:
        unused += rest
    if unused:
        raise SettingError(f"The strategy {kind} has no use for {unused[0]}. Leave it out.", unused[0])
    spanned = validate(Axes, dict(grid.grid) | own_axes)
    if kind == axes.OVERSAMPLING:
        return Strategy(name, spanned, None)
    if kind == axes.PARSING:
        return Strategy(name, spanned, validate(Treebank, rest))
    if kind == axes.FILE:
        ranked = spanned if own_axes else spanned.model_copy(update={"counts": ()})
        return Strategy(name, ranked, validate(Supplied, rest))
    recipe = updated(Paraphrasing(strategy=kind), rest)
    strategies.steps(recipe, grid.lang, chat=bool(recipe.model))  # Only its files can tell if it is a chat model.
    needed = max(*spanned.counts, axes.QUALITY_POOL if spanned.worst else 0)
    if kind != ONE_TO_ONE and needed > recipe.pool:
        raise SettingError(f"{recipe.pool} beams cannot give {needed} paraphrases. Raise beams.", "beams")
    return Strategy(name, spanned, recipe)


@contextlib.contextmanager
def _blaming(document: Document, *table: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        key = error.key if isinstance(error, SettingError) else ""
        raise document.error(str(error), *table, key) from error
