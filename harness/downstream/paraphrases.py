"""A file of paraphrases of the pool. Plain lines name no source, so they are checked for being out of step."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from harness.downstream.split import Split, check_as_score_does, one_line
from harness.paraphrasing.paraphrase_file import Omission, ParaphraseRow, SourceMatcher, in_equal_groups
from harness.training.leakage import split_key, split_keys, words
from paraeval.core.corpus import Corpus, clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.readers import inputs
from paraeval.readers.files import Columns
from paraeval.readers.rows import PredictionRows
from paraeval.text.normalize import normalize

_EXPORT = "Paraphrase the file that --export writes for this data."
_LONGEST_QUOTE = 80

_ONE_LEAK_BY_CHANCE_IN = 500
_WINDOW = 50
_FEWEST_TEXTS = 10
_NEIGHBOURS = (-2, -1, 1, 2)


def matcher_of(split: Split) -> SourceMatcher:
    return SourceMatcher(split.sources, [example.text for example in (*split.dev, *split.test)], near=True)


def read(
    data: Any, split: Split, columns: Columns | None = None, encoding: str | None = None, steps: Sequence[str] = ()
) -> list[list[str]]:
    """For each text of the pool, its paraphrases that are not blank. `data` is a path, a frame, a dataset or a list.

    The `steps` of `--normalize` come first, so that every arm trains on the texts that are checked and graded.
    """
    sheet = inputs.read_sheet(data, columns=columns, encoding=encoding)
    sheet = replace(sheet, predictions=[tuple(normalize(text, steps) for text in row) for row in sheet.predictions])
    groups = _matched(sheet, split)
    items = [Item(tuple(group), source) for source, group in zip(split.sources, groups, strict=True) if group]
    corpus = Corpus(sheet.name, items, locate=lambda *_: sheet.name)
    check_as_score_does(corpus)
    return groups


def _matched(sheet: PredictionRows, split: Split) -> list[list[str]]:
    if sheet.sources is not None:
        rows = [(sheet.place(row), texts, sheet.sources[row]) for row, texts in enumerate(sheet.predictions)]
        return _by_source(sheet.name, rows, split)
    if sheet.columns is not None:
        raise InputError(f"{sheet.name} has no source column. Give each row its source, or use a plain text file.")
    if any(len(row) > 1 for row in sheet.predictions):
        raise InputError(f"{sheet.name} has no sources. Give a table with a source and a prediction column.")
    lines = ["".join(row).strip() for row in sheet.predictions]
    if not _cover_the_data(lines, split):
        return from_lines(sheet.name, lines, split)
    aligned = _aligned(sheet.name, lines, split.rows, "the data", _EXPORT)
    sourced = [(sheet.place(line - 1), [text], split.rows[owner]) for line, text, owner in aligned]
    return _by_source(sheet.name, sourced, split)


def _by_source(name: str, rows: Iterable[tuple[str, Sequence[str], str]], split: Split) -> list[list[str]]:
    """Each row is a place, paraphrases and their source. They may cover the whole data, or only part of the pool."""
    matcher = matcher_of(split)
    # Of "1.5 mg" and "15 mg" the split keeps one. The other is in the data, though no part has it.
    known = split_keys(example.text for example in (*split.pool, *split.spare))
    matched = []
    for place, texts, source in rows:
        owners = matcher.find(one_line(source))
        if owners is not Omission.UNKNOWN_SOURCE:
            first = owners if isinstance(owners, Omission) else owners[:1]  # A repeated text gets them only once.
            matched.append(ParaphraseRow(place, list(map(one_line, texts)), first))
        elif one_line(source) and split_key(one_line(source)) not in known:
            raise InputError(
                f"{place}: the source {source[:_LONGEST_QUOTE]!r} is not in the pool, nor elsewhere in the data. "
                "Give paraphrases of this data's texts."
            )
    return matcher.collect(name, matched, _EXPORT)


def from_model(made: Sequence[Sequence[str]], split: Split) -> list[list[str]]:
    """A model can hit on a held-out text with nobody to blame, so such a paraphrase is only left out."""
    rows = [ParaphraseRow(f"item {item}", list(map(one_line, texts)), [item]) for item, texts in enumerate(made)]
    return matcher_of(split).collect("The paraphraser", rows, "Choose another model.")


def from_lines(name: str, lines: Sequence[str], split: Split, fix: str = _EXPORT) -> list[list[str]]:
    """From the same number of adjacent lines for each text. `fix` is the advice for lines that are not of this pool."""
    aligned = _aligned(name, lines, split.sources, "the pool", fix)
    if not aligned:
        raise InputError(f"{name} has no paraphrase that is not blank. {fix}")
    matcher = matcher_of(split)
    leaks = matcher.leaks([(split.pool[owner].text, text) for _, text, owner in aligned])
    exact = {aligned[index].number: text for index, text in leaks.items() if matcher.is_held_out(aligned[index].text)}
    if exact:
        raise _leak_error(name, "repeats", exact, split)
    if len(leaks) > len(aligned) // _ONE_LEAK_BY_CHANCE_IN:
        raise _leak_error(name, "nearly repeats", {aligned[index].number: text for index, text in leaks.items()}, split)
    groups, notes = matcher.group(
        ParaphraseRow(f"{name}, line {line}", [text], [owner]) for line, text, owner in aligned
    )
    for note in notes:
        warn(note)
    return groups


def _leak_error(name: str, verb: str, texts_by_line: dict[int, str], split: Split) -> InputError:
    first_line, *other_lines = texts_by_line
    text = texts_by_line[first_line]
    part = "dev" if any(example.text == text for example in split.dev) else "test"
    message = f"{name}, line {first_line}: this {verb} the {part} text {text[:_LONGEST_QUOTE]!r}."
    if other_lines:
        message += f" So do {counted(len(other_lines), 'more line')}: {', '.join(map(str, other_lines[:10]))}."
    return InputError(f"{message} Dev and test texts must stay out of training: leave it blank.")


def _cover_the_data(lines: Sequence[str], split: Split) -> bool:
    """Whether plain lines follow the data's rows and not the pool. Their number may suit both."""
    by_row = in_equal_groups(lines, len(split.rows))
    by_pool = in_equal_groups(lines, len(split.pool))
    if by_row is None or list(split.rows) == split.sources:
        return False
    if by_pool is None:
        return True
    closer = _resemblance(split.rows, by_row) > _resemblance(split.sources, by_pool)
    return closer and first_misaligned(split.rows, by_row) is None


