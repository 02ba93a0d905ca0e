"""The texts that one cell holds: a string, a list, tokens, a text with its score, or a chat."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from paraeval.core.spools import spooled
from paraeval.readers import literals
from paraeval.text.languages import unspaced_script

_ASSISTANTS = ("assistant", "model", "gpt")
_USERS = ("user", "human")
_LONGEST_UNSPACED_TOKEN = 4  # On average, in characters.
_SAMPLED_TOKENS = 1000
_DEEPEST_PATH = 8


class NotTextError(Exception):
    """A cell holds something that cannot be read as text."""


class FaultyCell(str):
    """What a workbook shows where it has no value. It can be carried along, but not scored."""

    __slots__ = ("fix", "kind")
    kind: str
    fix: str

    def __new__(cls, shown: str, kind: str = "", fix: str = "") -> FaultyCell:
        cell = super().__new__(cls, shown)
        cell.kind = kind
        cell.fix = fix
        return cell


def is_missing(cell: Any) -> bool:
    """None, NaN, and pandas' NA and NaT."""
    kind = type(cell).__name__
    return cell is None or kind in ("NAType", "NaTType") or (kind.startswith("float") and bool(cell != cell))


def plain(cell: Any) -> Any:
    """The cell as JSON would give it: a list for a tuple or an array, Python's numbers, and None if it is missing."""
    if type(cell) is str:
        return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()
    if isinstance(cell, tuple):
        return list(cell)
    return None if is_missing(cell) else cell


def follow(cell: Any, steps: Sequence[str]) -> Any:
    """What lies at the end of a path, or None. A key that crosses a list gives a list of what each entry has."""
    values = [cell]
    crossed = False
    for step in steps:
        reached = []
        for value in map(_opened, values):
            if isinstance(value, list) and not _is_index(step):
                crossed = True
                reached += [entry.get(step) for entry in value if isinstance(entry, Mapping)]
            elif isinstance(value, list) and -len(value) <= int(step) < len(value):
                reached.append(value[int(step)])
            elif isinstance(value, Mapping):
                reached.append(value.get(step))
        values = [value for value in map(plain, reached) if value is not None]
    if not values:
        return None
    return values if crossed else values[0]


def _opened(cell: Any) -> Any:
    return plain(literals.parse(cell) if isinstance(cell, str) else cell)


def _is_index(step: str) -> bool:
    return step.removeprefix("-").isdecimal() and len(step) < 10


def text_paths(cell: Any, path: str) -> dict[str, str]:
    """The strings inside a cell, by their paths. A list is represented by its first entry."""
    cell = plain(cell)
    if isinstance(cell, str):
        return {path: cell}
    if not (cell and isinstance(cell, list | Mapping)) or path.count(".") > _DEEPEST_PATH:
        return {}
    if isinstance(cell, list):
        return text_paths(cell[0], path) if isinstance(cell[0], str | Mapping) else {}
    return {inner: text for key, value in cell.items() for inner, text in text_paths(value, f"{path}.{key}").items()}


def read_spelled(cells: Sequence[Any], *, plural: bool) -> Sequence[Any]:
    """Read the strings that spell lists. One among ordinary texts is a text, unless the column's name is plural."""

    def until_a_text() -> Iterator[Any]:
        for cell in cells:
            value = _opened(cell)
            is_text = isinstance(cell, str) and cell.strip() and not _holds_texts(value)
            if is_text and not plural:
                return
            yield cell if is_text else value

    opened = spooled(until_a_text())
    return opened if len(opened) == len(cells) else cells


def _holds_texts(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return not value or any(isinstance(entry, str | list | tuple | Mapping) for entry in value)


def are_tokens(rows: Iterable[Sequence[Any] | None], fewest: int = 3) -> bool:
    """Whether the rows hold single words, at least `fewest` of them on average."""
    filled = words = characters = 0
    sample: list[str] = []
    for row in filter(None, rows):
        if not all(isinstance(entry, str) and len(entry.split(maxsplit=1)) <= 1 for entry in row):
            return False
        filled += 1
        words += len(row)
        characters += sum(map(len, row))
        sample += row[: _SAMPLED_TOKENS - len(sample)]
    if not filled or words < fewest * filled:
        return False
    # In a script without spaces, a whole sentence is one word too.
    return not unspaced_script(sample) or characters <= _LONGEST_UNSPACED_TOKEN * words


def texts_in(cell: Any, role: str) -> list[str]:
    """A chat gives its last assistant turn, or for the role "source" the user turn before it."""
    if not isinstance(cell, list) or is_chat(cell) or _is_scored(cell):
        return [_one_text(cell, role)]
    texts = []
    for entry in map(plain, cell):
        if not isinstance(entry, list) or is_chat(entry) or _is_scored(entry):
            texts.append(_one_text(entry, role))
        elif are_tokens([entry], fewest=2):
            texts.append(" ".join(entry))
        else:
            texts += [_one_text(plain(text), role) for text in entry]
    return texts


def _one_text(cell: Any, role: str) -> str:
    if cell is None:
        return ""
    if isinstance(cell, str) or type(cell) is int:
        return str(cell)
    if _is_scored(cell):
        return next(entry for entry in cell if isinstance(entry, str))
    if is_chat(cell):
        return _turn(cell, role)
    if _speaker(cell):
        return _content(cell)
    raise NotTextError


def _is_scored(cell: Any) -> bool:
    """A text and its score, as Parrot and many decoders give them."""
    if not (isinstance(cell, list) and len(cell) == 2):
        return False
    kinds = {type(plain(entry)) for entry in cell}
    return kinds in ({str, float}, {str, int})


def is_chat(cell: Any) -> bool:
    """A list of messages in OpenAI's form or in ShareGPT's. Several replies with no user turn are not one chat."""
    if not (isinstance(cell, list) and cell and all(map(_speaker, cell))):
        return False
    return len(cell) == 1 or any(_speaker(message) not in _ASSISTANTS for message in cell)


def has_user_turn(cell: Any) -> bool:
    return is_chat(cell) and any(_speaker(message) in _USERS for message in cell)


def _speaker(message: Any) -> str:
    if not (isinstance(message, Mapping) and ("content" in message or "value" in message)):
        return ""
    return str(message.get("role") or message.get("from") or "").lower()


def _turn(chat: Sequence[Mapping[str, Any]], role: str) -> str:
    replies = [number for number, message in enumerate(chat) if _speaker(message) in _ASSISTANTS]
    if role not in ("source", "text"):
        return _content(chat[replies[-1]]) if replies else ""
    before_reply = chat[: replies[-1]] if replies else chat
    return next((_content(message) for message in reversed(before_reply) if _speaker(message) in _USERS), "")


def _content(message: Mapping[str, Any]) -> str:
    """A message's content is a string, or a list of parts of which some are text."""
    content = plain(message.get("content", message.get("value")))
    if isinstance(content, list):
        return "\n".join(map(str, follow(content, ["text"]) or ()))
    if content is not None and not isinstance(content, str):
        raise NotTextError
    return content or ""
