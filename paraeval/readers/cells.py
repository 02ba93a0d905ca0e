"""The texts that one cell holds: a string, a list, tokens, a text with its score, or a chat."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from paraeval.text.languages import unspaced_script

_ASSISTANTS = ("assistant", "model", "gpt")
_USERS = ("user", "human")
_LONGEST_UNSPACED_TOKEN = 4  # On average, in characters.
_SAMPLED_TOKENS = 1000
_DEEPEST_PATH = 8
_OPENING = re.compile(
    r"""\s*(?:\[\s*\]\s*\Z|(?:array)?[\[({][\s\[({]*+(?:u?['"]|np\.|array\(|None,|null,|-?\d[\d.]*+,))"""
)
# Strings come first, so that nothing inside one is touched.
_PYTHON_PIECE = re.compile(
    r"""(?P<value>'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|[\])}]|\bNone\b)(?P<gap>\s*+(?=['"\[({\d-]|None\b))?"""
    r"""|(?P<nan>\bnan\b)|\b(?:np\.\w+|array|tensor)(?=\()|,\s*+(?:dtype|device)=[^)]*+""",
    re.DOTALL,
)


class NotTextError(Exception):
    """A cell holds something that cannot be read as text."""


class ShownCell(str):
    """The text that a workbook shows for a number, a date, a truth value or a blank, with the `value` behind it.

    A cell with a `fault` has no value. It can be carried along, but not scored.
    """

    __slots__ = ("fault", "number_format", "value")
    value: Any
    number_format: str
    fault: str

    def __new__(cls, shown: str, value: Any = None, number_format: str = "General", fault: str = "") -> ShownCell:
        cell = super().__new__(cls, shown)
        cell.value = value
        cell.number_format = number_format
        cell.fault = fault
        return cell


def unshown(cell: Any) -> Any:
    """The value behind a workbook's cell. Any other cell is its own value."""
    return cell.value if type(cell) is ShownCell else cell


def arrow_cells(column: Any) -> list[Any]:
    """An Arrow array as Python's values. Its times have no nanoseconds, so such a column travels as text."""
    return list((column.cast("string") if str(column.type) == "time64[ns]" else column).to_pylist())


def arrow_array(cells: Sequence[Any], kind: Any) -> Any:
    """The array of this Arrow type that `arrow_cells` made the cells of."""
    import pyarrow

    if str(kind) != "time64[ns]":
        return pyarrow.array(cells, kind)
    moments = pyarrow.array([cell and f"1970-01-01 {cell}" for cell in cells], "string")
    return moments.cast("timestamp[ns]").cast(kind)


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
    return plain(parse_literal(cell) if isinstance(cell, str) else cell)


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


def is_plain_text(cell: Any) -> bool:
    """Whether the cell is a filled string that spells no list of texts."""
    return isinstance(cell, str) and bool(cell.strip()) and not _holds_texts(_opened(cell))


def read_spelled(cell: Any) -> Any:
    """The list of texts that a string spells, or else the cell."""
    value = _opened(cell)
    return cell if isinstance(cell, str) and not _holds_texts(value) else value


def _holds_texts(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return not value or any(isinstance(entry, str | list | tuple | Mapping) for entry in value)


def are_tokens(rows: Iterable[Any], fewest: int = 3) -> bool:
    """Whether the filled rows are lists of single words, at least `fewest` of them on average."""
    filled = words = characters = 0
    sample: list[str] = []
    for row in filter(None, rows):
        if not isinstance(row, list | tuple):
            return False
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


def parse_literal(cell: str) -> Any:
    """The list, tuple or object that JSON, Python, NumPy or PyTorch has spelled in the cell, or else the cell."""
    if not _OPENING.match(cell):
        return cell
    for parser in (json.loads, _parse_python):
        try:
            value = parser(cell.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, list | tuple | dict):
            return value
    return cell


def _parse_python(text: str) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of a backslash that starts no escape.
        return ast.literal_eval(_PYTHON_PIECE.sub(_without_numpy, text))


def _without_numpy(piece: re.Match[str]) -> str:
    """NumPy names its types and leaves out commas, without which Python would glue `'a' 'b'` into one string."""
    if piece["value"]:
        return piece["value"] if piece["gap"] is None else f"{piece['value']},"
    return "None" if piece["nan"] else ""
