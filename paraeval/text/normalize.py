"""The optional steps of `--normalize`, which take formatting out of a comparison."""

from __future__ import annotations

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from paraeval.core.corpus import Corpus
from paraeval.core.errors import unknown
from paraeval.core.items import Item

# The zero-width joiners are left alone: Persian, Indic scripts and emoji are spelled with them.
INVISIBLE = "\u200b\u2060\ufeff\u00ad\u200e\u200f"
CURLY = "\u2018\u2019\u201a\u201c\u201d\u201e\u00ab\u00bb"
NUMBERING = re.compile(r"(?:\(?\d{1,2}[.)]|[-*\u2022])\s+(?=\S)")
WRAPPED = re.compile(r"\"([^\"]+)\"|'((?:[^']|(?<=\w)'(?=\w)|(?<= )'(?=(?:s|re|ve|ll|d|m)\b))+)'")
SPECIAL_TOKEN = re.compile(
    r"<(?:pad|/?s|[bes]os|end_of_turn|extra_id_\d+|[|\uff5c][\w\u2581]+[|\uff5c])>|\[(?:PAD|CLS|SEP)\]"
    r"|\b__[a-z]{2}__\b|(?:^|(?<=>)) ?(?-i:[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3})\b",  # M2M, mBART and NLLB
    re.IGNORECASE,
)

_STRAIGHT = str.maketrans(CURLY, '\'\'\'"""""', INVISIBLE)
_ESCAPES = {
    "-lrb-": "(",
    "-rrb-": ")",
    "-lsb-": "[",
    "-rsb-": "]",
    "-lcb-": "{",
    "-rcb-": "}",
    "``": '"',
    "''": '"',
    "&apos;": "'",
    "&quot;": '"',
    "&amp;": "&",
    "&lt;": "<",
    "&gt;": ">",
    "&#91;": "[",
    "&#93;": "]",
    " @-@ ": "-",
}
_ESCAPE = re.compile("|".join(map(re.escape, _ESCAPES)), re.IGNORECASE | re.ASCII)
_GLUE = re.compile(
    r"(?<=\w) (?=n['\u2019]t\b|['\u2019](?:s|t|re|ve|ll|d|m)\b)"
    r"| (?=[?!;:%)\]}\u201d]|[.,](?!\w))"
    r"|(?<=[(\[{\u201c\u00bf\u00a1]) |(?<=[$\u00a3]) (?=\d)",
    re.IGNORECASE,
)
_SPLIT_APOSTROPHE = re.compile(r"(?<=\w) ?(['\u2019]) (?=(?:s|t|re|ve|ll|d|m)\b)", re.IGNORECASE)


def straighten(text: str) -> str:
    return text.translate(_STRAIGHT)


def drop_special_tokens(text: str) -> str:
    """Remove what a tokenizer decodes without `skip_special_tokens`. `<unk>` stays: it stands for a lost word."""
    without, count = SPECIAL_TOKEN.subn(" ", text)
    return " ".join(without.split()) if count else text


def merge_subwords(text: str) -> str:
    if "\u2581" in text:
        text = text.replace(" ", "").replace("\u2581", " ")
    return re.sub(r"@@( |$)", "", text)


def unquote(text: str) -> str:
    """Straighten quotes, and drop invisible characters, list numbering and quotes around the whole text."""
    text = straighten(text).strip()
    while True:
        if wrapped := WRAPPED.fullmatch(text):
            text = (wrapped[1] or wrapped[2]).strip()
        elif numbered := NUMBERING.match(text):
            text = text[numbered.end() :]
        else:
            return text


def detokenize(text: str) -> str:
    """Undo Penn Treebank and Moses tokenisation."""
    text = _ESCAPE.sub(lambda match: _ESCAPES[match[0].lower()], " ".join(text.split()))
    text = _GLUE.sub("", _SPLIT_APOSTROPHE.sub(r"\1", text))
    return re.sub(r'" ?([^"]*?) ?"', r'"\1"', text)


STEPS: dict[str, Callable[[str], str]] = {
    "special": drop_special_tokens,
    "bpe": merge_subwords,
    "detok": detokenize,
    "quotes": unquote,
    "lower": str.lower,
}


def parse_steps(names: Iterable[str]) -> tuple[str, ...]:
    """The steps in the one order in which they apply."""
    asked = list(names)
    for name in asked:
        if name not in STEPS:
            raise unknown("normalisation step", name, STEPS)
    return tuple(name for name in STEPS if name in asked)


def normalize(text: str, steps: Sequence[str]) -> str:
    for name in steps:
        text = STEPS[name](text)
    return unicodedata.normalize("NFC", text.strip())


def normalize_corpus(corpus: Corpus, steps: Sequence[str]) -> Corpus:
    if not steps:
        return corpus
    apply = functools.lru_cache(maxsize=4096)(lambda text: normalize(text, steps))

    def of_item(item: Item) -> Item:
        return item._replace(
            predictions=tuple(map(apply, item.predictions)),
            source=item.source and apply(item.source),
            references=tuple(filter(None, map(apply, item.references))),
        )

    return corpus.changed(lambda batch: replace(batch, items=list(map(of_item, batch.items))))
