"""Records of settings. One declaration gives a setting its default, its flag, its keyword and its key in a TOML file.

The records are plain dataclasses, because `--help` and every score read them, and must not wait for pydantic.
"""

from __future__ import annotations

import dataclasses
import functools
import math
import os
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from paraeval.core.errors import SettingError, unknown

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Declared = TypeVar("Declared", bound="DataclassInstance")
"""A frozen dataclass whose fields are made by `setting`."""

_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "a text in quotes", tuple: "a list"}


@dataclasses.dataclass(frozen=True)
class Declaration:
    """What a setting means, and which values it takes.

    Attributes:
        help: What `--help` says of it.
        least: The lowest number that it takes.
        most: The highest.
        choices: The texts that it takes, if not any.
        metavar: What stands for its value in `--help`. A flag for a FILE or a DIR may be given only once.
        shown: The default that `--help` states, where that is not the value itself.
        flags: Its flags, where they are not its name with hyphens. The switch `--no-NAME` turns the setting NAME off.
        parse: Turns a given value into the one that is kept.
    """

    help: str
    least: float = 0
    most: float = math.inf
    choices: Sequence[str] = ()
    metavar: str | None = None
    shown: object = None
    flags: Sequence[str] = ()
    parse: Callable[[Any], object] | None = None


def setting(default: Any, help: str, **declared: Any) -> Any:
    """A dataclass field. `declared` are the other fields of `Declaration`."""
    metadata = {Declaration: Declaration(help, **declared)}
    if isinstance(default, dict):
        return dataclasses.field(default_factory=default.copy, hash=False, metadata=metadata)
    return dataclasses.field(default=default, metadata=metadata)


def declarations(record: DataclassInstance) -> dict[str, Declaration]:
    return {field.name: field.metadata[Declaration] for field in dataclasses.fields(record) if field.metadata}


@functools.cache
def kind_of(record_class: type, key: str) -> type:
    """The type of a setting's values, without `None` and without the type of their entries."""
    hint = typing.get_type_hints(record_class)[key]
    if type(None) in typing.get_args(hint):
        hint = typing.get_args(hint)[0]
    return typing.cast(type, typing.get_origin(hint) or hint)


def updated(defaults: Declared, given: Mapping[str, object]) -> Declared:
    """The record with these values. None leaves a setting as it is.

    Raises:
        SettingError: For an unknown key, or a value that breaks its declaration.

    >>> @dataclasses.dataclass(frozen=True)
    ... class Search:
    ...     beams: int = setting(5, "How many hypotheses to keep.", least=1)
    >>> updated(Search(), {"beams": 0})
    Traceback (most recent call last):
    paraeval.core.errors.SettingError: beams cannot be 0. Give a value from 1 up.
    """
    declared = declarations(defaults)
    values = {}
    for key, value in given.items():
        if key not in declared:
            raise SettingError(str(unknown("setting", key, declared)), key)
        if value is not None:
            values[key] = _checked(key, value, kind_of(type(defaults), key), declared[key])
    return dataclasses.replace(defaults, **values)


def _checked(key: str, given: Any, kind: type, declared: Declaration) -> Any:
    value: Any = declared.parse(given) if declared.parse else _plain(given)
    if declared.choices and value not in declared.choices:
        raise SettingError(str(unknown(f"value of {key}", str(value), declared.choices)), key)
    accepted: Any = (int, float) if kind is float else kind
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        raise SettingError(f"{key} takes {_KINDS[kind]}, not {given!r:.80}.", key)
    if kind in (int, float) and not (declared.least <= value <= declared.most and abs(value) < math.inf):
        upper = "up" if declared.most == math.inf else f"to {declared.most:.10g}"
        advice = f"a value from {declared.least:g} {upper}" if declared.least > -math.inf else "a finite number"
        raise SettingError(f"{key} cannot be {value!r:.80}. Give {advice}.", key)
    return float(value) if kind is float else value


def _plain(value: Any) -> Any:
    """A path as its text, and NumPy's scalars as Python's."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "shape", None) == () else value
