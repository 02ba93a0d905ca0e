"""Records in TOML and JSON files: checked against a pydantic model, with each error put into our words."""

from __future__ import annotations

import bisect
import contextlib
import json
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import pydantic

from paraeval.core.errors import InputError, SettingError, unknown

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Keys = tuple[str | int, ...]
"""The way to a value, through tables by name and through lists by index."""

_Model = TypeVar("_Model", bound=pydantic.BaseModel)
_Value = TypeVar("_Value")
_LONGEST_QUOTE = 80
_KINDS = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "a text in quotes",
    "list_type": "a list in square brackets",
    "tuple_type": "a list in square brackets",
    "dict_type": "a table of settings",
    "model_type": "a table of settings",
}
_OUT_OF_RANGE = ("greater_than_equal", "less_than_equal", "finite_number")


class Record(pydantic.BaseModel):
    """Base of stored records. It is frozen, has no unknown keys, and never takes "1" or true for a number.

    Declare limits with `Field(ge=..., le=...)` and choices with `Literal`. A field's description is shown
    when it is missing. For any other rule, let a validator raise `SettingError`.
    """

    model_config = pydantic.ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, defer_build=True, protected_namespaces=()
    )


def _as_tuple(given: object) -> tuple[object, ...]:
    return tuple(given) if isinstance(given, list | tuple) else (given,)


def _without_repeats(values: tuple[_Value, ...]) -> tuple[_Value, ...]:
    return tuple(dict.fromkeys(values))


Several = Annotated[tuple[_Value, ...], pydantic.BeforeValidator(_as_tuple), pydantic.AfterValidator(_without_repeats)]
"""A field such as `seeds: Several[int]` takes one value or a list of them, and drops repeats."""


@dataclass(frozen=True)
class RecordProblem:
    """What is wrong with the value at `keys`, and the fix. A missing value has no line of its own."""

    keys: Keys
    message: str
    missing: bool = False


def validate(model: type[_Model], values: object) -> _Model:
    """The record with these values, which come from no file.

    Raises:
        SettingError: For the first problem, with the key that has it.
    """
    try:
        return model.model_validate(values)
    except pydantic.ValidationError as error:
        first = _in_our_words(model, error)[0]
        raise SettingError(first.message, _last_name(first.keys)) from error


def problems(model: type[pydantic.BaseModel], values: object) -> list[RecordProblem]:
    """All that keeps these values from being a record. Unknown keys come first, as they explain missing ones."""
    try:
        model.model_validate(values)
    except pydantic.ValidationError as error:
        return _in_our_words(model, error)
    return []


@dataclass(frozen=True)
class Document:
    """A parsed file. A fault in TOML, which people write, is named by its line, and one in JSON by its keys.

    >>> class Training(Record):
    ...     epochs: int = 3
    >>> Document.from_toml("grid.toml", ["[training]", "epoks = 5"]).validate(Training, "training")
    Traceback (most recent call last):
    paraeval.core.errors.InputError: grid.toml, line 2: Unknown setting 'epoks'. Did you mean 'epochs'?
    """

    name: str
    content: Mapping[str, Any]
    _toml_lines: Sequence[str] = ()

    @classmethod
    def from_toml(cls, name: str, lines: Sequence[str]) -> Document:
        try:
            content = tomllib.loads("\n".join([*lines, ""]))
        except (ValueError, RecursionError) as error:  # A number of thousands of digits is a plain ValueError.
            raise InputError(f"{name} is not valid TOML: {error}. Mend that line.") from error
        return cls(name, content, lines)

    @classmethod
    def from_json(cls, name: str, lines: Sequence[str]) -> Document:
        try:
            content = json.loads("\n".join(lines))
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name} is not valid JSON: {error}. Mend that line.") from error
        if not isinstance(content, dict):
            raise InputError(f"{name}, line 1: this is not a JSON object. Give the file as it was written.")
        return cls(name, content)

    def check_format(self, latest: int) -> None:
        """Refuse a file whose `format` is missing or later than `latest`. Do this before validating the rest."""
        stored = self.content.get("format")
        if type(stored) is not int or stored < 1:
            raise self.error(f"This paraeval reads format = {latest}. Start the file with that setting.", "format")
        if stored > latest:
            raise self.error(
                f"This file has format {stored}, from a later paraeval; this one reads format = {latest}. "
                "Upgrade paraeval.",
                "format",
            )

    def validate(self, model: type[_Model], *table: str) -> _Model:
        """The record that the whole file holds, or one table of it. A table that is left out counts as empty.

        Raises:
            InputError: For the first problem, with the file, the line and the fix.
        """
        values: object = self.content
        for depth, name in enumerate(table):
            if not isinstance(values, Mapping):
                raise self.error(f"{table[depth - 1]} takes a table of settings.", *table[:depth])
            values = values.get(name, {})
        try:
            return model.model_validate(values)
        except pydantic.ValidationError as error:
            raise InputError(self.describe(_in_our_words(model, error, table)[0])) from error

    def describe(self, problem: RecordProblem) -> str:
        """The problem with its place."""
        keys = problem.keys[:-1] if problem.missing else problem.keys
        place = self.name if problem.missing and not keys else self.place(*keys)
        return f"{place}: {problem.message}"

    def error(self, message: str, *keys: str | int) -> InputError:
        """The error to raise for a fault at these keys that no model can see."""
        return InputError(self.describe(RecordProblem(keys, message)))

    def place(self, *keys: str | int) -> str:
        """The file, and where in it the value at these keys stands."""
        if self._toml_lines:
            return f"{self.name}, line {self._line_of(keys)}"
        return f"{self.name}, at {'.'.join(map(str, keys)):.{_LONGEST_QUOTE}}" if keys else self.name

    def _line_of(self, keys: Keys) -> int:
        """Where the value is set, or else the nearest table around it: the shortest start of the file that has it."""
        depth = _depth_in(self.content, keys)
        ends = range(len(self._toml_lines) + 1)
        last_line = bisect.bisect_left(ends, depth, key=lambda end: _depth_in(self._start(end)[1], keys))
        return self._start(last_line - 1)[0] + 1

    def _start(self, end: int) -> tuple[int, Mapping[str, Any]]:
        """The lines before `end`, less a value that they cut in two: how many they are, and their content."""
        for count in range(end, 0, -1):
            with contextlib.suppress(tomllib.TOMLDecodeError):
                return count, tomllib.loads("\n".join([*self._toml_lines[:count], ""]))
        return 0, {}


