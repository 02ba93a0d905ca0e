"""The output of `rate merge`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from paraeval.core.errors import counted
from paraeval.jobs.rating.merge import StudyResults, SystemResult
from paraeval.output import grid
from paraeval.output.grid import Cell, Figure, Grid
from paraeval.output.rows import render_rows
from paraeval.output.scores import as_json
from paraeval.results.resampling import Resampling


def render(results: StudyResults, resampling: Resampling, format: str, digits: int) -> str:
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
    return grid.render(Grid(header, cells, [_agreement_note(results), grid.interval_note(resampling)]), format)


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
        Figure(str(system.texts)),
        Figure(grid.number(system.score, digits), grid.span(system.ci, digits)),
        *(Figure(grid.number(share, 1)) for share in _percentages(system, parts).values()),
    ]


def _agreement_note(results: StudyResults) -> str:
    level = "ordinal" if results.study.scheme.ordinal else "nominal"
    alpha = results.alpha
    agreement = "undefined: it needs texts rated twice, and ratings that vary" if alpha is None else f"{alpha:.3f}"
    return f"Krippendorff's alpha ({level}, {counted(len(results.raters), 'rater')}): {agreement}."
