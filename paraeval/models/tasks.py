"""Moved to `paraeval.models.runtime`."""

from paraeval.models.runtime import Runtime, Task

__all__ = ["Runtime", "Task"]
