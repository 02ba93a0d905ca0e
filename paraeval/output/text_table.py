"""A table of numbers with notes beneath, for a terminal, Markdown or LaTeX."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from paraeval.core.settings import ResamplingSettings
from paraeval.output import escaping

FORMATS = ("table", "json", "markdown", "latex", "csv")
_LATEX_SIGNS = str.maketrans({"↑": r"$\uparrow$", "↓": r"$\downarrow$", "±": r"$\pm$", "Δ": r"$\Delta$"})


@dataclass(frozen=True)
class NumberCell:
    """A cell that we wrote: the number, what follows it, and a significance mark."""

    text: str
    after: str = ""
    mark: str = ""
    best: bool = False


Cell = str | NumberCell


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    signatures: Sequence[str] = ()
    rule_before: int | None = None

    def turned(self, corner: str) -> TextTable:
        header, *rows = zip(self.header, *self.rows, strict=True)
        return TextTable([corner, *map(str, header[1:])], rows, self.notes, self.signatures)


def number(value: float | None, digits: int, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}z.{digits}f}"


def span(interval: Sequence[float] | None, digits: int) -> str:
    return f" [{number(interval[0], digits)}, {number(interval[1], digits)}]" if interval else ""


def stars(p: float | None) -> str:
    if p is None or p >= 0.05:
        return ""
    return "**" if p < 0.01 else "*"


def interval_note(resampling: ResamplingSettings) -> str:
    return (
        f"In brackets: 95% bootstrap intervals over sources ({resampling.resamples} resamples, seed {resampling.seed})."
    )


def render(table: TextTable, kind: str) -> str:
    renderers = {"table": _table, "markdown": _markdown, "latex": _latex}
    return renderers[kind](table) + "\n"


def _tabulated(table: TextTable, style: str, text: Callable[[str], str], numeric: Callable[[NumberCell], str]) -> str:
    from tabulate import tabulate

    rows = [[text(cell) if isinstance(cell, str) else numeric(cell) for cell in row] for row in table.rows]
    sides = ["left" if isinstance(cell, str) else "right" for cell in table.rows[0]]
    return tabulate(rows, list(map(text, table.header)), style, disable_numparse=True, colalign=sides)


def _table(table: TextTable) -> str:
    body = _tabulated(table, "simple", escaping.plain, lambda cell: cell.text + cell.mark + cell.after)
    return f"{body}\n\n{footer(table)}".rstrip()


def footer(table: TextTable) -> str:
    return "\n\n".join("\n".join(map(escaping.plain, lines)) for lines in (table.notes, table.signatures) if lines)


def _markdown(table: TextTable) -> str:
    def numeric(cell: NumberCell) -> str:
        return (f"**{cell.text}**" if cell.best else cell.text) + cell.mark.replace("*", r"\*") + cell.after

    signatures = "\n".join(f"- `{escaping.plain(signature)}`" for signature in table.signatures)
    blocks = [_tabulated(table, "pipe", escaping.markdown, numeric), *map(escaping.markdown, table.notes), signatures]
    return "\n\n".join(filter(None, blocks))


def _latex(table: TextTable) -> str:
    header, *body = (" & ".join(map(_latex_cell, row)) + r" \\" for row in (table.header, *table.rows))
    if table.rule_before:
        body.insert(table.rule_before, r"\midrule")
    sides = "".join("l" if isinstance(cell, str) else "r" for cell in table.rows[0])
    comments = [r"Needs \usepackage{booktabs}.", *table.notes, *table.signatures]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            header,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            *(f"% {escaping.plain(comment)}" for comment in comments),
        ]
    )


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escaping.latex(cell).translate(_LATEX_SIGNS)
    text = "--" if cell.text == "-" else cell.text.replace("-", "$-$").replace("<", "$<$")
    if cell.best:
        text = rf"\textbf{{{text}}}"
    if cell.mark:
        text += f"$^{{{cell.mark}}}$"
    if cell.after:
        after = cell.after.replace("-", "$-$").translate(_LATEX_SIGNS)
        text += rf" {{\scriptsize{after}}}"
    return text
