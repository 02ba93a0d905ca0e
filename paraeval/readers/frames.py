"""Moved to `inputs`."""

from paraeval.readers.inputs import is_table, read_corpus, read_sheet, read_table, read_texts

__all__ = ["is_table", "read_corpus", "read_sheet", "read_table", "read_texts"]
