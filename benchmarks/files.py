"""The files that the commands read, each made from a sample."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks.peers import Sample


def _lines(texts: Iterable[str]) -> str:
    return "".join(f"{text}\n" for text in texts)


_TEXT_FILES: dict[str, Callable[[Sample], str]] = {
    "sample.json": json.dumps,
    "src.txt": lambda sample: _lines(sample.sources),
    "preds.txt": lambda sample: _lines(sample.predictions),
}


def lay_out(folder: Path, names: Iterable[str], sample: Sample) -> None:
    """Write those of the names that are input files."""
    for name in names:
        if name in _TEXT_FILES:
            (folder / name).write_text(_TEXT_FILES[name](sample), encoding="utf-8")
