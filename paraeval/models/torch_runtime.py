"""Runs any transformers model with torch, on the CPU or CUDA."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import torch
import transformers
from transformers.integrations import deepspeed

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError, first_line
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.runtime import Adapter, Task

_CLASSES = {
    "classes": "AutoModelForSequenceClassification",
    "tags": "AutoModelForSequenceClassification",
    "surprisal": "AutoModelForCausalLM",
}
_FSDP_LOADING = "FSDP_CPU_RAM_EFFICIENT_LOADING"


class TorchRuntime:
    def __init__(self, checkpoint: Checkpoint, task: Task, *, device: str, half: bool, threads: int) -> None:
        self._task = task
        self._threads = threads
        self._device = device
        self.batch_tokens = 8192 if device == "cuda" and task.kind != "surprisal" else 1024
        model = _load(checkpoint, task)
        if checkpoint.adapter:
            _merge(Adapter(checkpoint.adapter), model)
        if task.kind == "states":
            model = _keep_layers(model, task.layer, checkpoint)
        elif task.kind == "embeddings":
            model = model.get_input_embeddings()
        with _enough_memory():
            self._model = model.to(device, torch.float16 if half else torch.float32).eval()

    def run(self, batches: Sequence[tuple[Array, Array]]) -> Iterator[Array]:
        for ids, types in batches:
            with (
                _enough_memory(),
                _at_most(self._threads),
                torch.inference_mode(),
                torch.autocast(self._device, enabled=False),
            ):
                tensors = [torch.from_numpy(array).to(self._device) for array in (ids, types)]
                result = self._forward(*tensors).float().cpu().numpy()
            yield result

    def _forward(self, ids: torch.Tensor, types: torch.Tensor) -> Any:
        if self._task.kind == "embeddings":
            return self._model(ids)
        if self._task.kind == "surprisal":
            logits = self._model(input_ids=ids[:, :-1], attention_mask=torch.ones_like(ids[:, :-1])).logits.float()
            following = ids[:, 1:, None]
            target = logits.gather(2, following)
            known = logits[..., : self._task.vocabulary]
            extra = target.masked_fill(following < known.shape[2], -torch.inf)
            return (torch.logaddexp(known.logsumexp(2, keepdim=True), extra) - target).squeeze(2)
        segments = {"token_type_ids": types} if types.any() else {}
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids), **segments}
        if self._task.kind == "tags":
            result = self._model(**inputs, output_hidden_states=True)
            return torch.cat([result.logits, self._model.tagger(result.hidden_states[-2])[..., 0]], dim=1)
        return self._model(**inputs)[0]


@contextlib.contextmanager
def _at_most(threads: int) -> Iterator[None]:
    """torch has one setting for the whole process, which may be training a model of the user's."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(threads, before))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextlib.contextmanager
def _enough_memory() -> Iterator[None]:
    """On a GPU that is full already, CUDA and cuBLAS fail before torch's allocator does, with errors of their own."""
    try:
        yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or re.search("out of memory|ALLOC_FAILED", str(error)):
            raise ModelError("The GPU ran out of memory. Use --precision fp16 or --device cpu.") from error
        raise


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """transformers reports on loading, and draws random numbers for heads that we then drop."""
    logging: Any = transformers.utils.logging
    verbosity = logging.get_verbosity()
    bars = logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextlib.contextmanager
def _unsharded() -> Iterator[None]:
    """Inside a trainer, transformers takes any model for the one in training. Under FSDP it then leaves the weights
    empty on all ranks but the first, and under DeepSpeed's ZeRO-3 it splits them among the ranks.
    """
    fsdp_setting = os.environ.pop(_FSDP_LOADING, None)
    deepspeed_config = deepspeed._hf_deepspeed_config_weak_ref
    deepspeed._hf_deepspeed_config_weak_ref = None
    try:
        yield
    finally:
        deepspeed._hf_deepspeed_config_weak_ref = deepspeed_config
        if fsdp_setting is not None:
            os.environ[_FSDP_LOADING] = fsdp_setting


def _load(checkpoint: Checkpoint, task: Task) -> Any:
    loader = getattr(transformers, _CLASSES.get(task.kind, "AutoModel"))
    try:
        with quietly(), _unsharded():
            model, report = loader.from_pretrained(
                checkpoint.folder(), dtype=torch.float32, output_loading_info=True, trust_remote_code=False
            )
    except Exception as error:  # Each weight format has its own exceptions.
        raise ModelError(f"Cannot load {checkpoint.name} ({first_line(error)}). Check the model's files.") from error
    unused = () if task.kind in _CLASSES else ("pooler.", "decoder.")
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
        raise ModelError(f"{checkpoint.name} has no tensor {missing[0]}. Choose a model that was trained for this job.")
    if ignored := sorted(key for key in report["unexpected_keys"] if _is_in_a_layer(key, model, unused)):
        raise ModelError(
            f"transformers {transformers.__version__} would run {checkpoint.name} without its tensor {ignored[0]}, "
            "and so give wrong scores. Choose another model, or a version of transformers that implements this one."
        )
    return model


def _is_in_a_layer(key: str, model: Any, unused: tuple[str, ...]) -> bool:
    """Whether a tensor is a weight of one of the model's layers, such as BERT's table of relative positions."""
    name = key.removeprefix(f"{model.base_model_prefix}.")
    layer = re.fullmatch(r"(.+?\.\d+)\..+\.weight", name)
    return bool(layer and not name.startswith(unused) and layer[1] in dict(model.base_model.named_modules()))


def _merge(adapter: Adapter, model: Any) -> None:
    if adapter.whole("tagger.weight") is not None:
        model.tagger = torch.nn.utils.skip_init(torch.nn.Linear, model.config.hidden_size, 1)
    for name, parameter in model.named_parameters():
        plain_name = name.removeprefix(f"{model.base_model_prefix}.")
        parameter.data = torch.from_numpy(adapter.merged(plain_name, parameter.detach().numpy()))


def _keep_layers(model: Any, layers: int, checkpoint: Checkpoint) -> Any:
    """Cut the stack, as bert-score does: a final normalisation (T5, GPT-2) still applies."""
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    if model.config.model_type == "albert":  # One shared layer, run several times.
        model.encoder.config.num_hidden_layers = layers
        return model
    if hasattr(model, "n_layers"):  # XLM keeps a list for each part of a layer.
        model.n_layers = layers
        return model
    for parent in model.modules():
        for name, child in parent.named_children():
            if isinstance(child, torch.nn.ModuleList) and len(child) == model.config.num_hidden_layers:
                setattr(parent, name, child[:layers])
                return model
    raise ModelError(f"Cannot find the layers of {checkpoint.name}. Choose a transformer text encoder.")
