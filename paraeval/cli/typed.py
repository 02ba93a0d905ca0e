"""The shared flags as typed records, and the library's objects that they stand for."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from paraeval.cli import console
from paraeval.cli.options import is_given, listed
from paraeval.core.errors import InputError

if TYPE_CHECKING:
    from paraeval.jobs.configuration import Setup
    from paraeval.readers.inputs import Inputs
    from paraeval.results.resampling import Resampling

_Status = TypeVar("_Status")


def gather(**records: type) -> Callable[[Callable[..., _Status]], Callable[..., _Status]]:
    """Give a command dataclasses in place of the flags that their fields name.

    With `@gather(scoring=ScoringFlags)`, the command takes `scoring` and no longer `lang`, `device` and the rest.
    A field keeps its default where the command has no such flag.
    """
    fields = {name: {field.name for field in dataclasses.fields(record)} for name, record in records.items()}
    gathered = set().union(*fields.values())

    def decorate(command: Callable[..., _Status]) -> Callable[..., _Status]:
        @functools.wraps(command)
        def call(**flags: Any) -> _Status:
            arguments = {flag: value for flag, value in flags.items() if flag not in gathered}
            for name, record in records.items():
                arguments[name] = record(**{flag: flags[flag] for flag in fields[name] & flags.keys()})
            return command(**arguments)

        return call

    return decorate


@dataclass(frozen=True, kw_only=True)
class TableFlags:
    """How to read a table."""

    encoding: str | None = None
    source_column: str | None = None
    prediction_column: str | None = None
    reference_column: str | None = None
    rating_column: str | None = None
    text_column: str | None = None
    label_column: str | None = None

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were named, by their roles."""
        named = {
            "source": self.source_column,
            "prediction": self.prediction_column,
            "reference": self.reference_column,
            "rating": self.rating_column,
            "text": self.text_column,
            "label": self.label_column,
        }
        return {role: column for role, column in named.items() if column}


@dataclass(frozen=True, kw_only=True)
class FileFlags(TableFlags):
    """How to read predictions, and the files that go with them."""

    source: str | None = None
    ref: Sequence[str] = ()
    candidates: str | None = None
    layout: str | None = None
    name: Sequence[str] = ()
    trees: Sequence[str] = ()
    ref_trees: Sequence[str] = ()
    exemplar_trees: str | None = None
    group_by: str | None = None

    def inputs(self, predictions: Sequence[str], *, pool_systems: bool = False) -> Inputs:
        from paraeval.readers.inputs import Inputs

        counts = listed([self.candidates or ""])
        if not all(count.isdecimal() and len(count) < 10 for count in counts):
            raise InputError(f"--candidates takes whole numbers, such as 10 or 1,10, not {self.candidates!r:.40}.")
        return Inputs(
            predictions=predictions,
            source=self.source,
            references=self.ref,
            candidates=list(map(int, counts)),
            names=self.name,
            layout=self.layout,
            encoding=self.encoding,
            columns=self.columns,
            trees=self.trees,
            reference_trees=self.ref_trees,
            exemplar_trees=self.exemplar_trees,
            group_by=self.group_by,
            pool_systems=pool_systems,
        )


@dataclass(frozen=True, kw_only=True)
class ScoringFlags:
    """How to score, and on what machine."""

    lang: str = "en"
    normalize: Sequence[str] = ()
    set: Sequence[str] = ()
    filter_model: str | None = None
    model: str | None = None
    layer: int | None = None
    fast: bool = False
    precision: str = "fp32"
    device: str = "auto"
    pick: str = "all"
    endpoint: str | None = None
    extra_body: str | None = None
    jobs: int | None = None
    no_cache: bool = False
    ray: str | None = None

    @property
    def metric_options(self) -> dict[str, str]:
        options = {}
        for assignment in self.set:
            key, equals, value = assignment.partition("=")
            if not equals:
                raise InputError(f"Cannot read --set {assignment!r}. Write it as METRIC.OPTION=VALUE.")
            options[key.strip()] = value
        if self.filter_model:
            options["filter.model"] = self.filter_model
        return options

    @property
    def paths(self) -> list[str]:
        """Files that options may name, such as a Filter model or word vectors. No output may replace them."""
        return [value for value in self.metric_options.values() if "." in value or "/" in value]

    def setup(self) -> Setup:
        """Unlike Python's callers, a command shows progress, uses the cache, and takes every core where that pays."""
        from paraeval.jobs.configuration import configure

        setup = configure(
            lang=self.lang if is_given("lang") else None,
            normalize=listed(self.normalize),
            options=self.metric_options,
            model=self.model,
            layer=self.layer,
            fast=self.fast,
            precision=self.precision,
            device=self.device,
            pick=self.pick,
            endpoint=self.endpoint,
            extra_body=self.extra_body,
            cache=not self.no_cache,
            ray=self.ray,
        )
        settings = dataclasses.replace(setup.settings, jobs=self.jobs or 0)
        return dataclasses.replace(setup, settings=settings, watch=console.progress)


@dataclass(frozen=True, kw_only=True)
class SamplingFlags:
    resamples: int = 1000
    seed: int = 0

    def resampling(self) -> Resampling:
        from paraeval.results.resampling import Resampling

        return Resampling(self.resamples, self.seed)


@dataclass(frozen=True, kw_only=True)
class FormatFlags:
    """How to print a table of results."""

    format: str = "table"
    digits: int | None = None

    def decimals(self, usual: int = 2) -> int:
        return usual if self.digits is None else self.digits
