"""Moved to `paraeval.results.correlation`."""

from paraeval.results.correlation import krippendorff_alpha

__all__ = ["krippendorff_alpha"]
