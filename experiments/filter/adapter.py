"""Trains a reader's adapter. An interrupted run goes on from its last saved step."""

from __future__ import annotations

import math
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import save_file

from experiments.filter.deberta import AdaptedDeberta, AdapterShape
from experiments.filter.labelled import Family
from experiments.filter.labels import Example
from experiments.filter.loss import new_offsets, summed_loss, summed_tag_loss, token_targets
from paraeval.core.storage import replacing
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.tokenizer import ModelTokenizer

_LONGEST = 200
_BATCH_TOKENS = 420
_BATCHES_IN_A_STEP = 3
_PAIRS_IN_A_STEP = 22
"""On average. Every pair has the same weight, however many share its step."""
_SORTED_TOGETHER = 1000
_WARM_UP_STEPS = 15
_SAVE_EVERY = 50


@dataclass(frozen=True)
class Stage:
    """One pass over some examples, while the learning rate falls from `first_rate` to `last_rate`."""

    name: str
    families: Sequence[Family]
    first_rate: float
    last_rate: float


@dataclass(frozen=True)
class _Row:
    example: Example
    ids: list[int]
    targets: list[float]


class Trainer:
    def __init__(self, checkpoint: Checkpoint, shape: AdapterShape, progress_file: Path) -> None:
        torch.manual_seed(0)
        self.model = AdaptedDeberta(checkpoint, shape)
        self._tokenizer = ModelTokenizer(checkpoint)
        self._offsets = new_offsets()
        self._tensors = [*self.model.trained.values(), self._offsets]
        self._optimizer = torch.optim.AdamW(self._tensors, weight_decay=0.01, betas=(0.9, 0.99), fused=True)
        self._steps_done: dict[str, int] = {}
        self._progress_file = progress_file
        if progress_file.exists():
            self._resume()

    def run(self, stage: Stage) -> None:
        batches = self._batches(stage)
        steps = len(batches) // _BATCHES_IN_A_STEP
        print(f"{stage.name}: {sum(map(len, batches))} pairs", file=sys.stderr)
        losses = []
        for step in range(self._steps_done.get(stage.name, 0), steps):
            rate = stage.first_rate + (stage.last_rate - stage.first_rate) * step / steps
            self._optimizer.param_groups[0]["lr"] = rate * min(1, (step + 1) / _WARM_UP_STEPS)
            losses.append(self._step(batches[step * _BATCHES_IN_A_STEP : (step + 1) * _BATCHES_IN_A_STEP]))
            self._steps_done[stage.name] = step + 1
            if (step + 1) % _SAVE_EVERY == 0 or step + 1 == steps:
                self._save_progress()
                print(f"{stage.name}: step {step + 1} of {steps}, loss {fmean(losses):.3f}", file=sys.stderr)
                losses.clear()

    def save_adapter(self, path: Path) -> None:
        with replacing(path) as scratch:
            save_file(self.model.adapter(), scratch, metadata={"format": "1"})

    def _batches(self, stage: Stage) -> list[list[_Row]]:
        """In random order, each of pairs that are about as long, so that little is padding.

        A family stays together, so that in one step a good and a bad rewrite differ only in the fault.
        """
        families = [rows for family in stage.families if (rows := self._rows(family))]
        chance = random.Random(stage.name)
        chance.shuffle(families)
        batches: list[list[_Row]] = [[]]
        for start in range(0, len(families), _SORTED_TOGETHER):
            for rows in sorted(families[start : start + _SORTED_TOGETHER], key=_longest):
                batches[-1] += rows
                if len(batches[-1]) * _longest(rows) >= _BATCH_TOKENS - _longest(rows):
                    batches.append([])
            batches.append([])
        chance.shuffle(batches)
        return [batch for batch in batches if batch]

    def _rows(self, family: Family) -> list[_Row]:
        pairs = [(example.source, example.prediction) for example in family]
        return [
            _Row(example, encoded.ids, token_targets(example, spans, encoded.types))
            for example, encoded, spans in zip(
                family, self._tokenizer(pairs), self._tokenizer.spans(pairs), strict=True
            )
            if len(encoded.ids) <= _LONGEST
        ]

    def _step(self, batches: Sequence[Sequence[_Row]]) -> float:
        total = 0.0
        for batch in batches:
            loss = self._loss(batch)
            (loss / _PAIRS_IN_A_STEP).backward()
            total += loss.item()
        torch.nn.utils.clip_grad_norm_(self._tensors, 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return total / sum(map(len, batches))

    def _loss(self, batch: Sequence[_Row]) -> Any:
        ids = _padded([row.ids for row in batch], 0)
        logits, tags = self.model(ids, present=ids != 0)
        of_pairs = summed_loss(logits, [row.example for row in batch], self._offsets)
        return of_pairs + summed_tag_loss(tags, _padded([row.targets for row in batch], math.nan))

    def _save_progress(self) -> None:
        state = {"tensors": self._tensors, "optimizer": self._optimizer.state_dict(), "steps": self._steps_done}
        with replacing(self._progress_file) as scratch:
            torch.save(state, scratch)

    def _resume(self) -> None:
        state = torch.load(self._progress_file, weights_only=True)
        for tensor, saved in zip(self._tensors, state["tensors"], strict=True):
            tensor.data.copy_(saved)
        self._optimizer.load_state_dict(state["optimizer"])
        self._steps_done = state["steps"]


def _longest(rows: Sequence[_Row]) -> int:
    return max(len(row.ids) for row in rows)


def _padded(rows: Sequence[Sequence[float]], padding: float) -> Any:
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_value=padding)
