"""Moved to `paraeval.models.runtime`."""

from paraeval.models.runtime import Weights

__all__ = ["Weights"]
