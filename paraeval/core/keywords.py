"""Messages are written with the command's flags. This spells them as the keywords that a Python caller gives."""

from __future__ import annotations

import re

_RENAMED = {"source": "sources", "ref": "references", "set": "options"}
_SWITCHES = {"baselines", "benchmark", "ci", "fast", "unwrap"}
# Messages may follow these flags with a word that is their value. After any other, a plain word is prose.
_TAKING_WORDS = {
    *("arms", "by", "classifier", "device", "encoding", "filter-by", "group-by", "lang", "layout", "normalize"),
    *("pick", "precision", "set", "label-column", "prediction-column", "rating-column", "reference-column"),
    *("source-column", "text-column"),
}
_OTHERS = {
    *("beams", "candidates", "concurrency", "encoder", "endpoint", "extra-body", "filter-margin", "filter-min"),
    *("filter-model", "filter-top", "from-pivot", "good-from", "jobs", "keep", "layer", "max", "max-bad"),
    *("max-length", "max-overlap", "min", "model", "paraphraser", "paraphrases", "pivot", "prefix", "prompt", "ray"),
    *(
        "review",
        "sample",
        "seed",
        "seeds",
        "shots",
        "size",
        "split",
        "temperature",
        "test",
        "timeout",
        "to-pivot",
        "top",
    ),
    *("top-p", "tries"),
}
_FLAGS = {*_RENAMED, *_SWITCHES, *_TAKING_WORDS, *_OTHERS}
_PROSE = set("and applies cannot has is must names needs or out takes their to too with".split())
_LITERAL = re.compile(r"-?\d+(\.\d+)?|'.*'|[A-Z_]+")
"""A number, a quoted text, or a placeholder such as NAME."""
# Quotes hold the user's own text or a shell command, and are passed over.
_QUOTE_OR_FLAG = re.compile(
    r"""(?<!\w)(?P<quote>['"`]).*?(?P=quote)(?!\w)"""
    r"|(?<![\w/.-])--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w-]|\.\w)"
    r"(?: (?P<word>-?\w(?:[\w.,=/-]*\w)?|'[^']*'))?"
)


def with_keywords(message: str) -> str:
    """A flag that Python has no keyword for stays as it is.

    >>> with_keywords("Give --source, and try --min 3 or --lang zh with --fast. Use --set judge.model=NAME.")
    "Give sources=, and try min=3 or lang='zh' with fast=True. Use options={'judge.model': NAME}."
    """
    return _QUOTE_OR_FLAG.sub(_keyword, message)


def _keyword(match: re.Match[str]) -> str:
    flag = match["flag"]
    if flag not in _FLAGS:
        return match[0]
    keyword = _RENAMED.get(flag, flag.replace("-", "_"))
    word = match["word"] or ""
    rest = f" {word}" if word else ""
    if flag in _SWITCHES:
        return f"{keyword}=True{rest}"
    if flag == "set" and "." in word:
        option, _, value = word.partition("=")
        return f"{keyword}={{{option!r}: {_literal(value) if value else '...'}}}"
    if _LITERAL.fullmatch(word) or (word and flag in _TAKING_WORDS and word not in _PROSE):
        return f"{keyword}={_literal(word)}"
    return f"{keyword}={rest}"


def _literal(value: str) -> str:
    return value if _LITERAL.fullmatch(value) else repr(value)