def _depth_in(content: Any, keys: Keys) -> int:
    """How many of the keys lead somewhere."""
    for depth, key in enumerate(keys):
        try:
            content = content[key]
        except (LookupError, TypeError):
            return depth
    return len(keys)


def _in_our_words(
    model: type[pydantic.BaseModel], error: pydantic.ValidationError, table: Keys = ()
) -> list[RecordProblem]:
    schema = model.model_json_schema()
    details = sorted(error.errors(), key=lambda detail: detail["type"] != "extra_forbidden")
    return [_problem(detail, schema, table) for detail in details]


def _problem(detail: ErrorDetails, schema: Mapping[str, Any], table: Keys) -> RecordProblem:
    keys = table + detail["loc"]
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        blamed = cause.key if isinstance(cause, SettingError) else ""
        return RecordProblem((*keys, blamed) if blamed and blamed != _last_name(keys) else keys, str(cause))
    return RecordProblem(keys, _message(detail, _last_name(keys), schema), missing=detail["type"] == "missing")


def _message(detail: ErrorDetails, name: str, schema: Mapping[str, Any]) -> str:
    kind = detail["type"]
    given = repr(detail["input"])[:_LONGEST_QUOTE]
    declared = _declaration(schema, detail["loc"])
    if kind == "extra_forbidden":
        known = _declaration(schema, detail["loc"][:-1]).get("properties", ())
        return str(unknown("setting", name[:_LONGEST_QUOTE], known))
    if kind == "missing":
        about = f" ({declared['description']})" if "description" in declared else ""
        return f"{name} is missing. Add it.{about}"
    if kind in _KINDS:
        return f"{name} takes {_KINDS[kind]}, not {given}."
    if kind == "literal_error":
        choices = declared.get("enum") or [declared.get("const")]
        return str(unknown(f"value of {name}", str(detail["input"])[:_LONGEST_QUOTE], map(str, choices)))
    if kind in _OUT_OF_RANGE and "minimum" in declared:
        upper = f"to {declared['maximum']:.10g}" if "maximum" in declared else "up"
        return f"{name} cannot be {given}. Give a value from {declared['minimum']:g} {upper}."
    return f"{name} cannot be {given}. {detail['msg']}."


def _last_name(keys: Keys) -> str:
    return next((key for key in reversed(keys) if isinstance(key, str)), "")


def _declaration(schema: Mapping[str, Any], keys: Keys) -> Mapping[str, Any]:
    """What a model's JSON schema says of the value at these keys; nothing if it has no such value."""

    def resolved(part: Any) -> Mapping[str, Any]:
        if not isinstance(part, dict):
            return {}
        if "$ref" in part:
            return {**schema["$defs"][part["$ref"].rpartition("/")[2]], **part}
        if "anyOf" in part:  # An optional value.
            return {**resolved(part["anyOf"][0]), **part}
        return part

    declared = resolved(schema)
    for key in keys:
        if isinstance(key, int):
            declared = resolved(declared.get("items"))
        else:
            declared = resolved(declared.get("properties", {}).get(key, declared.get("additionalProperties")))
    return declared
