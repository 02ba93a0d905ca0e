"""What a command or a Python caller gives, as one corpus for each system: paths, frames, datasets or lists.

Frames and datasets are recognised by their methods, so none of pandas, Polars and `datasets` is imported.
"""

from __future__ import annotations

import collections
import glob
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from paraeval.core.corpus import MAX_GROUP, Corpus
from paraeval.core.errors import InputError, counted
from paraeval.readers.align import align, check_aligned
from paraeval.readers.binary import arrow_rows
from paraeval.readers.files import Columns, Files
from paraeval.readers.json_records import rows_of_columns
from paraeval.readers.rows import (
    PredictionRows,
    TextRows,
    filled_length,
    is_list,
    listed_predictions,
    listed_texts,
    predictions_in,
    texts_in,
)
from paraeval.readers.tables import FORMATS, Origin, Table
from paraeval.readers.text import is_sharded, shards_of, shown, suffix, uncompressed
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
        """Every file that is read."""
        trees = (*self.trees, *self.reference_trees, self.exemplar_trees)
        given = filter(None, (*self.predictions, self.source, *self.references, *trees))
        return [shard for path in given for shard in shards_of(path)]

    def read(self) -> list[Corpus]:
        self._check()
        files = Files(self.encoding, {**self.columns, "group": self.group_by})
        source = files.side(self.source, "source") if self.source else None
        references = [files.side(path, "reference") for path in self.references]
        outside = [role for role, given in (("source", source), ("reference", references)) if given]
        names = self.names or system_names(self.predictions)
        corpora = []
        for number, path in enumerate(self.predictions):
            predicted = files.sheet(path, self.layout, outside=outside, pool_systems=self.pool_systems)
            candidates = self.candidates[number % len(self.candidates)] if self.candidates else None
            corpora.append(align(predicted, source, references, candidates, names[number], group_by=self.group_by))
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
    predicted = PredictionRows(side.origin, rows, side.lines, "never")
    return align(predicted, side, [files.side(path, "reference") for path in references], None, side.name)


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


def read_corpus(
    predictions: Any,
    *,
    sources: Any = None,
    references: Any = None,
    columns: Columns | None = None,
    name: str | None = None,
    encoding: str | None = None,
    candidates: int | None = None,
    layout: str | None = None,
    group_by: str | None = None,
    pool_systems: bool = False,
) -> Corpus:
    """One system's items. Each of the three sides may be a path, a frame, a dataset or a list.

    Rows of a table that share their source and references form one item; entries of a list never do.
    `references` may also be a list of `Path` objects, as `--ref` may be repeated.
    """
    check_candidates([] if candidates is None else [candidates])
    files = Files(encoding, {**(columns or {}), "group": group_by})
    source = None if sources is None else _side(sources, "source", files)
    reference_sides = [_side(each, "reference", files) for each in _reference_streams(references)]
    outside = [role for role, given in (("source", source), ("reference", reference_sides)) if given]
    predicted = _sheet(predictions, files, layout, outside, pool_systems=pool_systems)
    if candidates is None:
        check_aligned(predicted, [side for side in (source, *reference_sides) if side])
    if name is None:
        name = system_names([os.fspath(predictions)])[0] if _is_path(predictions) else "system"
    return align(predicted, source, reference_sides, candidates, name, group_by=group_by)


def read_sheet(data: Any, *, columns: Columns | None = None, encoding: str | None = None) -> PredictionRows:
    """Predictions row by row, not yet grouped into items."""
    return _sheet(data, Files(encoding, columns), None, (), pool_systems=True)


def read_texts(data: Any, *, columns: Columns | None = None, encoding: str | None = None) -> list[str]:
    """Texts to paraphrase. A blank one stays, so that output and input line up, unless it ends a file."""
    files = Files(encoding, columns)
    role = "text" if "text" in files.columns and "source" not in files.columns else "source"
    if _is_table(data, files, role):
        table = _table(data, files, role)
        if role not in table.chosen and not table.find(role) and table.find("text"):
            role = "text"
        texts = table.single(role)
    else:
        texts = ["".join(row) for row in _side(data, "source", files).rows]
    return list(texts[: filled_length(texts)] if _is_path(data) else texts)


def read_table(
    data: Any, *, columns: Columns | None = None, encoding: str | None = None, bare: str = "prediction"
) -> Table:
    """A table from a path, a frame or a dataset. `bare` is the role that it must fill, as JSON texts with no key do."""
    return _table(data, Files(encoding, columns), bare)


