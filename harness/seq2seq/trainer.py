"""The transformers trainer, set up for a lesson."""

from __future__ import annotations

import dataclasses
import json
import math
import shutil
import sys
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from tqdm import tqdm

from harness.runs import log
from harness.seq2seq import model, vocabulary
from harness.seq2seq.training import Lesson, Pair
from paraeval.encoders.models import choose_device
from paraeval.errors import ModelError

_PADDING = -100


def train(lesson: Lesson, folder: Path, device: str) -> dict[str, Any]:
    """Saves the best model in the folder, and gives the training's figures."""
    start, recipe, scratch = time.perf_counter(), lesson.recipe, folder / "checkpoints"
    card = dataclasses.replace(lesson.card, lowercase=recipe.lowercase)
    splits = [
        [(card.input(source), target.lower() if card.lowercase else target) for source, target in pairs]
        for pairs in (lesson.train, lesson.dev)
    ]
    on_cpu = choose_device(device, "fp32") == "cpu"
    network, tokenizer = model.load(lesson.base)
    with model.on_device(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="torch")
        transformers.set_seed(lesson.seed)
        tokenizer, added = vocabulary.extended(
            network, tokenizer, [text for s in splits for pair in s for text in pair]
        )
        if added:
            log.info(f"Added to the vocabulary: {vocabulary.shown(added)}")
        stopping = [transformers.EarlyStoppingCallback(recipe.patience)] if recipe.patience else []
        trainer = transformers.Trainer(
            network,
            _arguments(lesson, scratch, on_cpu=on_cpu),
            transformers.DataCollatorForSeq2Seq(tokenizer, label_pad_token_id=_PADDING),
            _examples(tokenizer, splits[0], lesson, "training"),
            sorted(_examples(tokenizer, splits[1], lesson, "dev"), key=lambda example: len(example["input_ids"])),
            compute_metrics=_perplexity,
            preprocess_logits_for_metrics=_surprisal,
            callbacks=[_Progress(), *stopping],
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train(resume_from_checkpoint=_last_whole(scratch))
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    shutil.rmtree(scratch)
    checks = {entry["step"]: entry["eval_perplexity"] for entry in trainer.state.log_history if "eval_loss" in entry}
    return {
        "examples": len(lesson.train),
        "updates": trainer.state.global_step,
        "best_update": min(checks, key=checks.__getitem__),
        "dev_perplexity": checks,
        "added_characters": added,
        "device": "cpu" if on_cpu else "cuda",
        "seconds": round(time.perf_counter() - start),
    }


def _examples(tokenizer: Any, pairs: Sequence[Pair], lesson: Lesson, split: str) -> list[dict[str, list[int]]]:
    sources, targets = zip(*pairs, strict=True)
    inputs = model.encode(tokenizer, sources, lesson.recipe.max_source, f"{split} input")
    labels = model.encode(tokenizer, targets, lesson.recipe.max_target, f"{split} target", target=True)
    return [{"input_ids": ids, "labels": label} for ids, label in zip(inputs, labels, strict=True)]


def _arguments(lesson: Lesson, scratch: Path, *, on_cpu: bool) -> Any:
    recipe = lesson.recipe
    updates = recipe.planned_updates(len(lesson.train))
    between = -(-updates // recipe.epochs)
    known = {field.name for field in dataclasses.fields(transformers.TrainingArguments)}
    by_length = {"train_sampling_strategy": "group_by_length", "group_by_length": True}  # Renamed in transformers 5.
    arguments = transformers.TrainingArguments(
        str(scratch),
        learning_rate=recipe.learning_rate,
        per_device_train_batch_size=recipe.batch_size,
        per_device_eval_batch_size=recipe.batch_size,
        gradient_accumulation_steps=recipe.accumulation,
        max_steps=updates,
        eval_strategy="steps",
        eval_steps=between,
        save_steps=between,
        save_total_limit=2,
        load_best_model_at_end=True,
        metric_for_best_model="perplexity",
        greater_is_better=False,
        restore_callback_states_from_checkpoint=True,
        seed=lesson.seed,
        use_cpu=on_cpu,
        bf16=recipe.precision == "bf16",
        logging_strategy="no",
        disable_tqdm=True,
        report_to=[],
        **{key: value for key, value in by_length.items() if key in known},
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # More GPUs would multiply the batch.
    return arguments


def _surprisal(outputs: Any, labels: Any) -> Any:
    """Each example's sum, so that perplexity weighs every token alike whatever the batches."""
    logits = outputs[0] if isinstance(outputs, tuple) else outputs
    losses = torch.nn.functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten(), reduction="none")
    return losses.view_as(labels).sum(1)


def _perplexity(evaluation: Any) -> dict[str, float]:
    mean = float(evaluation.predictions.sum() / (evaluation.label_ids != _PADDING).sum())
    if not mean < math.log(sys.float_info.max):
        raise ModelError("Training diverged: the dev loss is not finite. Lower the learning rate, or use fp32.")
    return {"perplexity": math.exp(mean)}


def _last_whole(scratch: Path) -> str | None:
    """The trainer writes its state last, so a checkpoint without it was cut short."""
    for folder in sorted(scratch.glob("checkpoint-*"), key=lambda each: -int(each.name.rpartition("-")[2])):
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
    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar = tqdm(desc="training", initial=state.global_step, total=state.max_steps, leave=False, disable=None)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.update()
        if state.global_step >= state.max_steps:  # The last model competes too, wherever the checks fall.
            control.should_evaluate = control.should_save = True

    def on_evaluate(self, args: Any, state: Any, control: Any, metrics: dict[str, float], **_: Any) -> None:
        with tqdm.external_write_mode(sys.stderr):
            log.info(
                f"Update {state.global_step} of {state.max_steps}: dev perplexity {metrics['eval_perplexity']:.2f}"
            )

    def on_train_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._bar.close()
