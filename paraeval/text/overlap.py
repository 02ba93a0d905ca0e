"""Moved to `paraeval.text.ngrams`."""

from paraeval.text.ngrams import ORDERS, SMOOTH_VALUES, bleu, leave_one_out, rouge

__all__ = ["ORDERS", "SMOOTH_VALUES", "bleu", "leave_one_out", "rouge"]
