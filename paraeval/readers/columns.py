"""Which column holds what: the usual names, and the names, positions and paths that flags give.

A *role* is "source", "prediction", "reference", "rating", "item", "text", "label" or "group".
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from paraeval.core.errors import InputError

# These may be numbered, as `ref1` and `ref2` are.
_NUMBERED_NAMES = {
    "source": "sources?|srcs?|inputs?|utterances?",
    "prediction": "predictions?|preds?|candidates?|hypothes[ie]s|hyps?|paraphrases?|outputs?",
    "reference": "references?|refs?|targets?|trgs?|tgts?",
    "rating": "ratings?",
    "item": "item",
}
_USUAL = {role: re.compile(rf"(?:{names})[ _.-]?(\d*)") for role, names in _NUMBERED_NAMES.items()}
_LABELLED_NAMES = {
    "text": ("text", "title", "sentence", "utterance", "question", "content", "source", "input"),
    "label": ("label", "class", "category", "intent", "tag", "target"),
}
CHAT_NAMES = ("messages", "conversation", "conversations")
_POSITIONS = re.compile(r"\d{1,6}(?:,\d{1,6})*")
_NAME = re.compile(r"\s*(?:[^\W\d]\w*)?\s*")
_MOST_WORDS_IN_A_NAME = 3


def fold(name: str) -> str:
    return name.strip().lower()


def is_usual(name: str) -> bool:
    return fold(name) in _LABELLED_NAMES or any(pattern.fullmatch(fold(name)) for pattern in _USUAL.values())


def is_usual_for(role: str, name: str) -> bool:
    return bool(_USUAL[role].fullmatch(fold(name)))


def is_plural(column: str) -> bool:
    """Whether the name promises several texts. The `tokens` of a text are one."""
    return bool(re.search("[^i]s$", fold(column))) and not fold(column).endswith(("tokens", "words"))


def path_steps(path: str) -> list[str]:
    """The keys and indices of `choices.0.text`, or of `choices[0].text`."""
    return re.sub(r"\[(-?\d+)\]", r".\1", path).split(".")


def named_by(flag: str, columns: Sequence[str], is_path: Callable[[str], bool]) -> list[str]:
    """The columns that a flag gives: by their own name, else by position or path. Commas part several."""
    if flag in columns:
        return [flag]
    if named := [column for column in columns if fold(column) == fold(flag)]:
        return named
    if "," in flag:
        parts = [named_by(part.strip(), columns, is_path) for part in flag.split(",")]
        return [column for part in parts for column in part] if all(parts) else []
    if _POSITIONS.fullmatch(flag):
        return [columns[int(flag) - 1]] if 1 <= int(flag) <= len(columns) else []
    return [flag] if is_path(flag) else []


def usual_for(role: str, columns: Sequence[str], table: str) -> list[str]:
    """The column that has a usual name for the role, or its numbered columns. `table` is the name for an error."""
    if role in _USUAL:
        matches = {column: match for column in columns if (match := _USUAL[role].fullmatch(fold(column)))}
        found = list(matches)
        ambiguous = len({match[1] for match in matches.values()}) < len(found)
    else:
        names = _LABELLED_NAMES.get(role, ())
        usual = [column for column in columns if fold(column) in names]
        found = [column for column in usual if fold(column) == role] or usual
        ambiguous = len(found) > 1
    if ambiguous:
        raise InputError(f"{table}: {' and '.join(found)} could each be the {role}. Pass --{role}-column.")
    return found


def rivals(role: str) -> Sequence[str]:
    """The roles that cannot share a column with this one."""
    family = _LABELLED_NAMES if role in _LABELLED_NAMES else _USUAL
    return [other for other in family if other != role]


@dataclass(frozen=True)
class Lookup:
    """What a file is opened for, which helps to find its header: the `role` that it must fill, and the flags given."""

    role: str
    chosen: Mapping[str, str]

    @property
    def flag(self) -> str:
        return self.chosen.get(self.role, "")

    @property
    def by_position(self) -> bool:
        return bool(_POSITIONS.fullmatch(self.flag))

    def is_chosen(self, name: str) -> bool:
        """Whether a flag names this column, or a path into it."""
        flags = [flag for flag in self.chosen.values() if not _POSITIONS.fullmatch(flag)]
        return any(fold(name) in map(fold, (flag, path_steps(flag)[0], *flag.split(","))) for flag in flags)

    def knows(self, name: str) -> bool:
        labelled = self.role in _LABELLED_NAMES and any(fold(name) in names for names in _LABELLED_NAMES.values())
        return labelled or is_usual(name) or self.is_chosen(name)

    def lacks_header(self, first_row: Sequence[str]) -> bool:
        """A position means that there is no header, unless the flags, or usual names in their place, show one."""
        positions = [flag for role, flag in self.chosen.items() if role != "group" and _POSITIONS.fullmatch(flag)]
        if not positions or any(map(self.is_chosen, first_row)):
            return False
        if any(map(self.knows, first_row)) and all(map(_NAME.fullmatch, first_row)) and len(first_row) > 1:
            return False
        numbers = {number for flag in positions for number in flag.split(",")}
        if numbers <= set(map(fold, first_row)) and could_be_names(first_row):
            return False
        return self.by_position or not (self.flag or any(map(self.knows, first_row)))


def could_be_names(cells: Sequence[str]) -> bool:
    return all(
        len(cell.split()) <= _MOST_WORDS_IN_A_NAME and not cell.rstrip().endswith((".", "?", "!", "\u3002"))
        for cell in cells
    )
