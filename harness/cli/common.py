"""What the harness's commands share: some flags, the progress messages, and training into a folder."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from harness.training.config import MOST_SEED
from paraeval.cli import console, flags
from paraeval.core.errors import counted
from paraeval.core.settings import DEVICES

if TYPE_CHECKING:
    from harness.training.finetune import FineTuneSpec

seed = click.option(
    "--seed", type=click.IntRange(0, MOST_SEED), metavar="N", default=0, show_default=True, help="Random seed."
)
device = flags.choice("--device", DEVICES, "Where models run.")
model_folder = flags.once("-o", "--output", metavar="DIR", required=True, help="A folder for the model.")


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.say(record.getMessage())


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the harness's progress on standard error."""
    log = logging.getLogger("harness")
    handler = _ConsoleHandler()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True


def train_into(folder: str, spec: FineTuneSpec, device: str) -> None:
    from harness.training.finetune import fine_tune
    from harness.training.runs import Run

    run = Run(Path(folder).absolute(), spec.identity)
    with showing_progress():
        fine_tune(spec, run, device)
    results = run.results
    console.say(
        f"{folder} holds the {spec.card.task}, trained on {counted(results['examples'], 'example')}. Dev perplexity "
        f"was lowest after update {results['best_update']} of {results['updates']}: "
        f"{min(results['dev_perplexity'].values()):.2f}."
    )
