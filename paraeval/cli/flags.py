"""Flags made from records of settings, and the records that several commands share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import click

from paraeval.cli import console
from paraeval.core.declarations import Declaration, Declared, declarations, kind_of, setting, updated
from paraeval.core.errors import InputError, SettingError
from paraeval.core.settings import ResamplingSettings, Settings, listed
from paraeval.output.text_table import FORMATS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from paraeval.jobs.configuration import Setup
    from paraeval.readers.inputs import Inputs
    from paraeval.results.resampling import Resampling

Decorator = Callable[[Callable[..., Any]], Any]

_METAVARS = {int: "N", float: "X", str: "NAME"}
_LAYOUTS = ("text", "jsonl", "json", "csv", "tsv", "parquet", "arrow", "xlsx", "fairseq", "moses")


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def choice(name: str, choices: Sequence[str], text: str) -> Decorator:
    """A flag whose first choice is its default."""
    return click.option(name, type=click.Choice(choices), default=choices[0], show_default=True, help=text)


def once(*names: str, **attributes: Any) -> Decorator:
    """A flag that names one file. click would keep the last of several without a word."""

    def only(context: click.Context, flag: click.Parameter, given: Sequence[str]) -> str | None:
        if len(given) > 1:
            raise InputError(f"{flag.opts[-1]} is given {len(given)} times. Give it once.")
        return given[0] if given else None

    return click.option(*names, multiple=True, callback=only, **{"metavar": "FILE", **attributes})


def is_given(parameter: str) -> bool:
    """Whether the running command has this flag, and the user gave it."""
    return click.get_current_context().get_parameter_source(parameter) is click.core.ParameterSource.COMMANDLINE


@dataclass(frozen=True)
class Changes:
    """The settings that the user gave a flag for."""

    given: Mapping[str, Any]

    def applied_to(self, defaults: Declared) -> Declared:
        try:
            return updated(defaults, self.given)
        except SettingError as error:
            flag = _flags(error.key, declarations(defaults)[error.key])[-1]
            raise InputError(str(error).replace(error.key, flag, 1)) from error


def changes(
    parameter: str,
    defaults: DataclassInstance,
    *only: str,
    without: Collection[str] = (),
    convert: Callable[[Changes], object] = lambda given: given,
) -> Decorator:
    """A flag for each setting of a record, or for `only` some. The command gets them as `Changes` in `parameter`."""
    declared = declarations(defaults)
    keys = [key for key in only or declared if key not in without]

    def decorate(command: Callable[..., Any]) -> Any:
        @functools.wraps(command)
        def call(**flags: Any) -> Any:
            values = {key: flags.pop(key) for key in keys}
            given = Changes({key: value for key, value in values.items() if is_given(key)})
            return command(**flags, **{parameter: convert(given)})

        return together(*(_option(defaults, key, declared[key]) for key in keys))(call)

    return decorate


def record(parameter: str, defaults: DataclassInstance, *only: str, without: Collection[str] = ()) -> Decorator:
    """Like `changes`, but the command gets the record with the changes applied."""
    return changes(parameter, defaults, *only, without=without, convert=lambda given: given.applied_to(defaults))


def setup(*only: str, without: Collection[str] = ()) -> Decorator:
    """Flags for `Settings`. The command gets a `Setup` in `setup`."""
    return changes("setup", Settings(), *only, without=without, convert=_setup)


def _setup(given: Changes) -> Setup:
    """Unlike Python's callers, a command shows progress and uses the cache."""
    from paraeval.jobs.configuration import Setup, configure

    given.applied_to(Settings())  # A bad value is named by its flag.
    settings = configure(**{"cache": True, **given.given}).settings
    return Setup(settings, console.progress)


def _resampling(given: Changes) -> Resampling:
    from paraeval.results.resampling import Resampling

    return given.applied_to(Resampling())


def _flags(key: str, declared: Declaration) -> Sequence[str]:
    return declared.flags or [f"--{key.replace('_', '-')}"]


