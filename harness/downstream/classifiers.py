"""The three classifiers: TF-IDF with a linear SVM, a frozen sentence encoder, and a fine-tuned encoder.

Each gives a label for each text of a task, and the figures of its training. Raise the `v` of its signature when the
same data and settings would give other labels.
"""

from __future__ import annotations

import dataclasses
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.downstream.config import ClassifierConfig
from harness.downstream.split import Example
from harness.training import model
from harness.training.leakage import words
from paraeval.core.arrays import Array
from paraeval.core.errors import InputError, ModelError, counted, warn
from paraeval.engine.cache import Cache
from paraeval.models.checkpoints import MINILM, MINILM_MULTILINGUAL, Checkpoint, fetch_sentence_files, resolve
from paraeval.models.inference import SentenceEncoder, unit
from paraeval.models.model_cache import ModelCache

_SVM_COSTS = (0.03, 0.1, 0.3, 1.0)
_SVM_COST_WITHOUT_DEV = 1.0

_COSTS = (1.0, 10.0, 100.0)
_COST_WITHOUT_DEV = 10.0
_MOST_ITERATIONS = 500
_TEXTS_AT_ONCE = 2000


@dataclass(frozen=True)
class ClassifierTask:
    """What a classifier learns from, and the `texts` that it is to label. It never sees their labels."""

    train: Sequence[Example]
    dev: Sequence[Example]
    texts: Sequence[str]
    seed: int


class LinearClassifier:
    """It trains in under a second."""

    signature = "classifier|v:1|model:linear"

    def __call__(self, task: ClassifierTask, folder: Path, device: str) -> tuple[list[str], dict[str, Any]]:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.svm import LinearSVC

        if not any(words(example.text) for example in task.train):
            raise InputError("The training texts have no words. Check --text-column.")
        weights = TfidfVectorizer(analyzer=words, sublinear_tf=True)
        features = weights.fit_transform([example.text for example in task.train])
        costs = _SVM_COSTS if task.dev else [_SVM_COST_WITHOUT_DEV]
        models = {cost: LinearSVC(C=cost, dual=True, random_state=task.seed) for cost in costs}
        return _tune_c(models, task, features, weights.transform)


class SentenceVectors:
    """Sentence vectors of length 1. A text is encoded once in a process and, with `cache`, once on a machine."""

    def __init__(self, name: str | None, lang: str, *, cache: bool) -> None:
        checkpoint = resolve(name or (MINILM if lang == "en" else MINILM_MULTILINGUAL))
        fetch_sentence_files(checkpoint)
        self.label = checkpoint.label
        self._encoder = SentenceEncoder(checkpoint)
        self._cache = Cache() if cache else None
        self._rows: dict[str, Array] = {}  # A text's vector, and then 1 if it was truncated.

    def __call__(self, texts: Sequence[str], device: str) -> Array:
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            models = ModelCache(device)
            for start in range(0, len(new), _TEXTS_AT_ONCE):
                self._fetch(new[start : start + _TEXTS_AT_ONCE], models)
            if truncated := sum(bool(self._rows[text][-1]) for text in new):
                warn(f"The sentence encoder read only the start of {counted(truncated, 'long text')}.")
        return np.array([self._rows[text][:-1] for text in texts])

    def _fetch(self, texts: Sequence[str], models: ModelCache) -> None:
        name = f"sentence vectors 1|{self.label}"
        stored = self._cache.load_states(name, texts) if self._cache else {}
        self._rows |= {text: np.frombuffer(data, np.float32) for text, data in stored.items()}
        missing = [text for text in texts if text not in stored]
        for text, states in self._encoder.states(models, missing).items():
            vector = unit(self._encoder.pool(states.vectors))
            self._rows[text] = np.append(vector, states.truncated).astype(np.float32)
        if self._cache:
            self._cache.save_states(name, {text: self._rows[text].tobytes() for text in missing})


@dataclass(frozen=True)
class EmbeddingClassifier:
    vectors: SentenceVectors

    @property
    def signature(self) -> str:
        return f"classifier|v:1|model:embeddings|encoder:{self.vectors.label}"

    def __call__(self, task: ClassifierTask, folder: Path, device: str) -> tuple[list[str], dict[str, Any]]:
        """The fit is convex, so the seed plays no part."""
        from sklearn.linear_model import LogisticRegression

        features = self.vectors([example.text for example in task.train], device)
        costs = _COSTS if task.dev else [_COST_WITHOUT_DEV]
        models = {cost: LogisticRegression(C=cost, max_iter=_MOST_ITERATIONS) for cost in costs}
        return _tune_c(models, task, features, lambda texts: self.vectors(texts, device))


def _tune_c(
    models: dict[float, Any], task: ClassifierTask, features: Any, features_of: Callable[[Sequence[str]], Any]
) -> tuple[list[str], dict[str, Any]]:
    """Labels with the scikit-learn model whose C does best on dev. `features` are those of the training texts.

    Repeating the data acts like a larger C, so each arm chooses its own. With no dev, give one model.
    """
    from sklearn.exceptions import ConvergenceWarning

    figures: dict[str, Any] = {"best_c": next(iter(models))}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Dev judges such a model like any other.
        warnings.filterwarnings("ignore", "The number of unique classes")
        for each in models.values():
            each.fit(features, [example.label for example in task.train])
        if task.dev:
            dev = features_of([example.text for example in task.dev]), [example.label for example in task.dev]
            accuracies = {cost: 100 * float(each.score(*dev)) for cost, each in models.items()}
            figures = {"best_c": max(accuracies, key=accuracies.__getitem__), "dev_accuracy": accuracies}
    return models[figures["best_c"]].predict(features_of(task.texts)).tolist(), figures


