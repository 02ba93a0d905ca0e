"""Timing whole processes and calls, and holding two sides to the same score."""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Row:
    work: str
    seconds: float
    peer: str
    peer_seconds: float
    checked: str = ""

    def cells(self) -> list[str | float]:
        return [self.work, self.seconds, self.peer, self.peer_seconds, self.peer_seconds / self.seconds, self.checked]


@dataclass(frozen=True)
class Run:
    """`peak` is the most resident memory, in bytes, of the process and its workers together."""

    seconds: float
    cpu_seconds: float
    peak: int
    output: str

    def scores(self) -> list[float]:
        return [entry["score"] for entry in json.loads(self.output)["systems"][0]["metrics"].values()]

    def segments(self, metric: str) -> list[float]:
        return [json.loads(line)[metric] for line in self.output.split("\n") if line]


def process(folder: Path, program: str, arguments: str) -> Run:
    """Run a program of this Python environment."""
    peak = 0
    ended = threading.Event()

    def watch(root: psutil.Process) -> None:
        nonlocal peak
        while not ended.wait(0.05):
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))

    command = [str(Path(sys.executable).with_name(program)), *arguments.split()]
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        cpu_before = _children_cpu_seconds()
        with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8") as running:
            threading.Thread(target=watch, args=[running]).start()
            output = running.communicate()[0]
        seconds = time.perf_counter() - start
        ended.set()
        if running.returncode:
            errors.seek(0)
            raise SystemExit(f"{program} {arguments} failed:\n{errors.read()}")
    return Run(seconds, _children_cpu_seconds() - cpu_before, peak, output)


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def call(work: Callable[[], _Value], repeats: int = 1) -> tuple[float, _Value]:
    """The median time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def agree(ours: Any, theirs: Any, tolerance: float) -> str:
    gap = float(np.abs(np.subtract(ours, theirs)).max())
    if not gap <= tolerance:
        raise SystemExit(f"The scores differ by {gap:g}, over the tolerance of {tolerance:g}.")
    return f"scores within {gap:.0e}" if gap else "scores equal"
