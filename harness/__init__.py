"""Generates paraphrases, and finds out whether training on them helps. Only its commands are public."""
