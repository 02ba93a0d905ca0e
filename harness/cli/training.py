"""What the commands that train a model have in common."""

from __future__ import annotations

from pathlib import Path

from harness.cli import flags
from harness.training.finetune import FineTuneSpec, fine_tune
from harness.training.runs import Run
from paraeval.cli import console
from paraeval.core.errors import counted


def train_into(folder: str, spec: FineTuneSpec, device: str) -> None:
    run = Run(Path(folder).absolute(), spec.identity)
    with flags.showing_progress():
        fine_tune(spec, run, device)
    results = run.results
    console.say(
        f"{folder} holds the {spec.card.task}, trained on {counted(results['examples'], 'example')}. Dev perplexity "
        f"was lowest after update {results['best_update']} of {results['updates']}: "
        f"{min(results['dev_perplexity'].values()):.2f}."
    )
