"""paraeval's metrics, set up as a suite froze them."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from leaderboard.store.results import Problems
from leaderboard.store.suites import Suite
from leaderboard.tasks.base import Column, Machine
from leaderboard.tasks.signatures import later_switches
from paraeval.core.corpus import Corpus
from paraeval.core.errors import InputError
from paraeval.core.settings import Settings
from paraeval.engine.evaluation import Evaluator, Resources
from paraeval.metrics.base import Metric
from paraeval.metrics.registry import metric_class
from paraeval.output.catalogue import definition
from paraeval.results.explanations import Tally
from paraeval.results.report import Report, findings_of

_NEURAL_TOLERANCES = {"fp32": 0.01, "int8": 0.02, "fp16": 0.05}


@dataclass(frozen=True)
class Scorer:
    """`names` are some metrics of the suite. `pick` says which of a source's candidates they score."""

    suite: Suite
    machine: Machine
    names: Sequence[str]
    pick: str

    def check(self, needs_met: set[str]) -> None:
        """Refuse a metric that the suite could not compute, or that nobody could verify."""
        for metric in map(metric_class, self.names):
            if metric.uses_endpoint:
                raise InputError(f"{metric.name} depends on a server, so its scores cannot be verified. Leave it out.")
            if not set(metric.needs) <= needs_met:
                raise InputError(f"{metric.name} needs {' and '.join(metric.needs)}. Give them, or leave it out.")

    def added_to_suite(self) -> Suite:
        """A learned metric's release is written down, so that a later default does not move the suite's scores."""
        suite = self.suite
        metrics = self.metrics()
        releases = {f"{each.name}.release": each.values["release"] for each in metrics if "release" in each.options}
        neural_tolerance = _NEURAL_TOLERANCES[suite.scoring.precision]
        tolerances = {metric.name: neural_tolerance if metric.uses_model else 0.0 for metric in metrics}
        return dataclasses.replace(
            suite,
            options={**releases, **suite.options},
            signatures={**suite.signatures, **dict.fromkeys(tolerances, "")},
            tolerances={**suite.tolerances, **tolerances},
        )

    def columns(self) -> list[Column]:
        return [
            Column(metric.name, metric.title, metric.higher_is_better, definition(metric))
            for metric in map(metric_class, self.names)
        ]

    def metrics(self) -> list[Metric]:
        return self._evaluator(self.suite.options).metrics([])

    def as_frozen(self, corpus: Corpus) -> Evaluator:
        """`corpus` has the shape of those to come, which signatures depend on."""
        today = self._evaluator(self.suite.options).signatures(corpus)
        frozen = {name: self.suite.signatures[name] for name in today if self.suite.signatures[name]}
        switched_off = dict.fromkeys(later_switches(today, frozen), False)
        return self._evaluator({**self.suite.options, **switched_off})

    def _evaluator(self, options: Mapping[str, object]) -> Evaluator:
        scoring = self.suite.scoring
        settings = Settings(
            lang=scoring.lang,
            lang_given=True,
            normalize=scoring.normalize,
            fast=scoring.fast,
            precision=scoring.precision,
            device=self.machine.device,
            pick=self.pick,
        )
        resources = Resources(jobs=self.machine.jobs, cache=self.machine.cache)
        return Evaluator(list(self.names), settings, options, resources)


def problems_of(report: Report) -> Problems | None:
    """Among the predictions that were scored. Only the Filter finds any, from release 2 on."""
    findings = findings_of(report, counted_only=True)
    return None if findings is None else Problems(**dataclasses.asdict(Tally.of(findings)))
