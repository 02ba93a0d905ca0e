"""What a candidate must carry over for its source's labels to stay true: slot values and placeholders."""

from __future__ import annotations

import ast
import collections
import itertools
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import regex

from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError, unknown, warn
from paraeval.core.store import Store, in_batches
from paraeval.readers.cells import plain
from paraeval.text.normalize import straighten
from paraeval.text.placeholders import ANY_PLACEHOLDER

PLACEHOLDERS = "placeholders"
_TOKEN = regex.compile(r"(?V1)\d+(?:[.,:]\d+)*|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|\S")
_VALUE_KEYS = ("value", "text")


class Required(NamedTuple):
    """What one prediction must contain."""

    slots: tuple[str, ...]
    placeholders: tuple[str, ...]

    def slots_lost_in(self, text: str) -> list[str]:
        """A slot matches whole words, in any case."""
        if not self.slots:
            return []
        spelled = _spelled(text)
        return [value for value in self.slots if _spelled(value) not in spelled]

    def placeholders_lost_in(self, text: str) -> list[str]:
        """A placeholder matches exactly, and as often as the source has it."""
        if not self.placeholders:
            return []
        return list(collections.Counter(self.placeholders) - collections.Counter(ANY_PLACEHOLDER.findall(text)))


NOTHING = Required((), ())


def _spelled(text: str) -> str:
    return f" {' '.join(_TOKEN.findall(unicodedata.normalize('NFKC', straighten(text)).casefold()))} "


def required(corpus: Corpus, keep: Sequence[str]) -> Sequence[Required] | None:
    """For each prediction, what `--keep` asks of it: each entry is a column or the word `placeholders`."""
    if not keep:
        return None
    known = corpus.column_names
    columns = [entry for entry in keep if entry != PLACEHOLDERS or entry in known]
    if missing := [column for column in columns if column not in known]:
        raise unknown("column for --keep", missing[0], [*known, PLACEHOLDERS])
    found = Store(in_batches(_of_each(corpus, columns, with_placeholders=PLACEHOLDERS in keep), like=corpus.items))
    if not any(each.slots or each.placeholders for each in found):
        warn("--keep found no slot value or placeholder in any source, so it rejects nothing.")
    return found


def _of_each(corpus: Corpus, columns: Sequence[str], *, with_placeholders: bool) -> Iterator[Required]:
    rows = corpus.other_cells()
    for number, item in enumerate(corpus.items):
        placeholders = tuple(ANY_PLACEHOLDER.findall(item.source or "")) if with_placeholders else ()
        for cells in itertools.islice(rows, len(item.predictions)):
            try:
                values = [value for column in columns for value in _values(_parsed(cells.get(column)))]
            except (ValueError, SyntaxError, TypeError, RecursionError) as error:
                raise InputError(
                    f"{corpus.locate('predictions', number)}: cannot read the slots of this item. "
                    "Give one value, a list of values, or an object of slot names and values."
                ) from error
            yield Required(tuple(filter(None, values)), placeholders)


def _parsed(cell: Any) -> Any:
    """A list or object that a cell spells in JSON or Python; else the cell."""
    if not (isinstance(cell, str) and re.match(r"\s*[\[{]\s*['\"\[\]{}\d]", cell)):
        return cell
    try:
        return json.loads(cell)
    except ValueError:
        return ast.literal_eval(cell.strip())


def _values(slots: Any) -> Iterator[str]:
    """`value || name` is how the SNIPS paraphrase sets write a slot."""
    slots = plain(slots)
    if isinstance(slots, dict):
        stated = [slots[key] for key in _VALUE_KEYS if key in slots]
        yield from _values(stated[:1] or list(slots.values()))
    elif isinstance(slots, list | set):
        for entry in slots:
            yield from _values(entry)
    elif isinstance(slots, float):  # pandas makes floats of whole numbers in a column with gaps.
        yield str(slots).removesuffix(".0")
    elif slots is not None:
        yield str(slots).partition("||")[0].strip()
