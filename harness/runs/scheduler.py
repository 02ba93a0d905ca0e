"""Runs independent tasks, one after another here or side by side on a Ray cluster."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from harness.runs.folders import Run
from harness.runs.progress import log
from paraeval.core.errors import InputError, ParaevalWarning, counted, warn
from paraeval.core.storage import make_folder
from paraeval.engine.cluster import connected

_CORES_PER_TASK = 4
_RETRIES = 3


class Step(Protocol):
    """`do` leaves its outcome in the run's folder, so that doing it twice is harmless."""

    @property
    def run(self) -> Run: ...

    def do(self, device: str) -> None: ...


_Step = TypeVar("_Step", bound=Step)


@dataclass(frozen=True)
class Scheduler:
    """Every node must see `folder` under the same path."""

    folder: Path
    ray: str | None = None
    device: str = "auto"

    @property
    def steps(self) -> Path:
        return self.folder / "steps"

    def complete(self, work: Mapping[str, _Step], then: Callable[[_Step], None] = lambda step: None) -> list[_Step]:
        """Does the unfinished steps, and gives the others. Steps with one identity are done once.

        `then` gets each step here as soon as it is finished, also if it was so before.
        """
        distinct = {step.run.folder: (title, step) for title, step in work.items()}
        waiting = {title: step for title, step in distinct.values() if not step.run.finished}
        finished = [step for title, step in distinct.values() if title not in waiting]
        if finished:
            log.info(f"{counted(len(finished), 'step')} of {len(distinct)} already finished.")
        make_folder(self.steps)
        for step in finished:
            then(step)
        if self.ray and waiting:
            self._on_cluster(self.ray, waiting, then)
        else:
            for number, (title, step) in enumerate(waiting.items(), 1):
                log.info(f"[{number}/{len(waiting)}] {title}")
                step.do(self.device)
                then(step)
        return finished

    def _on_cluster(self, address: str, steps: Mapping[str, _Step], then: Callable[[_Step], None]) -> None:
        with connected(address) as ray:
            cores, gpus = self._resources([node["Resources"] for node in ray.nodes() if node["Alive"]])
            remote = ray.remote(num_cpus=cores, num_gpus=gpus, max_retries=_RETRIES, max_calls=1)(_on_node)
            running = {remote.remote(step, self.device, self.folder.absolute()): title for title, step in steps.items()}
            try:
                while running:
                    (ref,), _ = ray.wait(list(running))
                    for message in ray.get(ref):
                        warn(message)
                    title = running.pop(ref)
                    log.info(f"[{len(steps) - len(running)}/{len(steps)}] {title}")
                    then(steps[title])
            finally:
                for ref in running:
                    ray.cancel(ref, force=True)

    def _resources(self, nodes: Sequence[Mapping[str, float]]) -> tuple[int, int]:
        """The cores and the GPUs of one task. Every node has room for it."""
        if self.device != "cpu" and any(node.get("GPU") for node in nodes):
            return 1, 1
        smallest = min((int(node["CPU"]) for node in nodes if node.get("CPU")), default=1)
        return max(1, min(_CORES_PER_TASK, smallest)), 0


def _on_node(step: Step, device: str, folder: Path) -> list[str]:
    """Gives back the step's warnings, which would otherwise stay in the node's log."""
    if not folder.is_dir():
        raise InputError(f"The Ray node {os.uname().nodename} cannot see {folder}. Put the runs on a shared disk.")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ParaevalWarning)
        step.do(device)
    return [warning.message.args[0] for warning in caught if isinstance(warning.message, ParaevalWarning)]
