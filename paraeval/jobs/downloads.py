"""The work of `models`: which models there are, and which of them a run would need."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from paraeval.core.errors import InputError
from paraeval.jobs.configuration import Setup
from paraeval.models.checkpoints import PINS, Checkpoint, on_disk, resolve

_USUAL_METRICS = ("relevance", "filter")
_LANGUAGES = ("en", "zh", "pt")
"""Between them, these use every pinned default. Portuguese stands for all that share the multilingual models."""


@dataclass(frozen=True)
class DefaultModel:
    name: str
    revision: str | None
    downloaded: bool


def default_models() -> list[DefaultModel]:
    return [DefaultModel(name, revision, bool(on_disk(name, revision))) for name, revision in PINS.items()]


def checkpoints_for(names: Sequence[str], metrics: Sequence[str], setup: Setup) -> list[Checkpoint]:
    """The named models and those of the metrics; with neither, those of a plain `score`.

    Unless a language is given, a run takes that of its texts, which may be any.
    """
    checkpoints = [resolve(name) for name in names]
    if metrics or not names:
        for lang in [setup.settings.lang] if setup.settings.lang_given else _LANGUAGES:
            in_language = replace(setup, settings=replace(setup.settings, lang=lang))
            for metric in in_language.evaluator(setup.with_own_filter(metrics or _USUAL_METRICS)).metrics([]):
                try:
                    checkpoints += metric.checkpoints()
                except InputError:
                    if lang == setup.settings.lang:  # A metric that refuses another language needs no model for it.
                        raise
    return list(dict.fromkeys(checkpoints))
