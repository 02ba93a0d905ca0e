"""Moved to `paraeval.models.inference`."""

from paraeval.models.inference import SentenceEncoder

__all__ = ["SentenceEncoder"]
