"""Thresholds such as `pass-rate>=90` that every system must meet."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.errors import InputError, counted
from paraeval.metrics.registry import metric_class
from paraeval.results.report import scored_of
from paraeval.results.summary import Summary, System

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([^<>=\s]+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*")


@dataclass(frozen=True)
class Requirement:
    metric: str
    relation: str
    bound: float

    @classmethod
    def parse(
        cls,
        text: str,
        spell: Callable[[str], str] = lambda name: metric_class(name).name,
        example: str = "pass-rate>=90",
    ) -> Requirement:
        """`spell` gives a figure's proper name, and refuses an unknown one."""
        if not (match := _FORM.fullmatch(text)):
            raise InputError(
                f"Cannot read --require {text!r}. Write a metric, one of >= <= > <, and a number, "
                f"in quotes so that the shell leaves it alone: --require '{example}'."
            )
        return cls(spell(match[1]), match[2], float(match[3]))

    def failure(self, name: str, score: float | None) -> str | None:
        """A score that is undefined meets nothing."""
        if score is None:
            return f"{name} fails {self}: it has no such score."
        if _RELATIONS[self.relation](score, self.bound):
            return None
        side = "short" if self.relation[0] == ">" else "over"
        return f"{name} fails {self}: {score:.6g} is {side} by {abs(score - self.bound):.4g}."

    def __str__(self) -> str:
        return f"{self.metric}{self.relation}{self.bound:.12g}"


def failures(summary: Summary, requirements: Sequence[Requirement]) -> Iterator[str]:
    """Baselines are exempt. A mean that leaves out ungraded predictions meets nothing, since they may be the worst."""
    for system in (system for system in summary.systems if not system.baseline):
        for requirement in requirements:
            if failure := requirement.failure(system.label, system.entries[requirement.metric].score):
                yield failure
            elif ungraded := _ungraded(system, requirement.metric):
                yield (
                    f"{system.label} fails {requirement}: there is no score, or one of only the start of the text, "
                    f"for {counted(ungraded, 'prediction')}."
                )


def _ungraded(system: System, metric: str) -> int:
    total = 0
    for report in system.reports:
        scored = scored_of(report[metric])
        if "group" not in scored.metric.needs:  # An item with one prediction has no diversity to measure.
            ungraded = np.isnan(scored.segments) | scored.truncated
            total += int(ungraded[scored.where][scored.counted].sum())
    return total
