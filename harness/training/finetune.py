"""Fine-tuning an encoder-decoder model: what identifies the run, and doing it unless it is done."""

from __future__ import annotations

import dataclasses
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.training import model, vocabulary
from harness.training.config import TrainingConfig
from harness.training.leakage import Pair
from harness.training.model import ModelCard
from harness.training.runs import Run, digest, log
from paraeval.core.errors import ModelError
from paraeval.models.checkpoints import Checkpoint

# Raise it when the same settings and data would train another model.
_VERSION = 1
_OPTIONAL_SETTINGS = ("vocabulary", "no_dropout")

_PADDING = -100  # The label that the loss ignores.


@dataclass(frozen=True)
class FineTuneSpec:
    """All that decides a fine-tuned model. `base` is what `config.model` names."""

    card: ModelCard
    base: Checkpoint
    config: TrainingConfig
    train: Sequence[Pair]
    dev: Sequence[Pair]
    seed: int

    @property
    def identity(self) -> dict[str, Any]:
        """Optional settings are stated only where they are used, since stored runs do not have their keys."""
        settings = {key: value for key, value in dataclasses.asdict(self.config).items() if key != "model"}
        settings = {key: value for key, value in settings.items() if value or key not in _OPTIONAL_SETTINGS}
        return {
            "task": self.card.task,
            "version": _VERSION,
            "lang": self.card.lang,
            "prefix": self.card.prefix,
            **({"no_variables": True} if self.card.no_variables else {}),
            "model": self.base.label,
            "settings": settings,
            "data": {"train": digest(self.train), "dev": digest(self.dev)},
            "seed": self.seed,
        }


def fine_tune(spec: FineTuneSpec, run: Run, device: str) -> None:
    """Leaves the model with the lowest dev perplexity in the run's folder. A killed run goes on from its last check."""
    if run.finished:
        return
    with run.working() as results:
        results |= _train(spec, run.folder, device)


def _train(spec: FineTuneSpec, folder: Path, device: str) -> dict[str, Any]:
    """Saves the best model in the folder, and gives the training's figures."""
    import transformers

    from harness.training.trainer import TrainingLoop

    start = time.perf_counter()
    config = spec.config
    train_pairs = _as_read(spec, spec.train)
    dev_pairs = _as_read(spec, spec.dev)
    loop = TrainingLoop(config, spec.seed, folder / "checkpoints", device, "perplexity", higher_is_better=False)
    network, tokenizer = model.load(spec.base)
    with loop.running():
        texts = [text for pair in train_pairs + dev_pairs for text in pair]
        tokenizer, added = vocabulary.extended(network, tokenizer, texts)
        if added:
            log.info(f"Added to the vocabulary: {vocabulary.shown(added)}")
        if config.vocabulary:
            tokenizer = vocabulary.trimmed(network, tokenizer, texts, config.vocabulary)
            log.info(f"The vocabulary has {len(tokenizer)} pieces.")
        if config.no_dropout:
            _switch_dropout_off(network)
        trainer = loop.fit(
            network,
            transformers.DataCollatorForSeq2Seq(tokenizer, label_pad_token_id=_PADDING),
            _examples(tokenizer, train_pairs, spec, "training"),
            _examples(tokenizer, dev_pairs, spec, "dev"),
            compute_metrics=_perplexity,
            preprocess_logits_for_metrics=_surprisal,
        )
        network.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
    return {
        "examples": len(spec.train),
        **loop.figures(trainer),
        "added_characters": added,
        "seconds": round(time.perf_counter() - start),
    }


def _switch_dropout_off(network: Any) -> None:
    """The model's own config keeps its rate, for whoever trains the saved model further."""
    import torch

    for module in network.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
        for name in ("dropout", "activation_dropout"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)


def _as_read(spec: FineTuneSpec, pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs with their prefix, and in the case that the model sees."""
    card = dataclasses.replace(spec.card, lowercase=spec.config.lowercase)
    return [(card.input(source), card.cased(target)) for source, target in pairs]


def _examples(tokenizer: Any, pairs: Sequence[Pair], spec: FineTuneSpec, split: str) -> list[dict[str, list[int]]]:
    sources, targets = zip(*pairs, strict=True)
    inputs = model.encode(tokenizer, sources, spec.config.max_source, f"{split} input")
    labels = model.encode(tokenizer, targets, spec.config.max_target, f"{split} target", target=True)
    return [{"input_ids": ids, "labels": label} for ids, label in zip(inputs, labels, strict=True)]


def _surprisal(outputs: Any, labels: Any) -> Any:
    """Each example's sum, so that perplexity weighs every token alike whatever the batches."""
    import torch

    logits = outputs[0] if isinstance(outputs, tuple) else outputs
    losses = torch.nn.functional.cross_entropy(logits.float().flatten(0, 1), labels.flatten(), reduction="none")
    return losses.view_as(labels).sum(1)


def _perplexity(evaluation: Any) -> dict[str, float]:
    mean = float(evaluation.predictions.sum() / (evaluation.label_ids != _PADDING).sum())
    if not mean < math.log(sys.float_info.max):
        raise ModelError("Training diverged: the dev loss is not finite. Lower the learning rate, or use fp32.")
    return {"perplexity": math.exp(mean)}
