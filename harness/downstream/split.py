"""Labelled texts, their fixed split, and each seed's training sets.

Hashes put the texts in order, so neither depends on the order of the rows or on a library's random numbers.
"""

from __future__ import annotations

import collections
import hashlib
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from harness.training.leakage import split_key, split_keys
from paraeval.core import datasets
from paraeval.core.corpus import Corpus, clean_all
from paraeval.core.errors import InputError, counted, warn
from paraeval.core.items import Item
from paraeval.readers import inputs
from paraeval.readers.diagnostics import diagnose
from paraeval.readers.files import Columns
from paraeval.readers.tables import Table
from paraeval.readers.text import read_lines, shown

STACKOVERFLOW = "stackoverflow"
STACKOVERFLOW_FILES = ("stackoverflow/title_StackOverflow.txt", "stackoverflow/label_StackOverflow.txt")
_TAGS = (
    "wordpress oracle svn apache excel matlab visual-studio cocoa osx bash "
    "spring hibernate scala sharepoint ajax qt drupal linq haskell magento"
).split()
_EMPTY_ENDING = re.compile(r"(?<=\w)\.$|(?<=\d)\.0$")
_BETWEEN_WORDS = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W\d_])")

SIZES = (3000, 1000, 2000)
_TRAINING_SIZES = (500, 1000)
_FEWEST = 12

LABELLED_ROLES = ("text", "label")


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
    tables = [inputs.read_table(data, columns=columns, encoding=encoding, bare="text") for data in given]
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


@dataclass(frozen=True)
class Size:
    """How many texts a training set draws: `shots` of each class, or else each class in its share."""

    texts: int
    shots: int | None = None


@dataclass(frozen=True)
class Split:
    """No text is in two parts. `spare` is what none of them needed, and `rows` has the data's texts as they came."""

    pool: Sequence[Example]
    dev: Sequence[Example]
    test: Sequence[Example]
    spare: Sequence[Example]
    rows: Sequence[str] = field(compare=False)

    @property
    def sources(self) -> list[str]:
        return [example.text for example in self.pool]

    def sizes(self, asked: Sequence[int] = ()) -> list[int]:
        """The training sizes: those asked for, or else the paper's up to the whole pool, or with no dev that alone."""
        whole = len(self.pool)
        classes = len({example.label for example in self.pool})
        if odd := [size for size in asked if not classes <= size <= whole]:
            raise InputError(
                f"A size of {odd[0]} does not fit a pool of {whole} texts in {classes} classes. "
                f"Give sizes from {classes} to {whole}."
            )
        usual = [size for size in _TRAINING_SIZES if self.dev and classes <= size < whole]
        return sorted(set(asked)) or [*usual, whole]

    def sizes_by_shots(self, asked: Sequence[int]) -> list[Size]:
        """A class with too few texts gives all that it has."""
        counts = collections.Counter(example.label for example in self.pool)
        most = max(asked)
        if most > max(counts.values()):
            raise InputError(f"No class has {most} texts in the pool. Give --shots from 1 to {max(counts.values())}.")
        if short := sorted(label for label, count in counts.items() if count < most):
            warn(
                f"The pool has fewer than {most} texts of {counted(len(short), 'label')}, such as {short[0]!r}, "
                f"which has {counts[short[0]]}. Such a class gives all that it has."
            )
        return [Size(sum(min(shots, count) for count in counts.values()), shots) for shots in sorted(set(asked))]

    def drawn(self, size: Size, seed: int) -> list[int]:
        """Indexes in the pool. A seed's smaller set lies within its larger one."""
        order = _stratified(self.pool, f"seed {seed}")
        if size.shots is None:
            return sorted(order[: size.texts])
        by_label = collections.defaultdict(list)
        for index in order:
            by_label[self.pool[index].label].append(index)
        return sorted(index for indexes in by_label.values() for index in indexes[: size.shots])


def shuffling(salt: str, text: str) -> bytes:
    """A sort key that stands for a random order."""
    return hashlib.sha256(f"{salt}\n{text}".encode()).digest()