class _AlignedLine(NamedTuple):
    """`owner` is the index of its source."""

    number: int
    text: str
    owner: int


def _aligned(name: str, lines: Sequence[str], sources: Sequence[str], whole: str, fix: str) -> list[_AlignedLine]:
    """The lines that are not blank. `whole` is what the messages call the sources."""
    size = len(sources)
    given = list(map(one_line, clean_all(lines, lambda index: f"{name}, line {index + 1}")))
    groups = in_equal_groups(given, size)
    if groups is None:
        nearest = max(1, round(len(given) / size))
        raise InputError(
            f"{name} has {counted(len(given), 'line')} but {whole} has {size} texts. Give each the same number of "
            f"lines, such as {nearest * size} for {nearest} each, and keep empty paraphrases as blank lines."
        )
    count = len(groups[0])
    misaligned = first_misaligned(sources, groups)
    if misaligned is not None:
        in_rounds = [given[index::size] for index in range(size)]
        cause = f"Lines are missing or out of order, or are of other texts. {fix}"
        if count > 1 and first_misaligned(sources, in_rounds) is None:
            cause = f"It goes through {whole} {count} times. Put each text's {count} paraphrases on adjacent lines."
        raise InputError(
            f"{name}, line {misaligned * count + 1}: from about here, the lines do not resemble their texts of "
            f"{whole}; this one belongs to {sources[misaligned][:_LONGEST_QUOTE]!r}. {cause}"
        )
    return [_AlignedLine(index + 1, text, index // count) for index, text in enumerate(given) if text]


def first_misaligned(sources: Sequence[str], groups: Sequence[Sequence[str]]) -> int | None:
    """Where a stretch starts in which most paraphrases are no closer to their source than to its neighbours."""
    trigrams = list(map(_trigrams, sources))
    owners = [owner for owner, group in enumerate(groups) if any(group)]
    if len(owners) < _FEWEST_TEXTS:
        return None
    shares = [_share_misaligned(groups[owner], owner, trigrams) for owner in owners]
    window = min(_WINDOW, len(owners))
    starts = np.flatnonzero(np.convolve(shares, np.ones(window), "valid") > window / 2)
    if not len(starts):
        return None
    return next(owners[index] for index in range(starts[0], len(owners)) if shares[index] > 0)


def _resemblance(sources: Sequence[str], groups: Sequence[Sequence[str]]) -> float:
    """The overlap of each paraphrase with its source, summed."""
    return sum(
        _overlap(_trigrams(text), trigrams)
        for trigrams, group in zip(map(_trigrams, sources), groups, strict=True)
        for text in group
    )


def _share_misaligned(paraphrases: Sequence[str], owner: int, sources: Sequence[set[str]]) -> float:
    rivals = [sources[owner + step] for step in _NEIGHBOURS if 0 <= owner + step < len(sources)]
    misaligned = [
        any(_overlap(trigrams, rival) >= _overlap(trigrams, sources[owner]) for rival in rivals)
        for trigrams in map(_trigrams, filter(None, paraphrases))
    ]
    return sum(misaligned) / len(misaligned)


def _trigrams(text: str) -> set[str]:
    return {f" {word} "[start : start + 3] for word in words(text) for start in range(len(word))} or {text}


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / len(one | other)
