"""Paraphrases of the pool, each matched to its source, with none that would leak a dev or test text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from harness.downstream import screening
from harness.downstream.labelled import check_as_score_does, one_line
from harness.downstream.screening import Leak
from harness.downstream.split import Split
from harness.training import texts
from paraeval.core.corpus import Corpus, Item, clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.readers import frames
from paraeval.readers.files import Columns
from paraeval.readers.sheet import Sheet, filled_length
from paraeval.text import equality
from paraeval.text.normalize import normalize

_EXPORT = "Paraphrase the file that --export writes for this data."
_LONGEST_QUOTE = 80


@dataclass(frozen=True)
class _Paraphrase:
    """`place` is its source's in the pool, and `line` its own in a plain text file."""

    text: str
    place: int
    line: int = 0


def read(
    data: Any, split: Split, columns: Columns | None = None, encoding: str | None = None, steps: Sequence[str] = ()
) -> list[list[str]]:
    """For each text of the pool, its paraphrases that are not blank. `data` is a path, a frame, a dataset or a list.

    The `steps` of `--normalize` come first, so that every arm trains on the texts that are checked and graded.
    """
    sheet = frames.read_sheet(data, columns=columns, encoding=encoding)
    sheet = replace(sheet, predictions=[tuple(normalize(text, steps) for text in row) for row in sheet.predictions])
    groups = _matched(sheet, split)
    items = [Item(tuple(group), source) for source, group in zip(split.sources, groups, strict=True) if group]
    corpus = Corpus(sheet.name, items, locate=lambda *_: sheet.name)
    check_as_score_does(corpus)
    return groups


def _matched(sheet: Sheet, split: Split) -> list[list[str]]:
    if sheet.sources is not None:
        return from_model(_by_source(sheet, sheet.sources, split), split)
    if sheet.columns is not None:
        raise InputError(f"{sheet.name} has no source column. Give each row its source, or use a plain text file.")
    if any(len(row) > 1 for row in sheet.predictions):
        raise InputError(f"{sheet.name} has no sources. Give a table with a source and a prediction column.")
    lines = ["".join(row) for row in sheet.predictions]
    if not _cover_the_data(lines, split):
        return from_lines(sheet.name, lines, split)
    paraphrases = _aligned(sheet.name, lines, split.rows, "the data", _EXPORT)
    sources = [split.rows[paraphrase.place] for paraphrase in paraphrases]
    rows = replace(sheet, predictions=[(paraphrase.text,) for paraphrase in paraphrases])
    return from_model(_by_source(rows, sources, split), split)


def _cover_the_data(lines: Sequence[str], split: Split) -> bool:
    """Whether plain lines follow the data's rows and not the pool. Their number may suit both."""
    by_row = _in_groups(lines, len(split.rows))
    by_place = _in_groups(lines, len(split.pool))
    if by_row is None or list(split.rows) == split.sources:
        return False
    if by_place is None:
        return True
    closer = screening.resemblance(split.rows, by_row) > screening.resemblance(split.sources, by_place)
    return closer and screening.first_astray(split.rows, by_row) is None


def _in_groups(lines: Sequence[str], size: int) -> list[Sequence[str]] | None:
    """As many adjacent lines for each of `size` texts, or None if they do not add up."""
    count = max(1, math.ceil(filled_length(list(map(str.strip, lines))) / size))
    if len(lines) < count * size:
        return None
    return [lines[start : start + count] for start in range(0, count * size, count)]


def from_lines(name: str, lines: Sequence[str], split: Split, fix: str = _EXPORT) -> list[list[str]]:
    """From the same number of adjacent lines for each text. `fix` is the advice for lines that are not of this pool."""
    aligned = _aligned(name, lines, split.sources, "the pool", fix)
    paraphrases = [paraphrase for paraphrase in aligned if paraphrase.text]
    if not paraphrases:
        raise InputError(f"{name} has no paraphrase that is not blank. {fix}")
    leaks = _leaks(paraphrases, split)
    if exact := [leak for leak in leaks if leak.exact]:
        raise _leak_error(name, paraphrases, exact)
    if len(leaks) > screening.by_chance(len(paraphrases)):
        raise _leak_error(name, paraphrases, leaks)
    if leaks:
        first = f"{name}, line {paraphrases[leaks[0].index].line}"
        warn(f"Left out {counted(len(leaks), 'paraphrase')} close to a dev or test text; the first is at {first}.")
    return _grouped(paraphrases, leaks, split)


