"""Run folders, and the scheduler that fills them, here or on a Ray cluster.

A run is a folder whose manifest says what made it. That is what makes work resumable and never stale. Progress goes
to the logger "harness", which is silent unless it is set to INFO, as the commands do.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar

import pydantic

from paraeval.core.errors import InputError, ParaevalWarning, counted, warn
from paraeval.core.records import Document, Record
from paraeval.core.storage import make_folder, sha256, write_text
from paraeval.engine.cluster import connected
from paraeval.output.scores import versions
from paraeval.readers.text import read_lines

log = logging.getLogger("harness")

FORMAT = 1
MANIFEST = "manifest.json"
_LOCK = ".lock"

_CORES_PER_TASK = 4
_RETRIES = 3


def progress_bar(description: str, total: int, unit: str, done: int = 0) -> Any:
    """A tqdm bar that shows only on a terminal."""
    from tqdm import tqdm

    disable = None if log.isEnabledFor(logging.INFO) else True
    return tqdm(desc=description, total=total, unit=f" {unit}", initial=done, leave=False, disable=disable)


class Manifest(Record):
    """`run` is the run's identity, `results` has its figures, and `files` the SHA-256 of each file that it wrote."""

    model_config = pydantic.ConfigDict(extra="ignore")

    format: int = FORMAT
    run: dict[str, Any]
    finished: bool = False
    results: dict[str, Any]
    files: dict[str, str]
    versions: dict[str, str] = pydantic.Field(default_factory=dict)


def digest(value: object) -> str:
    """A short name for anything that JSON can hold. Stored folders and suites are known by it, so it never changes."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def slug(label: str) -> str:
    return re.sub(r"\W+", "-", label).strip("-")[:80]


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    if not path.is_file():
        return None
    with _as_damage(path):
        document = Document.from_json(str(path), read_lines(str(path)))
    if type(document.content.get("format")) is int:
        document.check_format(FORMAT)
    with _as_damage(path):
        document.check_format(FORMAT)
        return document.validate(Manifest)


@contextlib.contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    """Nobody writes a manifest by hand, so the advice is to start over and not to mend it."""
    try:
        yield
    except InputError as error:
        problem = str(error).partition(". ")[0]
        raise InputError(
            f"{problem}. So {path.name} is damaged, or not paraeval's: choose another folder, or delete this one."
        ) from error


@dataclass(frozen=True)
class Run:
    """`identity` holds all that the outcome depends on: task, settings, data hashes, model revisions and seed."""

    folder: Path
    identity: Mapping[str, Any]

    @classmethod
    def under(cls, parent: Path, label: str, identity: Mapping[str, Any]) -> Run:
        """A run whose folder is named after its identity, so that other settings get another folder."""
        return cls(parent.absolute() / f"{slug(label)}-{digest(identity)}", identity)

    @property
    def finished(self) -> bool:
        """Whether it ended, and every file that it wrote is still as it was."""
        manifest = self._manifest()
        if not (manifest and manifest.finished):
            return False
        hashes = {self.folder / name: content_hash for name, content_hash in manifest.files.items()}
        return all(path.is_file() and sha256(path) == content_hash for path, content_hash in hashes.items())

    @property
    def results(self) -> dict[str, Any]:
        manifest = self._manifest()
        return dict(manifest.results) if manifest else {}

    @contextlib.contextmanager
    def working(self) -> Iterator[dict[str, Any]]:
        """Do the work inside this block, and put its figures in the mapping. One process at a time may.

        A run whose figures count something as `failed` keeps its files, but is done again the next time.
        """
        with self._lock():
            results: dict[str, Any] = {}
            self._write(finished=False, results=results, files={})
            try:
                yield results
            except OSError as error:
                raise InputError(f"Cannot write in {self.folder}: {error}. Make room, and run again.") from error
            files = {path.name: sha256(path) for path in self._files() if path.is_file()}
            self._write(finished=not results.get("failed"), results=results, files=files)

    def discard_files(self) -> None:
        """Free the space that its files take. The manifest stays as a record, and the run is no longer finished."""
        manifest = self._manifest()
        for path in self._files():
            if manifest and path.name in manifest.files:
                path.unlink()

    def _lock(self) -> contextlib.AbstractContextManager[object]:
        import filelock

        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            if not self._manifest() and self._files():
                raise InputError(f"{self.folder} holds other files. Choose a new or empty folder.")
            return filelock.FileLock(self.folder / _LOCK, timeout=0).acquire()
        except filelock.Timeout:
            raise InputError(f"Another process is working in {self.folder}. Wait for it, or stop it.") from None
        except OSError as error:
            raise InputError(f"Cannot write in {self.folder}: {error.strerror}. Choose another folder.") from error

    def _manifest(self) -> Manifest | None:
        manifest = read_manifest(self.folder)
        if manifest and digest(manifest.run) != digest(self.identity):
            keys = {**self.identity, **manifest.run}
            differing = [key for key in keys if digest(self.identity.get(key)) != digest(manifest.run.get(key))]
            raise InputError(
                f"{self.folder} holds a run that differs in its {' and '.join(differing) or 'task'}. "
                "Choose another folder, or delete this one."
            )
        return manifest

    def _files(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*") if path.name != MANIFEST and not path.name.startswith("."))

    def _write(self, *, finished: bool, results: dict[str, Any], files: dict[str, str]) -> None:
        manifest = Manifest(
            run=dict(self.identity), finished=finished, results=results, files=files, versions=versions()
        )
        write_text(self.folder / MANIFEST, [json.dumps(dict(manifest), indent=2, ensure_ascii=False), "\n"])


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
