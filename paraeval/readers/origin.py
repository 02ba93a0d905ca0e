"""Where rows came from, in the words that an error uses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Record = tuple[int, dict[str, Any]]
"""The number of a row, such as the line that it starts on, and its cells by column."""


@dataclass(frozen=True)
class Origin:
    """A file counts lines or rows from 1. A frame or a list counts from 0, unless it has a pandas `index`.

    `stored_index` holds the labels of an unnamed index that pandas wrote into a file.
    """

    name: str
    kind: Literal["text file", "binary file", "frame", "list"] = "text file"
    index: Any = field(default=None, compare=False, repr=False)
    stored_index: Sequence[Any] | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def is_file(self) -> bool:
        return self.kind in ("text file", "binary file")

    @property
    def row_labels(self) -> Any:
        """What pandas calls the rows, in a frame, a Series or a file. None where it never held them."""
        return self.stored_index if self.index is None else self.index

    def at(self, number: int) -> str:
        """Such as `preds.txt, line 3`, `the frame, row 'b'` or `sources[2]`."""
        if self.index is not None:
            (label,) = self.index[number : number + 1].tolist()
            position = "" if self.index.is_unique else f" (position {number})"
            return f"{self.name}, row {label!r}{position}"
        if self.kind == "list":
            return f"{self.name}[{number}]"
        return f"{self.name}, {'line' if self.kind == 'text file' else 'row'} {number}"
