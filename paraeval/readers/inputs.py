"""A command's input files as one corpus for each system."""

from __future__ import annotations

import collections
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from paraeval.core.corpus import MAX_GROUP, Corpus
from paraeval.core.errors import InputError, counted
from paraeval.readers.align import align
from paraeval.readers.files import Files
from paraeval.readers.sheet import Sheet, filled_length
from paraeval.readers.tables import FORMATS
from paraeval.readers.text import shown, suffix, uncompressed
from paraeval.readers.trees import TreeFile, attach, parse_trees

_EXTENSIONS = (*FORMATS, "arrow", "txt", "ndjson", "log", "out", "hyp", "nbest")


@dataclass(frozen=True)
class Inputs:
    """The paths and flags of a command that scores files. `predictions`, `names` and `trees` have one for each system.

    A table whose `system` column names several systems is refused, unless `group_by` is that column or
    `pool_systems` is set.
    """

    predictions: Sequence[str]
    source: str | None = None
    references: Sequence[str] = ()
    candidates: Sequence[int] = ()
    names: Sequence[str] = ()
    layout: str | None = None
    encoding: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    trees: Sequence[str] = ()
    reference_trees: Sequence[str] = ()
    exemplar_trees: str | None = None
    group_by: str | None = None
    pool_systems: bool = False

    @property
    def paths(self) -> list[str]:
        trees = (*self.trees, *self.reference_trees, self.exemplar_trees)
        return [path for path in (*self.predictions, self.source, *self.references, *trees) if path]

    def read(self) -> list[Corpus]:
        self._check()
        files = Files(self.encoding, {**self.columns, "group": self.group_by})
        source = files.side(self.source, "source") if self.source else None
        references = [files.side(path, "reference") for path in self.references]
        outside = [role for role, given in (("source", source), ("reference", references)) if given]
        names = self.names or system_names(self.predictions)
        corpora = []
        for number, path in enumerate(self.predictions):
            sheet = files.sheet(path, self.layout, outside=outside, pool_systems=self.pool_systems)
            candidates = self.candidates[number % len(self.candidates)] if self.candidates else None
            corpora.append(align(sheet, source, references, candidates, names[number], group_by=self.group_by))
        return self._with_trees(corpora, files) if self.trees else corpora

    def _with_trees(self, corpora: Sequence[Corpus], files: Files) -> list[Corpus]:
        def trees(path: str) -> TreeFile:
            return parse_trees(shown(path), files.lines(path))

        references = [trees(path) for path in self.reference_trees]
        exemplars = trees(self.exemplar_trees) if self.exemplar_trees else None
        return [
            attach(corpus, trees(path), references, exemplars) for corpus, path in zip(corpora, self.trees, strict=True)
        ]

    def _check(self) -> None:
        systems = len(self.predictions)
        if self.paths.count("-") > 1:
            raise InputError("Standard input (-) can stand for one file only. Give the others by name.")
        for flag, given in (("--candidates", self.candidates), ("--name", self.names), ("--trees", self.trees)):
            if len(given) not in (0, systems) and not (flag == "--candidates" and len(given) == 1):
                raise InputError(
                    f"{flag} has {counted(len(given), 'value')} for {counted(systems, 'system')}. Give one for each."
                )
        check_candidates(self.candidates)


def read_items(
    source: str, references: Sequence[str], *, encoding: str | None = None, columns: Mapping[str, str] | None = None
) -> Corpus:
    """Sources with their references, before any system has run. Each source stands in for its own prediction."""
    files = Files(encoding, columns)
    side = files.side(source, "source")
    rows = side.rows[: filled_length(side.rows)]
    if not rows or not all(rows):
        place = side.place(rows.index(())) if rows else f"{side.name}, line 1"
        raise InputError(f"{place}: no source. Give one on each line.")
    sheet = Sheet(side.origin, rows, side.lines, "never")
    return align(sheet, side, [files.side(path, "reference") for path in references], None, side.name)


def check_candidates(counts: Sequence[int]) -> None:
    if not all(isinstance(count, int) and 1 <= count <= MAX_GROUP for count in counts):
        raise InputError(f"--candidates must be from 1 to the limit of {MAX_GROUP}.")


def system_names(paths: Sequence[str]) -> list[str]:
    """File names without their extension, with as much of the path as tells them apart."""
    for spelled in (list(map(_without_extension, paths)), paths):
        parts = [Path(os.fsencode(path).decode(errors="replace")).parts for path in spelled]
        for depth in range(1, max(map(len, parts)) + 1):
            names = ["/".join(each[-depth:]).replace("//", "/") for each in parts]
            if len(set(names)) == len(set(paths)):
                return _numbered_apart(names)
    return [f"{path} ({number})" for number, path in enumerate(paths, 1)]


def _without_extension(path: str) -> str:
    if path == "-":
        return "stdin"
    path = uncompressed(path)
    return path[: path.rindex(".")] if suffix(path) in _EXTENSIONS else path


def _numbered_apart(names: Sequence[str]) -> list[str]:
    """A file that is given twice is `preds` and then `preds (2)`."""
    seen: collections.Counter[str] = collections.Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} ({seen[name]})" if seen[name] > 1 else name)
    return numbered