@dataclass(frozen=True)
class FineTunedClassifier:
    """Where the config's epochs come to fewer than `least_updates`, that many are planned, with as many checks."""

    base: Checkpoint
    config: ClassifierConfig
    least_updates: int = 0

    @property
    def signature(self) -> str:
        settings = dataclasses.asdict(self.config)
        if not self.config.head_learning_rate:
            del settings["head_learning_rate"]
        if self.least_updates:
            settings["least_updates"] = self.least_updates
        named = (f"{key}:{value}" for key, value in settings.items())
        return "|".join(["classifier|v:1", f"model:{self.base.label}", *named])

    def __call__(self, task: ClassifierTask, folder: Path, device: str) -> tuple[list[str], dict[str, Any]]:
        """It is kept at its best check on dev, if there is one. Checkpoints lie in `folder` until the end."""
        import transformers

        from harness.training.trainer import TrainingLoop

        updates = max(self.least_updates, self.config.planned_updates(len(task.train)))
        schedule = dataclasses.replace(self.config, updates=updates)
        loop = TrainingLoop(schedule, task.seed, folder / "checkpoints", device, "accuracy", higher_is_better=True)
        labels = sorted({example.label for example in (*task.train, *task.dev)})
        with loop.running():
            network, tokenizer = self._load(len(labels))  # The head is drawn as the model loads.
            trainer = loop.fit(
                network,
                transformers.DataCollatorWithPadding(tokenizer),
                self._encode(tokenizer, task.train, labels, "training text"),
                self._encode(tokenizer, task.dev, labels, "dev text") if task.dev else [],
                optimizers=(self._optimizer(network), None),
                compute_metrics=_accuracy,
                preprocess_logits_for_metrics=lambda outputs, _: outputs[0] if isinstance(outputs, tuple) else outputs,
            )
            predicted = _predict(trainer, model.encode(tokenizer, task.texts, self.config.max_length, "test text"))
        return [labels[number] for number in predicted], loop.figures(trainer)

    def _optimizer(self, network: Any) -> Any:
        """The trainer's own AdamW, with the head in a group of its own."""
        import torch

        encoder = list(network.base_model.parameters())
        in_encoder = set(encoder)
        head = [parameter for parameter in network.parameters() if parameter not in in_encoder]
        rate = self.config.learning_rate
        groups = [{"params": encoder}, {"params": head, "lr": self.config.head_learning_rate or rate}]
        return torch.optim.AdamW(groups, lr=rate, weight_decay=0, fused=True)

    def _encode(
        self, tokenizer: Any, examples: Sequence[Example], labels: Sequence[str], noun: str
    ) -> list[dict[str, Any]]:
        numbers = {label: number for number, label in enumerate(labels)}
        rows = model.encode(tokenizer, [example.text for example in examples], self.config.max_length, noun)
        return [
            {"input_ids": ids, "label": numbers[example.label]} for ids, example in zip(rows, examples, strict=True)
        ]

    def _load(self, classes: int) -> tuple[Any, Any]:
        head: dict[str, Any] = {
            "num_labels": classes,
            "problem_type": "single_label_classification",
            "ignore_mismatched_sizes": True,
        }
        network, tokenizer, missing = model.pretrained(
            self.base, "AutoModelForSequenceClassification", "an encoder, such as a BERT", **head
        )
        if lost := [key for key in missing if key.startswith(f"{network.base_model_prefix}.") and "pooler" not in key]:
            raise ModelError(f"{self.base.name} has no tensor {lost[0]}. Give a whole encoder.")
        if tokenizer.pad_token_id is None:
            raise ModelError(f"{self.base.name} has no padding token. Give an encoder, such as a BERT.")
        most = min(tokenizer.model_max_length, getattr(network.config, "max_position_embeddings", math.inf))
        if self.config.max_length > most:
            raise InputError(f"{self.base.name} reads {most} tokens at most. Lower --max-length.")
        return network, tokenizer


def _predict(trainer: Any, rows: Sequence[list[int]]) -> list[int]:
    """Each row's class. The rows are batched by length here, since the trainer would not restore their order."""
    trainer.args.train_sampling_strategy = "random"
    trainer.args.group_by_length = False
    order = np.argsort(list(map(len, rows)), kind="stable")
    logits = trainer.predict([{"input_ids": rows[index]} for index in order]).predictions
    return list(logits.argmax(-1)[np.argsort(order)])


def _accuracy(evaluation: Any) -> dict[str, float]:
    if not np.isfinite(evaluation.predictions).all():
        raise ModelError("Training diverged: the dev scores are not finite. Lower the learning rate, or use fp32.")
    return {"accuracy": 100 * float((evaluation.predictions.argmax(-1) == evaluation.label_ids).mean())}
