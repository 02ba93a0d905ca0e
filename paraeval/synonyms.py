"""Replacing one word by a synonym, from a small table that ships with the package."""

from __future__ import annotations

import functools
import random
import re
from importlib import resources


@functools.cache
def table() -> dict[str, list[str]]:
    text = resources.files("paraeval").joinpath("data/synonyms-en.txt").read_text(encoding="utf-8")
    found: dict[str, list[str]] = {}
    for group in (line.split() for line in text.splitlines() if not line.startswith("#")):
        for word in group:
            found.setdefault(word, []).extend(other for other in group if other != word)
    return found


def replace_one(text: str, chance: random.Random) -> str:
    """The text with one word replaced, or unchanged if the table has none of its words."""
    known = [match for match in re.finditer(r"(?<![\w'-])[A-Za-z]+(?![\w'-])", text) if match[0].lower() in table()]
    if not known:
        return text
    match = chance.choice(known)
    synonym = chance.choice(table()[match[0].lower()])
    return text[: match.start()] + (synonym.capitalize() if match[0][0].isupper() else synonym) + text[match.end() :]
