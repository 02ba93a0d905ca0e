"""paraeval's metrics, set up as a suite froze them."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leaderboard.store.results import Problems
from leaderboard.store.suites import Suite
from leaderboard.tasks.base import Column, Machine
from paraeval.core.corpus import Corpus, Item
from paraeval.core.errors import InputError, ParaevalError
from paraeval.core.settings import Settings
from paraeval.engine.evaluation import Evaluator, Resources
from paraeval.engine.signatures import sign
from paraeval.metrics import registry
from paraeval.metrics.base import Metric
from paraeval.metrics.registry import metric_class
from paraeval.output.catalogue import definition
from paraeval.results.explanations import Tally
from paraeval.results.report import Report, findings_of

_NEURAL_TOLERANCES = {"fp32": 0.01, "int8": 0.02, "fp16": 0.05}
_FIELDS_OF_THE_DATA = ("nrefs:", "group:", "pick:", "idf:")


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
        """The suite with these metrics' tolerances, and blank signatures for them."""
        suite = self.suite
        metrics = registry.build(self.names, self._settings, suite.options)
        neural_tolerance = _NEURAL_TOLERANCES[suite.scoring.precision]
        tolerances = {metric.name: neural_tolerance if metric.uses_model else 0.0 for metric in metrics}
        return dataclasses.replace(
            suite,
            signatures={**suite.signatures, **dict.fromkeys(tolerances, "")},
            tolerances={**suite.tolerances, **tolerances},
        )

    def columns(self) -> list[Column]:
        return [
            Column(metric.name, metric.title, metric.higher_is_better, definition(metric))
            for metric in map(metric_class, self.names)
        ]

    def metrics(self) -> list[Metric]:
        return registry.build(self.names, self._settings, self.options())

    def evaluator(self) -> Evaluator:
        resources = Resources(jobs=self.machine.jobs, cache=self.machine.cache)
        return Evaluator(list(self.names), self._settings, self.options(), resources)

    def options(self) -> dict[str, str]:
        """Those of the suite that its metrics still take. If a lost one moved a score, the signature shows it."""
        options = {}
        for key, value in self.suite.options.items():
            with contextlib.suppress(InputError):
                registry.build(self.names, self._settings, {key: value})
                options[key] = value
        frozen = self.suite.signatures.get("bert-ibleu")
        if frozen and "|idf:" not in frozen:  # Frozen before it had that option.
            options["bert-ibleu.idf"] = "false"
        return options

    def changed(self) -> Iterator[str]:
        """The metrics that no longer score as the suite froze them. This needs neither its data nor a model."""
        stand_in = Corpus("", [Item(("",), "", ("",))])
        for metric in self.metrics():
            try:
                today = sign(metric, stand_in, self._settings)
            except ParaevalError:  # A file that an option names is not here. Only scoring needs it, and will say so.
                continue
            if _own_fields(today) != _own_fields(self.suite.signatures[metric.name]):
                yield metric.name

    @property
    def _settings(self) -> Settings:
        scoring = self.suite.scoring
        return Settings(
            lang=scoring.lang,
            lang_given=True,
            normalize=scoring.normalize,
            fast=scoring.fast,
            precision=scoring.precision,
            device=self.machine.device,
            pick=self.pick,
        )


def _own_fields(signature: str) -> set[str]:
    return {field for field in signature.split("|") if not field.startswith(_FIELDS_OF_THE_DATA)}


def problems_of(report: Report) -> Problems | None:
    """Among the predictions that were scored. Only the Filter finds any."""
    findings = findings_of(report, counted_only=True)
    return None if findings is None else Problems(**dataclasses.asdict(Tally.of(findings)))
