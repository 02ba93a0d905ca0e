"""Moved to `paraeval.models.inference`."""

from paraeval.models.inference import best_matches, unit

__all__ = ["best_matches", "unit"]
