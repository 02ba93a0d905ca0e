"""The two ways to time a piece of work: as a whole process, and as a call in a warm one."""

from __future__ import annotations

import contextlib
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import files, texts
from benchmarks.peers import Sample, Scores

_ENOUGH_SECONDS = 1.0
"""Work is repeated until it has taken this long, and the median time counts."""
_WARM_UP_ITEMS = 8
_warm: set[Process] = set()


@dataclass(frozen=True)
class Load:
    """How much text: the arguments of `texts.sample`."""

    kind: str
    size: int
    variants: int = 0

    def sample(self, draw: int = 0) -> Sample:
        return texts.sample(self.kind, self.size, variants=self.variants, draw=draw)

    def warm_up(self) -> Sample:
        """A few other texts, so that downloads and the first reading of a model are not timed."""
        return texts.sample(self.kind, min(self.size, _WARM_UP_ITEMS), variants=self.variants, draw=1_000_000)


@dataclass(frozen=True)
class Timing:
    """`peak` is the most resident memory, in bytes, of a process and its workers together."""

    seconds: float
    scores: Scores
    peak: int | None = None


def _wants_another(runs: list[Timing]) -> bool:
    """The first run at a new size may load more code, so it counts alone only if it is long."""
    return sum(run.seconds for run in runs) < _ENOUGH_SECONDS * (2.5 if len(runs) == 1 else 1)


@dataclass(frozen=True)
class Process:
    """`python -m ARGUMENTS`, from start to exit. It is given the input files that its arguments name.

    Attributes:
        read: Finds the scores in what it prints.
        before: Commands that prepare its folder, and are not timed.
        inputs: Files that it reads, though its arguments do not name them.
    """

    arguments: str
    read: Callable[[str], Scores] | None = None
    before: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()

    def time(self, load: Load) -> Timing:
        if self not in _warm:
            self._run_on(load.warm_up())
            _warm.add(self)
        sample = load.sample()
        runs: list[Timing] = []
        while len(runs) < 5 and _wants_another(runs):
            runs.append(self._run_on(sample))
        return sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]

    def _run_on(self, sample: Sample) -> Timing:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for arguments in self.before:
                files.lay_out(folder, arguments.split(), sample)
                Process(arguments)._run_in(folder)
            files.lay_out(folder, [*self.arguments.split(), *self.inputs], sample)
            return self._run_in(folder)

    def _run_in(self, folder: Path) -> Timing:
        peak = 0
        ended = threading.Event()

        def watch(root: psutil.Process) -> None:
            nonlocal peak
            while not ended.wait(0.05):
                with contextlib.suppress(psutil.Error):
                    peak = max(peak, sum(each.memory_info().rss for each in (root, *root.children(recursive=True))))

        command = [sys.executable, "-m", *self.arguments.split()]
        start = time.perf_counter()
        with psutil.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as run:
            threading.Thread(target=watch, args=[run]).start()
            output, errors = run.communicate()
        seconds = time.perf_counter() - start
        ended.set()
        if run.returncode:
            raise SystemExit(f"{self.arguments} failed:\n{errors or output}")
        return Timing(seconds, self.read(output) if self.read else (), peak)


@dataclass(frozen=True)
class Call:
    """A function, in a process of its own that has called it before. Each call is on texts that are new to it."""

    work: Callable[[Sample], Scores]

    def time(self, load: Load) -> Timing:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(self._time_here, load).result()

    def _time_here(self, load: Load) -> Timing:
        warnings.simplefilter("ignore")  # Ours remark on the case and the quotes of these texts.
        self.work(load.warm_up())
        runs: list[Timing] = []
        repeats = max(5, min(201, 50_000 // load.size))
        while len(runs) < repeats and _wants_another(runs):
            sample = load.sample(draw=len(runs))
            start = time.perf_counter()
            scores = self.work(sample)
            runs.append(Timing(time.perf_counter() - start, scores))
        return Timing(statistics.median_low(run.seconds for run in runs), runs[0].scores)
