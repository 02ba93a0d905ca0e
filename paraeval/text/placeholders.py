"""The marks in a text that a program fills in or reads a label from."""

from __future__ import annotations

import re

_PRINTF = r"[-+0#]?\d{0,2}(?:\.\d{1,2})?(?:@|(?:ll?|z)?[sdifux](?![a-z]{3}))"
_LOOSE = r"\[[^\[\]]+\]\([\w:. -]+\)|\[[A-Za-z_][\w.:-]*\]|\{[^{}\s]+\}|\b__\w+?__\b"

POSITIONAL = re.compile(rf"(?<![\d%])%{_PRINTF}|\{{\}}")
"""A placeholder that is filled in by its place, so that a text needs as many of them, in the same order."""

PLACEHOLDER = re.compile(
    "|".join(
        (
            # Slots as Rasa marks them, where a link's target would have a dot or a slash, and as MASSIVE does.
            r"\[[^\[\]\n]{1,100}\](?:\([A-Za-z_][\w-]{0,40}(?::[^()/@\n]{1,60})?\)|\{[^{}\n]{1,200}\})",
            r"\[[a-z_]{1,40} : [^\[\]\n]{1,100}\]",
            r"\{\{[^{}\n]{1,80}\}\}|[$%#]?\{ ?[\w.:!-]{1,60} ?\}",
            r"(?<![\w%])%(?:[A-Z_]{2,40}%|\d(?![\w$]|\.\d))",
            rf"%(?:\(\w{{1,40}}\)|\d{{1,2}}\$){_PRINTF}|{POSITIONAL.pattern}",
            r"</?[A-Za-z_][\w.:-]{0,40}/?>",
            r"\[[A-Za-z]{1,20}(?:_[A-Za-z0-9]{1,20}){1,4}\](?!\()",
            r"(?<![A-Za-z0-9])\$[A-Za-z_][A-Za-z0-9_]*",
        )
    )
)
"""The forms that prose has no other use for."""

ANY_PLACEHOLDER = re.compile(rf"(?<![\w%])%[A-Za-z_]\w+%|{PLACEHOLDER.pattern}|{_LOOSE}")
"""With the forms that may as well be an editor's note or Markdown, for a text that is known to have placeholders."""
