"""Runs shards on a Ray cluster: lexical ones as tasks, those with models in actors that load them once."""

from __future__ import annotations

import contextlib
import functools
import itertools
import logging
import math
import os
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from paraeval.core.errors import InputError, ParaevalError, first_line
from paraeval.engine.compute import Runner, Shard, Statistics, score_shard
from paraeval.models.model_cache import ModelCache

_CORES_PER_ACTOR = 4
_RETRIES = 5
_CONNECT_SECONDS = 10

_Slot = Callable[[Shard], Any]
"""Sends a shard to a worker, and gives Ray's reference to the result."""


class _Shape(NamedTuple):
    cores: int
    gpus: int = 0


class _Encoders:
    def __init__(self, device: str, precision: str, threads: int) -> None:
        self._models = ModelCache(device, precision, threads)

    def score(self, shard: Shard) -> Statistics:
        return score_shard(shard, self._models)


class OnCluster(Runner):
    """Joins the cluster at its first shard. `models` gives the actors' device and precision; None means plain tasks.

    A slot takes the next shard when it is free. An actor that a busy cluster cannot start gets none.
    """

    def __init__(self, address: str, models: ModelCache | None) -> None:
        self._address = address
        self._models = models
        self._ending = contextlib.ExitStack()
        self._opened = 0
        self._free: list[_Slot] = []
        # By Ray's reference: the shard's index, or None for an actor that is starting, and the slot.
        self._running: dict[Any, tuple[int | None, _Slot]] = {}

    @property
    def width(self) -> int:
        return len(self._shapes)

    def run(self, shards: Sequence[Shard]) -> Iterator[tuple[int, Statistics]]:
        ray = self._ray
        waiting = iter(enumerate(shards))
        unfinished = len(shards)
        with _in_our_words(ray):
            for shape in self._shapes[self._opened : len(shards)]:
                self._open_slot(shape)
            while unfinished:
                for number, shard in itertools.islice(waiting, len(self._free)):
                    slot = self._free.pop()
                    self._running[slot(shard)] = (number, slot)
                (ref,), _ = ray.wait(list(self._running))
                index, slot = self._running.pop(ref)
                result = ray.get(ref)
                self._free.append(slot)
                if index is not None:
                    unfinished -= 1
                    yield index, result

    def close(self) -> None:
        self._ending.close()

    @functools.cached_property
    def _ray(self) -> Any:
        return self._ending.enter_context(connected(self._address))

    @functools.cached_property
    def _shapes(self) -> list[_Shape]:
        """One actor for each GPU, or else for every few cores. Of plain tasks, two wait for each core."""
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        cores_by_node = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1] or [1]
        gpus = int(sum(node.get("GPU", 0) for node in nodes))
        if self._models is None:
            return [_Shape(cores=1)] * (2 * sum(cores_by_node))
        if gpus and self._models.device != "cpu" and self._models.precision != "int8":
            return [_Shape(cores=1, gpus=1)] * gpus
        shapes = []
        for cores in cores_by_node:
            count = math.ceil(cores / _CORES_PER_ACTOR)
            shapes += [_Shape(cores // count)] * count
        return shapes

    def _open_slot(self, shape: _Shape) -> None:
        self._opened += 1
        if self._models is None:
            self._free.append(self._ray.remote(max_retries=_RETRIES)(score_shard).remote)
            return
        remote = self._ray.remote(
            num_cpus=shape.cores, num_gpus=shape.gpus, max_restarts=_RETRIES, max_task_retries=_RETRIES
        )
        actor = remote(_Encoders).remote(self._models.device, self._models.precision, shape.cores)
        self._ending.callback(self._ray.kill, actor)
        self._running[actor.__ray_ready__.remote()] = (None, actor.score.remote)


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the `ray` module, and turns its errors into ours."""
    # Ray prints a worker's death to standard output, where the results go.
    with contextlib.redirect_stdout(sys.stderr), _joined(address) as ray, _in_our_words(ray):
        yield ray


@contextlib.contextmanager
def _in_our_words(ray: Any) -> Iterator[None]:
    try:
        yield
    except ray.exceptions.RayError as error:
        if isinstance(cause := getattr(error, "cause", None), ParaevalError):
            raise cause from None
        raise ParaevalError(
            f"Ray could not finish a task ({first_line(cause or error)}). "
            "Check that every node has this version of paraeval and enough memory."
        ) from error


@contextlib.contextmanager
def _joined(address: str) -> Iterator[Any]:
    """Join the cluster, and leave it again unless the caller had joined it already."""
    try:
        import ray
    except ImportError:
        raise InputError("--ray needs Ray. Install paraeval with its `ray` extra.") from None
    if ray.is_initialized():
        yield ray
        return
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        if address not in ("auto", "local"):  # Ray itself keeps trying a dead address for many minutes.
            parts = urlsplit(address if "//" in address else f"//{address}")
            if not (parts.hostname and parts.port):
                raise ValueError("it is not HOST:PORT")
            socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
        options = {"include_dashboard": False} if address == "local" else {}
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"Cannot join the Ray cluster at {address} ({first_line(error)}). Give the address from `ray start`."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()
