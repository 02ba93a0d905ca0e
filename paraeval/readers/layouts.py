"""Recognises the layout of a text file from its name, or else from its lines."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from paraeval.core.errors import InputError
from paraeval.readers import decoders, literals
from paraeval.readers.cells import read_spelled
from paraeval.readers.columns import Lookup, could_be_names, fold, is_usual
from paraeval.readers.delimited import bare_cells, find_header
from paraeval.readers.json_records import is_one_value
from paraeval.readers.origin import Origin

_BY_SUFFIX = {"jsonl": "jsonl", "ndjson": "jsonl", "json": "json", "csv": "csv", "tsv": "tsv", "tab": "tsv"}
_SNIFFED_LINES = 2000
_MOST_LINES = 0.9


def recognise(suffix: str, lines: Sequence[str], lookup: Lookup) -> str:
    """A format of tables, "fairseq", "moses", "lists" where every line spells a list, or "text"."""
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    start = [line for line in lines[:_SNIFFED_LINES] if line.strip()]
    if not start:
        return "text"
    if any(line[0] in "HD" and "\t" in line and decoders.FAIRSEQ_LINE.fullmatch(line) for line in start):
        return "fairseq"
    if decoders.MOSES_LINE.fullmatch(start[0]):
        return "moses"
    if _starts_with_an_object(start) or _is_one_json_list(lines, start[0]):
        return "json"
    if not isinstance(literals.parse(start[0]), str) and _are_lists(lines):
        return "lists"
    return _delimited_layout(start, lookup) or "text"


def refuse_table_as_text(origin: Origin, lines: Sequence[str], role: str) -> None:
    """Lines that are plainly a table's would be scored with its header, ids or labels in them."""
    filled = [(number, text) for number, line in enumerate(lines[:_SNIFFED_LINES], 1) if (text := line.strip())]
    if len(filled) < 2:
        return
    tabbed = [number for number, text in filled if "\t" in text]
    if len(tabbed) >= _MOST_LINES * len(filled):
        example = "2" if role == "source" else "2, or 1,2 for both"
        raise InputError(
            f"{origin.at(tabbed[0])}: the lines hold tabs, like the rows of a table. Name the {role}'s column by its "
            f"position, such as --{role}-column {example}. If the tabs belong to the texts, give them as JSONL."
        )
    (number, first), *below = filled
    if is_usual(first) and sum(not could_be_names([text]) for _, text in below) >= _MOST_LINES * len(below):
        raise InputError(
            f"{origin.at(number)}: {first!r} is a header, not a text. Remove it, or pass --{role}-column {first!r}."
        )


def _starts_with_an_object(lines: Sequence[str]) -> bool:
    if not lines[0].lstrip().startswith(("{", "[")):
        return False
    text = "\n".join(lines).lstrip().removeprefix("[").lstrip()
    try:
        first, _ = json.JSONDecoder(parse_int=str).raw_decode(text)
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict)


def _is_one_json_list(lines: Sequence[str], first_line: str) -> bool:
    return bool(re.match(r'\s*\[\s*(?:["\[]|$)', first_line)) and is_one_value(lines)


def _are_lists(lines: Sequence[str]) -> bool:
    return any(isinstance(value, list) for value in read_spelled(lines, plural=False))


def _delimited_layout(lines: Sequence[str], lookup: Lookup) -> str | None:
    """Sentences have commas, so it takes known names, a flag, or tabs under a header to make a table."""
    tabbed = all("\t" in line for line in lines[:2])
    if lookup.by_position and (tabbed or lookup.flag != "1"):
        return "tsv"
    header = find_header(lines[:1], "\t,;", lookup)
    if header is None:
        return None
    names = bare_cells(lines[0], header.delimiter)
    mostly_known = sum(map(lookup.knows, names)) > max(1, len(names) // 3)
    is_asked_for = bool(lookup.flag) and fold(lookup.flag) in map(fold, names)
    if mostly_known or is_asked_for or (tabbed and header.delimiter == "\t" and could_be_names(names)):
        return "tsv" if header.delimiter == "\t" else "csv"
    return None
