"""Labelled texts: the StackOverflow titles, or a user's table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from paraeval.core import datasets
from paraeval.core.corpus import Corpus, Item, clean_all
from paraeval.core.errors import InputError, warn
from paraeval.readers import frames
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.files import Columns
from paraeval.readers.tables import Table
from paraeval.readers.text import read_lines

STACKOVERFLOW = "stackoverflow"
STACKOVERFLOW_FILES = ("stackoverflow/title_StackOverflow.txt", "stackoverflow/label_StackOverflow.txt")
_TAGS = (
    "wordpress oracle svn apache excel matlab visual-studio cocoa osx bash "
    "spring hibernate scala sharepoint ajax qt drupal linq haskell magento"
).split()
_EMPTY_ENDING = re.compile(r"(?<=\w)\.$|(?<=\d)\.0$")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")


class Example(NamedTuple):
    """The text is one line, with single spaces."""

    text: str
    label: str


def one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def stackoverflow() -> list[Example]:
    titles, labels = (read_lines(str(datasets.fetch(name))) for name in STACKOVERFLOW_FILES)
    rows = zip(clean_all(titles, str), labels, strict=True)
    return [Example(one_line(title), _TAGS[int(label) - 1]) for title, label in rows]


def read_table(data: Any, encoding: str | None = None, columns: Columns | None = None) -> list[Example]:
    """From a path, a frame or a dataset."""
    (examples,) = read_tables([data], encoding, columns)
    return examples


def read_tables(given: Sequence[Any], encoding: str | None, columns: Columns | None) -> list[list[Example]]:
    """The examples of each of some tables that share their classes."""
    tables = [frames.read_table(data, columns=columns, encoding=encoding, bare="text") for data in given]
    first_places: dict[str, str] = {}
    found = [_examples(table, first_places) for table in tables]
    _refuse_twins(first_places)
    return found


def _examples(table: Table, first_places: dict[str, str]) -> list[Example]:
    """`first_places` gains the place of each label that it lacks."""
    label_columns = table.find("label", required=True)
    if table.find("text") == label_columns:
        raise InputError(f"{table.name}: {label_columns[0]!r} cannot be both the text and the label. Name two columns.")
    examples = []
    rows = []
    for row, (text, cell) in enumerate(zip(table.single("text"), table.values("label"), strict=True)):
        example = Example(one_line(text), _label(cell, table.place(row)))
        if example.text and example.label:
            examples.append(example)
            rows.append(row)
            first_places.setdefault(example.label, table.place(row))
        elif example.text or example.label:
            lacking = "label" if example.text else "text"
            raise InputError(f"{table.place(row)}: no {lacking}. Give it one, or remove the row.")
    items = [Item((example.text,)) for example in examples]
    check_as_score_does(Corpus(table.name, items, locate=lambda _, item: table.place(rows[item])))
    return examples


def check_as_score_does(corpus: Corpus) -> None:
    """Warns of texts that are more than text, such as lists, subwords or a tokenizer's special tokens."""
    if corpus.items:
        for note in diagnose(corpus, None, ["sources"] if corpus.has_sources else []):
            warn(f"{corpus.name}: {note}")


def _label(cell: Any, place: str) -> str:
    if isinstance(cell, list | dict):
        raise InputError(f"{place}: the label is not one name or number. Give each text one label.")
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return one_line(clean_all(["" if cell is None else str(cell)], lambda _: place)[0])


def _refuse_twins(first_places: Mapping[str, str]) -> None:
    """Only the user knows whether "CANCEL" and "cancel", or "1" and "1.0", are one class."""
    spellings: dict[str, str] = {}
    for label, place in first_places.items():
        folded = unicodedata.normalize("NFKC", label).casefold()
        folded = _BETWEEN_WORDS.sub("", _EMPTY_ENDING.sub("", folded))
        if (first := spellings.setdefault(folded, label)) != label:
            raise InputError(
                f"{place}: the label {label!r} would be another class than {first!r} ({first_places[first]}). "
                "Spell them alike if they are one class, and give them different names if not."
            )