def make(examples: Sequence[Example], name: str, sizes: Sequence[int] = ()) -> Split:
    """`sizes` are those of the pool, dev and test. Data too small for the usual ones is cut in their proportion."""
    by_chance = sorted(examples, key=lambda example: shuffling("repeats", "\n".join(example)))
    distinct = list({split_key(example.text): example for example in by_chance}.values())
    _check(distinct, name, sum(sizes))
    if not sizes:
        dev, test = (min(size, size * len(distinct) // sum(SIZES)) for size in SIZES[1:])
        sizes = min(SIZES[0], len(distinct) - dev - test), dev, test
    ordered = [distinct[index] for index in _stratified(distinct, "split")]
    parts = []
    for size in (*sizes, len(ordered)):
        parts.append(sorted(ordered[:size], key=lambda example: shuffling("lines", example.text)))
        del ordered[:size]
    pool, dev_part, test_part, spare = parts
    split = Split(pool, dev_part, test_part, spare, [example.text for example in examples])
    taught = {example.label for example in split.pool}
    if len(taught) < 2:
        raise InputError(f"The pool of {name} would hold one class only. Give more texts of the other classes.")
    if rare := sorted({example.label for example in distinct} - taught):
        warn(f"The pool has no text of {counted(len(rare), 'rare label')}, such as {rare[0]!r}.")
    return split


def with_test(examples: Sequence[Example], name: str, test: Sequence[Example], test_name: str) -> Split:
    """The pool is all the examples that are not in `test`, in their order and with their repeats. There is no dev."""
    if len(test) < 2:
        raise InputError(f"{test_name} has {counted(len(test), 'labelled text')}. Give at least two to test on.")
    tested = split_keys(example.text for example in test)
    pool = [example for example in examples if split_key(example.text) not in tested]
    taught = {example.label for example in pool}
    if len(taught) < 2:
        raise InputError(
            f"{name} has {counted(len(taught), 'label')} among the texts that are not in {test_name}. "
            "Give training texts of at least two classes, apart from the test texts."
        )
    untaught = [example.label for example in test if example.label not in taught]
    if len(untaught) == len(test):
        raise InputError(
            f"{test_name} has labels such as {untaught[0]!r}, and {name} has others, such as {pool[0].label!r}. "
            "Spell them alike in both, or name the right column with --label-column."
        )
    if repeated := len(examples) - len(pool):
        warn(f"Left out {counted(repeated, 'training text')} that {test_name} has too.")
    if untaught:
        warn(
            f"{test_name} has {counted(len(untaught), 'text')} whose label no training text has, such as "
            f"{untaught[0]!r}. No classifier can get them right."
        )
    return Split(pool, [], test, [], [example.text for example in examples])


def _check(distinct: Sequence[Example], name: str, needed: int) -> None:
    counts = collections.Counter(example.label for example in distinct)
    if len(distinct) < (needed or _FEWEST):
        fix = "Lower --split." if needed else "Give more."
        raise InputError(
            f"{name} has {counted(len(distinct), 'distinct text')}, and {needed or _FEWEST} are needed. {fix}"
        )
    if len(counts) < 2 or len(counts) > len(distinct) / 3:
        raise InputError(
            f"{name} has {counted(len(counts), 'label')} for {len(distinct)} texts. Give at least two classes "
            "with several texts each, or name the right column with --label-column."
        )


def _stratified(examples: Sequence[Example], salt: str) -> list[int]:
    """An order in which any run of texts has each class in its share, and the first has a text of each class."""
    counts = collections.Counter(example.label for example in examples)
    seen = collections.Counter[str]()
    places = {}
    for index in sorted(range(len(examples)), key=lambda index: shuffling(salt, examples[index].text)):
        label = examples[index].label
        places[index] = seen[label] / counts[label]
        seen[label] += 1
    return sorted(places, key=places.__getitem__)


def read_split(data: Any, test: Any, sizes: Sequence[int], columns: Columns, encoding: str | None) -> Split:
    """Of paths, frames or datasets. None stands for the StackOverflow titles as `data`, and a part of it as `test`."""
    if test is not None and data is None:
        raise InputError("--test needs texts to train on. Give their file too: downstream train.csv --test test.csv.")
    if test is not None and sizes:
        raise InputError("With --test, the data is not split. Leave --split out; --size and --shots take fewer texts.")
    if len(sizes) not in (0, 3):
        raise InputError("--split takes the sizes of the pool, dev and test. Give three, such as 3000,1000,2000.")
    if data is None:
        return make(stackoverflow(), STACKOVERFLOW, sizes)
    own_columns = {role: columns.get(role) for role in LABELLED_ROLES}
    if test is None:
        return make(read_table(data, encoding, own_columns), _name(data, "The data"), sizes)
    examples, test_examples = read_tables([data, test], encoding, own_columns)
    return with_test(examples, _name(data, "`data`"), test_examples, _name(test, "`test`"))


def _name(data: Any, otherwise: str) -> str:
    return shown(os.fspath(data)) if isinstance(data, str | os.PathLike) else otherwise
