"""Moved to `paraeval.core.declarations`."""

from __future__ import annotations

from typing import Any

from paraeval.core.declarations import Declared as Settings
from paraeval.core.declarations import declarations, kind_of, setting, updated

__all__ = ["Settings", "schema", "setting", "updated"]


def schema(defaults: Any) -> Any:
    """Goes when the grid file calls `updated`."""
    import math
    from typing import Literal

    import pydantic

    from paraeval.core.records import Record

    fields: dict[str, Any] = {}
    for name, declared in declarations(defaults).items():
        kind = Literal[*declared.choices] if declared.choices else kind_of(type(defaults), name)
        most = None if declared.most == math.inf else declared.most
        limits: dict[str, Any] = {"ge": declared.least, "le": most} if kind in (int, float) else {}
        fields[name] = (kind, pydantic.Field(getattr(defaults, name), **limits))
    return pydantic.create_model(type(defaults).__name__, __base__=Record, **fields)
