"""Users' text, made harmless in each format."""

from __future__ import annotations

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_LATEX = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
}
_FORMULA = re.compile(r"[=+\-@]\W*\w")
_NUMBER = re.compile(r"[-+][\d.,]+(?:[eE][-+]?\d+|%)?")


def plain(text: str) -> str:
    """One line with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|~$@]|:(?=//)|(?<=www)\.)", r"\\\1", plain(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", "".join(_LATEX.get(mark, mark) for mark in plain(text)))


def cell(value: object) -> object:
    """A leading space keeps a spreadsheet from running a text as a formula, and makes no difference to training.

    A number needs none, and neither does a label such as "+", which has nothing to run.

    >>> [cell(text) for text in ("=1+1", "@kim thanks", "-1", "+")]
    [' =1+1', ' @kim thanks', '-1', '+']
    """
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f" {value}" if is_formula else value
