"""Moved to `paraeval.output.text_table`."""

from paraeval.output.text_table import FORMATS, Cell, footer, interval_note, number, render, span, stars
from paraeval.output.text_table import NumberCell as Figure
from paraeval.output.text_table import TextTable as Grid

__all__ = ["FORMATS", "Cell", "Figure", "Grid", "footer", "interval_note", "number", "render", "span", "stars"]
