"""What the pages share: one file that may run its own script and load nothing, and the language of each text."""

from __future__ import annotations

import base64
import functools
import hashlib
import json
import unicodedata
from importlib import resources
from typing import Any, NamedTuple

import regex

from paraeval.text.languages import detect_language, is_plainly_english, looks_english, unspaced_script

# The codes of writing systems that Unicode knows only as several scripts.
_SCRIPTS = {"Hans": ["Han"], "Hant": ["Han"], "Jpan": ["Han", "Hiragana", "Katakana"], "Kore": ["Hangul"]}
_NON_LATIN_WORD = regex.compile(r"(?V1)[\p{L}--\p{Latin}--\p{Common}][\p{L}\p{M}--\p{Latin}]+")
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)[a-z]+\b")
_SAMPLED_CHARACTERS = 250  # About so many, in words from all over a text, are enough to see that it is English.


class Writing(NamedTuple):
    """A text's `lang` and `dir` attributes."""

    lang: str
    dir: str = "ltr"


def asset(name: str, package: str = "paraeval.output.pages") -> str:
    return resources.files(package).joinpath("assets", name).read_text(encoding="utf-8")


def document(title: str, body: str, data: Any, scripts: list[str], more_style: str = "") -> str:
    """`title` and `body` are HTML. Users' text is escaped there, or goes in `data`, which scripts show as text."""
    style = asset("page.css") + more_style
    script = "\n".join([asset("dom.js"), *scripts])
    payload = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")).replace("<", "\\u003c")
    policy = f"default-src 'none'; img-src data:; style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<main>
{body}
<noscript><p>The rest of this page needs JavaScript.</p></noscript>
</main>
<script id="data" type="application/json">{payload}</script>
<script>{script}</script>
</body>
</html>
"""


def _digest(code: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()


def writing_of(text: str, expected: str) -> Writing:
    """The `expected` language, unless the text is plainly in another. Names in Latin letters decide nothing.

    A browser's `dir="auto"` goes by the first letter, and so turns Arabic around if it begins with a brand.

    >>> writing_of("iPhone 15 Pro هاتف جيد", "ar"), writing_of("Sorry, I cannot do that.", "ar")
    (Writing(lang='ar', dir='rtl'), Writing(lang='en', dir='ltr'))
    >>> writing_of("The Times " + 50 * "今天报道了这件事。", "zh")
    Writing(lang='zh', dir='ltr')
    """
    step = 1 + len(text) // _SAMPLED_CHARACTERS if text.isascii() else 1  # Chinese has no spaces to sample by.
    if is_plainly_english([" ".join(text.split()[::step])]):
        return Writing("en")
    script = _script_of(expected)
    if script and (letter := script.search(text)):
        unspaced = unspaced_script([text])
        lang = "ja" if unspaced and "ja" in unspaced.codes else expected  # Kana tell it from Chinese.
        return Writing(lang, _direction(letter[0]))
    words = [] if text.isascii() else _NON_LATIN_WORD.findall(text)
    if words and len(words) >= len(_LOWER_CASE_WORD.findall(text)):
        detected = detect_language([" ".join(words)])
        return Writing("und" if detected == "en" else detected, _direction(words[0][0]))
    if script or (expected == "en" and not looks_english([text])):
        return Writing(detect_language([text]))
    return Writing(expected)


@functools.cache
def _script_of(lang: str) -> regex.Pattern[str] | None:
    """A pattern for one letter of the script that a language usually has. None stands for Latin."""
    import babel.core

    _, script, _ = babel.core.get_global("likely_subtags").get(lang, "en_Latn_US").split("_")
    letters = "".join(rf"\p{{{name}}}" for name in _SCRIPTS.get(script, [script]))
    try:
        return None if script == "Latn" else regex.compile(rf"(?=\p{{L}})[{letters}]")
    except regex.error:  # Babel names a few scripts that Unicode does not have.
        return None


def _direction(letter: str) -> str:
    return "rtl" if unicodedata.bidirectional(letter) in ("R", "AL") else "ltr"