def from_model(made: Sequence[Sequence[str]], split: Split) -> list[list[str]]:
    """A model can hit on a held-out text with nobody to blame, so such a paraphrase is only left out."""
    paraphrases = [
        _Paraphrase(one_line(text), place) for place, group in enumerate(made) for text in group if one_line(text)
    ]
    leaks = _leaks(paraphrases, split)
    if leaks:
        warn(f"Left out {counted(len(leaks), 'paraphrase')} close to a dev or test text.")
    return _grouped(paraphrases, leaks, split)


def _leaks(paraphrases: Sequence[_Paraphrase], split: Split) -> list[Leak]:
    return screening.leaks([(split.pool[paraphrase.place].text, paraphrase.text) for paraphrase in paraphrases], split)


def _grouped(paraphrases: Sequence[_Paraphrase], leaks: Sequence[Leak], split: Split) -> list[list[str]]:
    groups: list[list[str]] = [[] for _ in split.pool]
    left_out = {leak.index for leak in leaks}
    for index, paraphrase in enumerate(paraphrases):
        if index not in left_out:
            groups[paraphrase.place].append(paraphrase.text)
    return groups


def _leak_error(name: str, paraphrases: Sequence[_Paraphrase], leaks: Sequence[Leak]) -> InputError:
    first_line, *other_lines = dict.fromkeys(paraphrases[leak.index].line for leak in leaks)
    repeats = "repeats" if leaks[0].exact else "nearly repeats"
    message = f"{name}, line {first_line}: this {repeats} the {leaks[0].part} text {leaks[0].text[:_LONGEST_QUOTE]!r}."
    if other_lines:
        message += f" So do {counted(len(other_lines), 'more line')}: {', '.join(map(str, other_lines[:10]))}."
    return InputError(f"{message} Dev and test texts must stay out of training: leave it blank.")


def _aligned(name: str, lines: Sequence[str], sources: Sequence[str], whole: str, fix: str) -> list[_Paraphrase]:
    """`whole` is what the messages call the sources."""
    size = len(sources)
    given = list(map(one_line, clean_all(lines, lambda index: f"{name}, line {index + 1}")))
    groups = _in_groups(given, size)
    if groups is None:
        nearest = max(1, round(len(given) / size))
        raise InputError(
            f"{name} has {counted(len(given), 'line')} but {whole} has {size} texts. Give each the same number of "
            f"lines, such as {nearest * size} for {nearest} each, and keep empty paraphrases as blank lines."
        )
    count = len(groups[0])
    astray = screening.first_astray(sources, groups)
    if astray is not None:
        in_rounds = [given[place::size] for place in range(size)]
        cause = f"Lines are missing or out of order, or are of other texts. {fix}"
        if count > 1 and screening.first_astray(sources, in_rounds) is None:
            cause = f"It goes through {whole} {count} times. Put each text's {count} paraphrases on adjacent lines."
        raise InputError(
            f"{name}, line {astray * count + 1}: from about here, the lines do not resemble their texts of {whole}; "
            f"this one belongs to {sources[astray][:_LONGEST_QUOTE]!r}. {cause}"
        )
    return [_Paraphrase(text, index // count, line=index + 1) for index, text in enumerate(given[: count * size])]


def _by_source(sheet: Sheet, sources: Sequence[str], split: Split) -> list[list[str]]:
    """A table may cover the whole data, and need not cover the whole pool."""
    places: dict[str, int] = {}
    places_by_spelling: dict[tuple[str, str], int] = {}
    for place, text in enumerate(split.sources):
        places.setdefault(text, place)
        places_by_spelling.setdefault((texts.key(text), equality.key(text)), place)
    held_out = screening.held_out(split)
    # Of "1.5 mg" and "15 mg" the split keeps one, which must not get the other's paraphrases.
    unused = texts.keys(example.text for example in (*split.pool, *split.spare))
    groups: list[list[str]] = [[] for _ in split.pool]
    of_held_out = 0
    for row, (source, predictions) in enumerate(zip(map(one_line, sources), sheet.predictions, strict=True)):
        key = texts.key(source)
        found = places.get(source, places_by_spelling.get((key, equality.key(source))))
        if found is not None:
            groups[found] += filter(None, predictions)
        elif key in held_out:
            of_held_out += sum(map(bool, predictions))
        elif source and key not in unused:
            raise InputError(
                f"{sheet.place(row)}: the source {source[:_LONGEST_QUOTE]!r} is not in the pool, nor elsewhere in the "
                "data. Give paraphrases of this data's texts."
            )
    if not any(groups):
        raise InputError(f"{sheet.name} has no paraphrase of a text of the pool. {_EXPORT}")
    if of_held_out:
        warn(f"Left out {counted(of_held_out, 'paraphrase')} of dev and test texts, which must stay out of training.")
    if bare := sum(not groups[place] for place in places.values()):
        warn(f"{sheet.name} has no paraphrase for {bare} of the pool's {len(places)} texts.")
    return groups
