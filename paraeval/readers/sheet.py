"""Moved to `rows`."""

from paraeval.readers.rows import PredictionRows as Sheet
from paraeval.readers.rows import filled_length

__all__ = ["Sheet", "filled_length"]
