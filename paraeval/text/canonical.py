"""One spelling for a text, whatever its case, tokenisation or quotes. The Filter's features of overlap read it.

Users' stored models depend on every detail here.
"""

from __future__ import annotations

import functools
import unicodedata

import regex

from paraeval.text import normalize
from paraeval.text.tokenizers import word_tokenizer

_APOSTROPHE = "\u2019"  # Free to use as a marker, since straightening has removed every real one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"
_MARK = r"[^\w\s\u2019]"
_RULES = [
    (regex.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w) ?n ?' ?t\b", f"n{_APOSTROPHE}t"),
        (r"(?<=\w) ?' ?(s|re|ve|ll|d|m)\b", rf"{_APOSTROPHE}\1"),
        (r"['\"`\u300c-\u300f]", " "),
        (r"\s+", " "),
        (r"\b(can(?= not\b)|gon(?= na\b)|wan(?= na\b)|got(?= ta\b)) ", r"\1"),
        (rf" (?={_MARK}|{_UNSPACED}|$)|(?<={_MARK}|{_UNSPACED}|^) ", ""),
        (r"^(?:\(?\d{1,2}[.)]|[-*\u2022])(?=\p{L})", ""),
        (rf"([?!;)\]%]|(?<!\d)[.,:]|[.,:](?!\d))(?=\w)(?!{_UNSPACED})", r"\1 "),
        (r"(?<=[\w,.;:?!])([(\[$\u00a3\u20ac@])", r" \1"),
        ("&", " & "),
        (_APOSTROPHE, "'"),
    )
]
_EXPANSIONS = {
    "can't": "can not",
    "cannot": "can not",
    "won't": "will not",
    "n't": " not",
    "'re": " are",
    "'m": " am",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "'s": " is",
}
_CONTRACTION = regex.compile(
    r"\b(?:can't|cannot|won't)\b|n't\b|'(?:re|m|ve|ll|d)\b|(?<=\b(?:what|who|where|how|it|that|there|he|she))'s\b"
)
_WORDS = word_tokenizer("zh")  # Splits unspaced scripts into characters, and leaves the others alone.
_NO_LETTER = regex.compile(r"[\W_]+")
_ENDING = " .?!,;:\u3002"


@functools.lru_cache(maxsize=1 << 16)
def canonical(text: str) -> str:
    text = normalize.straighten(normalize.merge_subwords(text))
    text = normalize.detokenize(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold()))
    for pattern, replacement in _RULES:
        text = pattern.sub(replacement, text)
    return text.strip()


def ending_alike(source: str, prediction: str) -> tuple[str, str]:
    """Both canonical texts with the source's final mark, so that a text cut short reads as cut short."""
    mark = "?" if "?" in source[len(source.rstrip(_ENDING)) :] else "."
    return source.rstrip(_ENDING) + mark, prediction.rstrip(_ENDING) + mark


def words(text: str) -> list[str]:
    """The words of a canonical text, with English contractions spelled out."""
    expanded = _CONTRACTION.sub(lambda match: _EXPANSIONS[match[0]], text)
    return list(_WORDS.split(expanded))


def letters(text: str) -> str:
    return str(_NO_LETTER.sub("", text))
