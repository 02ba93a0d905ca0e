"""Warnings about input that scores without error but would mislead.

Readers take apart only the structure that is unambiguous. Whatever is left is looked for here, in the finished
corpus, so one check covers every format.
"""

from __future__ import annotations

import itertools
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from paraeval.core.corpus import Corpus
from paraeval.core.errors import counted
from paraeval.core.items import Item
from paraeval.readers.cells import are_tokens
from paraeval.readers.columns import is_usual
from paraeval.text import normalize
from paraeval.text.languages import UNSPACED, detect_language, is_unspaced, unspaced_script

_SAMPLED_ITEMS = 1000
_TEXTS_FOR_A_HABIT = 100  # Enough to tell what most of a side's texts do.
_LINE_ENDS = "\r\n"

_has_spaced_punctuation = re.compile(r" [.,?!](?: |$)| n't\b").search
_has_attached_punctuation = re.compile(r"\w[.,?!](?: |$)").search
_has_straight_quotes = re.compile("['\"]").search
_is_bare_name = re.compile(r"\w+(?: \w+)?", re.ASCII).fullmatch
# Most English texts are like this, and so show none of `_STRUCTURES`, nor odd quotes or invisible characters.
_is_prose = re.compile(r"""(?!b['"])[A-Za-z][A-Za-z0-9 .,;:?!'"%$&/-]*+""").fullmatch
_starts_with_a_mark = re.compile(r"[\W\d]").match
_spells_a_value = re.compile(
    r"""\w*[\[({][\s\[({]*+(?:[bu]?['"]|array\().*(?:[\])}],?|\.\.\.)\Z"""  # pandas may cut it short with dots.
    r"""|b['"].*['"]\Z|\[[\d\s,]{7,}\]\Z""",  # Bytes, and the ids of tokens
    re.DOTALL,
).match


class Structure(NamedTuple):
    """A sign that texts are more than text. It counts where more than `tolerated` of a side's texts show it.

    A text that shows it has one of the `marks`, if any are given, and those are much quicker to look for.
    """

    shows: Callable[[str], object]
    tolerated: float
    trait: str
    fix: str
    marks: str = ""