def _option(defaults: DataclassInstance, key: str, declared: Declaration) -> Decorator:
    kind = kind_of(type(defaults), key)
    flags = _flags(key, declared)
    if kind is bool:
        turns_on = flags[-1] != f"--no-{key}"
        return click.option(*flags, key, is_flag=True, flag_value=turns_on, help=declared.help)
    shown = getattr(defaults, key) if declared.shown is None else declared.shown
    text = f"{declared.help}  [default: {shown}]" if shown else declared.help
    if declared.choices:
        return click.option(*flags, key, type=click.Choice(declared.choices), help=text)
    if kind not in _METAVARS:
        return click.option(*flags, key, multiple=True, metavar=declared.metavar, help=text)
    if declared.metavar in ("FILE", "DIR"):
        return once(*flags, key, metavar=declared.metavar, help=text)
    return click.option(*flags, key, type=kind, metavar=declared.metavar or _METAVARS[kind], help=text)


def _column(role: str) -> Any:
    return setting(None, f"The {role} column: a name, a position from 1, or a path into nested JSON.", metavar="COLUMN")


@dataclass(frozen=True, kw_only=True)
class TableReading:
    """How to read a table. A command names the settings that it has a use for."""

    encoding: str | None = setting(None, "Encoding of the files that are not UTF-8, such as cp1252.")
    source_column: str | None = _column("source")
    prediction_column: str | None = _column("prediction")
    reference_column: str | None = _column("reference")
    rating_column: str | None = _column("rating")
    text_column: str | None = _column("text")
    label_column: str | None = _column("label")

    @property
    def columns(self) -> dict[str, str]:
        """The columns that were named, by their roles."""
        named = {field.name: getattr(self, field.name) for field in fields(self) if field.name.endswith("_column")}
        return {key.removesuffix("_column"): column for key, column in named.items() if column}


def table(*roles: str) -> Decorator:
    """`--encoding`, and a flag for the column of each role. The command gets a `TableReading` in `table`."""
    return record("table", TableReading(), "encoding", *(f"{role}_column" for role in roles))


def _counts(given: str) -> str:
    if not all(count.isdecimal() and len(count) < 10 for count in listed(given)):
        raise InputError(f"--candidates takes whole numbers, such as 10 or 1,10, not {given!r:.40}.")
    return given


@dataclass(frozen=True, kw_only=True)
class InputFiles(TableReading):
    """How to read predictions, and the files that go with them."""

    source: str | None = setting(None, "Sources, one on each line.", flags=["-s", "--source"], metavar="FILE")
    ref: tuple[str, ...] = setting((), "References; repeat for several.", flags=["-r", "--ref"], metavar="FILE")
    candidates: str = setting(
        "", "Lines for each source, for all systems or for each.", metavar="K[,K...]", parse=_counts
    )
    layout: str | None = setting(None, "Layout of the predictions, if it is not recognised.", choices=_LAYOUTS)
    name: tuple[str, ...] = setting((), "Each system's name, in order. Runs share a name.", metavar="NAME")
    group_by: str | None = setting(None, "Take the rows of each value of this column apart.", metavar="COLUMN")
    trees: tuple[str, ...] = setting((), "Parses of the predictions, a file for each system.", metavar="FILE")
    ref_trees: tuple[str, ...] = setting((), "Parses of the references.", metavar="FILE")
    exemplar_trees: str | None = setting(None, "Parses of the exemplars.", metavar="FILE")

    def inputs(self, predictions: Sequence[str], *, pool_systems: bool = False) -> Inputs:
        from paraeval.readers.inputs import Inputs

        return Inputs(
            predictions=predictions,
            source=self.source,
            references=self.ref,
            candidates=list(map(int, listed(self.candidates))),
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


def files(*further: str) -> Decorator:
    """The flags for reading predictions, and `further` ones. The command gets an `InputFiles` in `files`."""
    columns = ("source_column", "prediction_column", "reference_column")
    return record("files", InputFiles(), "source", "ref", "candidates", "layout", "encoding", *columns, *further)


@dataclass(frozen=True, kw_only=True)
class TableStyle:
    """How to print a table of results."""

    format: str = setting("table", "Form of the results.", choices=FORMATS)
    digits: int | None = setting(None, "Decimals in tables.", most=12)

    def decimals(self, usual: int = 2) -> int:
        return usual if self.digits is None else self.digits


style = record("style", TableStyle())
resampling = changes("resampling", ResamplingSettings(), convert=_resampling)
metrics = click.option(
    "-m",
    "--metrics",
    metavar="METRIC,...",
    multiple=True,
    callback=lambda context, flag, given: list(listed(given)),
    help="See `paraeval metrics`.",
)
unwrap = click.option("--unwrap", is_flag=True, help="Take off a chat model's preambles and quotes; split its lists.")
sentences = once("--sentences", help="Write the Filter's grade and problems for each aligned part of each text.")
