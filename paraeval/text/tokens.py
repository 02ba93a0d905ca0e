"""Moved to `paraeval.text.ngrams`."""

from paraeval.text.ngrams import Tokens

__all__ = ["Tokens"]
