"""What `paraeval rate` writes: a study's folder, and the results of merging the raters' files."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from paraeval.core.errors import InputError, counted
from paraeval.core.storage import write_files
from paraeval.jobs.rating.merge import StudyResults, SystemResult
from paraeval.jobs.rating.schemes import MARKS, Scheme
from paraeval.jobs.rating.study import KEY_FILE, Study
from paraeval.output import text_table
from paraeval.output.pages.rate import page
from paraeval.output.rows import render_rows
from paraeval.output.scores import as_json
from paraeval.output.text_table import Cell, NumberCell, TextTable
from paraeval.readers.ratings import FORMAT, FORMAT_COLUMN
from paraeval.results.resampling import Resampling

PAGE_FILE = "rate.html"


def write_study(study: Study, folder: Path) -> None:
    contents = {
        folder / KEY_FILE: study.key(),
        folder / PAGE_FILE: page(study),
        folder / "sheet.csv": "".join(_sheet(study)),
        folder / "guide.txt": "".join(_guide(study.scheme)),
    }
    if taken := next(filter(Path.exists, contents), None):
        raise InputError(f"{taken} exists, and raters' work may depend on it. Choose another folder.")
    write_files(contents)


def _sheet(study: Study) -> Iterator[str]:
    """A byte-order mark makes Excel read it as UTF-8."""
    rows = [row | {FORMAT_COLUMN: FORMAT} for row in study.blind()]
    criteria = [name for name, _ in study.scheme.criteria]
    yield "\ufeff"
    yield from render_rows(rows, ["id", study.scheme.against, "prediction", "rating", *criteria, FORMAT_COLUMN], "csv")


def _guide(scheme: Scheme) -> Iterator[str]:
    yield f"{scheme.question}\n\nIn the column `rating`, write one of:\n\n"
    yield from (f"  {choice.name}: {choice.meaning}\n" for choice in scheme.choices)
    if scheme.criteria:
        yield f"\nIf you wish, write {', '.join(MARKS[:-1])} or {MARKS[-1]} in these columns too:\n\n"
        yield from (f"  {name}: {meaning}\n" for name, meaning in scheme.criteria)
    yield "\nLeave the column `id` as it is, and save the sheet as CSV under your own name.\n"


def render_results(results: StudyResults, resampling: Resampling, format: str, digits: int) -> str:
    scheme = results.study.scheme
    systems = results.systems(resampling)
    if format == "json":
        about = {"scheme": scheme.name, "raters": results.raters, "alpha": results.alpha}
        return as_json({**about, "systems": list(map(asdict, systems))})
    marked = [name for name, _ in scheme.criteria if any(name in (system.criteria or ()) for system in systems)]
    parts = [*(choice.name for choice in scheme.choices), *marked]
    if format == "csv":
        rows = [_flat(system, parts) | {"alpha": results.alpha} for system in systems]
        return "".join(render_rows(rows, list(rows[0]), "csv"))
    header = ["System", "Texts", "Mean grade" if scheme.ordinal else "Valid (%)", *(f"{part} (%)" for part in parts)]
    cells = [_cells(system, parts, digits) for system in systems]
    return text_table.render(
        TextTable(header, cells, [_agreement_note(results), text_table.interval_note(resampling)]), format
    )


def _percentages(system: SystemResult, parts: Sequence[str]) -> dict[str, float | None]:
    """`parts` are the scheme's choices and criteria."""
    known = (system.shares or {}) | (system.criteria or {})
    return {part: known.get(part) for part in parts}


def _flat(system: SystemResult, parts: Sequence[str]) -> dict[str, Any]:
    low, high = system.ci or (None, None)
    row = {"system": system.name, "texts": system.texts, "score": system.score, "low": low, "high": high}
    return {**row, **_percentages(system, parts)}


def _cells(system: SystemResult, parts: Sequence[str], digits: int) -> list[Cell]:
    return [
        system.name,
        NumberCell(str(system.texts)),
        NumberCell(text_table.number(system.score, digits), text_table.span(system.ci, digits)),
        *(NumberCell(text_table.number(share, 1)) for share in _percentages(system, parts).values()),
    ]


def _agreement_note(results: StudyResults) -> str:
    level = "ordinal" if results.study.scheme.ordinal else "nominal"
    alpha = results.alpha
    agreement = "undefined: it needs texts rated twice, and ratings that vary" if alpha is None else f"{alpha:.3f}"
    return f"Krippendorff's alpha ({level}, {counted(len(results.raters), 'rater')}): {agreement}."