def is_table(data: Any, *, columns: Columns | None = None, encoding: str | None = None) -> bool:
    """Whether this has columns, unlike a list of texts or a file of plain lines."""
    files = Files(encoding, columns)
    return any(_is_table(data, files, role) for role in files.columns or ["prediction"])


def _is_list_of_texts(data: Any) -> bool:
    """The usual input from Python, which is known at a glance."""
    return type(data) is list and len(data) > 0 and type(data[0]) is str


def _is_path(data: Any) -> bool:
    return isinstance(data, str | os.PathLike)


def _path(data: str | os.PathLike[str]) -> str:
    path = os.fspath(data)
    if (
        isinstance(data, str)
        and path != "-"
        and not (os.path.exists(path) or (is_sharded(path) and glob.glob(path, recursive=True)))
    ):
        raise InputError(f"{path[:200]} does not exist. Check the path; texts go in a list, even a single one.")
    return path


def _is_frame(data: Any) -> bool:
    return hasattr(type(data), "itertuples")


def _is_arrow(data: Any) -> bool:
    """An Arrow table, batch or reader, or a Polars frame."""
    return hasattr(type(data), "__arrow_c_stream__") and hasattr(type(data), "schema") and not _is_frame(data)


def _is_table(data: Any, files: Files, role: str = "prediction") -> bool:
    if _is_path(data):
        return files.is_table(_path(data), role)
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(row, Mapping) for row in data)
    if isinstance(data, Mapping):
        return bool(data) and all(map(is_list, data.values()))
    return _is_frame(data) or _is_arrow(data) or hasattr(data, "column_names")


def _reference_streams(references: Any) -> list[Any]:
    if references is None:
        return []
    listed = isinstance(references, list | tuple) and len(references) > 0 and not _is_list_of_texts(references)
    return list(references) if listed and all(isinstance(each, os.PathLike) for each in references) else [references]


def _sheet(
    data: Any, files: Files, layout: str | None, outside: Collection[str], *, pool_systems: bool
) -> PredictionRows:
    if _is_list_of_texts(data):
        return listed_predictions(data)
    if _is_path(data):
        return files.sheet(_path(data), layout, outside=outside, pool_systems=pool_systems)
    if _is_table(data, files):
        return predictions_in(_table(data, files, "prediction"), outside, pool_systems=pool_systems)
    return listed_predictions(data)


def _side(data: Any, role: str, files: Files) -> TextRows:
    if _is_list_of_texts(data):
        return listed_texts(data, role)
    if _is_path(data):
        return files.side(_path(data), role)
    if _is_table(data, files):
        return texts_in(_table(data, files, role, f"the frame of {role}s"), role)
    return listed_texts(data, role)


def _table(data: Any, files: Files, bare: str, name: str | None = None) -> Table:
    if _is_path(data):
        return files.table(_path(data), bare)
    if not _is_table(data, files):
        raise InputError(f"Expected a path, a DataFrame or a Dataset, not {type(data).__name__}.")
    is_dataset = hasattr(type(data), "column_names") and not _is_arrow(data)
    origin = Origin(
        name or ("the dataset" if is_dataset else "the frame"), "frame", data.index if _is_frame(data) else None
    )
    types = {}
    if _is_arrow(data):
        import pyarrow

        data = pyarrow.table(data.to_arrow() if hasattr(data, "to_arrow") else data)
        types = dict(zip(data.schema.names, data.schema.types, strict=True))
    elif _is_frame(data):
        types = {str(column): dtype for column, dtype in data.dtypes.items()}
    rows = [{str(column): cell for column, cell in row.items()} for row in _rows(data, origin)]
    if not rows:
        raise InputError(f"{origin} has no rows. Give at least one.")
    return Table(origin, list(enumerate(rows)), files.columns, types=types)


def _rows(data: Any, origin: Origin) -> Sequence[Mapping[Any, Any]]:
    if _is_frame(data):
        if not data.columns.is_unique:
            repeated = data.columns[data.columns.duplicated()][0]
            raise InputError(f"{origin} has two columns called {repeated!r}. Rename one.")
        return [dict(zip(data.columns, row, strict=True)) for row in data.itertuples(index=False, name=None)]
    if _is_arrow(data):
        return list(arrow_rows(data.to_batches()))
    if isinstance(data, Mapping):
        if any(hasattr(part, "column_names") for part in data.values()):
            raise InputError(f"This dataset has the splits {', '.join(map(str, data))}. Give one of them.")
        return rows_of_columns(origin, {column: list(cells) for column, cells in data.items()})
    # A dataset's `to_list` gives plain Python values whatever its format, and is quicker than iterating.
    return list(data.to_list() if hasattr(data, "to_list") else data)
