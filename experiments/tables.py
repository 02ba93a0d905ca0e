"""Experiments print Markdown tables, which the docs quote."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from paraeval.output.text_table import NumberCell, TextTable, render


def show(title: str, header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 3) -> None:
    def figure(cell: object) -> NumberCell:
        return NumberCell(f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell))

    cells: list[list[str | NumberCell]] = [[str(label), *map(figure, rest)] for label, *rest in rows]
    print(f"{title}\n\n{render(TextTable(header, cells), 'markdown')}", flush=True)
