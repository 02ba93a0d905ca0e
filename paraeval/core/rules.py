"""The rules of selection, the reasons for which they reject a candidate, and the goal of a threshold."""

from __future__ import annotations

import enum
import math
from collections.abc import Iterable
from dataclasses import dataclass

from paraeval.core.declarations import setting
from paraeval.core.errors import InputError

DEFAULT_MIN = 3
"""Under the shipped Filter, a lower grade is no faithful rewrite."""


class Reason(enum.StrEnum):
    """Why a candidate goes, in the order in which the rules apply."""

    TOO_LONG = "too-long"
    EMPTY = "empty"
    BLANK_SOURCE = "blank-source"
    COPY = "copy"
    LOST_SLOT = "lost-slot"
    LOST_PLACEHOLDER = "lost-placeholder"
    DUPLICATE = "duplicate"
    UNSCORED = "unscored"
    BELOW_MIN = "below-min"
    ABOVE_MAX = "above-max"
    BEYOND_TOP = "beyond-top"
    OVERLAP = "overlap"


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    """A column's name may hold a comma, so one string is one name."""
    return (given,) if isinstance(given, str) else tuple(given)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """What a source's candidates must meet. `jobs.selector.Selector` applies them."""

    top: int | None = setting(None, "Keep the best K of each source.", least=1, metavar="K")
    min: float | None = setting(
        None, "Keep scores of at least X.", least=-math.inf, shown=f"{DEFAULT_MIN} under the shipped Filter"
    )
    max: float | None = setting(None, "Keep scores of at most X, as suits ter.", least=-math.inf)
    max_overlap: float | None = setting(None, "Skip one whose ROUGE-L with a kept one is over X (0-100).", most=100)
    keep: tuple[str, ...] = setting(
        (), "Reject one that loses any of these.", metavar="COLUMN|placeholders", parse=_names
    )
    review: float | None = setting(
        None, "Let the judge at --endpoint decide up to this share, those nearest --min.", most=100, metavar="PERCENT"
    )
    label_column: str | None = setting(None, "Rows that differ in it do not compete.", shown="label, intent...")

    def __post_init__(self) -> None:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"No score is at least {self.min:g} and at most {self.max:g}. Swap --min and --max.")


@dataclass(frozen=True, kw_only=True)
class Goal:
    """What `calibrate` looks for."""

    max_bad: float = setting(5.0, "How many of the kept rows may be bad.", least=0.01, most=99, metavar="PERCENT")
    good_from: float | None = setting(None, "The lowest good rating, if the ratings are grades.", least=-math.inf)