class Texts(list[str]):
    """A sample of one side's texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        super().__init__(texts)
        self.some = self[:: math.ceil(len(self) / _TEXTS_FOR_A_HABIT) or 1]
        self.unusual = list(itertools.filterfalse(_is_prose, self))
        self._joined = "".join(self.unusual)

    def having(self, marks: str) -> Sequence[str]:
        """The `unusual` ones with any of these characters."""
        present = list(filter(self._joined.__contains__, marks))
        return [text for text in self.unusual if any(map(text.__contains__, present))] if present else ()

    def share_having(self, marks: str) -> float:
        return len(self.having(marks)) / len(self)


class Mismatch(NamedTuple):
    """How one side is formatted unlike another, and the step of `--normalize` that removes it."""

    trait: str
    step: str


_STRUCTURES = (
    Structure(
        re.compile(r"[^\t\n]*\t|\d+[,;][^\d\s]").match,
        tolerated=0.1,
        trait="hold a tab or start with a row's number, like rows of a table",
        fix="name the columns by position, such as --{role}-column 2, or 1,2 for both",
    ),
    Structure(
        _spells_a_value,
        tolerated=0,
        trait="spell a list or an object",
        fix="JSON lists of texts are read in a column with a plural name, and --unwrap takes apart chat replies",
    ),
    Structure(
        re.compile(r"""\[(?![\s\[({]*['"]|[\d\s,]*\])[^\[\],]*+,[^\[\]]*+\]\Z""").match,
        tolerated=0.1,
        trait="look like lists whose texts have no quotes",
        fix='a comma may belong to a text, so write them as JSON lists, such as ["one text", "another"]',
    ),
    Structure(
        re.compile(r"\S ?(?:\|+|<sep>) ?\S", re.IGNORECASE).search,
        tolerated=0.5,
        trait="look like several texts with a separator between them",
        fix="give each its own column or file, or write them as a JSON list",
        marks="|<",
    ),
    Structure(
        re.compile("\u00c3[\u00a0-\u00bf]|\u00e2\u20ac").search,
        tolerated=0.05,
        trait="look like UTF-8 that was read in another encoding",
        fix="--encoding applies to every file without a byte-order mark, so save them all as UTF-8",
        marks="\u00c3\u20ac",
    ),
    Structure(
        normalize.SPECIAL_TOKEN.search,
        tolerated=0,
        trait="hold special tokens such as <pad> or </s>",
        fix="--normalize special removes them",
        marks="<[_",
    ),
    Structure(
        re.compile(r"\S@@ |\u2581").search,
        tolerated=0.05,
        trait="are split into subwords (@@ or \u2581)",
        fix="--normalize bpe joins them",
        marks="@\u2581",
    ),
    Structure(
        re.compile(r"\S ##[a-z]| \u0120\S+ \u0120").search,
        tolerated=0.1,
        trait="are a tokenizer's pieces (## or \u0120)",
        fix="turn them into text with that tokenizer's decode",
        marks="#\u0120",
    ),
)


def diagnose(corpus: Corpus, lang: str | None, sides: Sequence[str], *, scores_blanks: bool = True) -> Iterator[str]:
    """`sides` names those of "sources" and "references" that some metric reads. With no `lang`, any will do."""
    if scores_blanks:
        yield from _blanks(corpus, sides)
    items = corpus.sample(_SAMPLED_ITEMS)
    samples = {side: texts for side in ("predictions", *sides) if (texts := _one_text_each(items, side))}
    if any(texts.unusual for texts in samples.values()):
        yield from _structures(samples)
        yield from _stacked(samples, items[0])
    if len(items) > 1:
        yield from _headers(corpus, samples)
    has_lists = max(corpus.census.size_range.most, corpus.census.reference_range.most) > 1
    for side in samples:
        if has_lists and are_tokens(_texts(item, side) for item in items):
            yield (
                f"each of an item's {side} is one word, and is scored as a text of its own. If they are the tokens of "
                f"one text, join them with spaces, or put them in a column with a singular name."
            )
    yield from _formats(samples)
    if lang is not None:
        yield from _languages(samples, lang)


def _texts(item: Item, side: str) -> tuple[str, ...]:
    if side == "sources":
        return (item.source or "",)
    return item.predictions if side == "predictions" else item.references


def _one_text_each(items: Sequence[Item], side: str) -> Texts:
    """Successive items give their first text, their second and so on, so that every place is seen."""
    if side == "sources":
        return Texts([item.source for item in items if item.source])
    groups = filter(None, map(operator.attrgetter(side), items))
    return Texts(filter(None, [texts[number % len(texts)] for number, texts in enumerate(groups)]))


def _share(test: Callable[[str], object], texts: Sequence[str]) -> float:
    return sum(map(bool, map(test, texts))) / len(texts)


def _blanks(corpus: Corpus, sides: Sequence[str]) -> Iterator[str]:
    if empty := corpus.census.empty_predictions:
        count = counted(len(empty), "empty prediction")
        where = corpus.locate("predictions", empty[0])
        yield f"{count} kept and scored as nothing; the first is in the item at {where}."
    if "sources" in sides and (blank := corpus.census.blank_sources):
        where = corpus.locate("sources", blank[0])
        yield f"{counted(len(blank), 'blank source')}, which nothing can match; the first is at {where}."


def _structures(samples: Mapping[str, Texts]) -> Iterator[str]:
    for structure in _STRUCTURES:
        sides = []
        for side, texts in samples.items():
            showing = list(filter(structure.shows, texts.having(structure.marks) if structure.marks else texts.unusual))
            if len(showing) / len(texts) > structure.tolerated:
                sides.append(side)
        if sides:
            example = next(filter(structure.shows, samples[sides[0]]))
            fix = structure.fix.format(role=sides[0].removesuffix("s"))
            yield f"{' and '.join(sides)} {structure.trait}, as in {example[:60]!r}. Scored as given; {fix}."


def _stacked(samples: Mapping[str, Texts], first: Item) -> Iterator[str]:
    """Texts of several lines are ordinary where all sides have them. On one side, they may be several texts.

    A source is always one text, also where it stands in for the reference.
    """
    shares = {side: texts.share_having(_LINE_ENDS) for side, texts in samples.items()}
    for side, share in shares.items():
        is_source = side == "sources" or (side == "references" and first.references == (first.source,))
        if not is_source and share > 0.1 + 3 * min(shares.values()):
            example = samples[side].having(_LINE_ENDS)[0]
            yield (
                f"{side} have several lines in one cell, as in {example[:60]!r}. Each cell is scored as one text; "
                "if its lines are separate texts, give each its own column or row, or write them as a JSON list."
            )


def _headers(corpus: Corpus, samples: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A first text that is a column's usual name, or any bare name where every side starts so, above sentences."""
    firsts = {side: "".join(_texts(corpus.census.sample[0], side)[:1]) for side in samples}
    all_are_names = len(firsts) > 1 and all(map(_is_bare_name, firsts.values()))
    for side, first in firsts.items():
        below = samples[side][1:]
        if below and (all_are_names or is_usual(first)) and _share(_is_bare_name, below) < 0.1:
            yield (
                f"{corpus.locate(side, 0)}: {first!r} looks like a header, but is scored as text. "
                f"Remove it, or pass --{side.removesuffix('s')}-column {first!r}."
            )


def _formats(samples: Mapping[str, Texts]) -> Iterator[str]:
    if "predictions" not in samples:
        return
    unlike_predictions: dict[Mismatch, list[str]] = {}
    unlike_others: dict[Mismatch, list[str]] = {}
    for side in ("references", "sources"):
        if side in samples:
            for mismatch in _mismatches(samples["predictions"], samples[side]):
                unlike_others.setdefault(mismatch, []).append(side)
            for mismatch in _mismatches(samples[side], samples["predictions"]):
                unlike_predictions.setdefault(mismatch, []).append(side)
    for mismatch, sides in unlike_others.items():
        yield _unlike("predictions", " and ".join(sides), mismatch)
    for mismatch, sides in unlike_predictions.items():
        yield _unlike(" and ".join(sides), "predictions", mismatch)


def _unlike(one: str, other: str, mismatch: Mismatch) -> str:
    return (
        f"the {one} {mismatch.trait}, unlike the {other}. "
        f"Scored as given; --normalize {mismatch.step} removes the difference."
    )


def _mismatches(one: Texts, other: Texts) -> Iterator[Mismatch]:
    """How `one` is formatted unlike `other`."""
    if (
        _share(_has_spaced_punctuation, one.some) >= 0.5
        and _share(_has_spaced_punctuation, other.some) < 1 / 6
        and _share(_has_attached_punctuation, other.some) > 0.25
    ):
        yield Mismatch("are tokenised", "detok")
    if _share(str.islower, one.some) >= 0.95 and _share(lambda text: text != text.lower(), other.some) >= 0.5:
        yield Mismatch("are lower-cased", "lower")
    if not one.unusual:
        return
    curly = one.share_having(normalize.CURLY)
    if curly and curly > 0.01 + 3 * other.share_having(normalize.CURLY) and any(map(_has_straight_quotes, other)):
        yield Mismatch("have curly quotes", "quotes")
    invisible = one.share_having(normalize.INVISIBLE)
    if invisible and invisible > other.share_having(normalize.INVISIBLE):
        yield Mismatch("have zero-width characters", "quotes")
    quoted = _share_quoted_or_numbered(one)
    if quoted and quoted > 0.02 + 2 * _share_quoted_or_numbered(other):
        yield Mismatch("are often wrapped in quotes or numbered", "quotes")


def _share_quoted_or_numbered(texts: Texts) -> float:
    return sum(map(_is_quoted_or_numbered, filter(_starts_with_a_mark, texts.unusual))) / len(texts)


def _is_quoted_or_numbered(text: str) -> bool:
    return bool(normalize.NUMBERING.match(text) or normalize.WRAPPED.fullmatch(normalize.straighten(text)))


def _languages(samples: Mapping[str, Sequence[str]], lang: str) -> Iterator[str]:
    all_texts = [text for texts in samples.values() for text in texts]
    script = unspaced_script(all_texts)
    if script and not _splits(lang, script.codes):
        code = script.codes[0]
        yield (
            f"some text looks like {script.language}, which the language {lang} leaves unsplit. Pass --lang {code}, "
            "or if the rows mix languages, name them in a column and pass --group-by lang."
        )
    elif lang == "en" and (found := detect_language(all_texts)) != "en":
        yield f"the text does not look like English, but is scored as English. Pass --lang {found}."


def _splits(lang: str, codes: Sequence[str]) -> bool:
    """The tokenizers of Chinese, Japanese and Thai know their own scripts. The other unspaced ones know all."""
    if lang in UNSPACED:
        return lang in codes or codes[0] in ("zh", "ja")
    return is_unspaced(lang)
