"""The transformers trainer, set up to keep the best model on dev and to resume when it was killed."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import math
import shutil
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from tqdm import tqdm

from harness.training import model
from harness.training.config import Schedule
from harness.training.runs import log, progress_bar
from paraeval.core.errors import ModelError, warn
from paraeval.models.model_cache import choose_device


@dataclass(frozen=True)
class TrainingLoop:
    """`metric` is the key that the trainer's `compute_metrics` gives. Checkpoints lie in `scratch` until the end."""

    schedule: Schedule
    seed: int
    scratch: Path
    device: str
    metric: str
    higher_is_better: bool

    @property
    def on_cpu(self) -> bool:
        return choose_device(self.device, "fp32") == "cpu"

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Work inside this block is seeded and quiet. If it ends well, the checkpoints are removed."""
        with model.on_device(), model.seeded(self.seed), warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="torch")
            yield
        shutil.rmtree(self.scratch, ignore_errors=True)

    def fit(self, network: Any, collator: Any, train: list[Any], dev: list[Any], **options: Any) -> Any:
        """Leaves the best weights in the network, or with no `dev` the last. `options` are for the trainer."""
        if self.schedule.precision == "bf16":
            _check_bf16(self.on_cpu)
        if self.on_cpu:
            _use_cpu_dropout(network)
        callbacks = [_Progress(self.metric)]
        if self.schedule.patience and dev:
            callbacks.append(transformers.EarlyStoppingCallback(self.schedule.patience))
        trainer = transformers.Trainer(
            network,
            self._arguments(len(train), has_dev=bool(dev)),
            collator,
            train,
            sorted(dev, key=lambda example: len(example["input_ids"])),
            callbacks=callbacks,
            **options,
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train(resume_from_checkpoint=_last_whole(self.scratch))
        return trainer

    def figures(self, trainer: Any) -> dict[str, Any]:
        name = f"eval_{self.metric}"
        checks = {entry["step"]: entry[name] for entry in trainer.state.log_history if name in entry}
        best = max if self.higher_is_better else min
        return {
            "updates": trainer.state.global_step,
            "best_update": best(checks, key=checks.__getitem__, default=trainer.state.global_step),
            f"dev_{self.metric}": checks,
            "device": "cpu" if self.on_cpu else "cuda",
        }

    def _arguments(self, examples: int, *, has_dev: bool) -> Any:
        schedule = self.schedule
        updates = schedule.planned_updates(examples)
        updates_between_checks = math.ceil(updates / schedule.epochs)
        accepted = {field.name for field in dataclasses.fields(transformers.TrainingArguments)}
        by_length = {"train_sampling_strategy": "group_by_length", "group_by_length": True}  # Renamed in version 5.
        arguments = transformers.TrainingArguments(
            str(self.scratch),
            learning_rate=schedule.learning_rate,
            per_device_train_batch_size=schedule.batch_size,
            per_device_eval_batch_size=schedule.batch_size,
            gradient_accumulation_steps=schedule.accumulation,
            max_steps=updates,
            eval_strategy="steps" if has_dev else "no",
            save_strategy="steps" if has_dev else "no",
            eval_steps=updates_between_checks,
            save_steps=updates_between_checks,
            save_total_limit=2,
            load_best_model_at_end=has_dev,
            metric_for_best_model=self.metric if has_dev else None,
            greater_is_better=self.higher_is_better,
            restore_callback_states_from_checkpoint=True,
            seed=self.seed,
            use_cpu=self.on_cpu,
            bf16=schedule.precision == "bf16",
            logging_strategy="no",
            disable_tqdm=True,
            report_to=[],
            **{key: value for key, value in by_length.items() if key in accepted},
        )
        arguments._n_gpu = min(arguments.n_gpu, 1)  # More GPUs would multiply the batch.
        return arguments


class CpuDropout(torch.nn.Dropout):  # type: ignore[misc]
    """Dropout that draws 16 bits for each value, all at once. torch's own draws take a sixth of an update on a CPU."""

    def forward(self, values: Any) -> Any:
        if not (self.training and 0 < self.p < 1):
            return super().forward(values)
        seed = int(torch.randint(2**62, ()))  # A checkpoint has torch's random state, so a resumed run draws the same.
        words = np.random.SFC64(seed).random_raw(math.ceil(values.numel() / 4))
        is_kept = words.view(np.uint16)[: values.numel()] >= int(self.p * 2**16)
        mask = torch.from_numpy(is_kept.view(np.uint8)).view(values.shape).to(values.dtype)
        return values * mask.div_(1 - self.p)


def _use_cpu_dropout(network: Any) -> None:
    for parent in list(network.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is torch.nn.Dropout:
                setattr(parent, name, CpuDropout(child.p))


def _check_bf16(on_cpu: bool) -> None:
    if on_cpu and not _cpu_has_bf16():
        warn("This CPU has no bf16, which can make training a hundred times as slow. Set the precision to fp32.")
    if not on_cpu and not transformers.utils.is_torch_bf16_gpu_available():
        raise ModelError("This GPU has no bf16. Set the precision to fp32.")


def _cpu_has_bf16() -> bool:
    """torch can tell only where it was built with oneDNN, and without that it has no fast bf16."""
    try:
        return bool(torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    except (AttributeError, RuntimeError):
        return False


def _last_whole(scratch: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint without it was cut short."""
    for folder in sorted(scratch.glob("checkpoint-*"), key=lambda path: -int(path.name.rpartition("-")[2])):
        try:
            state = json.loads((folder / "trainer_state.json").read_text(encoding="utf-8"))
            if Path(state["best_model_checkpoint"] or "missing").is_dir():
                log.info(f"Resuming from update {state['global_step']}.")
                return str(folder)
        except (OSError, ValueError):
            pass
        shutil.rmtree(folder)
    return None


class _Progress(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, metric: str) -> None:
        self._metric = metric

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar = progress_bar("training", state.max_steps, "updates", done=state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.update()
        # The last model competes too, wherever the checks fall.
        if args.load_best_model_at_end and state.global_step >= state.max_steps:
            control.should_evaluate = control.should_save = True

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        with tqdm.external_write_mode(sys.stderr):
            figure = metrics[f"eval_{self._metric}"]
            log.info(f"Update {state.global_step} of {state.max_steps}: dev {self._metric} {figure:.2f}")

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()
