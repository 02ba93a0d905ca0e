"""What all the harness's commands share."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Iterator

import click

from harness.training.runs import log
from harness.training.config import MOST_SEED
from paraeval.cli import console, flags
from paraeval.cli.flags import Changes as Changes

settings = flags.changes
seed = click.option(
    "--seed", type=click.IntRange(0, MOST_SEED), metavar="N", default=0, show_default=True, help="Random seed."
)
model_folder = flags.once("-o", "--output", metavar="DIR", required=True, help="A folder for the model.")


class _Say(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.say(record.getMessage())


@contextlib.contextmanager
def showing_progress() -> Iterator[None]:
    """Shows the harness's progress on standard error."""
    handler = _Say()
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
