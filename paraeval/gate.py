"""Thresholds such as `filter>=3` that every system must meet."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from paraeval.errors import InputError
from paraeval.metrics.registry import metric_class
from paraeval.summary import Summary

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([^<>=\s]+)\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*")


@dataclass(frozen=True)
class Requirement:
    metric: str
    relation: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> Requirement:
        if not (match := _FORM.fullmatch(text)):
            raise InputError(
                f"Cannot read --require {text!r}. Write a metric, one of >= <= > <, and a number, "
                "in quotes so that the shell leaves it alone: --require 'filter>=3'."
            )
        return cls(metric_class(match[1]).name, match[2], float(match[3]))

    def __str__(self) -> str:
        return f"{self.metric}{self.relation}{self.bound:.12g}"


def failures(summary: Summary, requirements: Sequence[Requirement]) -> Iterator[str]:
    """Baselines are exempt. A score that is undefined meets nothing."""
    for system in (system for system in summary.systems if not system.baseline):
        for requirement in requirements:
            score = system.entries[requirement.metric].score
            if score is None:
                yield f"{system.name} fails {requirement}: it has no such score."
            elif not _RELATIONS[requirement.relation](score, requirement.bound):
                side = "short" if requirement.relation[0] == ">" else "over"
                gap = abs(score - requirement.bound)
                yield f"{system.name} fails {requirement}: {score:.6g} is {side} by {gap:.4g}."
